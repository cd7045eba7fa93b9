"""The flat arrays that hold any number of genomes."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

NO_REGION = -1
UNNUMBERED = -1  # in place of the innovation number of a new connection
NODE = np.dtype([("id", "i4"), ("region", "i2"), ("activation", "i2"), ("bias", "f8")], align=True)
CONNECTION = np.dtype(
    [
        ("source", "i4"),
        ("target", "i4"),
        ("innovation", "i4"),
        ("enabled", "?"),
        ("recurrent", "?"),  # it reads its source's value of the previous step
        ("weight", "f8"),
    ],
    align=True,
)


def in_order(connections: np.ndarray) -> np.ndarray:
    """One genome's connections, sorted as `Genes` needs them."""
    keys = connections["source"], connections["recurrent"], connections["target"]
    return connections[np.lexsort(keys)]


def gather_spans(start: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Select spans of a flat array, in which span n is start[n]:start[n + 1].

    Returns:
        The indices of the chosen spans' items, and where each span starts among those.
    """
    sizes = start[chosen + 1] - start[chosen]
    new_start = np.concatenate(([0], np.cumsum(sizes)))
    shifts = np.repeat(start[chosen] - new_start[:-1], sizes)
    return shifts + np.arange(new_start[-1]), new_start


def _joined(parts: Sequence[np.ndarray], times: int = 1) -> np.ndarray:
    """Arrays of records, end to end and repeated. Bytes copy many times faster than records."""
    raw = np.concatenate([np.ascontiguousarray(part).view(np.uint8) for part in parts])
    return raw[None].repeat(times, axis=0).ravel().view(parts[0].dtype)


class Genes(NamedTuple):
    """Genome g owns nodes[node_start[g]:node_start[g + 1]], and its connections likewise.

    A genome's nodes are sorted by id: inputs, outputs, then hidden ones. A connection's source
    and target are indices among those nodes, not ids, and connections are sorted by (target,
    recurrent, source). Each such triple has one innovation number, so a single merge of two genomes
    in this order lines up their matching genes.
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
        """`size` copies of the genome that has these nodes and connections."""
        steps = np.arange(size + 1)
        return cls(
            nodes=_joined([nodes], size),
            connections=_joined([connections], size),
            node_start=steps * len(nodes),
            connection_start=steps * len(connections),
            n_inputs=n_inputs,
            n_outputs=n_outputs,
        )

    @classmethod
    def joined(cls, parts: Sequence["Genes"]) -> "Genes":
        """The genomes of all parts, in order."""
        if len(parts) == 1:
            return parts[0]

        def starts(own_starts: list[np.ndarray]) -> np.ndarray:
            return np.concatenate([[0], *(start[1:] - start[:-1] for start in own_starts)]).cumsum()

        return parts[0]._replace(
            nodes=_joined([part.nodes for part in parts]),
            connections=_joined([part.connections for part in parts]),
            node_start=starts([part.node_start for part in parts]),
            connection_start=starts([part.connection_start for part in parts]),
        )

    @property
    def size(self) -> int:
        """The number of genomes."""
        return len(self.node_start) - 1

    def take(self, chosen: Sequence[int] | np.ndarray) -> "Genes":
        """A copy of the genomes at these indices."""
        indices = np.asarray(chosen, np.int64)
        node_indices, node_start = gather_spans(self.node_start, indices)
        connection_indices, connection_start = gather_spans(self.connection_start, indices)
        return Genes(
            nodes=self.nodes.take(node_indices),
            connections=self.connections.take(connection_indices),
            node_start=node_start,
            connection_start=connection_start,
            n_inputs=self.n_inputs,
            n_outputs=self.n_outputs,
        )

    def one(self, index: int) -> "Genes":
        """A copy of one genome: the same as `take([index])`, but quicker."""
        nodes = self.nodes[self.node_start[index] : self.node_start[index + 1]]
        span = slice(self.connection_start[index], self.connection_start[index + 1])
        connections = self.connections[span]
        return Genes(
            nodes=nodes.copy(),
            connections=connections.copy(),
            node_start=np.array((0, len(nodes))),
            connection_start=np.array((0, len(connections))),
            n_inputs=self.n_inputs,
            n_outputs=self.n_outputs,
        )

    def with_nodes(self, kept: np.ndarray) -> "Genes":
        """A lone genome with only the nodes of this mask, and their enabled connections."""
        connections = self.connections
        both_kept = kept[connections["source"]] & kept[connections["target"]]
        connections = connections[connections["enabled"] & both_kept]
        new_index = np.cumsum(kept) - 1
        connections["source"] = new_index[connections["source"]]
        connections["target"] = new_index[connections["target"]]
        return Genes.repeat(self.nodes[kept], connections, self.n_inputs, self.n_outputs)

    def connection_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """For every connection, the indices into `nodes` of its source and of its target."""
        base = np.repeat(self.node_start[:-1], np.diff(self.connection_start))
        return base + self.connections["source"], base + self.connections["target"]
