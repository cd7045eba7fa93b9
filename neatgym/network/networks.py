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
from neatgym.network.genes import Genes, spans
from neatgym.network.phenotype import JOINS_NEXT, NODE_WORDS, write_programs


class Unit(NamedTuple):
    """One node of a network. Nodes are named by their place in the genome."""

    node: int
    activation: str
    bias: float
    sources: list[int]
    weights: list[float]


@dataclass(frozen=True)
class Networks:
    """The phenotypes of a population. Network n runs the program code[start[n]:start[n + 1]]."""

    code: np.ndarray  # int32
    start: np.ndarray  # int64 (size + 1,)
    n_inputs: int
    n_outputs: int
    n_rows: int  # enough for the nodes of any one network

    @classmethod
    def from_genes(cls, genes: Genes) -> Self:
        n_rows = int(np.diff(genes.node_start).max())
        computed = len(genes.nodes) - genes.size * genes.n_inputs
        code = np.empty(genes.size + NODE_WORDS * computed + 2 * len(genes.connections), np.int32)
        start = np.zeros(genes.size + 1, np.int64)
        write_programs(genes, code, start, np.empty((3, n_rows + 1), np.int32))
        return cls(code[: start[-1]], start, genes.n_inputs, genes.n_outputs, n_rows)

    def __len__(self) -> int:
        return len(self.start) - 1

    def take(self, chosen: Sequence[int] | np.ndarray) -> Self:
        words, start = spans(self.start, np.asarray(chosen, np.int64))
        return replace(self, code=self.code[words], start=start)

    def program(self, index: int) -> np.ndarray:
        return self.code[self.start[index] : self.start[index + 1]]

    def sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """The hidden nodes and the connections that each network uses."""
        computed = self.code[self.start[:-1]]
        return computed - self.n_outputs, (np.diff(self.start) - 1 - NODE_WORDS * computed) // 2

    def units(self, index: int) -> Iterator[Unit]:
        """The nodes of one network in the order in which they run, with float32 numbers."""
        words = self.program(index)[1:]
        while len(words):
            end = NODE_WORDS + 2 * int(words[2])
            bias, *weights = words[NODE_WORDS - 1 : end : 2].view(np.float32).tolist()
            sources = (words[NODE_WORDS:end:2] // ROW).tolist()
            yield Unit(
                int(words[0]) // ROW, ACTIVATIONS[words[1] % JOINS_NEXT], bias, sources, weights
            )
            words = words[end:]

    def activate(self, x: ArrayLike, all_nodes: bool = False) -> np.ndarray:
        """Run every network.

        Args:
            x: (batch, n_inputs) for samples that all share, or (size, batch, n_inputs).
            all_nodes: Give the value of every node in place of the outputs. For one network.

        Returns:
            float32 (size, batch, n_outputs).
        """
        samples = np.require(x, np.float32, ["C", "W"])
        shape = samples.shape
        if len(shape) < 2 or shape[:-2] not in ((), (len(self),)) or shape[-1] != self.n_inputs:
            raise InputError(
                f"activate() got shape {shape}; it takes (batch, {self.n_inputs}) "
                f"or ({len(self)}, batch, {self.n_inputs})."
            )
        first, width = (0, self.n_rows) if all_nodes else (self.n_inputs, self.n_outputs)
        out = np.empty((len(self), shape[-2], width), np.float32)
        stacked = samples if len(shape) == 3 else samples[None]
        activate_all(self.code, self.start, stacked, rows(self.n_rows), first, out)
        return out
