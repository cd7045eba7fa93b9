import numpy as np
import pytest
from reference import build, check_invariants, enabled, near_share, only

from neatgym import Genome
from neatgym.evolution.breeding import asexual_plan, breed
from neatgym.evolution.genome import region_names
from neatgym.evolution.innovations import InnovationTracker
from neatgym.evolution.operators.params import MutationParams
from neatgym.network.genes import Genes

N = 2000


def offspring(fitter, mate, tied=False, regions=(), **crossover):
    config = only(regions).updated({"crossover": crossover})
    a = fitter.genes_under(config)
    b = mate.genes_under(config)
    both = Genes(
        nodes=np.concatenate((a.nodes, b.nodes)),
        connections=np.concatenate((a.connections, b.connections)),
        node_start=np.cumsum([0, len(a.nodes), len(b.nodes)]),
        connection_start=np.cumsum([0, len(a.connections), len(b.connections)]),
        n_inputs=a.n_inputs,
        n_outputs=a.n_outputs,
    )
    plan = asexual_plan(np.zeros(N, np.int64), np.random.default_rng(0))
    plan["mate"] = 1
    plan["tied"] = tied
    genes = breed(both, plan, MutationParams.from_config(config), InnovationTracker.from_genome(a))
    return [Genome(genes.take([n]), region_names(config)) for n in range(N)]


A = build(3, 1, {(0, 3): 1.0, (1, 3): 1.0})
B = build(3, 1, {(0, 3): -1.0, (2, 3): -1.0})


def test_a_matching_gene_comes_from_either_parent():
    weights = [enabled(child)[0, 3] for child in offspring(A, B)]
    assert set(weights) == {1.0, -1.0}
    assert near_share(weights.count(1.0), N, 0.5)


def test_unmatched_genes_from_the_fitter_parent():
    assert all(
        set(enabled(child)) == {(0, 3), (1, 3)} for child in offspring(A, B, unmatched="fitter")
    )


@pytest.mark.parametrize(("unmatched", "tied"), [("random", False), ("fitter", True)])
def test_unmatched_genes_from_either_parent(unmatched, tied):
    family = offspring(A, B, tied, unmatched=unmatched)
    for pair in ((1, 3), (2, 3)):
        assert near_share(sum(pair in enabled(child) for child in family), N, 0.5)


def test_a_gene_that_one_parent_has_off_mostly_stays_off():
    off = build(3, 1, {(0, 3): 1.0, (1, 3): 1.0}, off=[(0, 3)])
    family = offspring(A, off, keep_disabled=0.75)
    assert near_share(sum((0, 3) not in enabled(child) for child in family), N, 0.75)
    for revive in (0, 0.25):
        assert near_share(
            sum((0, 3) in enabled(c) for c in offspring(off, off, revive=revive)), N, revive
        )


def test_a_matching_node_comes_whole_with_its_region():
    connections = {(0, 2): 1.0, (2, 1): 1.0}
    regions = [{"name": "a"}, {"name": "b"}]
    a = build(1, 1, connections, [2], regions={2: "a"}, activation="relu")
    b = build(1, 1, connections, [2], regions={2: "b"}, activation="step")
    nodes = [child.nodes[2] for child in offspring(a, b, regions=regions)]
    kinds = {(node.activation, node.region) for node in nodes}
    assert kinds == {("relu", "a"), ("step", "b")}


def test_parents_with_opposite_connections_give_no_cycle():
    a, b = (build(1, 2, {(0, 1): 1.0, pair: 1.0}) for pair in ((1, 2), (2, 1)))
    family = offspring(a, b, unmatched="random")
    assert any(len(child.connections) == 3 for child in family)
    for child in family:
        check_invariants(child)


def test_a_blend_lies_on_the_line_through_both_parents():
    a = build(2, 1, {(0, 2): 0.0, (1, 2): 0.0})
    b = build(2, 1, {(0, 2): 1.0, (1, 2): -0.5})
    weights = np.array(
        [list(enabled(c).values()) for c in offspring(a, b, blend=1, blend_reach=0.5)]
    )
    np.testing.assert_allclose(weights[:, 1], -0.5 * weights[:, 0])
    assert (weights[:, 0].min(), weights[:, 0].max()) == pytest.approx((-0.5, 1.5), abs=0.01)


def test_by_region_takes_each_region_whole_from_one_parent():
    regions = [{"name": "a", "outputs": [0]}, {"name": "b", "outputs": [1]}]
    a = build(3, 2, {(0, 3): 1.0, (1, 3): 1.0, (0, 4): 1.0, (1, 4): 1.0})
    b = build(3, 2, {(0, 3): 2.0, (2, 3): 2.0, (0, 4): 2.0, (1, 4): 2.0}, off=[(1, 4)])
    family = [enabled(child) for child in offspring(a, b, regions=regions, by_region=1)]
    for first, second in ((a, a), (a, b), (b, a), (b, b)):
        mix = {
            pair: w
            for t, g in ((3, first), (4, second))
            for pair, w in enabled(g).items()
            if pair[1] == t
        }
        assert near_share(family.count(mix), N, 0.25)
