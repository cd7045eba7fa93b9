"""How the values that each node sums move together, measured on a sample of inputs.

A pole's angle moves with its spin, and a hidden node with the inputs that it reads. Most changes of
a node's weights then do the same thing, and the fine differences between its sources take long to
find. Drawing weights with the inverse of the sources' second moments mends that: it is the natural
gradient of a linear node (Amari, 1998; Martens and Grosse, 2015).

Typical inputs are float32 (rows, n_inputs). For networks with memory they are (sequences, steps,
n_inputs), and a sequence that ends early is filled up with NaN.
"""

from dataclasses import replace

import numpy as np

from neatgym.evolution.strategies.distribution import identities
from neatgym.evolution.strategies.structure import Layout
from neatgym.network.genes import Genes
from neatgym.network.networks import Networks

_MOST_ROWS = 256
_FEWEST_ROWS = 16
_MOST_SEQUENCES = 12
_MOST_STEPS = 200
_MOST_NUMBERS = 4_000_000  # rows times values
_LARGEST_SOURCE = 1e6
_NOTHING = 1e-12
_USUAL_CORRELATION = 0.9  # of an input and its previous value, where none is known
_MOST_CORRELATION = 0.998
_ASSUMED_STEPS = 32


def kept_inputs(earlier: np.ndarray, latest: np.ndarray) -> np.ndarray:
    """A bounded sample of a network's inputs, at least half from the latest."""
    if earlier.ndim == 3:
        return _kept_sequences(earlier, latest)
    most = min(_MOST_ROWS, _MOST_NUMBERS // latest.shape[1])
    latest = latest[(np.abs(latest) <= _LARGEST_SOURCE).all(axis=1)]
    latest = _evenly(latest, most - min(len(earlier), most // 2))
    room = min(most - len(latest), max(len(latest), _FEWEST_ROWS))
    return np.vstack((_evenly(earlier, room), latest), dtype=np.float32)


def _kept_sequences(earlier: np.ndarray, latest: np.ndarray) -> np.ndarray:
    latest = latest[:, : min(_MOST_STEPS, _MOST_NUMBERS // _MOST_SEQUENCES // latest.shape[2])]
    latest = _evenly(latest, _MOST_SEQUENCES // 2)
    goes_on = np.minimum.accumulate((np.abs(latest) <= _LARGEST_SOURCE).all(axis=2), axis=1)
    sequences = [steps[known] for steps, known in zip(latest, goes_on)]
    sequences += [steps[~np.isnan(steps[:, 0])] for steps in earlier[: len(latest)]]
    return padded([steps for steps in sequences if len(steps)], latest.shape[2])


def padded(sequences: list[np.ndarray], n_inputs: int) -> np.ndarray:
    """Sequences (steps, n_inputs) of any lengths, as one array."""
    shape = len(sequences), max(map(len, sequences), default=0), n_inputs
    array = np.full(shape, np.nan, np.float32)
    for row, steps in zip(array, sequences):
        row[: len(steps)] = steps
    return array


def _evenly(rows: np.ndarray, count: int) -> np.ndarray:
    return rows if len(rows) <= count else rows[np.arange(count) * len(rows) // count]


class SourceMoments:
    """Of one genome, in blocks of `shape` as a distribution has them.

    Different nodes count as independent. Without any inputs, they are taken as standard normal,
    and as changing slowly from step to step.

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
        self._noise = identities(*shape)
        if most_rows < _FEWEST_ROWS or not (
            len(inputs) or layout.is_hidden.any() or inputs.ndim == 3
        ):
            self.matrices = identities(*shape)
            self.sizes = np.ones(shape)
            return
        if not len(inputs):
            inputs = _assumed_inputs(most_rows, genes.n_inputs, is_recurrent=inputs.ndim == 3)
        sources = np.append(layout.sources, padding - 1).reshape(shape)
        is_recurrent = np.append(layout.is_recurrent, padding).reshape(shape)
        values = _node_values(genes, inputs, most_rows)[sources + is_recurrent * len(genes.nodes)]
        products = values @ values.transpose(0, 2, 1) / values.shape[2]
        products *= self._targets[:, :, None] == self._targets[:, None, :]
        self.sizes = self._node_means(products.diagonal(0, 1, 2))
        self.matrices = products / self.sizes[:, :, None]
        if is_recurrent.any():
            # Noise that moves as slowly as its source does leaves that source's speed readable.
            lengths = np.sqrt(products.diagonal(0, 1, 2).clip(_NOTHING))
            correlations = products / lengths[:, :, None] / lengths[:, None, :]
            is_twin = (sources[:, :, None] == sources[:, None, :]) & (
                is_recurrent[:, :, None] != is_recurrent[:, None, :]
            )
            self._noise += is_twin * correlations.clip(0, _MOST_CORRELATION)

    def _node_means(self, numbers: np.ndarray) -> np.ndarray:
        nodes = self._targets.ravel()
        means = np.bincount(nodes, numbers.ravel())[nodes] / np.bincount(nodes)[nodes]
        return np.maximum(means, _NOTHING).reshape(numbers.shape)

    def damped(self, damping: float) -> np.ndarray:
        """The matrices, as if each source had noise of this share of `sizes`."""
        return self.matrices + damping * self._noise

    def whitening(self, damping: float) -> np.ndarray:
        """For a `Distribution`. A sample moves each node's sum as far as it would without it."""
        matrices = np.linalg.inv(np.linalg.cholesky(self.damped(damping))).transpose(0, 2, 1)
        variances = (matrices * (self.matrices @ matrices)).sum(axis=1)
        return matrices / np.sqrt(self._node_means(variances))[:, :, None]


def _assumed_inputs(n_rows: int, n_inputs: int, is_recurrent: bool) -> np.ndarray:
    rng = np.random.default_rng(0)
    if not is_recurrent:
        return rng.standard_normal((n_rows, n_inputs))
    inputs = rng.standard_normal((n_rows // _ASSUMED_STEPS + 1, _ASSUMED_STEPS, n_inputs))
    fresh_share = np.sqrt(1 - _USUAL_CORRELATION**2)
    for step in range(1, _ASSUMED_STEPS):
        inputs[:, step] = _USUAL_CORRELATION * inputs[:, step - 1] + fresh_share * inputs[:, step]
    return inputs


def _node_values(genes: Genes, inputs: np.ndarray, most_rows: int) -> np.ndarray:
    """A column for each sampled step.

    The rows are the nodes, then for a network with memory their previous values, and last a row of
    1, which is the source of every bias.
    """
    network = Networks.from_genes(genes)
    if inputs.ndim == 2:
        values = network.activate(_evenly(inputs, most_rows), all_nodes=True)[0]
    else:
        values = _evenly(_values_and_memory(network, inputs), most_rows)
    values = np.vstack((values.T, np.ones(len(values))))
    return np.fmax(np.fmin(values, _LARGEST_SOURCE), -_LARGEST_SOURCE)


def _values_and_memory(network: Networks, sequences: np.ndarray) -> np.ndarray:
    """(steps of all sequences, 2 * nodes)."""
    network = replace(network, n_memory=network.n_rows)  # also if pruning has left it none
    states = [np.zeros((1, len(sequences), network.n_rows), np.float32)]
    for inputs in sequences.swapaxes(0, 1):
        states.append(network.step(inputs, states[-1])[1])
    values = np.concatenate(states).swapaxes(0, 1)
    return np.concatenate((values[:, 1:], values[:, :-1]), axis=2)[~np.isnan(sequences[:, :, 0])]
