"""The flat arrays in which any number of genomes live."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

NO_REGION = -1
UNNUMBERED = -1
NODE = np.dtype([("id", "i4"), ("region", "i2"), ("activation", "i2"), ("bias", "f8")], align=True)
CONNECTION = np.dtype(
    [("source", "i4"), ("target", "i4"), ("innovation", "i4"), ("enabled", "?"), ("weight", "f8")],
    align=True,
)


def spans(start: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions that the chosen spans of `start` cover, and the spans' new starts."""
    sizes = start[chosen + 1] - start[chosen]
    new_start = np.concatenate(([0], np.cumsum(sizes)))
    return np.repeat(start[chosen] - new_start[:-1], sizes) + np.arange(new_start[-1]), new_start


class Genes(NamedTuple):
    """Genome g owns nodes[node_start[g]:node_start[g + 1]], and its connections likewise.

    A genome's nodes are sorted by id: inputs, outputs, then hidden ones. A connection (a connection
    gene) names its ends by their place among those nodes, and connections are sorted by (target,
    source). A pair of node ids has one innovation number, so two genomes in this order line up
    by innovation in a single merge.
    """

    nodes: np.ndarray  # NODE
    connections: np.ndarray  # CONNECTION
    node_start: np.ndarray  # int64 (size + 1,)
    connection_start: np.ndarray  # int64 (size + 1,)
    n_inputs: int
    n_outputs: int

    @classmethod
    def repeat(
        cls,
        nodes: np.ndarray,
        connections: np.ndarray,
        n_inputs: int,
        n_outputs: int,
        size: int = 1,
    ) -> Self:
        steps = np.arange(size + 1)
        tiled = np.tile(nodes, size), np.tile(connections, size)
        return cls(*tiled, steps * len(nodes), steps * len(connections), n_inputs, n_outputs)

    @property
    def size(self) -> int:
        return len(self.node_start) - 1

    def take(self, chosen: Sequence[int] | np.ndarray) -> "Genes":
        """A copy of the chosen genomes."""
        indices = np.asarray(chosen, np.int64)
        nodes, node_start = spans(self.node_start, indices)
        connections, connection_start = spans(self.connection_start, indices)
        return Genes(
            self.nodes.take(nodes),
            self.connections.take(connections),
            node_start,
            connection_start,
            *self[4:],
        )

    def one(self, index: int) -> "Genes":
        """A copy of one genome. `take` gives the same, but is slow to start."""
        nodes = self.nodes[self.node_start[index] : self.node_start[index + 1]].copy()
        connections = self.connections[
            self.connection_start[index] : self.connection_start[index + 1]
        ].copy()
        return Genes(
            nodes,
            connections,
            np.array((0, len(nodes))),
            np.array((0, len(connections))),
            *self[4:],
        )

    def connection_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """For every connection, the positions in `nodes` of its source and of its target."""
        base = np.repeat(self.node_start[:-1], np.diff(self.connection_start))
        return base + self.connections["source"], base + self.connections["target"]
