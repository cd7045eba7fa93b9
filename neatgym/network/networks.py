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
    recurrent: list[bool]  # for each source, whether its value of the previous step is read


@dataclass(frozen=True)
class Networks:
    """The phenotypes of a population. `len()` gives their number, called `size` below.

    Attributes:
        code: int32. Network n runs code[start[n]:start[n + 1]]; see `neatgym.network.program`.
        start: int64 (size + 1,).
        n_inputs: Inputs of every network.
        n_outputs: Outputs of every network.
        n_rows: The number of nodes in the largest genome.
        n_memory: The numbers that a network carries from step to step: 0 if none has a recurrent
            connection, and otherwise `n_rows`.
    """

    code: np.ndarray
    start: np.ndarray
    n_inputs: int
    n_outputs: int
    n_rows: int
    n_memory: int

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
        scratch = np.empty((4, n_rows + 1), np.int32)
        n_memory = n_rows if write_programs(genes, code, start, scratch) else 0
        return cls(code[: start[-1]], start, genes.n_inputs, genes.n_outputs, n_rows, n_memory)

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
            source_rows = connections[:, SOURCE_OFFSET] // ROW
            yield Unit(
                node=int(words[ROW_OFFSET]) // ROW,
                activation=ACTIVATIONS[words[ACTIVATION] % JOINS_NEXT],
                bias=float(words.view(np.float32)[BIAS]),
                sources=(source_rows % self.n_rows).tolist(),
                weights=connections.view(np.float32)[:, WEIGHT].tolist(),
                recurrent=(source_rows >= self.n_rows).tolist(),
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
            InputError: If `x` has another shape, or the networks have memory.
        """
        if self.n_memory:
            raise InputError(
                "These networks have recurrent connections, so their outputs depend on earlier "
                "steps. Use `outputs, state = step(x, state)`, with state=None at the first step."
            )
        samples = self._samples(x, "activate")
        no_memory = np.empty((0, 0, 0), np.float32)
        if all_nodes:
            return self._values(samples, no_memory, 0, self.n_rows)
        return self._values(samples, no_memory, self.n_inputs, self.n_outputs)

    def step(self, x: ArrayLike, state: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Run every network on one step of a batch of sequences.

        Args:
            x: As for `activate`, with a row for each sequence.
            state: From the previous step, or None at the first. Set `state[:, n]` to 0 to start
                sequence n afresh.

        Returns:
            The outputs, float32 (size, batch, n_outputs), and the state for the next step,
            float32 (size, batch, n_memory).

        Raises:
            InputError: If `x` or `state` has another shape.
        """
        samples = self._samples(x, "step")
        shape = len(self), samples.shape[1], self.n_memory
        memory = np.require(np.zeros(shape) if state is None else state, np.float32, ["C", "W"])
        if memory.shape != shape:
            raise InputError(
                f"step() got a state of shape {memory.shape}; it takes {shape}, "
                "as these networks returned it, or None at the first step."
            )
        if not self.n_memory:
            return self.activate(x), memory
        values = self._values(samples, memory, 0, self.n_rows)
        return values[:, :, self.n_inputs : self.n_inputs + self.n_outputs].copy(), values

    def _samples(self, x: ArrayLike, caller: str) -> np.ndarray:
        """float32 (size, batch, n_inputs), or (1, batch, n_inputs) if all networks share them."""
        samples = np.require(x, np.float32, ["C", "W"])
        shared = samples.ndim == 2
        one_batch_each = samples.ndim == 3 and len(samples) == len(self)
        if not (shared or one_batch_each) or samples.shape[-1] != self.n_inputs:
            raise InputError(
                f"{caller}() got shape {samples.shape}; it takes (batch, {self.n_inputs}) "
                f"or ({len(self)}, batch, {self.n_inputs})."
            )
        return samples[None] if shared else samples

    def _values(
        self, samples: np.ndarray, memory: np.ndarray, first_row: int, width: int
    ) -> np.ndarray:
        out = np.empty((len(self), samples.shape[1], width), np.float32)
        scratch = rows(self.n_rows + self.n_memory)
        activate_all(self.code, self.start, samples, memory, scratch, first_row, out)
        return out
