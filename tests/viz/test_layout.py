"""Geometric properties of drawings, on random networks."""

import numpy as np
import pytest
from reference import build, random_genome, with_memory

from neatgym.viz.layout import NODE_RADIUS, lay_out
from neatgym.viz.routes import points_along, route
from neatgym.viz.subgraph import page_subgraph, whole_network


def tangled(seed):
    """Its outputs may feed hidden nodes and each other, and two in three have memory."""
    rng = np.random.default_rng(seed)
    n_inputs, n_outputs, n_hidden = rng.integers([1, 1, 0], [6, 5, 9]).tolist()
    size = n_inputs + n_outputs + n_hidden
    order = [*range(n_inputs), *rng.permutation(range(n_inputs, size)).tolist()]
    density = rng.uniform(0.15, 0.9)
    weights = {
        (source, order[place]): rng.normal()
        for place in range(n_inputs, size)
        for source in order[:place]
        if rng.random() < density
    }
    genome = build(n_inputs, n_outputs, weights, range(n_inputs + n_outputs, size))
    return with_memory(genome, seed % 3 * size, seed)


def check_geometry(genome, graph):
    layout = lay_out(genome, graph)
    nodes = list(layout.positions)
    centres = np.array(list(layout.positions.values()))
    apart = np.linalg.norm(centres - centres[:, None], axis=2)
    assert np.sort(apart)[:, 1].min() > 2 * NODE_RADIUS + 0.1
    columns = {"input": set(), "hidden": set(), "output": set()}
    for node, (x, _) in layout.positions.items():
        columns[genome.nodes[node].kind].add(x)
    assert columns["input"] == {0} and columns["output"] == {layout.width}
    assert all(0 < x < layout.width for x in columns["hidden"])

    lines = set()
    for index, edge in enumerate(graph.edges):
        line, arrow = route(edge, layout.tracks.get(index), layout)
        points = points_along(line)
        distances = np.linalg.norm(points[:, None] - centres, axis=2)
        ends = [nodes.index(edge.source), nodes.index(edge.target)]
        assert np.delete(distances, ends, axis=1).min(initial=1) > NODE_RADIUS + 0.045
        assert distances[:, ends].min() > NODE_RADIUS - 0.005
        assert distances[0, ends[0]] == pytest.approx(NODE_RADIUS, abs=0.005)
        tip = points[-1] if arrow is None else arrow[0]
        assert np.linalg.norm(tip - centres[ends[1]]) == pytest.approx(NODE_RADIUS, abs=0.005)
        if arrow is None:  # only an ordinary connection that runs to the right needs none
            assert not edge.recurrent and (np.diff(points[:, 0]) > -1e-9).all()
        assert points[:, 1].min() >= 0 and points[:, 1].max() <= layout.height
        lines.add(frozenset([tuple(points[0].round(2)), tuple(tip.round(2))]))
    assert len(lines) == len(graph.edges)


@pytest.mark.parametrize("seed", range(40))
def test_a_connection_touches_its_own_nodes_and_no_other(seed):
    genome = tangled(seed)
    check_geometry(genome, whole_network(genome))


@pytest.mark.parametrize("choose", [whole_network, page_subgraph])
def test_so_it_does_in_a_deep_and_in_a_wide_network(choose):
    deep = with_memory(random_genome(8, 4, 150, seed=0), 30, seed=0)
    pairs = [pair for node in range(3, 63) for pair in ((0, node), (node, 2))]
    wide = build(2, 1, dict.fromkeys([*pairs, (1, 2)], 1.0), range(3, 63))
    for genome in (deep, wide):
        check_geometry(genome, choose(genome))
