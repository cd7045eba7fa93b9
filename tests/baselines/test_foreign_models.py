"""Models that were trained elsewhere are scored as they were trained."""

import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from reference import plain_loop
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from toys import Echo

from neatgym import InputError, evaluate
from neatgym.baselines import Baseline, versus
from neatgym.environment.environment import Environment
from neatgym.policy.sb3_adapter import adapted, zero_based


def test_the_zoos_statistics_are_found_and_missing_ones_are_refused(cartpole_run):
    env = VecNormalize(make_vec_env("CartPole-v1"))
    model = PPO("MlpPolicy", env, n_steps=64, n_epochs=1).learn(64)
    Path("run/CartPole-v1").mkdir(parents=True)
    model.save("run/CartPole-v1.zip")
    model.save("run/best_model.zip")
    env.save("run/CartPole-v1/vecnormalize.pkl")
    for path in ("run/CartPole-v1.zip", "run/best_model.zip", "run"):
        assert np.array_equal(Baseline.load(path, "ppo").normalizer.obs_rms.var, env.obs_rms.var)
    assert adapted(model, Environment.open("CartPole-v1")).normalizer is env
    shutil.rmtree("run/CartPole-v1")
    with pytest.raises(InputError, match="statistics"):
        Baseline.load("run/best_model.zip", "ppo")
    with pytest.raises(InputError, match="statistics"):
        versus(cartpole_run, PPO.load("run/best_model.zip"))


def test_a_plain_off_policy_model_needs_no_statistics():
    DQN("MlpPolicy", "CartPole-v1", buffer_size=100).learn(20).save("plain.zip")
    assert Baseline.load("plain.zip", "dqn").normalizer is None


@pytest.mark.parametrize("trained_from_zero", [False, True])
@pytest.mark.parametrize(
    "space", [spaces.Discrete(3, start=5), spaces.MultiDiscrete([2, 3], start=[-4, 7])]
)
def test_choices_count_from_the_start_of_their_space(space, trained_from_zero):
    observed = spaces.Dict(choice=space, level=spaces.Box(0, 1, (1,)))
    seen = (zero_based(observed), zero_based(space)) if trained_from_zero else (observed, space)
    model = PPO("MultiInputPolicy", Echo(*seen))
    environment = Environment.open(lambda: Echo(observed, space))
    observation = observed.sample()
    action, _ = adapted(model, environment).predict(observation, deterministic=True)
    from_zero = observation | {"choice": observation["choice"] - space.start}
    assert space.contains(action)
    assert np.array_equal(action - space.start, model.predict(from_zero, deterministic=True)[0])


def test_a_recurrent_model_gets_its_state_back():
    class Alternating:
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            count = 0 if state is None else state + 1
            return count % 2, count

    env = gym.make("CartPole-v1")
    env.reset(seed=0)
    length = 1
    while not env.step((length - 1) % 2)[2]:
        length += 1
    assert evaluate(Baseline(Alternating()), "CartPole-v1", 1).mean == length


@pytest.mark.parametrize(
    ("algorithm", "env"), [(PPO, "CartPole-v1"), (PPO, "Pendulum-v1"), (DQN, "CartPole-v1")]
)
def test_a_raw_model_scores_as_in_a_plain_loop(algorithm, env):
    model = algorithm("MlpPolicy", env, seed=0)
    expected = plain_loop(model, env, range(3, 8))
    assert evaluate(model, env, episodes=5, seed=3).returns == pytest.approx(expected)
