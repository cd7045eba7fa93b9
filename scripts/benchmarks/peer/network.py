"""A neatgym genome as a neat-python network, so that both can be timed on the same graph.

python scripts/benchmark.py predict
"""

import neat

from neatgym import Genome

# Where neat-python's name differs. It has no step function, and relu costs about the same.
_ACTIVATIONS = {"linear": "identity", "gaussian": "gauss", "leaky_relu": "lelu", "step": "relu"}
_RESPONSE = 1.0  # neat-python multiplies a node's summed input by this


def same_network(genome: Genome) -> neat.nn.FeedForwardNetwork:
    functions = neat.activations.ActivationFunctionSet()
    nodes = []
    for unit in genome.network.units(0):
        activation = functions.get(_ACTIVATIONS.get(unit.activation, unit.activation))
        connections = list(zip(unit.sources, unit.weights))
        nodes.append((unit.node, activation, sum, unit.bias, _RESPONSE, connections))
    inputs = list(range(genome.n_inputs))
    outputs = list(range(genome.n_inputs, genome.n_inputs + genome.n_outputs))
    return neat.nn.FeedForwardNetwork(inputs, outputs, nodes)
