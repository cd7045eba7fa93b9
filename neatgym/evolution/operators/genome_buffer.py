"""A genome while it is being bred, and the edits that keep its genes in order."""

from typing import NamedTuple

import numpy as np

from neatgym.native.jit import helper
from neatgym.native.pointers import Pointer
from neatgym.network.genes import UNNUMBERED
from neatgym.network.phenotype import index_targets

# Indices into Draft.count.
NODES, CONNECTIONS = 0, 1


class Draft(NamedTuple):
    """One genome, in the order that `Genes` describes, with room to grow after its last gene."""

    nodes: Pointer
    connections: Pointer
    count: Pointer  # int64
    first: Pointer  # int32 scratch, an item for each node and one more
    marks: Pointer  # likewise
    stack: Pointer  # likewise
    rng: Pointer
    n_inputs: int
    n_fixed: int  # inputs and outputs


@helper
def place_of(connections: Pointer, n_connections: int, source: int, target: int) -> int:
    """Where the connection between two nodes is, or would go."""
    low, high = 0, n_connections
    while low < high:
        middle = (low + high) >> 1
        connection = connections[middle]
        if connection.target < target or (
            connection.target == target and connection.source < source
        ):
            low = middle + 1
        else:
            high = middle
    return low


@helper
def is_connected(connections: Pointer, n_connections: int, source: int, target: int) -> bool:
    at = place_of(connections, n_connections, source, target)
    connection = connections[at]
    return (
        at < n_connections
        and connection.source == source
        and connection.target == target
        and connection.enabled
    )


@helper
def connect(connections: Pointer, count: Pointer, source: int, target: int, weight: float) -> None:
    """Enable a pair with this weight, using its disabled gene if it has one.

    On a pair that is already enabled, the weights add up.
    """
    at = place_of(connections, count[CONNECTIONS], source, target)
    connection = connections[at]
    if at == count[CONNECTIONS] or connection.source != source or connection.target != target:
        for moved in range(count[CONNECTIONS], at, -1):
            connections[moved] = connections[moved - 1]
        count[CONNECTIONS] += 1
        connection.source, connection.target, connection.innovation, connection.enabled = (
            source,
            target,
            UNNUMBERED,
            False,
        )
    total = connection.weight + weight if connection.enabled else weight
    connection.weight = min(max(total, -1e30), 1e30)  # chains of bypasses must stay within float32
    connection.enabled = True


@helper
def random_enabled(connections: Pointer, n_connections: int, draw: float) -> tuple[int, int]:
    """The enabled connection that a uniform draw picks (-1 if there is none), and their number."""
    enabled = 0
    for at in range(n_connections):
        enabled += connections[at].enabled
    skip = int(draw * enabled)
    for at in range(n_connections):
        skip -= connections[at].enabled
        if skip < 0:
            return at, enabled
    return -1, 0


@helper
def index_draft(draft: Draft) -> None:
    """Prepare for `mark_ancestors`. Needed again after connections are added or dropped."""
    index_targets(draft.connections, draft.count[CONNECTIONS], draft.count[NODES], draft.first)


@helper
def mark_ancestors(draft: Draft, node: int) -> None:
    """Set `marks` to 1 for a node and for all that feeds it: a connection to those would be a cycle.

    The marks of inputs mean nothing.
    """
    connections, first, marks, stack = draft.connections, draft.first, draft.marks, draft.stack
    for other in range(draft.n_inputs, draft.count[NODES]):
        marks[other] = 0
    marks[node], stack[0], depth = 1, node, 1
    while depth:
        depth -= 1
        target = stack[depth]
        for at in range(first[target], first[target + 1]):
            source = connections[at].source
            if connections[at].enabled and source >= draft.n_inputs and not marks[source]:
                marks[source], stack[depth] = 1, source
                depth += 1


@helper
def keep_marked_nodes(draft: Draft) -> None:
    """Drop the hidden nodes whose mark is 0, with all their connections."""
    nodes, connections, place = draft.nodes, draft.connections, draft.marks
    kept = 0
    for node in range(draft.count[NODES]):
        keep = node < draft.n_fixed or place[node] != 0
        place[node] = kept if keep else -1
        nodes[kept] = nodes[node]
        kept += keep
    if kept == draft.count[NODES]:
        return
    draft.count[NODES] = kept
    kept = 0
    for at in range(draft.count[CONNECTIONS]):
        source, target = place[connections[at].source], place[connections[at].target]
        connections[kept] = connections[at]
        connections[kept].source, connections[kept].target = source, target
        kept += source >= 0 and target >= 0
    draft.count[CONNECTIONS] = kept


@helper
def pair_key(nodes: Pointer, connection: np.record) -> int:
    """The ids of a connection's ends as one number, which rises along a genome's connections."""
    return (np.int64(nodes[connection.target].id) << 32) | nodes[connection.source].id  # type: ignore[attr-defined]
