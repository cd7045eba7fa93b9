"""The Python and ONNX exports give the actions that `predict` gives, on any legal space."""

import copy
import enum
import runpy

import numpy as np
import onnx
import onnxruntime
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple, flatdim
from reference import FUNCTIONS, build, random_genome
from toys import all_spaces

from neatgym import Genome, NeatPolicy
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.environment.spaces import leaves
from neatgym.export import export

pytestmark = pytest.mark.filterwarnings("ignore:.*Casting input x", "ignore:overflow encountered")

Side = enum.IntEnum("Side", "LEFT RIGHT")
UNIX_TIME = 1_700_000_123
FLOAT32_MAX = float(np.finfo(np.float32).max)
ONNX_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(int64)": np.int64}
KEYS = ["a", "b", "a.b", "a#2", "", "0", 0, np.int64(7), np.str_("s"), Side.RIGHT, (0, "x"), "\0\n"]
UNUSUAL_LEAVES = [
    Box(0, 1, (2,), bool),
    Box(np.array([False, True, False]), np.array([False, True, True]), dtype=bool),
    Box(-np.inf, np.inf, (2,), np.float16),
    Box(-np.inf, np.inf, (2,), np.float64),
    Box(-np.inf, np.inf, (2,), np.int8),
    Box(-np.inf, np.inf, (2,), np.int64),
    Box(-7, 9, (), np.int16),
    Box(0.1, np.inf, (2,), np.float64),
    Box(-np.inf, -0.1, (2,), np.float64),
    Box(0.7, 0.7, (1,), np.float64),
    Box(1e-12, 3e-12, (2,), np.float64),
    Box(-FLOAT32_MAX, FLOAT32_MAX, (2,), np.float32),
    Box(-1e300, 1e300, (2,), np.float64),
    Box(0, 2**32 - 1, (2,), np.uint32),
    Box(-(2**24) - 3, 2**24 + 3, (2,), np.int32),
    Box(-(2**62) + 1, 2**62 - 1, (2,), np.int64),
    Box(2**60 + 1, 2**60 + 9, (2,), np.int64),
    Box(3, 11, (2,), np.uint64),
    Box(UNIX_TIME, UNIX_TIME + 300, (2,), np.float64),
    Box(UNIX_TIME, UNIX_TIME + 300, (), np.int64),
    Box(UNIX_TIME, np.inf, (1,), np.float64),
    Box(-1000 * UNIX_TIME - 500, -1000 * UNIX_TIME, (1,), np.int64),
    Box(np.array([0, UNIX_TIME]), np.array([1, UNIX_TIME + 60]), dtype=np.float64),
    Discrete(1),
    Discrete(4, start=124, dtype=np.int8),
    Discrete(3, start=-UNIX_TIME),
    MultiDiscrete([2, 3], np.int8, start=[-128, 124]),
    MultiDiscrete([[2], [3]], np.uint16),
    MultiBinary(3),
]
EMPTY_PARTS = [Box(0, 1, (0,)), Box(0, 1, (2, 0), np.uint8), Dict(), Tuple(())]


def make_policy(observation_space, action_space, genome, shift=None, scale=None):
    preprocessor = Preprocessor(observation_space, action_space, shift, scale)
    return NeatPolicy(genome, preprocessor, EnvRecord(id="Toy"))


def sample(space, count, seed=0):
    space.seed(seed)
    return [space.sample() for _ in range(count)]


def fitted_policy(observation_space, action_space, observations, seed):
    """A random network whose scaling standardises the observations."""
    plain = Preprocessor(observation_space, action_space)
    rows = np.concatenate([plain.encoder.flatten_exactly(item)[0] for item in observations])
    rows = rows.clip(-1e100, 1e100)  # so that their squares are finite
    deviation = (rows - rows[0]).std(axis=0)
    scale = 1 / np.where(deviation > 0, deviation, 1)
    genome = random_genome(plain.n_inputs, plain.n_outputs, 8, seed)
    return make_policy(observation_space, action_space, genome, rows.mean(axis=0), scale)


def part(value, path):
    for key in path:
        value = value[key]
    return value


def python_actions(policy, observations):
    """For each simple part of the action space, an array with a row for each observation."""
    export(policy, "policy.py")
    predict = runpy.run_path("policy.py")["predict"]
    actions = [predict(observation) for observation in observations]
    for action in actions:
        assert policy.action_space.contains(action), action
    return stacked(policy.action_space, actions)


def onnx_actions(policy, observations):
    export(policy, "policy.onnx")
    onnx.checker.check_model("policy.onnx", full_check=True)
    session = onnxruntime.InferenceSession("policy.onnx")
    batches = stacked(policy.observation_space, observations)
    feed = {
        port.name: batch.astype(ONNX_TYPES[port.type])
        for port, batch in zip(session.get_inputs(), batches, strict=True)
    }
    results = session.run(None, feed)
    for (_, leaf), batch in zip(leaves(policy.action_space), results, strict=True):
        assert batch.dtype == leaf.dtype
        for row in range(len(batch)):
            assert leaf.contains(batch[row, ...]), batch[row]
    return results


def stacked(space, values):
    return [
        np.array([part(value, path) for value in values], leaf.dtype)
        for path, leaf in leaves(space)
    ]


def tolerance(leaf, expected):
    """A small share of a Box's width, so that an error beside a large offset still shows."""
    if not isinstance(leaf, Box) or leaf.dtype == bool:
        return 0
    width = leaf.high.astype(float) - leaf.low.astype(float)
    bounded = leaf.bounded_below & leaf.bounded_above
    unbounded_size = 1 + np.abs(expected)
    share = 2e-3 if leaf.dtype == np.float16 else 1e-4
    return share * np.where(bounded, np.minimum(width, FLOAT32_MAX), unbounded_size)


def disagreements(policy, observations):
    """The most observations on which one of the exports differs from `predict`."""
    space = policy.action_space
    expected = stacked(space, [policy.predict(observation)[0] for observation in observations])
    counts = []
    for found in (python_actions(policy, observations), onnx_actions(policy, observations)):
        differs = np.zeros(len(observations), bool)
        for (_, leaf), theirs, ours in zip(leaves(space), found, expected, strict=True):
            assert theirs.shape == ours.shape
            error = np.abs(theirs.astype(object) - ours.astype(object)).astype(float)
            is_close = error <= tolerance(leaf, ours.astype(float))
            differs |= ~is_close.all(axis=tuple(range(1, is_close.ndim)))
        counts.append(differs.sum())
    return max(counts)


def random_space(rng, depth=0):
    if depth == 3 or rng.random() < 0.3 * depth:
        options = all_spaces() + UNUSUAL_LEAVES
        return copy.deepcopy(options[rng.integers(len(options))])
    parts = [random_space(rng, depth + 1) for _ in range(rng.integers(1, 4))]
    if rng.random() < 0.4:
        empty = copy.deepcopy(EMPTY_PARTS[rng.integers(len(EMPTY_PARTS))])
        parts.insert(rng.integers(len(parts) + 1), empty)
    if rng.random() < 0.3:
        return Tuple(parts)
    keys = [KEYS[index] for index in rng.permutation(len(KEYS))]
    return Dict(list(zip(keys, parts)))


@pytest.mark.parametrize("space", all_spaces() + UNUSUAL_LEAVES, ids=str)
def test_each_simple_space_as_observations_and_actions(space):
    observations = sample(space, 100)
    assert disagreements(fitted_policy(space, space, observations, 0), observations) == 0


@pytest.mark.parametrize("seed", range(40))
def test_random_spaces_and_genomes(seed):
    rng = np.random.default_rng(seed)
    observation_space = random_space(rng)
    observations = sample(observation_space, 50, seed)
    policy = fitted_policy(observation_space, random_space(rng), observations, seed)
    assert disagreements(policy, observations) <= 1  # a near-tie


@pytest.mark.parametrize("action_space", [Discrete(4), Box(-2, 5, (4,))], ids=str)
def test_a_large_network(action_space):
    genome = random_genome(12, 4, 120, seed=1)
    assert {node.activation for node in genome.nodes} == set(FUNCTIONS)
    policy = make_policy(Box(-3, 3, (12,)), action_space, genome, shift=0.3, scale=1.7)
    assert disagreements(policy, sample(policy.observation_space, 2000)) <= 1


@pytest.mark.parametrize(
    "action_space",
    [*all_spaces(), *UNUSUAL_LEAVES, Box(0, 2**64 - 1, (2,), np.uint64)],
    ids=str,
)
def test_extreme_and_nan_outputs_give_legal_actions(action_space):
    n_outputs = flatdim(action_space)
    genome = build(2, n_outputs, {(n % 2, 2 + n): 1.0 for n in range(n_outputs)})
    policy = make_policy(Box(-np.inf, np.inf, (2,)), action_space, genome)
    values = [np.nan, -np.inf, -1e30, -1, 0, 1, 1e30, np.inf]
    observations = [np.float32([first, second]) for first in values for second in values]
    assert disagreements(policy, observations) == 0


@pytest.mark.parametrize("action_space", [Discrete(2), MultiBinary(2)], ids=str)
@pytest.mark.parametrize("activation", FUNCTIONS)
def test_saturated_outputs_tie_as_in_predict(activation, action_space):
    genes = build(2, 2, {(0, 2): 1.0, (1, 3): 1.0}).to_dict()
    for node in genes["nodes"][2:]:
        node["activation"] = activation
    policy = make_policy(Box(-np.inf, np.inf, (2,)), action_space, Genome.from_dict(genes))
    values = [np.nan, -np.inf, -900, -100, -30, -18, -11, -2, 0, 2, 11, 18, 30, 900, np.inf]
    observations = [np.float32([first, second]) for first in values for second in values]
    assert disagreements(policy, observations) == 0


def test_a_unix_time_keeps_its_seconds_on_the_way_in_and_out():
    clock = Box(UNIX_TIME, UNIX_TIME + 300, (1,), np.float64)
    genome = build(1, 1, {(0, 1): 1.0})
    policy = make_policy(clock, clock, genome, shift=UNIX_TIME + 150, scale=1 / 150)
    times = UNIX_TIME + np.arange(301.0)[:, None]
    for actions in (python_actions, onnx_actions):
        np.testing.assert_allclose(actions(policy, list(times))[0], times, rtol=0, atol=1e-3)


def test_a_very_wide_node_and_one_without_connections():
    genome = build(4000, 2, {(n, 4000): 0.001 * (-1) ** n for n in range(4000)})
    policy = make_policy(Box(-1, 1, (4000,)), Box(-1, 1, (2,)), genome)
    assert disagreements(policy, sample(policy.observation_space, 20)) == 0
