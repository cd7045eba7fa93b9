"""An imported network computes and plays what it does in neat-python itself."""

import copy
import gzip
import itertools
import json
import pickle
import random
from pathlib import Path

import gymnasium as gym
import neat
import numpy as np
import pytest
from benchmarks.peer.settings import make_config
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Tuple
from neat.export import export_network_json

from neatgym import Genome, InputError, NeatPolicy, Trainer, evaluate
from neatgym.importing import from_neat_python

ACTIVATIONS = neat.activations.ActivationFunctionSet().functions
AGGREGATIONS = neat.aggregations.AggregationFunctionSet().functions
# The others can turn a rounding error into any difference, once they feed each other.
STEADY = sorted(set(ACTIVATIONS) - {"inv", "log", "exp", "square", "cube"})
KINDS = [neat.nn.FeedForwardNetwork, neat.nn.RecurrentNetwork]


def node(key, weights, activation="sigmoid", aggregation="sum", bias=0.0, response=1.0):
    functions = ACTIVATIONS.get(activation, activation), AGGREGATIONS.get(aggregation, aggregation)
    return key, *functions, bias, response, list(weights.items())


def network(n_inputs, n_outputs, nodes, kind=neat.nn.FeedForwardNetwork):
    return kind([-1 - n for n in range(n_inputs)], list(range(n_outputs)), nodes)


def one_layer(weights, activation="sigmoid"):
    rows = [{-1 - n: float(w) for n, w in enumerate(row)} for row in weights]
    nodes = [node(key, row, activation) for key, row in enumerate(rows)]
    return network(len(rows[0]), len(rows), nodes)


def mutated(kind, seed):
    """A network that neat-python's own operators have grown."""
    config = make_config()
    settings = config.genome_config
    vars(settings).update(
        feed_forward=kind is neat.nn.FeedForwardNetwork,
        activation_default="random",
        activation_options=STEADY,
        aggregation_default="random",
        aggregation_options=["sum", "mean"],
        response_init_mean=0.3,
        response_init_stdev=0.1,
        response_min_value=-1,
        response_max_value=1,
        node_add_prob=0.5,
        conn_add_prob=0.9,
        conn_delete_prob=0.3,
        enabled_mutate_rate=0.02,
        innovation_tracker=neat.innovation.InnovationTracker(),
    )
    random.seed(seed)
    genome = neat.DefaultGenome(0)
    genome.configure_new(settings)
    for _ in range(30):
        genome.mutate(settings)
    return kind.create(genome, config)


def error(original, inputs):
    """The largest difference between the outputs, relative to those above 1."""
    genome = from_neat_python(export_network_json(original))
    state = None
    errors = []
    for row in np.float32(inputs):
        found, state = genome.step(row, state)
        expected = np.array(original.activate(row.tolist()))
        errors.append(np.abs(found - expected) / np.maximum(np.abs(expected), 1))
    return np.max(errors)


def spaces_only(observation_space, action_space):
    class Spaces(gym.Env):
        def __init__(self):
            self.observation_space = observation_space
            self.action_space = action_space

        def reset(self, seed=None, options=None):
            self.observation_space.seed(seed)
            self.steps = itertools.count()
            return self.observation_space.sample(), {}

        def step(self, action):
            return self.observation_space.sample(), 0.0, next(self.steps) == 20, False, {}

    return Spaces


def own_loop(original, env, choose, episodes):
    returns = []
    made = gym.make(env)
    for seed in range(episodes):
        observation, _ = made.reset(seed=seed)
        getattr(original, "reset", list)()
        returns.append(0.0)
        done = False
        while not done:
            outputs = original.activate(np.ravel(observation).tolist())
            observation, reward, *ends, _ = made.step(choose(outputs))
            returns[-1] += reward
            done = any(ends)
    return returns


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_built_in_activation(activation):
    original = network(1, 1, [node(0, {-1: 0.5}, activation, bias=0.25, response=2.0)])
    assert error(original, np.arange(-80, 80, 1 / 8)[:, None]) < 1e-5


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("kind", KINDS)
def test_networks_that_neat_python_grew(kind, seed):
    original = mutated(kind, seed)
    inputs = np.random.default_rng(seed).normal(size=(12, len(original.input_nodes)))
    assert len(original.node_evals) > len(original.output_nodes)
    # A chaotic network drifts apart in neat-python too, once its inputs are rounded to float32.
    exact, rounded = (
        np.array([*map(copy.deepcopy(original).activate, rows.tolist())])
        for rows in (inputs, np.float32(inputs))
    )
    steady_steps = np.cumprod(np.abs(exact - rounded).max(axis=1) < 1e-6).sum()
    assert steady_steps >= 2
    assert error(original, inputs[:steady_steps]) < 1e-5


@pytest.mark.parametrize("aggregation", AGGREGATIONS)
@pytest.mark.parametrize("weights", [{}, {-1: 0.7}])
def test_any_aggregation_of_one_connection_or_none(aggregation, weights):
    original = network(1, 1, [node(0, weights, "identity", aggregation, 0.1, 0.5)])
    assert error(original, [[1.0], [-2.0]]) < 1e-5


def test_a_recurrent_network_leaves_out_nodes_that_nothing_feeds():
    nodes = [node(0, {-1: 1.0, 7: 5.0, 1: 2.0, 0: -1.0}, "tanh", "mean")]
    assert error(network(1, 2, nodes, neat.nn.RecurrentNetwork), [[1.0], [0.5], [0.0]]) < 1e-5


@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
def test_outputs_that_saturate_in_float32_choose_as_they_did(activation):
    original = one_layer(np.random.default_rng(2).normal(0, 3, (3, 6)), activation)
    policy = from_neat_python(
        export_network_json(original), spaces_only(Box(-2, 2, (6,)), Discrete(3))
    )
    bare = from_neat_python(export_network_json(original))
    x = np.random.default_rng(0).normal(size=(2000, 6)).astype(np.float32)
    expected = np.array([original.activate(row) for row in x.tolist()])
    assert (bare.activate(x).argmax(axis=1) != expected.argmax(axis=1)).sum() > 20
    assert (policy.predict(x)[0] != expected.argmax(axis=1)).sum() <= 2  # near-ties
    np.testing.assert_allclose(policy.genome.activate(x), expected, rtol=0, atol=1e-5)


def test_a_network_that_plays_alike_without_more_nodes_gets_none():
    original = one_layer([[0, 0, -1, -0.3], [0, 0.1, 1, 0.3]])
    policy = from_neat_python(export_network_json(original), "CartPole-v1")
    assert policy.genome.size[0] == 0
    expected = own_loop(original, "CartPole-v1", np.argmax, 3)
    assert evaluate(policy, episodes=3).returns.tolist() == expected


@pytest.mark.parametrize(
    ("env", "weights", "activation", "options", "choose"),
    [
        ("CartPole-v1", [[0, 0.1, 1, 0.1]], "sigmoid", {}, lambda y: int(y[0] > 0.5)),
        ("CartPole-v1", [[0, 0, 9, 1]], "tanh", {"threshold": 0.4}, lambda y: int(y[0] > 0.4)),
        ("Pendulum-v1", [[0.3, -1, -0.5]], "identity", {}, np.float32),
        (
            "Pendulum-v1",
            [[0.1, -0.2, -0.1]],
            "sigmoid",
            {"output_range": (0, 1)},
            lambda y: np.float32([4 * y[0] - 2]),
        ),
        ("FrozenLake-v1", [[-1], [0.1], [0.2], [0]], "sin", {}, lambda y: int(np.argmax(y))),
    ],
)
def test_an_agent_plays_as_in_its_users_loop(env, weights, activation, options, choose):
    original = one_layer(weights, activation)
    scores = evaluate(from_neat_python(export_network_json(original), env, **options), episodes=5)
    assert scores.returns == pytest.approx(own_loop(original, env, choose, 5), rel=1e-3)


def test_discrete_observations_as_numbers_and_an_output_for_each_binary_action():
    observation_space = Tuple([Discrete(4, start=-1), Box(-1, 1, (1,))])
    env = spaces_only(observation_space, Tuple([MultiBinary(1), MultiDiscrete([2, 2])]))
    original = one_layer([[0.5, 1], [-0.3, 1], [0.2, -2]])
    policy = from_neat_python(json.loads(export_network_json(original)), env)
    observation_space.seed(0)
    for number, (x,) in (observation_space.sample() for _ in range(50)):
        action = np.concatenate(policy.predict((number, [x]))[0])
        assert action.tolist() == [int(y > 0.5) for y in original.activate([number, x])]


def test_outputs_that_cannot_reach_the_bounds_are_pointed_out():
    text = export_network_json(one_layer([[1, 1, 1]], "tanh"))
    with pytest.warns(UserWarning, match="--output-range -1 1"):
        policy = from_neat_python(text, "Pendulum-v1")
    assert policy.predict(np.float32([0.1, 0, 0]))[0] == pytest.approx(np.tanh(0.25), abs=1e-6)


@pytest.mark.parametrize("strategy", ["adaptive", "classic"])
def test_a_recurrent_import_is_replayed_exported_and_trained_further(cli, strategy):
    nodes = [node(0, {-3: 1.0, 5: 0.3}, "hat"), node(1, {1: 0.2}), node(5, {-4: 0.3}, "selu")]
    original = network(4, 2, nodes, neat.nn.RecurrentNetwork)
    export_network_json(original, "network.json", {"fitness": float("nan")})
    cli(*"import network.json --env CartPole-v1 --out champion.json".split())
    before = json.loads(cli(*"eval champion.json --episodes 5 --json".split()).stdout)
    assert before["returns"] == own_loop(original, "CartPole-v1", np.argmax, 5)
    cli(*"replay champion.json --video a.gif".split())
    cli(*"export champion.json --out a.c".split())
    settings = {"search": {"strategy": strategy}, "validation": {"test_episodes": 10}}
    trainer = Trainer("CartPole-v1", settings, start_from="champion.json", workers=1)
    assert trainer.train(generations=15).test.mean > 2 * before["mean"]


def test_a_bare_genome_goes_through_the_commands(cli):
    original = one_layer([[0, 0, -1, -0.3], [0, 0.1, 1, 0.3]])
    export_network_json(original, "network.json")
    assert "4 inputs" in cli(*"import network.json --out genome.json".split()).stdout
    assert Genome.load("genome.json") == from_neat_python("network.json")
    assert "sigmoid(" in cli(*"show genome.json --out a.svg".split()).stdout
    cli(*"export genome.json --out a.js".split())
    assert "--env" in cli("eval", "genome.json", status=2).stderr
    scores = cli(*"eval genome.json --env CartPole-v1 --episodes 2 --json".split()).stdout
    assert json.loads(scores)["returns"] == own_loop(original, "CartPole-v1", np.argmax, 2)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--env CartPole-v1", "--threshold 0 or"),
        ("--env CartPole-v1 --threshold nan", "finite"),
        ("--env CartPole-v1 --threshold 0 --output-range -1 1", "is for a Box"),
        ("--env CartPole-v1 --output-range 1 1", "a low and a higher"),
        ("--env MountainCarContinuous-v0", "has 4 inputs"),
        ("--env Acrobot-v1", "has 1 output"),
        ("--threshold 0", "--env"),
        ("--out network.json", "itself"),
    ],
)
def test_what_is_unclear_is_refused(cli, words, cause):
    text = export_network_json(one_layer([[1, 1, 1, 1]], "tanh"), "network.json")
    done = cli("import", "network.json", "--out", "a.json", *words.split(), status=2)
    assert cause in done.stderr
    assert [path.read_text() for path in Path().iterdir()] == [text]


def my_own_activation(z):
    return z


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ([node(0, {-1: 1, -2: 1}, aggregation="max")], "node 0 has the 'max' aggregation"),
        ([node(0, {-1: 1}, aggregation=lambda x: 1)], "custom '<lambda>' aggregation"),
        ([node(0, {-1: 1}, my_own_activation)], "custom 'my_own' activation"),
        ([node(0, {3: 1}), node(3, {0: 1})], r"cycle \(0 -> 3 -> 0\)"),
        ([node(0, {9: 1})], "9 -> 0 .* does not exist"),
        ([node(0, {-1: 1}), node(0, {})], "node 0 occurs twice"),
        ([node(0, {-1: float("nan")})], r"connections\[0\].weight is nan"),
    ],
)
def test_what_cannot_be_represented_is_named(nodes, cause):
    with pytest.raises(InputError, match=cause):
        from_neat_python(export_network_json(network(2, 1, nodes)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"network_type": "ctrnn"}, "'ctrnn'"),
        ({"network_type": "iznn"}, "'iznn'"),
        ({"format_version": "2.0"}, "format_version 2.0"),
        ({"topology": {"input_keys": [-1]}}, "topology.output_keys is missing"),
        ({"connections": [{"to": 0, "weight": 1, "enabled": True}]}, "from is missing"),
    ],
)
def test_other_documents_are_named(change, cause):
    with pytest.raises(InputError, match=cause):
        from_neat_python(json.loads(export_network_json(one_layer([[1]]))) | change)


class Trap:
    def __reduce__(self):
        return open, ("opened", "w")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pickle.dumps(Trap()), "never opens a pickle"),
        (gzip.compress(pickle.dumps(Trap()), mtime=0), "never opens a pickle"),
        (pickle.dumps(Trap(), 0), "export_network_json"),
        (b"# XOR\r\n[NEAT]\r\nfitness_criterion = max\r\n", "INI file of neat-python"),
    ],
    ids=["pickle", "checkpoint", "text pickle", "settings"],
)
def test_its_other_files_are_refused_with_the_way_forward(cli, content, cause):
    Path("theirs").write_bytes(content)
    assert cause in cli("import", "theirs", "--out", "a.json", status=2).stderr
    assert not Path("opened").exists()


def test_its_files_are_named_where_ours_are_expected(cli):
    Path("config").write_text("[NEAT]\npop_size = 150\n")
    assert "neat-python.md" in cli(*"train CartPole-v1 --config config".split(), status=2).stderr
    export_network_json(one_layer([[1]]), "network.json")
    with pytest.raises(InputError, match="neatgym import"):
        NeatPolicy.load("network.json")
