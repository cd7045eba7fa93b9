"""Chooses which nodes and connections of a network to draw."""

from typing import NamedTuple

from neatgym.evolution.genome import Genome
from neatgym.network.networks import Unit

_MAX_INPUTS_WITH_UNUSED = 32  # with more inputs than this, those that nothing reads are left out
# What fits on a page, and keeps its SVG to about a megabyte.
_PAGE_MAX_CONNECTIONS = 400
_PAGE_MAX_NODES = {"input": 40, "hidden": 100, "output": 40}


class Subgraph(NamedTuple):
    """Part or all of a network. Nodes are indices into `genome.nodes`.

    Attributes:
        inputs: In ascending order.
        units: The other nodes in the order in which they run, with sources among these only.
    """

    inputs: list[int]
    units: list[Unit]

    @property
    def n_connections(self) -> int:
        return sum(len(unit.sources) for unit in self.units)

    @property
    def sources(self) -> set[int]:
        """The nodes that a connection starts from."""
        return {source for unit in self.units for source in unit.sources}


def whole_network(genome: Genome) -> Subgraph:
    """Every node and connection that reaches an output."""
    graph = Subgraph(list(range(genome.n_inputs)), list(genome.network.units(0)))
    if genome.n_inputs <= _MAX_INPUTS_WITH_UNUSED:
        return graph
    return graph._replace(inputs=sorted(graph.sources.intersection(graph.inputs)))


def page_subgraph(genome: Genome) -> Subgraph:
    """As much as fits on a page: connections by falling weight, while their nodes have room."""
    graph = whole_network(genome)
    kinds = [node.kind for node in genome.nodes]
    room = dict(_PAGE_MAX_NODES)
    nodes: set[int] = set()
    connections: set[tuple[int, int]] = set()

    def add_nodes(*candidates: int) -> bool:
        new_kinds = [kinds[node] for node in candidates if node not in nodes]
        if any(new_kinds.count(kind) > room[kind] for kind in new_kinds):
            return False
        for kind in new_kinds:
            room[kind] -= 1
        nodes.update(candidates)
        return True

    by_weight = sorted(
        (-abs(weight), source, unit.node)
        for unit in graph.units
        for source, weight in zip(unit.sources, unit.weights)
    )
    for _, source, target in by_weight:
        if len(connections) == _PAGE_MAX_CONNECTIONS:
            break
        if add_nodes(source, target):
            connections.add((source, target))
    for node in [*graph.inputs, *range(genome.n_inputs, genome.n_inputs + genome.n_outputs)]:
        add_nodes(node)
    return Subgraph(
        inputs=[node for node in graph.inputs if node in nodes],
        units=[_with_only(unit, connections) for unit in graph.units if unit.node in nodes],
    )


def _with_only(unit: Unit, connections: set[tuple[int, int]]) -> Unit:
    weights = {
        source: weight
        for source, weight in zip(unit.sources, unit.weights)
        if (source, unit.node) in connections
    }
    return unit._replace(sources=list(weights), weights=list(weights.values()))
