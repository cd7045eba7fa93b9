"""Read access to one genome of a `Genes`, for compiled code that lines two genomes up."""

from typing import NamedTuple

import numpy as np

from neatgym.native.jit import helper
from neatgym.native.pointers import Pointer, Record, pointer
from neatgym.network.genes import Genes

PAST_THE_END = 2**63 - 1  # sorts after every key and every node id
ID_BITS = 32  # that each node id takes in a key
RECURRENT_BIT = 31  # of a key; no id reaches it


class GenomeView(NamedTuple):
    nodes: Pointer
    connections: Pointer
    n_nodes: int
    n_connections: int


@helper
def genome_at(genes: Genes, index: int) -> GenomeView:
    node_start = pointer(genes.node_start)
    connection_start = pointer(genes.connection_start)
    return GenomeView(
        pointer(genes.nodes) + node_start[index],
        pointer(genes.connections) + connection_start[index],
        node_start[index + 1] - node_start[index],
        connection_start[index + 1] - connection_start[index],
    )


@helper
def connection_key(nodes: Pointer, connection: Record) -> int:
    """The ids of a connection's ends as one number, which rises along a genome's connections."""
    source = (np.int64(connection.recurrent) << RECURRENT_BIT) | nodes[connection.source].id
    return (np.int64(nodes[connection.target].id) << ID_BITS) | source


@helper
def key_at(genome: GenomeView, index: int) -> int:
    """The key of a genome's connection, or PAST_THE_END after the last."""
    if index < genome.n_connections:
        return connection_key(genome.nodes, genome.connections[index])
    return PAST_THE_END
