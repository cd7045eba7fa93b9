import copy

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate
from reference import build, plain_loop, random_genome
from toys import Echo, Follow, all_spaces

from neatgym import InputError, NeatPolicy, Trainer, evaluate
from neatgym.environment.observations import ObservationEncoder

SPACES = all_spaces()
SMALL = {"population": {"size": 6}}


def constant(action_space, outputs):
    """The action of a policy whose outputs are its inputs."""
    n = len(outputs)
    genome = build(n, n, {(at, n + at): 1.0 for at in range(n)})
    policy = NeatPolicy.from_genome(genome, Echo(spaces.Box(-np.inf, np.inf, (n,)), action_space))
    return policy.predict(np.array(outputs))[0]


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_flattening_is_gymnasiums(space):
    space.seed(0)
    samples, encoder = [space.sample() for _ in range(9)], ObservationEncoder(space)
    expected = np.array([spaces.flatten(space, sample) for sample in samples], np.float32)
    rows = np.full_like(expected, 7)
    for write, sample in zip(encoder.writers(rows), samples):
        write(sample)
    assert np.array_equal(rows, expected)
    assert np.array_equal(
        encoder.flatten(concatenate(space, samples, create_empty_array(space, 9)))[0], expected
    )
    assert np.array_equal(encoder.flatten(samples[0])[0], expected[:1])


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_every_space_trains_saves_and_acts_within_its_bounds(space):
    env = Echo(space, copy.deepcopy(space))
    result = Trainer(env, SMALL).train(generations=2)
    result.champion.save("champion.json")
    policy = NeatPolicy.load("champion.json")
    assert policy.action_space == space
    seeds = range(result.test.seed, result.test.seed + 100)
    assert np.array_equal(plain_loop(policy, lambda: env, seeds), result.test.returns)
    samples = [space.sample() for _ in range(70)]
    actions, _ = policy.predict(concatenate(space, samples, create_empty_array(space, 70)))
    for action, sample in zip(iterate(batch_space(space, 70), actions), samples):
        assert np.array_equal(
            spaces.flatten(space, action), spaces.flatten(space, policy.predict(sample)[0])
        )


@pytest.mark.parametrize("space", [*SPACES, spaces.Box(-3.4e38, 3.4e38, (2,))], ids=str)
@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e30])
def test_an_action_is_in_its_space_whatever_the_outputs(space, wild):
    action = constant(space, [wild] * spaces.flatdim(space))
    assert space.contains(action)
    assert np.isfinite(spaces.flatten(space, action)).all()


def test_how_outputs_become_actions():
    assert constant(spaces.Discrete(4, start=10), [1, 3000, 3001, 3001]) == 12
    assert constant(spaces.Discrete(2), [np.nan, -5]) == 1
    assert constant(spaces.Box(2, 6, (3,)), [-9, 0.5, 1]).tolist() == [2, 5, 6]
    assert constant(spaces.Box(-np.inf, np.inf, (1,)), [-42.5]).tolist() == [-42.5]
    assert constant(spaces.Box(0, np.inf, (2,)), [-3, 7]).tolist() == [0, 7]
    assert constant(spaces.MultiBinary(2), [0, 0.1]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("space", "advice"),
    [
        (spaces.Text(5), "TransformObservation"),
        (spaces.Dict({"g": spaces.Graph(spaces.Discrete(2), None)}), "Graph"),
        (spaces.Box(0, 255, (96, 96, 3), np.uint8), "ResizeObservation"),
    ],
)
def test_a_space_that_cannot_work_is_refused(space, advice):
    with pytest.raises(InputError, match=advice):
        Trainer(Echo(space, spaces.Discrete(2)))


@pytest.mark.parametrize(
    ("space", "value"), [(spaces.Discrete(3, start=1), 0), (SPACES[0], np.zeros(4))]
)
def test_an_observation_that_does_not_fit_is_refused(space, value):
    policy = NeatPolicy.from_genome(random_genome(3, 2, 0, 0), Echo(space, spaces.Discrete(2)))
    with pytest.raises(InputError, match="does not fit"):
        policy.predict(value)


def test_dict_keys_in_another_order_give_the_same_actions():
    parts = [("b", spaces.Box(0, 1, (1,))), ("a", spaces.Discrete(2))]
    envs = [Echo(spaces.Dict(order), spaces.Box(-1, 1, (1,))) for order in (parts, parts[::-1])]
    NeatPolicy.from_genome(build(3, 1, {(0, 3): 1.0}), envs[0]).save("champion.json")
    policy = NeatPolicy.load("champion.json")
    assert policy.predict({"a": 1, "b": np.float32([0.25])})[0] == 0.25
    assert np.array_equal(
        evaluate(policy, envs[1], 5).returns, plain_loop(policy, lambda: envs[1], range(5))
    )


def test_scaling_brings_inputs_near_one_and_leaves_flags_alone():
    def scaling(env):
        return Trainer(env, SMALL).train(generations=1).champion.preprocessor

    car = scaling("MountainCar-v0")
    assert 30 < car.scale[1] < 500 and -0.6 < car.shift[0] < -0.4
    lake = scaling("FrozenLake-v1")
    assert (lake.scale == 1).all() and (lake.shift == 0).all()
    still = scaling(Echo(spaces.Box(5, 5, (1,)), spaces.Discrete(2)))
    assert still.scale[0] <= 1


def test_a_thousand_inputs():
    result = Trainer(Follow(inputs=1000), {"population": {"size": 20}}).train(generations=3)
    assert result.champion.genome.n_inputs == 1000
    assert np.array_equal(
        plain_loop(result.champion, lambda: Follow(1000), [result.test.seed]),
        result.test.returns[:1],
    )
