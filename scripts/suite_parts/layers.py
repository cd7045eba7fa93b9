"""Fully connected networks whose weights and biases are one flat vector."""

import numpy as np

from neatgym.network.activations import LINEAR, TANH
from neatgym.network.genes import CONNECTION, NO_REGION, NODE, Genes
from neatgym.network.networks import Networks


class Layers:
    """Linear outputs, after one layer of tanh nodes or none.

    A vector holds the weights, and then the biases. `size` is its length.
    """

    def __init__(self, n_inputs: int, n_outputs: int, n_hidden: int = 0) -> None:
        first_hidden = n_inputs + n_outputs
        inputs = range(n_inputs)
        hidden = range(first_hidden, first_hidden + n_hidden)
        outputs = range(n_inputs, first_hidden)
        pairs = [(source, target) for target in outputs for source in hidden or inputs]
        pairs += [(source, target) for target in hidden for source in inputs]
        nodes = np.zeros(first_hidden + n_hidden, NODE)
        nodes["id"] = np.arange(len(nodes))
        nodes["region"] = NO_REGION
        nodes["activation"] = np.where(nodes["id"] < first_hidden, LINEAR, TANH)
        connections = np.zeros(len(pairs), CONNECTION)
        connections["source"], connections["target"] = np.transpose(pairs)
        connections["enabled"] = True
        self.size = len(pairs) + n_outputs + n_hidden
        self._nodes = nodes
        self._connections = connections
        self._n_inputs = n_inputs
        self._n_outputs = n_outputs

    def start(self, rng: np.random.Generator) -> np.ndarray:
        """A network whose outputs are 0. Weights into hidden nodes are random, so they differ."""
        vector = np.zeros(self.size)
        into_hidden = np.flatnonzero(self._connections["target"] >= self._first_hidden)
        vector[into_hidden] = rng.normal(0, self._n_inputs**-0.5, len(into_hidden))
        return vector

    @property
    def _first_hidden(self) -> int:
        return self._n_inputs + self._n_outputs

    def networks(self, vectors: np.ndarray) -> Networks:
        """One network for each row, or for a single vector."""
        rows = np.atleast_2d(vectors)
        count = len(rows)
        n_weights = len(self._connections)
        genes = Genes.repeat(self._nodes, self._connections, self._n_inputs, self._n_outputs, count)
        genes.connections["weight"] = rows[:, :n_weights].ravel()
        genes.nodes.reshape(count, -1)["bias"][:, self._n_inputs :] = rows[:, n_weights:]
        return Networks.from_genes(genes)
