"""What a stored population's numbers mean, and the checks that it shares with a stored genome."""

import numpy as np
import pytest
from reference import CLASSIC, build, random_genome

from neatgym import Genome, InputError, Population


def stored_population():
    """A population whose genomes use every activation, and its document."""
    start = random_genome(2, 1, n_hidden=8, seed=0)
    population = Population(2, 1, {"population": {"size": 4}}, start_from=start)
    population.tell(np.arange(4))
    document = population.to_document()
    document["arrays"] = {name: array.copy() for name, array in document["arrays"].items()}
    return population, document


def test_activation_numbers_are_read_through_the_files_own_list():
    population, document = stored_population()
    names = document["population"]["activations"]
    names.insert(0, names.pop())
    for array in ("nodes", "best_nodes"):
        numbers = document["arrays"][array]["activation"]
        numbers[:] = (numbers + 1) % len(names)
    for _ in range(2):  # reading must not change the document
        loaded = Population.from_document(document, "file")
        assert list(loaded.genomes) == list(population.genomes)
        assert loaded.best == population.best


def test_an_unknown_activation_is_refused_by_name():
    _, document = stored_population()
    document["population"]["activations"][3] = "swish"
    with pytest.raises(InputError, match=r"file: activations\[3\] is 'swish'"):
        Population.from_document(document, "file")


def test_an_activation_number_past_the_files_list_is_refused():
    _, document = stored_population()
    del document["population"]["activations"][1:]
    with pytest.raises(InputError, match="an activation is out of range"):
        Population.from_document(document, "file")


@pytest.mark.parametrize(
    ("array", "field", "index", "value", "message"),
    [
        ("nodes", "id", 4, 0, "node id 0 occurs twice"),
        ("nodes", "id", 3, 2, "inputs must have ids"),
        ("nodes", "bias", 5, np.nan, "a bias is out of range"),
        ("connections", "weight", 3, np.inf, "a weight is out of range"),
        ("connections", "source", 3, 0, "connection 0 -> 2 occurs twice"),
        ("connections", "target", 3, 0, "connection 1 -> 0 targets an input"),
        ("connections", "source", 2, 2, "connection 1 -> 2 is out of order"),
        ("connections", "source", 3, 2, r"a cycle \(2 -> 2\)"),
    ],
)
def test_damage_to_a_later_genome_is_named(array, field, index, value, message):
    document = Population(2, 1, CLASSIC).to_document()
    document["arrays"][array][field][index] = value
    with pytest.raises(InputError, match=f"file is damaged: .*{message}"):
        Population.from_document(document, "file")


def test_a_cycle_is_named_by_its_own_nodes_only():
    pairs = [(0, 5), (5, 7), (7, 8), (8, 9), (9, 7), (9, 1)]
    connections = dict.fromkeys(pairs, 1.0)
    with pytest.raises(InputError, match=r"a cycle \(7 -> 8 -> 9 -> 7\)"):
        build(1, 1, connections, [5, 7, 8, 9])
    assert build(1, 1, connections, [5, 7, 8, 9], off=[(9, 7)]).activate([2.0]) == 2


def test_a_repeated_node_id_is_named():
    data = build(1, 1, {(0, 1): 1.0}, [5, 6]).to_dict()
    data["nodes"][3]["id"] = 5
    with pytest.raises(InputError, match="node id 5 occurs twice"):
        Genome.from_dict(data)
