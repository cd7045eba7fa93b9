"""Regions: the first generation's wiring, and how modular a population is."""

import numpy as np

from neatgym.config import Config
from neatgym.errors import InputError
from neatgym.network.activations import ACTIVATIONS, LINEAR
from neatgym.network.genes import CONNECTION, NO_REGION, NODE, UNNUMBERED, Genes

MAX_FIRST_CONNECTIONS = 200_000_000


def owners(config: Config, n_inputs: int, n_outputs: int) -> np.ndarray:
    """The region of each input and then of each output."""
    owner = np.full(n_inputs + n_outputs, NO_REGION, np.int16)
    for index, region in enumerate(config.regions):
        for kind, owned, base, count in (
            ("input", region.inputs, 0, n_inputs),
            ("output", region.outputs, n_inputs, n_outputs),
        ):
            for number in owned:
                if number >= count:
                    raise InputError(
                        f"Region {region.name!r} owns {kind} {number}, "
                        f"but the {kind}s are numbered 0 to {count - 1}."
                    )
                owner[base + number] = index
    return owner


def founder(config: Config, n_inputs: int, n_outputs: int) -> Genes:
    """The one structure that the whole first generation has, with every weight 0."""
    n_fixed, regions = n_inputs + n_outputs, config.regions
    hidden = np.repeat(np.arange(len(regions)), [region.nodes for region in regions])
    nodes = np.zeros(n_fixed + len(hidden), NODE)
    nodes["id"] = np.arange(len(nodes))
    nodes["region"] = home = np.concatenate((owners(config, n_inputs, n_outputs), hidden))
    nodes["activation"][:n_inputs] = LINEAR
    nodes["activation"][n_inputs:n_fixed] = ACTIVATIONS.index(config.network.output_activation)
    nodes["activation"][n_fixed:] = [ACTIVATIONS.index(regions[at].activation) for at in hidden]

    inputs, outputs = np.arange(n_inputs), np.arange(n_inputs, n_fixed)
    blocks = [(inputs, outputs[home[outputs] == NO_REGION])]  # (sources, targets), fully wired
    for index, region in enumerate(regions):
        own_nodes, own_outputs = n_fixed + np.flatnonzero(hidden == index), outputs[region.outputs]
        read = inputs[np.isin(home[inputs], (index, NO_REGION))] if region.inputs else inputs
        blocks.append((read, np.concatenate((own_outputs, own_nodes))))
        blocks.append((own_nodes, own_outputs if region.outputs else outputs))
    n_connections = sum(len(sources) * len(targets) for sources, targets in blocks)
    if n_connections * config.population.size > MAX_FIRST_CONNECTIONS:
        raise InputError(
            f"{config.population.size:,} genomes of {n_connections:,} connections exceed the limit of "
            f"{MAX_FIRST_CONNECTIONS:,} in a first generation. Lower population.size."
        )
    pairs = np.sort(np.concatenate([np.add.outer(t * len(nodes), s).ravel() for s, t in blocks]))
    connections = np.zeros(n_connections, CONNECTION)
    connections["target"], connections["source"] = np.divmod(pairs, len(nodes))
    connections["innovation"], connections["enabled"] = UNNUMBERED, True
    return Genes.repeat(nodes, connections, n_inputs, n_outputs)


def modularity(genes: Genes, n_regions: int) -> tuple[np.ndarray, float]:
    """Each region's mean number of hidden nodes, and the share of connections that cross.

    An enabled connection crosses when its ends are in two different regions.
    """
    if not n_regions:
        return np.empty(0), 0.0
    home = genes.nodes["region"]
    hidden = home[(genes.nodes["id"] >= genes.n_inputs + genes.n_outputs) & (home != NO_REGION)]
    source, target = (home[ends[genes.connections["enabled"]]] for ends in genes.connection_ends())
    crossing = (source != target) & (source != NO_REGION) & (target != NO_REGION)
    sizes = np.bincount(hidden, minlength=n_regions) / genes.size
    return sizes, crossing.sum() / max(len(source), 1)
