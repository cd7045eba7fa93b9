"""Builds a genome that computes what a network of neat-python does."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.importing.network_file import Network, Node
from neatgym.storage.genome_format import genes_from_dict

_SELU_SCALE = 1.0507009873554805
_SELU_ALPHA = 1.6732632423543772
_ANY_AGGREGATION = ("sum", "mean", "product", "max", "min", "maxabs", "median")


class _Step(NamedTuple):
    """A node with a weight for each earlier node of its form."""

    activation: str
    weights: tuple[float, ...]
    bias: float = 0.0


class _Form(NamedTuple):
    """One of neat-python's functions of z: activation(gain * z + shift), and then more nodes."""

    activation: str
    gain: float = 1.0
    steps: tuple[_Step, ...] = ()
    shift: float = 0.0


_SAME = ("relu", "elu", "clamped", "inv", "log", "exp", "abs", "square", "cube")
_FORMS = {name: _Form(name) for name in _SAME} | {
    "identity": _Form("linear"),
    "sigmoid": _Form("sigmoid", 5.0),
    "tanh": _Form("tanh", 2.5),
    "sin": _Form("sin", 5.0),
    "gauss": _Form("gaussian", math.sqrt(5)),
    "hat": _Form("abs", steps=(_Step("relu", (-1.0,), 1.0),)),
    "lelu": _Form("linear", steps=(_Step("relu", (1.0,)), _Step("linear", (0.005, 0.995)))),
    "selu": _Form(
        "elu",
        steps=(
            _Step("relu", (1.0,)),
            _Step("linear", (_SELU_SCALE * _SELU_ALPHA, _SELU_SCALE * (1 - _SELU_ALPHA))),
        ),
    ),
    # It levels off at z = 12.
    "softplus": _Form("clamped", 1 / 12, (_Step("softplus", (60.0,)), _Step("linear", (0, 0.2)))),
}
# The arguments of our functions beyond which neat-python's, in float64, no longer change.
SATURATION = {"sigmoid": (-60.0, 36.74), "tanh": (-19.06, 19.06)}


class Builder:
    """Nodes are numbered as they are added, after the inputs.

    Attributes:
        first: For each key of the network, the first of the nodes that compute it.
        last: Likewise, the node that has its value.
    """

    def __init__(self, n_inputs: int) -> None:
        self.first: dict[int, int] = {}
        self.last: dict[int, int] = {}
        self._n_inputs = n_inputs
        self._nodes = [("linear", 0.0)] * n_inputs
        self._connections: list[tuple[int, int, float, bool]] = []

    def add(self, activation: str, weights: dict[int, float], bias: float = 0.0) -> int:
        node = len(self._nodes)
        self._nodes.append((activation, bias))
        self._connections += [(source, node, w, False) for source, w in weights.items() if w]
        return node

    def add_network(
        self, network: Network, inputs: Sequence[int], ranked: Collection[int] = ()
    ) -> None:
        """Add every node.

        Args:
            network: What to compute.
            inputs: The node for each of its inputs.
            ranked: Keys of sigmoid or tanh nodes. The first node of each rises exactly as long as
                neat-python's value does.
        """
        forms = {key: _form(network, node, key in ranked) for key, node in network.nodes.items()}
        for key, form in forms.items():
            node = network.nodes[key]
            bias = node.bias
            if node.aggregation.name == "product" and not network.weights[key]:
                bias += node.response
            chain = [self.add(form.activation, {}, form.gain * bias + form.shift)]
            for step in form.steps:
                chain.append(self.add(step.activation, dict(zip(chain, step.weights)), step.bias))
            self.first[key] = chain[0]
            self.last[key] = chain[-1]
        input_of = dict(zip(network.input_keys, inputs))
        for key, node in network.nodes.items():
            weights = network.weights[key]
            divisor = len(weights) if node.aggregation.name == "mean" else 1
            for source, weight in weights.items():
                scaled = forms[key].gain * node.response * weight / divisor
                if source in input_of:
                    self._connections.append((input_of[source], self.first[key], scaled, False))
                elif source in network.nodes:
                    ends = self.last[source], self.first[key]
                    self._connections.append((*ends, scaled, network.recurrent))
        for key in network.output_keys:
            if key not in network.nodes:
                self.last[key] = self.add("linear", {})

    def genome(self, outputs: list[int], origin: str) -> Genome:
        """The genome with these nodes as its outputs, and without those that reach none."""
        kinds = dict.fromkeys(range(self._n_inputs), "input") | dict.fromkeys(outputs, "output")
        kinds |= {node: "hidden" for node in range(len(self._nodes)) if node not in kinds}
        ids = {node: number for number, node in enumerate(kinds)}
        nodes = [
            {"id": ids[node], "kind": kinds[node], "activation": activation, "bias": bias}
            for node, (activation, bias) in enumerate(self._nodes)
        ]
        connections = [
            {"source": ids[source], "target": ids[target], "weight": weight, "recurrent": recurrent}
            for source, target, weight, recurrent in self._connections
        ]
        data = {"nodes": nodes, "connections": connections}
        return Genome(*genes_from_dict(data, f"{origin}, once converted")).trimmed()


def bare_genome(network: Network) -> Genome:
    builder = Builder(len(network.input_keys))
    builder.add_network(network, range(len(network.input_keys)))
    return builder.genome([builder.last[key] for key in network.output_keys], network.origin)


def _form(network: Network, node: Node, is_ranked: bool) -> _Form:
    activation, aggregation = node.activation, node.aggregation
    if activation.custom or activation.name not in _FORMS:
        raise InputError(
            f"{network.origin}: node {node.id} has the {activation} activation, and only those "
            "that are built into neat-python can be imported. Evolve it again with one of those."
        )
    # They all do the same with one connection.
    is_sum = aggregation.name in ("sum", "mean") or len(network.weights[node.id]) <= 1
    if aggregation.custom or aggregation.name not in _ANY_AGGREGATION or not is_sum:
        raise InputError(
            f"{network.origin}: node {node.id} has the {aggregation} aggregation, and neatgym's "
            "nodes only add. Evolve it again with aggregation_options = sum mean."
        )
    form = _FORMS[activation.name]
    if not is_ranked:
        return form
    low, high = SATURATION[activation.name]
    middle, half = (low + high) / 2, (high - low) / 2
    squash = _Step(form.activation, (half,), middle)
    return _Form("clamped", form.gain / half, (squash,), -middle / half)
