"""A genome while it is being bred, and the edits that keep its genes in order.

Here a connection's source is a node's index, plus PREVIOUS if the connection is recurrent.
"""

from typing import NamedTuple

from neatgym.native.jit import helper
from neatgym.native.pointers import Pointer, Record
from neatgym.network.genes import UNNUMBERED
from neatgym.network.program import index_incoming

# Indices into GenomeBuffer.count.
NODES = 0
CONNECTIONS = 1

NOT_FOUND = -1  # in place of an index
PREVIOUS = 1 << 32
_MAX_WEIGHT = 1e30  # removing nodes multiplies weights, and the products must fit a float32


class GenomeBuffer(NamedTuple):
    """One genome, in the order that `Genes` describes, with room to grow after its last gene."""

    nodes: Pointer
    connections: Pointer
    count: Pointer  # int64: the numbers of nodes and of connections
    incoming_start: Pointer  # int32 scratch, an item for each node and one more
    marks: Pointer  # likewise
    stack: Pointer  # likewise
    rng: Pointer
    n_inputs: int
    n_fixed: int  # inputs and outputs


@helper
def source_of(connection: Record) -> int:
    return connection.source + PREVIOUS * connection.recurrent


@helper
def search_sorted(connections: Pointer, n_connections: int, source: int, target: int) -> int:
    """The index at which the connection between two nodes is, or would be inserted."""
    low = 0
    high = n_connections
    while low < high:
        middle = (low + high) >> 1
        connection = connections[middle]
        if connection.target < target or (
            connection.target == target and source_of(connection) < source
        ):
            low = middle + 1
        else:
            high = middle
    return low


@helper
def find_enabled(connections: Pointer, n_connections: int, source: int, target: int) -> int:
    """The index of the enabled connection between two nodes, or NOT_FOUND."""
    index = search_sorted(connections, n_connections, source, target)
    if index < n_connections:
        connection = connections[index]
        if source_of(connection) == source and connection.target == target and connection.enabled:
            return index
    return NOT_FOUND


@helper
def connect(connections: Pointer, count: Pointer, source: int, target: int, weight: float) -> None:
    """Connect two nodes with this weight, using their disabled gene if they have one.

    If they are connected already, the weights add up.
    """
    index = search_sorted(connections, count[CONNECTIONS], source, target)
    connection = connections[index]
    is_last = index == count[CONNECTIONS]
    if is_last or source_of(connection) != source or connection.target != target:
        for moved in range(count[CONNECTIONS], index, -1):
            connections[moved] = connections[moved - 1]
        count[CONNECTIONS] += 1
        connection.source = source % PREVIOUS
        connection.recurrent = source >= PREVIOUS
        connection.target = target
        connection.innovation = UNNUMBERED
        connection.enabled = False
    total = connection.weight + weight if connection.enabled else weight
    connection.weight = min(max(total, -_MAX_WEIGHT), _MAX_WEIGHT)
    connection.enabled = True


@helper
def count_enabled(connections: Pointer, n_connections: int) -> int:
    n_enabled = 0
    for index in range(n_connections):
        if connections[index].enabled:
            n_enabled += 1
    return n_enabled


@helper
def pick_enabled(connections: Pointer, n_connections: int, draw: float) -> int:
    """The index of the enabled connection that a draw from [0, 1) picks, or NOT_FOUND."""
    to_skip = int(draw * count_enabled(connections, n_connections))
    for index in range(n_connections):
        if connections[index].enabled:
            if to_skip == 0:
                return index
            to_skip -= 1
    return NOT_FOUND


@helper
def update_index(genome: GenomeBuffer) -> None:
    """Prepare for `mark_ancestors`. Needed again after connections are added or dropped."""
    count = genome.count
    index_incoming(genome.connections, count[CONNECTIONS], count[NODES], genome.incoming_start)


@helper
def mark_ancestors(genome: GenomeBuffer, node: int) -> None:
    """Set `marks` to 1 for a node and all that feed it within a step, and to 0 for the others.

    A connection from `node` to a marked node would close a cycle. The marks of inputs are not
    kept up, since nothing connects to an input.
    """
    connections = genome.connections
    incoming_start = genome.incoming_start
    marks = genome.marks
    stack = genome.stack
    for other in range(genome.n_inputs, genome.count[NODES]):
        marks[other] = 0
    marks[node] = 1
    stack[0] = node
    depth = 1
    while depth:
        depth -= 1
        target = stack[depth]
        for index in range(incoming_start[target], incoming_start[target + 1]):
            source = source_of(connections[index])
            is_computed = genome.n_inputs <= source < PREVIOUS
            if connections[index].enabled and is_computed and not marks[source]:
                marks[source] = 1
                stack[depth] = source
                depth += 1


@helper
def keep_marked_nodes(genome: GenomeBuffer) -> None:
    """Drop the hidden nodes whose mark is 0, with all their connections. Overwrites the marks."""
    nodes = genome.nodes
    connections = genome.connections
    new_index = genome.marks
    n_nodes = 0
    for node in range(genome.count[NODES]):
        if node < genome.n_fixed or genome.marks[node]:
            nodes[n_nodes] = nodes[node]
            new_index[node] = n_nodes
            n_nodes += 1
        else:
            new_index[node] = NOT_FOUND
    if n_nodes == genome.count[NODES]:
        return
    genome.count[NODES] = n_nodes

    n_connections = 0
    for index in range(genome.count[CONNECTIONS]):
        source = new_index[connections[index].source]
        target = new_index[connections[index].target]
        if source != NOT_FOUND and target != NOT_FOUND:
            connections[n_connections] = connections[index]
            connections[n_connections].source = source
            connections[n_connections].target = target
            n_connections += 1
    genome.count[CONNECTIONS] = n_connections
