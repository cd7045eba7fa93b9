"""Recurrent connections, against the slow reference."""

import numpy as np
import pytest
from reference import STRATEGIES, build, check_invariants, random_genome, slow_sequence, with_memory

from neatgym import Genome, InputError, Population
from neatgym.evolution.genome import fold_constant_nodes


def stepped(runner, sequence):
    state = None
    outputs = []
    for x in sequence:
        output, state = runner.step(x, state)
        outputs.append(output)
    return np.array(outputs)


@pytest.mark.parametrize("seed", range(6))
def test_a_genome_steps_like_the_reference(seed):
    genome = with_memory(random_genome(3, 2, 2 * seed, seed), 3 + 4 * seed, seed)
    sequences = np.random.default_rng(seed).normal(size=(6, 70, 3))
    outputs = stepped(genome, sequences)
    for index in (0, 17, 69):
        expected = slow_sequence(genome, sequences[:, index])
        np.testing.assert_allclose(outputs[:, index], expected, rtol=1e-4, atol=1e-4)
        assert np.array_equal(stepped(genome, sequences[:, index]), outputs[:, index])


def test_a_node_that_is_only_read_a_step_later_still_runs():
    data = build(1, 1, {(0, 2): 2.0}, [2, 3], biases={3: 1.0}).to_dict()
    data["connections"] += [
        {"source": 2, "target": 1, "weight": 1.0, "recurrent": True},
        {"source": 3, "target": 1, "weight": 10.0, "recurrent": True},
    ]
    genome = Genome.from_dict(data)
    assert genome.size == (2, 3)
    for same in (genome, genome.trimmed(), fold_constant_nodes(genome)):
        assert stepped(same, [[1], [2], [3]]).ravel().tolist() == [0, 12, 14]


def test_activate_refuses_a_network_with_memory():
    genome = with_memory(random_genome(2, 1, 0, 0), 1, 0)
    with pytest.raises(InputError, match="step"):
        genome.activate([0, 0])
    with pytest.raises(InputError, match="state of shape"):
        genome.step([0, 0], np.zeros(17))


def test_a_feed_forward_genome_steps_as_it_activates():
    genome = random_genome(2, 2, 3, 0)
    x = np.random.default_rng(0).normal(size=(4, 2))
    assert not genome.recurrent
    assert np.array_equal(stepped(genome, x), genome.activate(x))


def test_classic_operators_keep_recurrent_genomes_sound(tmp_path):
    operators = ["add_connection", "add_node", "rewire", "toggle_connection"]
    settings = {
        "network": {"recurrent": True},
        "population": {"size": 30},
        "mutation": dict.fromkeys(operators, 0.5) | {"remove_node": 0.25},
        "crossover": {"unmatched": "random", "revive": 0.3},
    }
    population = Population(2, 2, settings)
    rng = np.random.default_rng(0)
    for _ in range(25):
        population.tell(rng.random(30))
    population.save(tmp_path / "population.zip")
    genomes = list(Population.load(tmp_path / "population.zip").genomes)
    assert genomes == list(population.genomes)
    hidden_loops = [c for g in genomes for c in g.connections if c.source == c.target > 3]
    assert hidden_loops
    sequence = rng.normal(size=(3, 1, 2))
    outputs = stepped(population.ask(), sequence)
    for index, genome in enumerate(genomes):
        check_invariants(genome)
        expected = slow_sequence(genome, sequence[:, 0])
        np.testing.assert_allclose(outputs[:, index, 0], expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_search_keeps_to_the_given_activations(strategy):
    settings = {"search": {"strategy": strategy}, "network": {"activations": ["relu", "step"]}}
    if strategy == "classic":
        settings["mutation"] = {"add_node": 0.3, "change_activation": 0.5}
    population = Population(2, 1, settings)
    seen = set()
    for _ in range(20):
        population.tell(np.zeros(len(population)))
        seen |= {n.activation for n in population.genomes[-1].nodes if n.kind == "hidden"}
    assert seen == {"relu", "step"}
