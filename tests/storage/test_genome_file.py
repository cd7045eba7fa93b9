"""A genome with no environment, as a file that needs nothing else."""

import json
from pathlib import Path

import numpy as np
import pytest
from reference import build, random_genome, with_memory

from neatgym import Genome, InputError, NeatPolicy
from neatgym.policy.loading import as_policy_or_genome


def test_a_file_keeps_every_gene_and_name():
    genome = with_memory(random_genome(2, 1, 9, seed=0), 4, seed=0).named(["a", 'é"\n'], "y")
    genome.save("genome.json")
    for loaded in (Genome.load("genome.json"), as_policy_or_genome("genome.json")):
        assert loaded == genome
        assert (loaded.input_names, loaded.output_names) == (("a", 'é"\n'), ("y",))
    assert genome.trimmed().input_names == genome.mutated().input_names == genome.input_names


def test_the_first_version_opens():
    Path("genome.json").write_text(
        """{"format": "neatgym-genome", "version": 1, "names": {"inputs": ["a"], "outputs": []},
        "genome": {"nodes": [{"id": 0, "kind": "input"}, {"id": 1, "kind": "output", "bias": 1}],
        "connections": [{"source": 0, "target": 1, "weight": 2}]}}"""
    )
    assert Genome.load("genome.json").activate([3]) == [7]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade neatgym"),
        ({"names": {"inputs": ["a", "b"]}}, "genome.json: The genome has 1 input, but 2 names"),
        ({"names": {"inputs": [""]}}, "not empty"),
        ({"names": {"input": []}}, "Did you mean 'inputs'"),
        ({"genome": {"nodes": []}}, "connections is missing"),
        ({"format": ["other"]}, "not a neatgym-genome file"),
    ],
)
def test_a_bad_file_is_refused(change, message):
    path = Path("genome.json")
    build(1, 1, {(0, 1): 1.0}).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Genome.load(path)


def test_a_file_of_the_other_kind_is_named_with_the_way_forward():
    genome = build(4, 2, {(0, 4): 1.0})
    genome.save("genome.json")
    NeatPolicy.from_genome(genome, "CartPole-v1").save("champion.json")
    with pytest.raises(InputError, match=r"NeatPolicy\.from_genome"):
        NeatPolicy.load("genome.json")
    with pytest.raises(InputError, match=r"NeatPolicy\.load"):
        Genome.load("champion.json")


def test_a_users_source_is_not_replaced():
    Path("mine.py").write_text("# mine\n")
    with pytest.raises(InputError, match="did not write"):
        build(1, 1, {(0, 1): 1.0}).save("mine.py")


def test_a_scaling_moves_into_the_genes():
    genome = random_genome(3, 2, 9, seed=0)
    x = np.random.default_rng(0).normal(5, 2, (20, 3))
    shift = np.array([5, 4, 0])
    expected = genome.activate((x - shift) * 0.5)
    np.testing.assert_allclose(genome.with_scaling(shift, 0.5).activate(x), expected, atol=1e-5)
    with pytest.raises(InputError, match="finite"):
        genome.with_scaling(0, [1, 1, np.inf])
    with pytest.raises(InputError, match="recurrent"):
        with_memory(genome, 50, seed=0).with_scaling(shift, 1)
