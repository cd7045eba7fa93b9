"""Every export gives the actions that `predict` gives, on any legal space."""

import copy
import enum
from pathlib import Path

import numpy as np
import pytest
from exports import RUNNERS, WARNINGS, c_actions, javascript_actions, run, stacked
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple, flatdim
from reference import FUNCTIONS, build, random_genome, with_memory
from toys import all_spaces

from neatgym import Genome, NeatPolicy
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.environment.spaces import leaves
from neatgym.export import export
from neatgym.network.activations import ACTIVATIONS

pytestmark = pytest.mark.filterwarnings("ignore:.*Casting input x", "ignore:overflow encountered")

Side = enum.IntEnum("Side", "LEFT RIGHT")
UNIX_TIME = 1_700_000_123
FLOAT32_MAX = float(np.finfo(np.float32).max)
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
HALVES = Box(np.array([0, -5, 0, -1]), np.array([5, 0, 7, 0]), dtype=np.int8)  # in their middles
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


def tolerance(leaf, expected):
    """A small share of a Box's width, so that an error beside a large offset still shows."""
    if not isinstance(leaf, Box) or leaf.dtype == bool:
        return 0
    width = leaf.high.astype(float) - leaf.low.astype(float)
    bounded = leaf.bounded_below & leaf.bounded_above
    unbounded_size = 1 + np.abs(expected)
    share = 2e-3 if leaf.dtype == np.float16 else 1e-4
    return share * np.where(bounded, np.minimum(width, FLOAT32_MAX), unbounded_size)


def predicted(policy, observations, masks):
    """As batches of one, for which a mask may allow nothing."""
    if masks is None and not policy.genome.recurrent:
        return [policy.predict(observation)[0] for observation in observations]
    state = None
    actions = []
    for step, observation in enumerate(observations):
        mask = None if masks is None else masks[step : step + 1]
        action, state = policy.predict(observation[None], state=state, action_masks=mask)
        actions.append(action[0])
    return actions


def is_within_bounds(leaf, found, runner):
    """JavaScript and ctypes hand over the nearest float64 of a larger integer."""
    if not isinstance(leaf, Box) or runner not in (c_actions, javascript_actions):
        return True
    low, high, values = (array.astype(float) for array in (leaf.low, leaf.high, found))
    is_whole = leaf.dtype.kind == "f" or (values == values.round()).all()
    return is_whole and ((low <= values) & (values <= high)).all()


def disagreements(policy, observations, masks=None):
    """The most observations on which one of the exports differs from `predict`."""
    space = policy.action_space
    expected = stacked(space, predicted(policy, observations, masks))
    counts = []
    for runner in RUNNERS:
        found = runner(policy, observations, masks)
        differs = np.zeros(len(observations), bool)
        for (_, leaf), theirs, ours in zip(leaves(space), found, expected, strict=True):
            assert theirs.shape == ours.shape
            assert is_within_bounds(leaf, theirs, runner)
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
    [*all_spaces(), *UNUSUAL_LEAVES, Box(0, 2**64 - 1, (2,), np.uint64), HALVES],
    ids=str,
)
def test_extreme_and_nan_outputs_give_legal_actions(action_space):
    n_outputs = flatdim(action_space)
    genome = build(2, n_outputs, {(n % 2, 2 + n): 1.0 for n in range(n_outputs)})
    policy = make_policy(Box(-np.inf, np.inf, (2,)), action_space, genome)
    values = [np.nan, -np.inf, -1e30, -1, 0, 1, 1e30, np.inf]
    observations = [np.float32([first, second]) for first in values for second in values]
    assert disagreements(policy, observations) == 0


@pytest.mark.parametrize("pair", [Discrete(2), MultiBinary(2)], ids=str)
def test_saturated_outputs_tie_as_in_predict(pair):
    action_space = Tuple([pair] * len(ACTIVATIONS))
    n_outputs = flatdim(action_space)
    genes = build(2, n_outputs, {(n % 2, 2 + n): 1.0 for n in range(n_outputs)}).to_dict()
    for index, node in enumerate(genes["nodes"][2:]):
        node["activation"] = ACTIVATIONS[index // 2]
    policy = make_policy(Box(-np.inf, np.inf, (2,)), action_space, Genome.from_dict(genes))
    values = [np.nan, -np.inf, -900, -100, -30, -18, -11, -2, 0, 2, 11, 18, 30, 900, np.inf]
    observations = [np.float32([first, second]) for first in values for second in values]
    assert disagreements(policy, observations) == 0


def test_a_unix_time_keeps_its_seconds_on_the_way_in_and_out():
    clock = Box(UNIX_TIME, UNIX_TIME + 300, (1,), np.float64)
    genome = build(1, 1, {(0, 1): 1.0})
    policy = make_policy(clock, clock, genome, shift=UNIX_TIME + 150, scale=1 / 150)
    times = UNIX_TIME + np.arange(301.0)[:, None]
    for runner in RUNNERS:
        found = runner(policy, list(times))[0].astype(float)
        np.testing.assert_allclose(found, times, rtol=0, atol=1e-3)


def test_a_very_wide_node_and_one_without_connections():
    genome = build(4000, 2, {(n, 4000): 0.001 * (-1) ** n for n in range(4000)})
    policy = make_policy(Box(-1, 1, (4000,)), Box(-1, 1, (2,)), genome)
    assert disagreements(policy, sample(policy.observation_space, 20)) == 0


def test_a_network_that_reads_no_input():
    policy = make_policy(Box(-1, 1, (2,)), Discrete(2), build(2, 2, {}, biases={3: 1.0}))
    assert disagreements(policy, sample(policy.observation_space, 3)) == 0


@pytest.mark.parametrize("n_recurrent", [0, 1, 25])
@pytest.mark.parametrize("action_space", [Discrete(5), MultiDiscrete([2, 3])], ids=str)
def test_masks_with_and_without_memory(action_space, n_recurrent):
    genome = with_memory(random_genome(3, 5, 8, seed=2), n_recurrent, seed=2)
    preprocessor = Preprocessor(Box(-1, 1, (3,)), action_space, 0.2, 1.5, masked=True)
    policy = NeatPolicy(genome, preprocessor, EnvRecord(id="Toy"))
    observations = sample(policy.observation_space, 200)
    observations[-10:] = np.full((10, 3), np.nan, np.float32)
    masks = np.random.default_rng(0).random((200, 5)) < 0.5
    assert disagreements(policy, observations, masks) == 0


def test_memory_of_inputs_hidden_nodes_and_outputs():
    genome = with_memory(random_genome(3, 2, 8, seed=3), 40, seed=3)
    remembered = {genome.nodes[c.source].kind for c in genome.connections if c.recurrent}
    assert remembered == {"input", "hidden", "output"}
    policy = make_policy(Box(-1, 1, (3,)), Box(-2, 2, (2,)), genome, shift=0.2, scale=1.5)
    assert disagreements(policy, sample(policy.observation_space, 200)) == 0


def every_activation():
    """A bare genome with an output for each activation, one of which has memory."""
    genes = build(1, len(ACTIVATIONS), {(0, 1 + n): 1.0 for n in range(len(ACTIVATIONS))}).to_dict()
    for node, activation in zip(genes["nodes"][1:], ACTIVATIONS):
        node["activation"] = activation
    genes["connections"].append({"source": 1, "target": 1, "weight": 0.5, "recurrent": True})
    return Genome.from_dict(genes)


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_bare_genome_gives_its_outputs_as_they_are(runner):
    genome = every_activation()
    inputs = np.float32([*np.linspace(-70, 70, 281), 1e-9, -np.inf, np.inf, np.nan])[:, None]
    state = None
    expected = []
    for row in inputs:
        outputs, state = genome.step(row, state)
        expected.append(outputs)
    found = runner(genome, list(inputs))[0].astype(float)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)


def test_exports_build_together_as_cpp_and_optimised_c():
    space = Tuple(all_spaces() + UNUSUAL_LEAVES)
    export(fitted_policy(space, space, sample(space, 10), 0), "spaces.c")
    export(every_activation(), "x.h")
    masked = Preprocessor(Discrete(3), Discrete(2), masked=True)
    export(NeatPolicy(random_genome(3, 2, 8, 0), masked, EnvRecord(id="Toy")), "2 masked.c")
    names = ["spaces.c", "x.h", "x.h", "2 masked.c"]
    Path("all.c").write_text("".join(f'#include "{name}"\n' for name in names))
    run("g++", "-std=c++11", *WARNINGS, "-c", "-x", "c++", "all.c")
    run("gcc", "-std=c99", "-O2", *WARNINGS, "-c", "all.c")
