"""Regions: which nodes belong to each, and how modular a population is."""

import numpy as np

from neatgym.config import Config
from neatgym.errors import InputError
from neatgym.network.genes import NO_REGION, Genes


def fixed_node_regions(config: Config, n_inputs: int, n_outputs: int) -> np.ndarray:
    """The region that owns each input and then each output, or NO_REGION.

    Raises:
        InputError: If a region owns an input or output that does not exist, or lists one by name.
    """
    inputs = np.full(n_inputs, NO_REGION, np.int16)
    outputs = np.full(n_outputs, NO_REGION, np.int16)
    for index, region in enumerate(config.regions):
        inputs[_indices(region.name, "input", region.inputs, n_inputs)] = index
        outputs[_indices(region.name, "output", region.outputs, n_outputs)] = index
    return np.concatenate((inputs, outputs))


def region_ends(
    config: Config, region: int, node_regions: np.ndarray, n_inputs: int, n_outputs: int
) -> tuple[np.ndarray, np.ndarray]:
    """The inputs that a node of the region may read, and the outputs that it may feed."""
    inputs = np.arange(n_inputs)
    outputs = n_inputs + np.arange(n_outputs)
    if region == NO_REGION:
        return inputs, outputs
    own = config.regions[region]
    if own.inputs:
        inputs = inputs[np.isin(node_regions[inputs], (region, NO_REGION))]
    return inputs, outputs[np.array(own.outputs)] if own.outputs else outputs


def _indices(region: str, kind: str, owned: list[int | str], count: int) -> np.ndarray:
    for number in owned:
        if isinstance(number, str):
            raise InputError(
                f"Region {region!r} lists the {kind} {number!r} by name, which only a Trainer can "
                "look up. Give its index."
            )
        if number >= count:
            raise InputError(
                f"Region {region!r} owns {kind} {number}, "
                f"but the {kind}s are numbered 0 to {count - 1}."
            )
    return np.array(owned, np.int64)


def modularity(genes: Genes, n_regions: int) -> tuple[np.ndarray, float]:
    """Measure the regions of a population.

    Returns:
        Each region's mean number of hidden nodes, as float (n_regions,), and the share of enabled
        connections whose ends are in two different regions.
    """
    if not n_regions:
        return np.empty(0), 0.0
    regions = genes.nodes["region"]
    is_hidden = genes.nodes["id"] >= genes.n_inputs + genes.n_outputs
    hidden_regions = regions[is_hidden & (regions != NO_REGION)]
    mean_sizes = np.bincount(hidden_regions, minlength=n_regions) / genes.size

    enabled = genes.connections["enabled"]
    sources, targets = genes.connection_ends()
    source_regions = regions[sources[enabled]]
    target_regions = regions[targets[enabled]]
    both_in_regions = (source_regions != NO_REGION) & (target_regions != NO_REGION)
    crossing = both_in_regions & (source_regions != target_regions)
    return mean_sizes, crossing.sum() / max(len(crossing), 1)
