"""neat-python's genomes as neatgym's networks, so that both run on the same engines."""

from collections.abc import Sequence

import neat
import numpy as np

from neatgym.network.activations import LINEAR, TANH
from neatgym.network.genes import CONNECTION, NO_REGION, NODE, UNNUMBERED, Genes
from neatgym.network.networks import Networks

# neatgym's activation, and the factor by which neat-python's first multiplies its argument.
_ACTIVATIONS = {"identity": (LINEAR, 1.0), "tanh": (TANH, 2.5)}


def _rows(genome: neat.DefaultGenome, config: neat.Config) -> tuple[list[tuple], list[tuple]]:
    """Its nodes and connections. A node that neat-python does not compute stays at 0."""
    keys = [*config.genome_config.input_keys, *config.genome_config.output_keys]
    keys += sorted(genome.nodes.keys() - keys)
    index_of = {key: index for index, key in enumerate(keys)}
    nodes = [(index, NO_REGION, LINEAR, 0.0) for index in range(len(keys))]
    links = []
    network = neat.nn.FeedForwardNetwork.create(genome, config)
    for key, _, _, bias, response, sources in network.node_evals:
        activation, gain = _ACTIVATIONS[genome.nodes[key].activation]
        target = index_of[key]
        nodes[target] = (target, NO_REGION, activation, gain * bias)
        links += [(target, index_of[source], gain * response * value) for source, value in sources]
    links.sort()
    return nodes, [
        (source, target, UNNUMBERED, True, False, weight) for target, source, weight in links
    ]


def as_networks(genomes: Sequence[neat.DefaultGenome], config: neat.Config) -> Networks:
    nodes, connections = zip(*(_rows(genome, config) for genome in genomes))
    genes = Genes(
        nodes=np.array([row for rows in nodes for row in rows], NODE),
        connections=np.array([row for rows in connections for row in rows], CONNECTION),
        node_start=np.cumsum([0, *map(len, nodes)]),
        connection_start=np.cumsum([0, *map(len, connections)]),
        n_inputs=config.genome_config.num_inputs,
        n_outputs=config.genome_config.num_outputs,
    )
    return Networks.from_genes(genes)
