"""`predict` with state and masks, in the loops that people write."""

import inspect
import pickle

import numpy as np
import pytest
import toys
from reference import random_genome, slow_step, with_memory
from sb3_contrib.common.maskable.evaluation import evaluate_policy as evaluate_masked
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv
from strict_toys import FORMS, Asked, Picky, slow_episode

from neatgym import InputError, NeatPolicy, evaluate

pytestmark = pytest.mark.filterwarnings("error:This policy has memory")
GENOME = with_memory(random_genome(3, 5, 3, seed=0), 12, seed=0)
OBSERVATIONS = np.random.default_rng(0).uniform(-1, 1, (20, 3)).astype(np.float32)


@pytest.fixture
def policy():
    return NeatPolicy.from_genome(GENOME, Picky)


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("n_envs", [1, 3])
def test_stable_baselines_scores_as_a_slow_loop(masked, n_envs):
    make = (lambda: Asked(multi=True)) if masked else (lambda: toys.Follow(length=7))
    genome = GENOME if masked else with_memory(random_genome(2, 2, 3, seed=1), 12, seed=1)
    vector = DummyVecEnv([make] * n_envs)
    vector.seed(10)
    policy = NeatPolicy.from_genome(genome, make, masked=masked)
    score = evaluate_masked if masked else evaluate_policy
    returns, _ = score(policy, vector, 4 * n_envs, return_episode_rewards=True, warn=False)
    expected = []
    for index in range(n_envs):
        env = make()
        seeds = [10 + index, None, None, None]
        expected += [slow_episode(genome, env, seed, masked)[0] for seed in seeds]
    assert sorted(returns) == sorted(expected)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("multi", [False, True])
def test_masks_are_honoured_by_any_champion(form, multi):
    genome = random_genome(3, 5, 3, seed=0)
    env = Picky(multi, form)
    policy = NeatPolicy.from_genome(genome, env)
    observations, masks, actions = [], [], []
    for seed in range(6):
        observation, info = env.reset(seed=seed)
        action, state = policy.predict(observation, action_masks=info["action_mask"])
        assert state is None
        assert env.step(action)[1] == slow_episode(genome, env, seed, max_steps=1)[0]
        observations.append(observation)
        masks.append(info["action_mask"])
        actions.append(action)
    assert np.array_equal(policy.predict(np.array(observations), action_masks=masks)[0], actions)


def test_state_is_each_nodes_value_and_is_never_changed_in_place(policy):
    state = values = None
    previous = {}
    for observation in OBSERVATIONS:
        before = np.copy(state)
        _, new_state = policy.predict(observation, state)
        assert np.array_equal(state, before)
        state = new_state
        values = policy.node_values(observation, values)
        previous = slow_step(GENOME, observation, previous)
        assert np.allclose(state[0], [previous[node.id] for node in GENOME.nodes], atol=1e-5)
        assert np.array_equal(state[0], values)


def test_episode_start_clears_only_its_rows(policy):
    _, first = policy.predict(OBSERVATIONS[:2], None)
    _, second = policy.predict(OBSERVATIONS[:2], first)
    _, mixed = policy.predict(OBSERVATIONS[:2], first, np.array([True, False]))
    assert not np.array_equal(first[1], second[1])
    assert np.array_equal(mixed, [first[0], second[1]])


@pytest.mark.parametrize(
    "more", [{}, {"deterministic": True}, {"state": None, "episode_start": [False]}]
)
def test_a_loop_that_drops_the_state_is_told(policy, more):
    policy.predict(OBSERVATIONS[0], policy.predict(OBSERVATIONS[0])[1])
    with pytest.warns(UserWarning, match="without its state") as caught:
        for observation in OBSERVATIONS[:3]:
            _action, _ = policy.predict(observation, **more)
    assert caught[0].filename == __file__


def test_right_loops_are_not(policy):
    """Any warning is an error here."""
    for observation in OBSERVATIONS:  # episodes of one step
        policy.predict(observation, None)
    for observation in OBSERVATIONS:
        policy.predict(observation, episode_start=True)
    for _ in range(3):  # several environments, each with its own state
        states = [policy.predict(observation)[1] for observation in OBSERVATIONS]
        states = [policy.predict(*pair)[1] for pair in zip(OBSERVATIONS, states)]
    assert np.array_equal(np.vstack(states), policy.predict(OBSERVATIONS, _first(policy))[1])
    assert inspect.signature(policy.predict).parameters["state"].default is None


def _first(policy):
    return policy.predict(OBSERVATIONS, None)[1]


def test_a_subclass_gets_state_and_masks_from_evaluate():
    class Passing(NeatPolicy):
        def predict(self, observation, **more):
            return super().predict(observation, **more)

    policy = pickle.loads(pickle.dumps(NeatPolicy.from_genome(GENOME, Picky, masked=True)))
    expected = [slow_episode(GENOME, Picky(), seed)[0] for seed in range(8)]
    for each in (policy, Passing(GENOME, policy.preprocessor, policy.env)):
        assert evaluate(each, Picky, episodes=8).returns.tolist() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "trained with action masks"),
        ({"action_masks": [1, 0, 1]}, "a mask for each of the 2"),
        ({"action_masks": [[1, 0, 1]] * 2}, "it has 3 flags"),
        ({"action_masks": [([1, 1, 1], [1, 1])] * 2}, r"parts have the sizes \[3, 2\]"),
        ({"action_masks": np.full((2, 5), 0.5)}, "it holds 0.5"),
        ({"state": np.zeros((1, 11))}, r"shape \(2, 11\).*shape \(1, 11\)"),
        ({"state": "x"}, "This is a str"),
        ({"episode_start": [True] * 3}, "episode_start must be"),
    ],
)
def test_wrong_arguments_are_named(arguments, message):
    policy = NeatPolicy.from_genome(GENOME, Picky(multi=True), masked=True)
    with pytest.raises(InputError, match=message):
        policy.predict(OBSERVATIONS[:2], **arguments)


def test_continuous_actions_cannot_be_masked():
    genome = random_genome(3, 1, 0, seed=0)
    with pytest.raises(InputError, match="Discrete and MultiDiscrete"):
        NeatPolicy.from_genome(genome, "Pendulum-v1").predict(OBSERVATIONS[0], action_masks=[1])
    with pytest.raises(InputError, match="Discrete and MultiDiscrete"):
        NeatPolicy.from_genome(genome, "Pendulum-v1", masked=True)
