"""Chooses which nodes and connections of a network to draw."""

from collections.abc import Mapping
from typing import NamedTuple

from neatgym.evolution.genome import Genome

_MAX_INPUTS_WITH_UNUSED = 32  # with more inputs than this, those that nothing reads are left out
# What fits on a page, and keeps its SVG to about a megabyte.
_PAGE_MAX_CONNECTIONS = 400
_PAGE_MAX_NODES = {"input": 40, "hidden": 100, "output": 40}


class Edge(NamedTuple):
    """A connection that is in use. `source` and `target` are indices into `genome.nodes`."""

    source: int
    target: int
    weight: float
    recurrent: bool


class Subgraph(NamedTuple):
    """Part or all of a network.

    Attributes:
        nodes: Indices into `genome.nodes`: the inputs, then the others in the order that they run.
        edges: Among those nodes only, in the order of their targets.
    """

    nodes: list[int]
    edges: list[Edge]


def whole_network(genome: Genome) -> Subgraph:
    """Every node and connection that reaches an output."""
    units = list(genome.network.units(0))
    edges = [
        Edge(source, unit.node, weight, recurrent)
        for unit in units
        for source, weight, recurrent in zip(unit.sources, unit.weights, unit.recurrent)
    ]
    inputs = list(range(genome.n_inputs))
    if genome.n_inputs > _MAX_INPUTS_WITH_UNUSED:
        inputs = sorted({edge.source for edge in edges}.intersection(inputs))
    return Subgraph(inputs + [unit.node for unit in units], edges)


def page_subgraph(genome: Genome) -> Subgraph:
    """As much as fits on a page."""
    return strongest(genome, whole_network(genome), _PAGE_MAX_CONNECTIONS, _PAGE_MAX_NODES)


def strongest(
    genome: Genome, graph: Subgraph, max_edges: int, max_nodes: Mapping[str, int]
) -> Subgraph:
    """Connections by falling weight, while there is room for their nodes' kinds."""
    kinds = [node.kind for node in genome.nodes]
    room = dict(max_nodes)
    nodes: set[int] = set()
    edges: set[Edge] = set()

    def add_nodes(*candidates: int) -> bool:
        new_kinds = [kinds[node] for node in set(candidates) - nodes]
        if any(new_kinds.count(kind) > room[kind] for kind in new_kinds):
            return False
        for kind in new_kinds:
            room[kind] -= 1
        nodes.update(candidates)
        return True

    for edge in sorted(graph.edges, key=lambda edge: -abs(edge.weight)):
        if len(edges) == max_edges:
            break
        if add_nodes(edge.source, edge.target):
            edges.add(edge)
    for node in sorted(graph.nodes):
        if kinds[node] != "hidden":
            add_nodes(node)
    return Subgraph(
        [node for node in graph.nodes if node in nodes],
        [edge for edge in graph.edges if edge in edges],
    )
