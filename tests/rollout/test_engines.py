from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
import toys
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from reference import plain_loop, random_genome
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from neatgym import InputError, NeatPolicy, Population, Trainer, evaluate
from neatgym.environment.environment import Environment
from neatgym.rollout.compiled.models import NoModel, find_model
from neatgym.rollout.compiled.sim_engine import SimEngine
from neatgym.rollout.engine import Agents, RolloutOptions
from neatgym.rollout.engines import open_engines
from neatgym.sims import cartpole, lander

SMALL = {"population": {"size": 12}}


def policy_for(env, n_inputs, n_outputs):
    return NeatPolicy.from_genome(random_genome(n_inputs, n_outputs, 10, seed=2), env)


@pytest.mark.parametrize(
    ("sim", "n_inputs", "n_outputs"), [(cartpole.SIM, 4, 2), (lander.CONTINUOUS, 8, 2)]
)
@pytest.mark.parametrize(("episodes", "workers"), [(1, 1), (3, 2), (37, 3)])
def test_the_fused_kernel_equals_a_plain_loop_bit_for_bit(
    sim, n_inputs, n_outputs, episodes, workers
):
    settings = {
        "population": {"size": 90 // episodes},
        "mutation": {"add_node": 0.9, "change_activation": 0.5},
    }
    population = Population(n_inputs, n_outputs, settings)
    for _ in range(5):
        population.tell(population.ask().sizes()[0])
    policies = [NeatPolicy.from_genome(genome, sim) for genome in population.genomes]
    engine = SimEngine(sim, sim.settings({}), workers)
    agents = Agents(policies[0].preprocessor, population.ask())
    played = engine.rollout(agents, np.arange(episodes), RolloutOptions(max_steps=90))
    expected = [
        plain_loop(p, lambda: gym.wrappers.TimeLimit(sim(), 90), range(episodes)) for p in policies
    ]
    assert np.array_equal(played.returns, expected)
    assert played.lengths.min() < played.lengths.max() <= 90
    assert played.lengths.sum() == engine.live_steps < engine.lane_steps


@pytest.mark.parametrize(
    ("env", "sizes"),
    [
        ("CartPole-v1", (4, 2)),
        ("Pendulum-v1", (3, 1)),
        ("LunarLander-v3", (8, 4)),
        ("Blackjack-v1", (45, 2)),
    ],
)
def test_evaluate_equals_a_plain_loop(env, sizes):
    policy = policy_for(env, *sizes)
    assert np.array_equal(
        evaluate(policy, env, 21, seed=5).returns, plain_loop(policy, env, range(5, 26))
    )


@pytest.mark.parametrize("kind", ["compiled", "gymnasium", "vector"])
def test_each_network_can_play_its_own_seeds(kind):
    name = "neatgym/MultiPendulum-v0"
    env = SyncVectorEnv([lambda: gym.make(name)] * 4) if kind == "vector" else name
    engines = open_engines(Environment.open(env), engine=kind.replace("vector", "auto"), workers=1)
    population = Population(12, 4, {"population": {"size": 5}})
    policies = [NeatPolicy.from_genome(genome, name) for genome in population.genomes]
    agents = Agents(policies[0].preprocessor, population.ask())
    seeds = np.array([[7, 3], [3, 7], [7, 3], [9, 1], [2, 2]])
    played = engines.rollout(engines.search, agents, seeds, RolloutOptions(10**6))
    engines.close()
    expected = [plain_loop(policy, name, row.tolist()) for policy, row in zip(policies, seeds)]
    assert np.array_equal(played.returns, expected)
    assert engines.search.lanes == (8 if kind == "compiled" else 1)


def test_a_walker_is_made_anew_for_each_episode():
    policy, short = policy_for("BipedalWalker-v3", 24, 4), {"max_episode_steps": 80}
    expected = plain_loop(policy, lambda: gym.make("BipedalWalker-v3", **short), range(24))
    assert np.array_equal(evaluate(policy, None, 24, env_kwargs=short).returns, expected)


def test_evaluate_takes_any_object_with_predict_and_never_lets_it_sample():
    class Counting:
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            assert deterministic and bool(episode_start[0]) == (state is None)
            return np.array((state or 0) % 2), (state or 0) + 1

    class Bare:
        def predict(self, observation, **_):
            return int(observation[2] > 0), None

    assert evaluate(Counting(), "CartPole-v1", 3).returns.min() > 15
    assert np.array_equal(
        evaluate(Bare(), "CartPole-v1", 9).returns, plain_loop(Bare(), "CartPole-v1", range(9))
    )


@pytest.mark.parametrize(
    ("env", "sizes"), [("CartPole-v1", (4, 2)), ("Pendulum-v1", (3, 1)), ("FrozenLake-v1", (16, 4))]
)
def test_stable_baselines3_evaluates_a_policy_unchanged(env, sizes):
    policy, envs = policy_for(env, *sizes), DummyVecEnv([lambda: Monitor(gym.make(env))] * 3)
    envs.seed(10)
    returns, _ = evaluate_policy(policy, envs, 3, return_episode_rewards=True)
    assert sorted(returns) == pytest.approx(
        sorted(plain_loop(policy, env, range(10, 13))), abs=1e-3
    )


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("kind", ["sync", "async"])
def test_nothing_counts_after_an_episode_ends_in_any_autoreset_mode(mode, kind):
    makers = [lambda: gym.make("CartPole-v1")] * 3
    if kind == "sync":
        envs = SyncVectorEnv(makers, autoreset_mode=mode)
    else:
        envs = AsyncVectorEnv(makers, autoreset_mode=mode, shared_memory=False, context="spawn")
    policy = policy_for("CartPole-v1", 4, 2)
    assert np.array_equal(
        evaluate(policy, envs, 11).returns, plain_loop(policy, "CartPole-v1", range(11))
    )
    envs.close()


def test_a_policy_gets_its_state_back_on_a_vector_environment():
    class Alternating:
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            steps = np.where(episode_start, 0, 0 if state is None else state)
            actions = steps % 2
            return (actions if np.ndim(observation) == 2 else actions[0]), steps + 1

    envs = SyncVectorEnv([lambda: gym.make("CartPole-v1")] * 3)
    expected = evaluate(Alternating(), "CartPole-v1", 7).returns
    assert expected.min() > 15
    assert np.array_equal(evaluate(Alternating(), envs, 7).returns, expected)


def test_training_on_a_vector_environment_with_one_generator():
    result = Trainer(gym.make_vec("CartPole-v1", 64)).train(generations=30)
    assert result.solved and evaluate(result.champion, "CartPole-v1", 20).mean > 450


@pytest.mark.parametrize(
    ("env", "kwargs"),
    [
        (toys.wrapped_cartpole, {}),
        (lambda: gym.make("CartPole-v1"), {}),
        ("CartPole-v1", {"sutton_barto_reward": "yes"}),
    ],
)
def test_a_built_in_model_serves_only_the_task_that_it_models(env, kwargs):
    assert find_model(Environment.open(env, kwargs)) == NoModel()


def test_compiled_refuses_what_cannot_compile():
    with pytest.raises(InputError, match=r"compiled engine: .*mujoco_env.py, line"):
        Trainer("Pusher-v5", engine="compiled", workers=1)


def test_an_id_registered_again_with_other_code_uses_that_code(monkeypatch):
    monkeypatch.setitem(
        gym.registry, "CartPole-v1", replace(gym.spec("Follow-v0"), id="CartPole-v1")
    )
    result = Trainer("CartPole-v1", SMALL, workers=1).train(generations=1)
    assert result.history[0].best <= 5
    assert result.test.mean <= 5 and not result.champion.env.rebuildable


def test_the_compiled_engine_honours_arguments_and_the_step_limit():
    result = Trainer("CartPole-v1", env_kwargs={"max_episode_steps": 30}).train(generations=2)
    assert (result.engine, result.history[-1].best) == ("compiled", 30)
    assert result.test.lengths.max() == np.median(result.test.returns) == 30
    weightless = Trainer("Pendulum-v1", env_kwargs={"g": 0.0}).train(generations=15)
    assert weightless.history[-1].validation > -60 < weightless.test.mean
    both = Trainer("LunarLander-v3", env_kwargs={"continuous": True})
    assert (both.engine, both.population.genes.n_outputs) == ("compiled", 2)


def test_a_wrapper_with_running_statistics_is_refused():
    with pytest.raises(InputError, match="scales observations itself"):
        Trainer(lambda: gym.wrappers.NormalizeObservation(gym.make("CartPole-v1")))
