import numpy as np
import pytest
from reference import FUNCTIONS, build, random_genome, slow_outputs

from neatgym import Genome, Population


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_activation_is_accurate_over_the_whole_float_range(name):
    sizes = np.concatenate((np.linspace(0, 20, 4001), np.geomspace(1e-37, 3e38, 2000)))
    x = np.concatenate((sizes, -sizes)).astype(np.float32)
    genome = build(1, 1, {(0, 2): 1.0, (2, 1): 1.0}, [2], activation=name)
    expected = np.array([FUNCTIONS[name](value) for value in x.tolist()])
    error = np.abs(genome.activate(x[:, None])[:, 0] - expected) / np.maximum(np.abs(expected), 1)
    assert error.max() < 1e-5


@pytest.mark.parametrize("n_hidden", [0, 5, 50, 500])
def test_outputs_match_the_slow_reference(n_hidden):
    genome = random_genome(6, 3, n_hidden, seed=n_hidden)
    x = np.random.default_rng(1).normal(size=(3, 6)).astype(np.float32)
    assert genome.size[0] == n_hidden
    np.testing.assert_allclose(
        genome.activate(x), [slow_outputs(genome, row) for row in x], atol=2e-4
    )


def test_a_result_does_not_depend_on_its_lane():
    genome = random_genome(4, 2, 40, seed=0)
    x = np.random.default_rng(0).normal(size=(211, 4))
    together = genome.activate(x)
    for count in (1, 7, 17, 33, 65):
        pieces = [genome.activate(x[at : at + count]) for at in range(0, len(x), count)]
        assert np.array_equal(np.concatenate(pieces), together)


def test_each_network_can_have_its_own_samples():
    population = Population(3, 2, {"population": {"size": 5}})
    x = np.random.default_rng(0).normal(size=(5, 70, 3))
    expected = [genome.activate(samples) for genome, samples in zip(population.genomes, x)]
    assert np.array_equal(population.ask().activate(x), expected)


def test_nodes_that_reach_no_output_are_left_out_and_an_unfed_node_is_its_bias():
    data = build(1, 1, {(0, 2): 1.0, (3, 1): 2.0}, [2, 3], activation="tanh").to_dict()
    data["nodes"][3]["bias"] = 0.5
    genome = Genome.from_dict(data)
    assert genome.size == (1, 1)
    assert genome.activate([9.0]) == pytest.approx(2 * np.tanh(0.5))
    assert [node.id for node in genome.trimmed().nodes] == [0, 1, 3]
    assert genome.trimmed().activate([9.0]) == genome.activate([9.0])


def test_a_chain_of_thousands_of_nodes_needs_no_recursion():
    connections = {(0, 2): 1.0, (5001, 1): 1.0} | {(n, n + 1): 1.0 for n in range(2, 5001)}
    assert build(1, 1, connections, range(2, 5002)).activate([0.25]) == 0.25
