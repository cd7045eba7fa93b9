"""Turns genes into programs: the nodes that reach an output, in an order that can be run.

A program is a run of int32 words. The first is its number of nodes. Each node then has the
NODE_WORDS words named below, followed by CONNECTION_WORDS for each enabled connection into it.
Biases and weights are stored as float32 bits.

The forward pass keeps each node's values in one row of a scratch array. A node's row is its
index in its genome, and a program names it by its offset, `index * ROW`. The memory rows follow
those of the largest genome, and hold each node's value of the previous step.

Consecutive nodes that have one activation and do not read each other form a group, which is
activated in one go. All but the last of a group have JOINS_NEXT added to their activation.
"""

import numpy as np

from neatgym.native.jit import helper, inlined, kernel
from neatgym.native.lanes import ROW
from neatgym.native.pointers import Pointer, pointer, viewed
from neatgym.network.genes import Genes

# The words of a program.
N_NODES = 0
FIRST_NODE = 1

# The words of a node. `lanes.weighted_sum` reads the bias and the connections that follow it.
ROW_OFFSET = 0
ACTIVATION = 1
N_CONNECTIONS = 2
BIAS = 3
NODE_WORDS = 4

# The words of a connection.
SOURCE_OFFSET = 0
WEIGHT = 1
CONNECTION_WORDS = 2

JOINS_NEXT = 256  # above every activation's number
_UNVISITED = -1
_WAITING = -2  # not visited yet, but among the roots of the search


@inlined
def next_node(node: Pointer) -> Pointer:
    """The node after this one in a program."""
    return node + (NODE_WORDS + CONNECTION_WORDS * node[N_CONNECTIONS])


def value_words(program: np.ndarray) -> np.ndarray:
    """Where a program has its biases and weights."""
    is_value = np.zeros(len(program), bool)
    node = FIRST_NODE
    while node < len(program):
        end = node + NODE_WORDS + CONNECTION_WORDS * int(program[node + N_CONNECTIONS])
        is_value[node + BIAS : end : CONNECTION_WORDS] = True
        node = end
    return np.flatnonzero(is_value)


@helper
def index_incoming(connections: Pointer, n_connections: int, n_nodes: int, start: Pointer) -> None:
    """Fill `start`, so that the connections into node n are start[n]:start[n + 1]."""
    index = 0
    for node in range(n_nodes + 1):
        while index < n_connections and connections[index].target < node:
            index += 1
        start[node] = index


@helper
def _write_node(
    nodes: Pointer,
    connections: Pointer,
    incoming_start: Pointer,
    node: int,
    n_rows: int,
    words: Pointer,
) -> int:
    """Write one node and its enabled connections, and return the number of words written."""
    floats = viewed(words, np.float32)
    end = NODE_WORDS
    for index in range(incoming_start[node], incoming_start[node + 1]):
        connection = connections[index]
        if connection.enabled:
            words[end + SOURCE_OFFSET] = (connection.source + n_rows * connection.recurrent) * ROW
            floats[end + WEIGHT] = connection.weight
            end += CONNECTION_WORDS
    words[ROW_OFFSET] = node * ROW
    words[ACTIVATION] = nodes[node].activation
    words[N_CONNECTIONS] = (end - NODE_WORDS) // CONNECTION_WORDS
    floats[BIAS] = nodes[node].bias
    return end


@helper
def _mark_groups(program: Pointer, group_of: Pointer, n_inputs: int, n_rows: int) -> None:
    """Add JOINS_NEXT wherever it is allowed. `group_of` is scratch with an item for each row."""
    node = program + FIRST_NODE
    previous = node
    group = 0
    for index in range(program[N_NODES]):
        joins = index > 0 and node[ACTIVATION] == previous[ACTIVATION]
        for connection in range(node[N_CONNECTIONS]):
            source = node[NODE_WORDS + CONNECTION_WORDS * connection + SOURCE_OFFSET] // ROW
            if n_inputs <= source < n_rows and group_of[source] == group:
                joins = False
        if joins:
            previous[ACTIVATION] += JOINS_NEXT
        else:
            group += 1
        group_of[node[ROW_OFFSET] // ROW] = group
        previous = node
        node = next_node(node)


@kernel
def write_programs(genes: Genes, code: np.ndarray, start: np.ndarray, scratch: np.ndarray) -> bool:
    """Write each genome's program, by a depth-first search back from its outputs.

    The source of a recurrent connection may run at any time, so it becomes one more root.

    Args:
        genes: The genomes.
        code: int32, filled with the programs.
        start: int64 (size + 1,), filled with where each program starts. start[0] must be 0.
        scratch: int32 (4, nodes of the largest genome + 1).

    Returns:
        Whether any program reads memory.
    """
    n_rows = scratch.shape[1] - 1
    incoming_start = pointer(scratch)
    cursor = incoming_start + scratch.shape[1]  # each node's next connection to follow
    stack = cursor + scratch.shape[1]
    roots = stack + scratch.shape[1]
    node_start = pointer(genes.node_start)
    connection_start = pointer(genes.connection_start)
    reads_memory = False
    for genome in range(len(start) - 1):
        nodes = pointer(genes.nodes) + node_start[genome]
        connections = pointer(genes.connections) + connection_start[genome]
        n_nodes = node_start[genome + 1] - node_start[genome]
        n_connections = connection_start[genome + 1] - connection_start[genome]
        index_incoming(connections, n_connections, n_nodes, incoming_start)
        for node in range(n_nodes):
            cursor[node] = 0 if node < genes.n_inputs else _UNVISITED
        n_roots = genes.n_outputs
        for output in range(n_roots):
            roots[output] = genes.n_inputs + output
            cursor[genes.n_inputs + output] = _WAITING

        program = pointer(code) + start[genome]
        program[N_NODES] = 0
        end = FIRST_NODE
        n_searched = 0
        while n_searched < n_roots:
            root = roots[n_searched]
            n_searched += 1
            if cursor[root] >= 0:
                continue
            cursor[root] = incoming_start[root]
            stack[0] = root
            depth = 1
            while depth:
                node = stack[depth - 1]
                index = cursor[node]
                stop = incoming_start[node + 1]
                while index < stop:
                    connection = connections[index]
                    if connection.enabled and connection.recurrent:
                        reads_memory = True
                        if cursor[connection.source] == _UNVISITED:
                            cursor[connection.source] = _WAITING
                            roots[n_roots] = connection.source
                            n_roots += 1
                    elif connection.enabled and cursor[connection.source] < 0:
                        break
                    index += 1
                cursor[node] = index
                if index < stop:  # this source has to run first
                    source = connections[index].source
                    cursor[source] = incoming_start[source]
                    stack[depth] = source
                    depth += 1
                else:
                    words = program + end
                    end += _write_node(nodes, connections, incoming_start, node, n_rows, words)
                    program[N_NODES] += 1
                    depth -= 1
        _mark_groups(program, cursor, genes.n_inputs, n_rows)
        start[genome + 1] = start[genome] + end
    return reads_memory
