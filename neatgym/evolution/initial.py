"""The first generation: minimal genomes with random weights, or mutated copies of a given one."""

import numpy as np

from neatgym.config import Config
from neatgym.errors import InputError
from neatgym.evolution.breeding import asexual_plan, breed
from neatgym.evolution.genome import Genome
from neatgym.evolution.innovations import InnovationTracker
from neatgym.evolution.operators.params import MutationParams
from neatgym.evolution.regions import fixed_node_regions, region_ends
from neatgym.network.activations import ACTIVATIONS, LINEAR, TANH
from neatgym.network.genes import CONNECTION, NO_REGION, NODE, UNNUMBERED, Genes, in_order

MAX_FIRST_CONNECTIONS = 200_000_000  # about 5 GB of genes


def random_generation(
    config: Config, n_inputs: int, n_outputs: int, size: int, rng: np.random.Generator
) -> tuple[Genes, InnovationTracker]:
    """Copies of the initial genome with random weights, and the tracker that numbered them."""
    first = initial_genome(config, n_inputs, n_outputs, size)
    tracker = InnovationTracker.starting_with(first)
    genes = Genes.repeat(first.nodes, first.connections, n_inputs, n_outputs, size)
    limit = config.mutation.new_weight_range
    genes.connections["weight"] = rng.uniform(-limit, limit, len(genes.connections))
    return genes, tracker


def generation_from(
    genome: Genome, config: Config, size: int, rng: np.random.Generator
) -> tuple[Genes, InnovationTracker]:
    """A genome followed by mutated copies of it, and the tracker that numbered them."""
    first = renumbered(genome, config)
    tracker = InnovationTracker.starting_with(first)
    plan = asexual_plan(np.zeros(size, np.int64), rng)
    plan["unmutated"][0] = True
    return breed(first, plan, MutationParams.from_config(config), tracker), tracker


def renumbered(genome: Genome, config: Config) -> Genes:
    """Its genes without the node ids and innovation numbers of the population that it came from."""
    genes = genome.genes_under(config)
    genes.nodes["id"] = np.arange(len(genes.nodes))
    genes.connections["innovation"] = UNNUMBERED
    if not config.regions:
        genes.nodes["region"] = NO_REGION
    return genes


def initial_genome(config: Config, n_inputs: int, n_outputs: int, size: int) -> Genes:
    """The structure that a random first generation shares, with every weight 0.

    Without regions, every input is connected to every output, as in the NEAT paper.

    Raises:
        InputError: If `size` such genomes would be too large.
    """
    nodes = _initial_nodes(config, n_inputs, n_outputs)
    blocks = _connected_blocks(config, nodes["region"], n_inputs, n_outputs)
    n_connections = sum(len(sources) * len(targets) for sources, targets in blocks)
    if n_connections * size > MAX_FIRST_CONNECTIONS:
        raise InputError(
            f"{size:,} genomes of {n_connections:,} connections exceed the "
            f"limit of {MAX_FIRST_CONNECTIONS:,} in a first generation. Lower population.size."
        )
    # As target * len(nodes) + source, the pairs sort into the order that `Genes` needs.
    pairs = [np.add.outer(targets * len(nodes), sources).ravel() for sources, targets in blocks]
    connections = _connections(np.sort(np.concatenate(pairs)), len(nodes))
    genes = Genes.repeat(nodes, connections, n_inputs, n_outputs)
    return with_memory(genes) if config.network.recurrent else genes


def with_memory(genes: Genes, first: int = 0) -> Genes:
    """With recurrent connections of weight 0 into the nodes from index `first` on.

    A node that reads an input also reads its previous value, from which it can tell a speed. A tanh
    node reads itself, and so can hold a value for any time. Unbounded nodes do not, since their
    values could grow without end.
    """
    old = genes.connections
    from_inputs = old[(old["source"] < genes.n_inputs) & old["enabled"]]
    looping = np.flatnonzero(genes.nodes["activation"] == TANH)
    n_nodes = len(genes.nodes)
    present = old[old["recurrent"]]
    pairs = np.setdiff1d(
        np.append(_pair_numbers(from_inputs, n_nodes), looping * n_nodes + looping),
        _pair_numbers(present, n_nodes),
    )
    new = _connections(pairs[pairs >= max(first, genes.n_inputs) * n_nodes], n_nodes)
    new["recurrent"] = True
    connections = in_order(np.concatenate((old, new), dtype=CONNECTION))
    return Genes.repeat(genes.nodes, connections, genes.n_inputs, genes.n_outputs)


def _pair_numbers(connections: np.ndarray, n_nodes: int) -> np.ndarray:
    return connections["target"].astype(np.int64) * n_nodes + connections["source"]


def _connections(pairs: np.ndarray, n_nodes: int) -> np.ndarray:
    """Enabled and of weight 0, from numbers as `_pair_numbers` gives them."""
    connections = np.zeros(len(pairs), CONNECTION)
    connections["target"], connections["source"] = np.divmod(pairs, n_nodes)
    connections["innovation"] = UNNUMBERED
    connections["enabled"] = True
    return connections


def _initial_nodes(config: Config, n_inputs: int, n_outputs: int) -> np.ndarray:
    """The inputs, the outputs, and the hidden nodes that the regions start with."""
    n_fixed = n_inputs + n_outputs
    region_sizes = [region.nodes for region in config.regions]
    region_activations = [ACTIVATIONS.index(region.activation) for region in config.regions]
    nodes = np.zeros(n_fixed + sum(region_sizes), NODE)
    nodes["id"] = np.arange(len(nodes))
    nodes["region"][:n_fixed] = fixed_node_regions(config, n_inputs, n_outputs)
    nodes["region"][n_fixed:] = np.repeat(np.arange(len(region_sizes)), region_sizes)
    nodes["activation"][:n_inputs] = LINEAR
    nodes["activation"][n_inputs:n_fixed] = ACTIVATIONS.index(config.network.output_activation)
    nodes["activation"][n_fixed:] = np.repeat(region_activations, region_sizes)
    return nodes


def _connected_blocks(
    config: Config, node_regions: np.ndarray, n_inputs: int, n_outputs: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Pairs of (sources, targets), in which every source is connected to every target."""
    n_fixed = n_inputs + n_outputs
    inputs = np.arange(n_inputs)
    outputs = np.arange(n_inputs, n_fixed)
    blocks = [(inputs, outputs[node_regions[outputs] == NO_REGION])]
    for index, region in enumerate(config.regions):
        hidden = n_fixed + np.flatnonzero(node_regions[n_fixed:] == index)
        sources, targets = region_ends(config, index, node_regions, n_inputs, n_outputs)
        blocks.append((sources, np.concatenate((outputs[np.array(region.outputs, int)], hidden))))
        blocks.append((hidden, targets))
    return blocks
