"""Removes a genome's connections one by one, while the others take over their work.

This is Optimal Brain Surgeon (Hassibi and Stork, 1993), node by node: the connection that goes next
is the one whose node's sum can best be rebuilt, by least squares, from its other sources.
"""

import numpy as np

from neatgym.common.blas import one_blas_thread
from neatgym.evolution.genome import Genome, fold_constant_nodes
from neatgym.evolution.strategies.distribution import block_shape
from neatgym.evolution.strategies.moments import SourceMoments
from neatgym.evolution.strategies.structure import Layout
from neatgym.network.genes import Genes

_DAMPING = 0.01  # a source that was quiet in the sample may yet matter
_ROUNDING = 1e-9  # what is left of a weight that has gone


class Elimination:
    """The order in which a genome's connections go, given typical inputs as in `moments`."""

    @one_blas_thread()
    def __init__(self, genome: Genome, inputs: np.ndarray) -> None:
        self._regions = genome.regions
        self._layout = layout = Layout(genome.genes)
        n_blocks, block = block_shape(len(layout.keys))
        moments = SourceMoments(layout, genome.genes, inputs, (n_blocks, block))
        blocks = np.arange(n_blocks)

        def in_blocks(numbers: np.ndarray) -> np.ndarray:
            return np.pad(numbers, (0, n_blocks * block - len(numbers))).reshape(n_blocks, block)

        values = in_blocks(layout.values())
        can_go = in_blocks(layout.sources >= 0)
        importance = moments.sizes * in_blocks(_importance(layout, genome.genes))
        inverse = np.linalg.inv(moments.damped(_DAMPING))
        self._values = np.tile(values, (block + 1, 1, 1))  # after each round
        errors = np.empty((block, n_blocks))
        for turn in range(block):
            pivots = np.where(can_go, inverse.diagonal(0, 1, 2), 1)
            error = np.where(can_go, importance * values**2 / pivots, np.inf)
            chosen = blocks, error.argmin(axis=1)
            errors[turn] = error[chosen]
            column = inverse[chosen] * can_go[chosen][:, None]
            shares = column / pivots[chosen][:, None]
            values -= shares * values[chosen][:, None]
            inverse -= shares[:, :, None] * column[:, None, :]
            can_go[chosen] = False
            self._values[turn + 1] = values
        order = np.argsort(np.maximum.accumulate(errors), axis=None, kind="stable")
        self._block_of = order % n_blocks

    def without(self, count: int) -> Genome:
        """The genome without the first `count` connections, and without what then does nothing."""
        n_blocks = self._values.shape[1]
        turns = np.bincount(self._block_of[:count], minlength=n_blocks)
        values = self._values[turns, np.arange(n_blocks)].ravel()[: len(self._layout.keys)]
        genes = self._layout.genomes(values[None])
        genes.connections["enabled"] = np.abs(genes.connections["weight"]) > _ROUNDING
        return fold_constant_nodes(Genome(genes, self._regions)).trimmed()


def _importance(layout: Layout, genes: Genes) -> np.ndarray:
    """Of an error in each value's node: 1 for an output, or its squared weights onward.

    A connection out of a hidden node counts for less, since that node's own may go with it.
    """
    connections = genes.connections
    n_nodes = len(genes.nodes)
    onward = np.bincount(connections["source"], connections["weight"] ** 2, n_nodes)
    fan_in = np.bincount(connections["target"], minlength=n_nodes + 1)
    fan_out = np.bincount(connections["source"], minlength=n_nodes + 1)
    freed = 1 + fan_in / np.maximum(fan_out, 1)
    return np.where(layout.is_hidden, onward[layout.targets], 1) / freed[layout.sources]
