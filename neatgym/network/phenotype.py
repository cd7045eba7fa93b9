"""Turns genes into programs: the nodes that reach an output, in an order that can be run.

A program is int32 words: the number of nodes, then for each node its row's offset, its
activation, its number of connections, its bias, and a (source row's offset, weight) pair for each connection.
Biases and weights are float32 bits. A node's row is its place in its genome.

Consecutive nodes that have one activation and do not read each other form a group, which is
activated in one go. All but the last of a group have JOINS_NEXT added to their activation.
"""

import numpy as np

from neatgym.native.jit import helper, inlined, kernel
from neatgym.native.lanes import ROW
from neatgym.native.pointers import Pointer, pointer, viewed
from neatgym.network.genes import Genes

NODE_WORDS = 4
JOINS_NEXT = 256


@inlined
def following(node: Pointer) -> Pointer:
    """The next node of a program."""
    return node + (NODE_WORDS + 2 * node[2])


@helper
def index_targets(connections: Pointer, n_connections: int, n_nodes: int, first: Pointer) -> None:
    """Fill `first`, so that the connections into node n are first[n]:first[n + 1]."""
    connection = 0
    for node in range(n_nodes + 1):
        while connection < n_connections and connections[connection].target < node:
            connection += 1
        first[node] = connection


@helper
def _write_node(
    nodes: Pointer, connections: Pointer, first: Pointer, node: int, words: Pointer
) -> int:
    numbers = viewed(words, np.float32)
    end = NODE_WORDS
    for at in range(first[node], first[node + 1]):
        if connections[at].enabled:
            words[end] = connections[at].source * ROW
            numbers[end + 1] = connections[at].weight
            end += 2
    words[0] = node * ROW
    words[1] = nodes[node].activation
    words[2] = (end - NODE_WORDS) // 2
    numbers[3] = nodes[node].bias
    return end


@helper
def _mark_groups(program: Pointer, group_of: Pointer, n_inputs: int) -> None:
    """`group_of` is scratch with an item for each row."""
    node = last = program + 1
    group = 0
    for index in range(program[0]):
        joins = index > 0 and node[1] == last[1]
        for connection in range(node[2]):
            source = node[NODE_WORDS + 2 * connection] // ROW
            joins = joins and (source < n_inputs or group_of[source] != group)
        last[1] += JOINS_NEXT * joins
        group += not joins
        group_of[node[0] // ROW] = group
        last, node = node, following(node)


@kernel
def write_programs(genes: Genes, code: np.ndarray, start: np.ndarray, scratch: np.ndarray) -> None:
    """Fill `code` and `start`. `scratch` is int32 (3, most nodes + 1)."""
    first = pointer(scratch)
    cursor = first + scratch.shape[1]  # the next connection to follow, or -1 for a node not yet met
    stack = cursor + scratch.shape[1]
    node_start, connection_start = pointer(genes.node_start), pointer(genes.connection_start)
    for genome in range(len(start) - 1):
        nodes = pointer(genes.nodes) + node_start[genome]
        connections = pointer(genes.connections) + connection_start[genome]
        n_nodes = node_start[genome + 1] - node_start[genome]
        index_targets(
            connections, connection_start[genome + 1] - connection_start[genome], n_nodes, first
        )
        for node in range(n_nodes):
            cursor[node] = 0 if node < genes.n_inputs else -1
        words = pointer(code) + start[genome]
        words[0] = 0
        end = 1
        for output in range(genes.n_inputs, genes.n_inputs + genes.n_outputs):
            if cursor[output] >= 0:
                continue
            cursor[output], stack[0], depth = first[output], output, 1
            while depth:
                node = stack[depth - 1]
                at = cursor[node]
                while at < first[node + 1] and (
                    cursor[connections[at].source] >= 0 or not connections[at].enabled
                ):
                    at += 1
                cursor[node] = at
                if at < first[node + 1]:
                    source = connections[at].source
                    cursor[source], stack[depth] = first[source], source
                    depth += 1
                else:
                    end += _write_node(nodes, connections, first, node, words + end)
                    words[0] += 1
                    depth -= 1
        _mark_groups(words, cursor, genes.n_inputs)
        start[genome + 1] = start[genome] + end
