"""How the values that each node sums move together, measured on a sample of inputs.

A pole's angle moves with its spin, and a hidden node with the inputs that it reads. Most changes of
a node's weights then do the same thing, and the fine differences between its sources take long to
find. Drawing weights with the inverse of the sources' second moments mends that: it is the natural
gradient of a linear node (Amari, 1998; Martens and Grosse, 2015).
"""

import numpy as np

from neatgym.evolution.strategies.distribution import identities
from neatgym.evolution.strategies.structure import Layout
from neatgym.network.genes import Genes
from neatgym.network.networks import Networks

_MOST_ROWS = 256
_FEWEST_ROWS = 16
_MOST_NUMBERS = 4_000_000  # rows times values
_LARGEST_SOURCE = 1e6
_NOTHING = 1e-12


def kept_inputs(earlier: np.ndarray, latest: np.ndarray) -> np.ndarray:
    """A bounded sample of a network's inputs (rows, n_inputs), at least half from the latest."""
    most = min(_MOST_ROWS, _MOST_NUMBERS // latest.shape[1])
    latest = latest[(np.abs(latest) <= _LARGEST_SOURCE).all(axis=1)]
    latest = _evenly(latest, most - min(len(earlier), most // 2))
    room = min(most - len(latest), max(len(latest), _FEWEST_ROWS))
    return np.vstack((_evenly(earlier, room), latest), dtype=np.float32)


def _evenly(rows: np.ndarray, count: int) -> np.ndarray:
    return rows if len(rows) <= count else rows[np.arange(count) * len(rows) // count]


class SourceMoments:
    """Of one genome, in blocks of `shape` as a distribution has them.

    Different nodes count as independent. Without any inputs, they are taken as standard normal.

    Attributes:
        matrices: (n_blocks, block, block): the mean product of two values' sources, over `sizes`.
        sizes: (n_blocks, block): the mean square of the sources of each value's node.
    """

    def __init__(
        self, layout: Layout, genes: Genes, inputs: np.ndarray, shape: tuple[int, ...]
    ) -> None:
        n_values = len(layout.keys)
        padding = np.zeros(shape[0] * shape[1] - n_values, np.int64)
        self._targets = np.append(layout.targets, padding).reshape(shape)  # node 0 sums nothing
        most_rows = min(_MOST_ROWS, _MOST_NUMBERS // n_values)
        if most_rows < _FEWEST_ROWS or not (len(inputs) or layout.is_hidden.any()):
            self.matrices = identities(*shape)
            self.sizes = np.ones(shape)
            return
        if not len(inputs):
            inputs = np.random.default_rng(0).standard_normal((most_rows, genes.n_inputs))
        sources = np.append(layout.sources, padding - 1).reshape(shape)
        values = _node_values(genes, _evenly(inputs, most_rows))[sources]
        products = values @ values.transpose(0, 2, 1) / values.shape[2]
        products *= self._targets[:, :, None] == self._targets[:, None, :]
        self.sizes = self._node_means(products.diagonal(0, 1, 2))
        self.matrices = products / self.sizes[:, :, None]

    def _node_means(self, numbers: np.ndarray) -> np.ndarray:
        nodes = self._targets.ravel()
        means = np.bincount(nodes, numbers.ravel())[nodes] / np.bincount(nodes)[nodes]
        return np.maximum(means, _NOTHING).reshape(numbers.shape)

    def damped(self, damping: float) -> np.ndarray:
        """The matrices, as if each source had noise of this share of `sizes`."""
        return self.matrices + damping * np.eye(self.matrices.shape[1])

    def whitening(self, damping: float) -> np.ndarray:
        """For a `Distribution`. A sample moves each node's sum as far as it would without it."""
        matrices = np.linalg.inv(np.linalg.cholesky(self.damped(damping))).transpose(0, 2, 1)
        variances = (matrices * (self.matrices @ matrices)).sum(axis=1)
        return matrices / np.sqrt(self._node_means(variances))[:, :, None]


def _node_values(genes: Genes, inputs: np.ndarray) -> np.ndarray:
    """(nodes + 1, rows). The last is 1, which is the source of every bias."""
    values = np.ones((len(genes.nodes) + 1, len(inputs)))
    values[:-1] = Networks.from_genes(genes).activate(inputs, all_nodes=True)[0].T
    return np.fmax(np.fmin(values, _LARGEST_SOURCE), -_LARGEST_SOURCE)
