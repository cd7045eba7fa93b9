"""One test for each rule of the mutation operators."""

from collections import Counter

import numpy as np
import pytest
from reference import (
    FUNCTIONS,
    OPERATORS,
    build,
    check_invariants,
    enabled,
    hidden,
    near_share,
    only,
)

from neatgym import Config, Population

N = 3000
CHAIN = {(0, 3): 0.5, (1, 3): -0.25, (3, 2): 1.5, (0, 2): 0.75}


def children(genome, config, count=N):
    """Mutated copies, made at once as the first generation of a population."""
    settings = config.updated({"population": {"size": count + 1}})
    return Population(genome.n_inputs, genome.n_outputs, settings, 1, genome).genomes[1:]


def test_the_default_operators_fire_at_their_documented_rates():
    parent = build(2, 1, CHAIN, [3])
    genes = parent.nodes, enabled(parent)
    documented = [0.8, 0.1, 0.05, 0.03, 0.03, 0.01, 0.02, 0.01, 0.0]
    for name, rate in zip(OPERATORS, documented, strict=True):
        others_off = {other: 0.0 for other in OPERATORS if other != name}
        family = children(parent, Config.from_dict({"mutation": others_off}))
        assert near_share(
            sum((child.nodes, enabled(child)) != genes for child in family), N, rate
        ), name


@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_fires_at_its_rate(name):
    parent = build(2, 1, CHAIN, [3])
    genes = parent.nodes, enabled(parent)
    changed = sum((c.nodes, enabled(c)) != genes for c in children(parent, only(**{name: 0.3})))
    assert near_share(changed, N, 0.3)


def test_operators_fire_independently():
    family = children(build(2, 1, CHAIN, [3]), only(weight_shift=0.5, bias_shift=0.4))
    both = sum(enabled(c) != CHAIN and c.nodes[2].bias != 0 for c in family)
    assert near_share(both, N, 0.2)


def test_weight_shift_perturbs_nine_in_ten_and_redraws_the_rest():
    parent = build(4, 1, {(n, 4): 0.0 for n in range(4)}, off=[(3, 4)])
    weights = np.array(
        [[c.weight for c in g.connections] for g in children(parent, only(weight_shift=1))]
    )
    assert (weights != 0).all()
    far = weights[np.abs(weights) > 0.5]  # five deviations: only a redraw lands there
    assert near_share(len(far), weights.size, 0.1 * 0.75)
    assert near_share((far > 1.25).sum(), len(far), 0.25)
    assert 1.98 < np.abs(far).max() <= 2


@pytest.mark.parametrize("deviation", [0.1, 0.3])
def test_weight_steps_are_gaussian(deviation):
    config = only(weight_shift=1, weight_reset_rate=0, weight_shift_stddev=deviation)
    family = children(build(4, 1, {(n, 4): 0.0 for n in range(4)}), config)
    steps = np.array([c.weight for g in family for c in g.connections]) / deviation
    assert abs(steps.mean()) < 0.04
    for width, share in ((1, 0.6827), (2, 0.9545), (3, 0.9973)):
        assert near_share((np.abs(steps) < width).sum(), len(steps), share)


def test_weights_and_biases_are_clamped():
    config = only(weight_shift=1, bias_shift=1, weight_shift_stddev=3, bias_shift_stddev=3)
    family = children(build(2, 1, {(0, 2): 9.0, (1, 2): -9.0}), config, 300)
    for values in (
        [c.weight for g in family for c in g.connections],
        [g.nodes[2].bias for g in family],
    ):
        assert (min(values), max(values)) == (-2, 2)


def test_bias_shift_moves_every_node_but_the_inputs():
    family = children(build(2, 1, CHAIN, [3]), only(bias_shift=1))
    biases = np.array([[node.bias for node in genome.nodes] for genome in family])
    assert (biases[:, :2] == 0).all()
    assert biases[:, 2:].std(axis=0) == pytest.approx(0.05, rel=0.06)


def test_step_spread_shrinks_steps_log_uniformly():
    config = only(weight_shift=1, weight_reset_rate=0, step_spread=100)
    family = children(build(200, 1, {(n, 200): 0.0 for n in range(200)}), config, 400)
    sizes = np.array([genome.genes.connections["weight"].std() for genome in family])
    assert near_share((sizes < 0.01).sum(), 400, 0.5)
    assert 0.0008 < sizes.min() < sizes.max() < 0.12


def test_add_connection_picks_evenly_among_legal_pairs():
    connections = {(0, 4): 1.0, (4, 2): 1.0}
    family = children(build(2, 2, connections, [4]), only(add_connection=1))
    added = [(pair, w) for g in family for pair, w in enabled(g).items() if pair not in connections]
    counts = Counter(pair for pair, _ in added)
    weights = np.array([w for _, w in added])
    legal = {(0, 2), (0, 3), (1, 2), (1, 3), (1, 4), (2, 3), (3, 2), (3, 4), (4, 3)}
    assert len(added) == N
    assert set(counts) == legal
    assert all(near_share(count, N, 1 / len(legal)) for count in counts.values())
    assert 0.99 < np.abs(weights).max() <= 1
    assert near_share((weights > 0.5).sum(), N, 0.25)


def test_add_connection_finds_the_one_free_pair_and_reuses_its_gene():
    parent = build(300, 1, {(n, 300): 5.0 for n in range(300)}, off=[(77, 300)])
    for seed in range(10):
        child = parent.mutated(only(add_connection=1), seed)
        assert len(child.connections) == len(enabled(child)) == 300
        assert child.connections[77].innovation == 77
        assert abs(child.connections[77].weight) <= 1


@pytest.mark.parametrize("name", sorted(set(OPERATORS[2:]) - {"add_node"}))
def test_an_operator_with_no_legal_move_changes_nothing(name):
    parent = build(1, 1, {(0, 1): 0.5})  # this also keeps the last enabled connection
    assert all(parent.mutated(only(**{name: 1}), seed) == parent for seed in range(20))


def test_remove_connection_disables_by_inverse_weight():
    parent = build(3, 1, {(0, 3): 0.1, (1, 3): -0.2, (2, 3): 0.4})
    family = children(parent, only(remove_connection=1))
    counts = Counter(c.source for g in family for c in g.connections if not c.enabled)
    assert counts.total() == N
    assert all(near_share(counts[source], N, odds / 7) for source, odds in enumerate((4, 2, 1)))


def test_add_node_splits_an_enabled_connection_and_keeps_the_function():
    parent = build(3, 1, {(0, 3): 0.5, (1, 3): -1.5, (2, 3): 1.0}, off=[(2, 3)])
    config = only(add_node=1).updated({"network": {"hidden_activation": "linear"}})
    x = np.random.default_rng(0).normal(size=(5, 3))
    sources = []
    for child in children(parent, config, 400):
        (node,) = hidden(child)
        connections = enabled(child)
        (source,) = (s for s, t in connections if t == node.id)
        assert connections[source, node.id] == 1.0
        assert connections[node.id, 3] == enabled(parent)[source, 3]
        assert (source, 3) not in connections and len(child.connections) == 5
        assert (node.bias, node.activation, node.region) == (0, "linear", None)
        np.testing.assert_allclose(child.activate(x), parent.activate(x), atol=1e-6)
        sources.append(source)
    assert set(sources) == {0, 1} and near_share(sum(sources), 400, 0.5)


def test_one_split_has_one_id_and_a_second_in_one_genome_a_fresh_one():
    family = children(build(2, 1, {(0, 2): 1.0, (1, 2): 2.0}), only(add_node=1), 50)
    assert len({(hidden(g)[0].id, enabled(g)[hidden(g)[0].id, 2]) for g in family}) == 2
    # Here the split pair is soon enabled again, and split again.
    population = Population(1, 1, only(add_node=1, add_connection=1))
    for _ in range(6):
        population.tell(np.zeros(len(population)))
    for genome in population.genomes:
        check_invariants(genome)
    assert max(len(hidden(genome)) for genome in population.genomes) >= 5


def test_remove_node_bypasses_with_unclamped_products():
    connections = {
        (0, 5): 2.0,
        (1, 5): -0.5,
        (2, 5): 9.0,
        (5, 3): 1.5,
        (5, 4): 2.0,
        (0, 3): 0.25,
        (1, 3): 7.0,
    }
    child = build(3, 2, connections, [5], off=[(2, 5), (1, 3)]).mutated(only(remove_node=1))
    assert not hidden(child)
    assert enabled(child) == {(0, 3): 3.25, (1, 3): -0.75, (0, 4): 4.0, (1, 4): -1.0}


def test_remove_node_picks_evenly():
    parent = build(1, 1, {(0, 2): 1.0, (2, 3): 1.0, (3, 1): 1.0}, [2, 3])
    kept = [hidden(child)[0].id for child in children(parent, only(remove_node=1))]
    assert near_share(kept.count(2), N, 0.5)


def test_remove_node_may_add_far_more_connections_than_the_parent_had():
    connections = {(n, 160): 1.0 for n in range(80)} | {(160, 80 + n): 1.0 for n in range(80)}
    for child in children(build(80, 80, connections, [160]), only(remove_node=1), 5):
        assert len(enabled(child)) == 6400


def test_rewire_moves_one_end_and_keeps_the_weight():
    connections = {(0, 3): 0.5, (1, 4): -0.25}
    moved_source = 0
    for child in children(build(3, 2, connections), only(rewire=1)):
        check_invariants(child)
        (new,) = enabled(child).keys() - connections
        (old,) = connections.keys() - enabled(child).keys()
        assert enabled(child)[new] == connections[old] and len(child.connections) == 2
        assert (new[0] == old[0]) != (new[1] == old[1])
        assert child.connections[-1].innovation >= 2
        moved_source += new[1] == old[1]
    assert near_share(moved_source, N, 0.5)


def test_rewire_finds_the_only_move():
    parent = build(50, 1, {(n, 50): 1.0 for n in range(49)})
    assert all((49, 50) in enabled(child) for child in children(parent, only(rewire=1), 30))


def test_change_activation_picks_evenly_among_the_other_seven():
    family = children(build(2, 1, CHAIN, [3], activation="relu"), only(change_activation=1))
    counts = Counter(hidden(child)[0].activation for child in family)
    assert set(counts) == set(FUNCTIONS) - {"relu"}
    assert all(near_share(count, N, 1 / 7) for count in counts.values())
    assert {child.nodes[2].activation for child in family} == {"linear"}


def test_toggle_flips_one_gene_but_makes_no_cycle():
    connections = {(0, 1): 1.0, (1, 2): 1.0, (2, 1): 1.0, (0, 2): 1.0}
    parent = build(1, 2, connections, off=[(2, 1), (0, 2)])
    family = children(parent, only(toggle_connection=1), 300)
    flips = {frozenset(enabled(child).keys() ^ enabled(parent).keys()) for child in family}
    assert flips == {frozenset([pair]) for pair in ((0, 1), (1, 2), (0, 2))}


# Regions

TWO = [{"name": "a", "activation": "relu"}, {"name": "b", "activation": "gaussian"}]
MODULES = [TWO[0] | {"inputs": [0], "outputs": [0]}, TWO[1] | {"inputs": [1], "outputs": [1]}]


def test_four_in_five_new_connections_are_drawn_within_a_region():
    parent = build(1, 1, {}, [2, 3, 4, 5], regions={2: "a", 3: "a", 4: "b", 5: "b"})
    pairs = [next(iter(enabled(child))) for child in children(parent, only(TWO, add_connection=1))]
    local = sum(set(pair) in ({2, 3}, {4, 5}) for pair in pairs)
    assert near_share(local, N, 0.8 + 0.2 * 4 / 25)  # 4 of the 25 legal pairs are local


def test_without_a_local_pair_the_choice_is_free_unless_regions_are_modules():
    parent = build(2, 2, {(0, 2): 1.0, (1, 3): 1.0})
    grown = [
        sum(len(enabled(child)) == 3 for child in children(parent, only(regions, add_connection=1)))
        for regions in (TWO, MODULES)
    ]
    assert grown[0] == N
    assert near_share(grown[1], N, 0.2)


def test_an_input_that_no_region_owns_belongs_to_all_that_own_inputs():
    parent = build(3, 2, {(0, 3): 1.0, (1, 4): 1.0})
    family = children(parent, only(MODULES, add_connection=1, region_locality=1), 100)
    assert {pair for child in family for pair in enabled(child)} == {(0, 3), (1, 4), (2, 3), (2, 4)}


@pytest.mark.parametrize(
    ("regions", "split", "expected"),
    [
        (TWO, (5, 6), {"b"}),  # the hidden target's
        (TWO, (5, 3), {"a"}),  # else the hidden source's
        (TWO, (0, 3), {"a", "b"}),  # else any
        (MODULES, (5, 4), {"a"}),  # a hidden source comes before the target's owner
        (MODULES, (0, 4), {"b"}),  # the target's owner comes before the source's
        (MODULES[:1] + [TWO[1] | {"inputs": [1]}], (1, 4), {"b"}),  # else the source's owner
    ],
)
def test_a_new_node_inherits_a_region_and_its_activation(regions, split, expected):
    parent = build(3, 2, {split: 1.0}, [5, 6], regions={5: "a", 6: "b"})
    born = [hidden(child)[-1] for child in children(parent, only(regions, add_node=1), 200)]
    assert {node.region for node in born} == expected
    assert all(node.activation == {"a": "relu", "b": "gaussian"}[node.region] for node in born)


def test_region_focus_shifts_one_region_only():
    config = only(MODULES, weight_shift=1, bias_shift=1, region_focus=1)
    moved = Counter(
        tuple(c.weight != 1 for c in child.connections)
        + tuple(n.bias != 0 for n in child.nodes[2:])
        for child in children(build(2, 2, {(0, 2): 1.0, (1, 3): 1.0}), config)
    )
    assert set(moved) == {(True, False, True, False), (False, True, False, True)}
    assert near_share(moved[True, False, True, False], N, 0.5)
    unowned = build(1, 1, {(0, 1): 1.0}).mutated(only(TWO, weight_shift=1, region_focus=1))
    assert unowned.connections[0].weight != 1
