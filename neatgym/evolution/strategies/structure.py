"""A species' genome as a vector of values, and the changes of structure that the search makes."""

import math

import numpy as np

from neatgym.config import Activation, Config
from neatgym.evolution.initial import with_memory
from neatgym.evolution.innovations import InnovationTracker
from neatgym.evolution.regions import region_ends
from neatgym.network.activations import ACTIVATIONS
from neatgym.network.genes import CONNECTION, NO_REGION, NODE, UNNUMBERED, Genes, in_order

_MAX_FAN = 32  # connections into, and out of, a new node
# New nodes take these in turn: bands and thresholds.
_MIXED_ACTIVATIONS: tuple[Activation, ...] = ("gaussian", "tanh")
_INPUT_GAINS = 0.65, 2.0  # a new node's weights are log-uniform in size, between these
# A tanh node that reads itself with a weight above 1 holds its sign, unless its bias is large.
_LOOP_WEIGHTS = 0.0, 2.0
_LOOP_BIAS = 0.2
_BIAS_SCALE = 0.35  # 0 usually means something, so biases start with smaller steps
_FROM_HIDDEN_SCALE = 1.8  # a hidden node's value varies less than an input


class Layout:
    """The weights and biases of one genome as a vector, sorted by region and then by node.

    Attributes:
        keys: For each value, a number that names it in every genome.
        sources: For each value, the index of the node that it multiplies; -1 for a bias.
        is_recurrent: For each value, whether it multiplies that node's value of the previous step.
        targets: For each value, the index of the node that sums it.
        regions: For each value, the region of its node.
        is_hidden: For each value, whether its node is hidden.
        scales: For each value, the unit of its steps: less for a node that sums more values.
    """

    def __init__(self, genes: Genes) -> None:
        self._genes = genes
        computed = np.arange(genes.n_inputs, len(genes.nodes))
        targets = np.append(genes.connections["target"], computed)
        self._order = np.lexsort((targets, genes.nodes["region"][targets]))
        self._place = np.argsort(self._order)
        weight_keys = 2 * genes.connections["innovation"].astype(np.int64)
        bias_keys = 2 * genes.nodes["id"][computed].astype(np.int64) + 1
        self.keys = np.append(weight_keys, bias_keys)[self._order]
        sources = np.append(genes.connections["source"], np.full(len(computed), -1))
        self.sources = sources[self._order]
        is_recurrent = np.append(genes.connections["recurrent"], np.zeros(len(computed), bool))
        self.is_recurrent = is_recurrent[self._order]
        self.targets = targets[self._order]
        self.regions = genes.nodes["region"][self.targets]
        self.scales = 1 / np.sqrt(np.bincount(targets)[self.targets])
        n_fixed = genes.n_inputs + genes.n_outputs
        self.is_hidden = self.targets >= n_fixed
        self.scales *= np.where(self.sources < 0, _BIAS_SCALE, 1)
        self.scales *= np.where(self.sources >= n_fixed, _FROM_HIDDEN_SCALE, 1)

    def values(self) -> np.ndarray:
        genes = self._genes
        biases = genes.nodes["bias"][genes.n_inputs :]
        return np.append(genes.connections["weight"], biases)[self._order]

    def size(self, values: np.ndarray | None = None) -> float:
        """The root mean square of the values in units of `scales`, but at least 1."""
        scaled = (self.values() if values is None else values) / self.scales
        return max(1.0, math.sqrt(np.mean(scaled**2)))

    def genomes(self, values: np.ndarray) -> Genes:
        """A genome of this structure for each row of `values`."""
        genes = self._genes
        copies = Genes.repeat(
            genes.nodes, genes.connections, genes.n_inputs, genes.n_outputs, len(values)
        )
        ordered = values[:, self._place]
        n_weights = len(genes.connections)
        copies.connections["weight"] = ordered[:, :n_weights].ravel()
        copies.nodes["bias"].reshape(len(values), -1)[:, genes.n_inputs :] = ordered[:, n_weights:]
        return copies


def hidden_regions(genes: Genes) -> np.ndarray:
    return genes.nodes["region"][genes.n_inputs + genes.n_outputs :]


def randomise_nodes(genes: Genes, first: int, rng: np.random.Generator) -> None:
    """Draw the biases and the incoming weights of the nodes from index `first` on, in place."""
    count = len(genes.nodes) - first
    incoming = np.flatnonzero(genes.connections["target"] >= first)
    owner = genes.connections["target"][incoming] - first
    lowest, highest = np.log(_INPUT_GAINS)
    gains = np.exp(rng.uniform(lowest, highest, count))
    sizes = gains[owner] / np.sqrt(np.bincount(owner)[owner])
    genes.connections["weight"][incoming] = sizes * rng.standard_normal(len(incoming))
    genes.nodes["bias"][first:] = rng.standard_normal(count)
    loops = incoming[genes.connections["source"][incoming] == first + owner]
    genes.connections["weight"][loops] = rng.uniform(*_LOOP_WEIGHTS, len(loops))
    genes.nodes["bias"][genes.connections["target"][loops]] *= _LOOP_BIAS


def with_new_nodes(
    genes: Genes,
    regions: list[int],
    config: Config,
    tracker: InnovationTracker,
    rng: np.random.Generator,
) -> Genes:
    """With a hidden node for each item of `regions`. Their outgoing weights are 0."""
    first = len(genes.nodes)
    nodes = np.zeros(len(regions), NODE)
    nodes["id"] = tracker.splits.take(len(regions))
    nodes["region"] = regions
    parts = [genes.connections]
    for offset, region in enumerate(regions):
        activation = _activation(config, region, len(hidden_regions(genes)) + offset)
        nodes["activation"][offset] = ACTIVATIONS.index(activation)
        ends = region_ends(config, region, genes.nodes["region"], genes.n_inputs, genes.n_outputs)
        sources, targets = (rng.permutation(end)[:_MAX_FAN] for end in ends)
        new = np.zeros(len(sources) + len(targets), CONNECTION)
        new["source"] = np.append(sources, np.full(len(targets), first + offset))
        new["target"] = np.append(np.full(len(sources), first + offset), targets)
        new["enabled"] = True
        new["innovation"] = UNNUMBERED
        parts.append(new)
    connections = in_order(np.concatenate(parts, dtype=CONNECTION))
    all_nodes = np.concatenate((genes.nodes, nodes), dtype=NODE)
    grown = Genes.repeat(all_nodes, connections, genes.n_inputs, genes.n_outputs)
    if config.network.recurrent:
        grown = with_memory(grown, first)
    randomise_nodes(grown, first, rng)
    tracker.innovations.number_connections(grown)
    return grown


def _activation(config: Config, region: int, number: int) -> str:
    if region != NO_REGION:
        return config.regions[region].activation
    activations = config.network.new_activations(_MIXED_ACTIVATIONS)
    return activations[number % len(activations)]


def with_region_cleared(genes: Genes, region: int) -> Genes:
    """Without the region's hidden nodes, and with weights and biases of 0 for its outputs."""
    is_fixed = np.arange(len(genes.nodes)) < genes.n_inputs + genes.n_outputs
    cleared = genes.with_nodes(is_fixed | (genes.nodes["region"] != region))
    is_own = cleared.nodes["region"] == region
    cleared.nodes["bias"][is_own] = 0
    cleared.connections["weight"][is_own[cleared.connections["target"]]] = 0
    return cleared


def without_idle_genes(genes: Genes, noise: Genes) -> Genes:
    """Without the weights smaller than those in `noise`, and the hidden nodes that feed nothing.

    A node gets no new connections later, so outputs keep those that come from inputs.
    """
    genes = genes.one(0)
    connections = genes.connections
    n_fixed = genes.n_inputs + genes.n_outputs
    is_direct = (connections["source"] < n_fixed) & (connections["target"] < n_fixed)
    matters = np.abs(connections["weight"]) >= noise.connections["weight"]
    connections["enabled"] = matters | is_direct
    kept = np.arange(len(genes.nodes)) < n_fixed
    kept[connections["source"][matters & (connections["source"] != connections["target"])]] = True
    return genes.with_nodes(kept)
