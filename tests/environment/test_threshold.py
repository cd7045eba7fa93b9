"""A threshold belongs to its task."""

import gymnasium as gym
import numpy as np
import pytest
import toys
from gymnasium import wrappers
from gymnasium.envs.classic_control import acrobot
from stable_baselines3.common.monitor import Monitor

from neatgym import Trainer
from neatgym.environment.environment import Environment


def cartpole(**kwargs):
    return gym.make("CartPole-v1", **kwargs)


def changed(env_id, **attributes):
    env = gym.make(env_id)
    vars(env.unwrapped).update(attributes)
    return env


def played(env):
    env.reset(seed=0)
    env.step(0)
    return env


@pytest.mark.parametrize(
    ("env", "kwargs", "threshold"),
    [
        ("CartPole-v1", {"render_mode": "rgb_array", "sutton_barto_reward": False}, 475),
        ("CartPole-v1", {"max_episode_steps": 500}, 475),
        ("CartPole-v1", {"max_episode_steps": 200}, 195),  # which is CartPole-v0
        ("LunarLander-v3", {"continuous": True}, 200),
        ("FrozenLake-v1", {"map_name": "8x8", "max_episode_steps": 200}, 0.85),
        ("Follow-v0", {"length": 5}, 4.5),
        ("InvertedPendulum-v5", {}, 950),
        (lambda: gym.make("Follow-v0"), {}, 4.5),
        (lambda: gym.make("InvertedPendulum-v5"), {}, 950),
        (lambda: Monitor(wrappers.FlattenObservation(cartpole())), {}, 475),
        (lambda: played(cartpole()), {}, 475),
        (lambda: gym.make_vec("CartPole-v1", 2), {}, 475),
        (lambda: gym.make_vec("CartPole-v1", 2, "sync"), {}, 475),
    ],
)
def test_the_same_task_keeps_it(env, kwargs, threshold):
    assert Environment.open(env, kwargs).threshold == threshold


@pytest.mark.parametrize(
    ("env", "kwargs", "cause"),
    [
        ("MountainCar-v0", {"max_episode_steps": 50}, "step limit"),
        ("MountainCar-v0", {"max_episode_steps": -1}, "step limit"),
        ("LunarLander-v3", {"gravity": -1.0}, "arguments"),
        ("Follow-v0", {"length": 50}, "arguments"),
        (lambda: wrappers.TimeLimit(gym.make("MountainCar-v0"), 50), {}, "step limit"),
        (toys.wrapped_cartpole, {}, "TransformReward"),
        (lambda: changed("MountainCar-v0", goal_position=-0.4), {}, "attributes"),
        (lambda: changed("Follow-v0", length=50), {}, "attributes"),
        (lambda: gym.make_vec("CartPole-v1", 2, max_episode_steps=9), {}, "step limit"),
        (lambda: wrappers.vector.ClipReward(gym.make_vec("CartPole-v1", 2), 5), {}, "ClipReward"),
        (lambda: gym.vector.SyncVectorEnv([cartpole, toys.wrapped_cartpole]), {}, "copies differ"),
    ],
)
def test_a_changed_task_has_none_and_says_why(env, kwargs, cause):
    environment = Environment.open(env, kwargs)
    assert environment.threshold is None
    assert cause in environment.threshold_note


def test_an_asynchronous_vector_environment_shows_its_limit_and_wrappers():
    def make():
        return wrappers.TimeLimit(wrappers.FlattenObservation(toys.Follow(length=-1)), 6000)

    env = gym.vector.AsyncVectorEnv([make] * 2, context="spawn")
    environment = Environment.open(env)
    env.close()
    assert (environment.limit.steps, environment.wrappers) == (6000, ["FlattenObservation"])


def test_a_patched_constant_of_gymnasiums_is_played_and_has_no_threshold(monkeypatch, capsys):
    monkeypatch.setattr(acrobot.AcrobotEnv, "AVAIL_TORQUE", [0.0, 0.0, 0.0])
    trainer = Trainer("Acrobot-v1", {"population": {"size": 4}, "validation": {"test_episodes": 3}})
    result = trainer.train(steps=2000, progress=True)
    assert (result.engine, result.target) == ("compiled", None)
    assert np.array_equal(result.test.returns, [-500] * 3)
    assert not result.champion.env.rebuildable
    assert "its code is changed" in capsys.readouterr().err
