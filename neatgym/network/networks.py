"""A batch of runnable networks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from neatgym.errors import InputError
from neatgym.native.lanes import ROW, rows
from neatgym.network.activations import ACTIVATIONS
from neatgym.network.forward import activate_all
from neatgym.network.genes import Genes, gather_spans
from neatgym.network.program import (
    ACTIVATION,
    BIAS,
    CONNECTION_WORDS,
    FIRST_NODE,
    JOINS_NEXT,
    N_CONNECTIONS,
    NODE_WORDS,
    ROW_OFFSET,
    SOURCE_OFFSET,
    WEIGHT,
    write_programs,
)


class Unit(NamedTuple):
    """One node of a network. `node` and `sources` are indices into the genome's nodes."""

    node: int
    activation: str
    bias: float
    sources: list[int]
    weights: list[float]


@dataclass(frozen=True)
class Networks:
    """The phenotypes of a population. `len()` gives their number, called `size` below.

    Attributes:
        code: int32. Network n runs code[start[n]:start[n + 1]]; see `neatgym.network.program`.
        start: int64 (size + 1,).
        n_inputs: Inputs of every network.
        n_outputs: Outputs of every network.
        n_rows: The number of nodes in the largest genome.
    """

    code: np.ndarray
    start: np.ndarray
    n_inputs: int
    n_outputs: int
    n_rows: int

    @classmethod
    def from_genes(cls, genes: Genes) -> Self:
        """One network for each genome, without disabled genes and nodes that reach no output."""
        n_rows = int(np.diff(genes.node_start).max())
        n_computed_nodes = len(genes.nodes) - genes.size * genes.n_inputs
        most_words = (
            FIRST_NODE * genes.size
            + NODE_WORDS * n_computed_nodes
            + CONNECTION_WORDS * len(genes.connections)
        )
        code = np.empty(most_words, np.int32)
        start = np.zeros(genes.size + 1, np.int64)
        scratch = np.empty((3, n_rows + 1), np.int32)
        write_programs(genes, code, start, scratch)
        return cls(code[: start[-1]], start, genes.n_inputs, genes.n_outputs, n_rows)

    def __len__(self) -> int:
        return len(self.start) - 1

    def take(self, chosen: Sequence[int] | np.ndarray) -> Self:
        """A copy of some of the networks.

        Args:
            chosen: Their indices, from 0 to size - 1, in the order wanted.
        """
        words, start = gather_spans(self.start, np.asarray(chosen, np.int64))
        return replace(self, code=self.code[words], start=start)

    def program(self, index: int) -> np.ndarray:
        """The part of `code` that network `index` runs, as a view."""
        return self.code[self.start[index] : self.start[index + 1]]

    def sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """Count the genes that each network uses.

        Returns:
            The numbers of hidden nodes and of connections, as two integer arrays (size,).
        """
        n_nodes = self.code[self.start[:-1]]  # the first word of each program
        connection_words = np.diff(self.start) - FIRST_NODE - NODE_WORDS * n_nodes
        return n_nodes - self.n_outputs, connection_words // CONNECTION_WORDS

    def units(self, index: int) -> Iterator[Unit]:
        """Decode one network.

        Args:
            index: Which network.

        Yields:
            Its hidden and output nodes in the order in which they run. Biases and weights are
            rounded to float32.
        """
        words = self.program(index)[FIRST_NODE:]
        while len(words):
            end = NODE_WORDS + CONNECTION_WORDS * int(words[N_CONNECTIONS])
            connections = words[NODE_WORDS:end].reshape(-1, CONNECTION_WORDS)
            yield Unit(
                node=int(words[ROW_OFFSET]) // ROW,
                activation=ACTIVATIONS[words[ACTIVATION] % JOINS_NEXT],
                bias=float(words.view(np.float32)[BIAS]),
                sources=(connections[:, SOURCE_OFFSET] // ROW).tolist(),
                weights=connections.view(np.float32)[:, WEIGHT].tolist(),
            )
            words = words[end:]

    def activate(self, x: ArrayLike, all_nodes: bool = False) -> np.ndarray:
        """Run every network.

        Args:
            x: (batch, n_inputs) for samples that all share, or (size, batch, n_inputs).
            all_nodes: Return the value of every node in place of the outputs. Use it on a single
                network, as the rows of nodes that a network lacks hold leftover values.

        Returns:
            float32 (size, batch, n_outputs), or (size, batch, n_rows) with `all_nodes`.

        Raises:
            InputError: If `x` has another shape.
        """
        samples = np.require(x, np.float32, ["C", "W"])
        shared = samples.ndim == 2
        one_batch_each = samples.ndim == 3 and len(samples) == len(self)
        if not (shared or one_batch_each) or samples.shape[-1] != self.n_inputs:
            raise InputError(
                f"activate() got shape {samples.shape}; it takes (batch, {self.n_inputs}) "
                f"or ({len(self)}, batch, {self.n_inputs})."
            )
        if shared:
            samples = samples[None]
        first_row = 0 if all_nodes else self.n_inputs
        width = self.n_rows if all_nodes else self.n_outputs
        out = np.empty((len(self), samples.shape[1], width), np.float32)
        activate_all(self.code, self.start, samples, rows(self.n_rows), first_row, out)
        return out
