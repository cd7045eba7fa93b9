"""The activation functions as ONNX operators."""

import numpy as np

from neatgym.export.components import GAUSSIAN_MIN_EXPONENT, SIGMOID_MAX_EXPONENT
from neatgym.export.onnx_graph import Graph
from neatgym.network.activations import ARGUMENT_LIMIT, LEAK, LOG_FLOOR


def activate(graph: Graph, activation: str, x: str) -> str:
    """The formulas of `network.activations`.

    A runtime's own Tanh, Sigmoid, Softplus and Relu treat saturation or NaN differently, which
    would break ties between outputs the other way.
    """
    if activation == "tanh":
        denominator = graph.add("Add", graph.add("Exp", graph.add("Add", x, x)), 1.0)
        return graph.add("Sub", 1.0, graph.add("Div", 2.0, denominator))
    if activation == "sigmoid":
        exponent = graph.add("Neg", _at_least(graph, x, -SIGMOID_MAX_EXPONENT))
        return graph.add("Reciprocal", graph.add("Add", graph.add("Exp", exponent), 1.0))
    if activation == "relu":
        return _relu(graph, x)
    if activation == "leaky_relu":
        return graph.add("LeakyRelu", x, alpha=LEAK)
    if activation == "step":
        return graph.cast(graph.add("Greater", x, 0.0), np.float32)
    if activation == "gaussian":
        exponent = graph.add("Neg", graph.add("Mul", x, x))
        return graph.add("Exp", _at_least(graph, exponent, GAUSSIAN_MIN_EXPONENT))
    if activation == "softplus":
        power = graph.add("Exp", graph.add("Neg", graph.add("Abs", x)))
        return graph.add("Add", _relu(graph, x), graph.add("Log", graph.add("Add", power, 1.0)))
    if activation == "sin":
        return graph.add("Sin", _limited(graph, x, ARGUMENT_LIMIT))
    if activation == "abs":
        return graph.add("Abs", x)
    if activation == "clamped":
        return _limited(graph, x, 1.0)
    if activation == "elu":
        below = graph.add("Sub", graph.add("Exp", x), 1.0)
        return graph.add("Where", graph.add("Greater", x, 0.0), x, below)
    if activation == "exp":
        return graph.add("Exp", _limited(graph, x, ARGUMENT_LIMIT))
    if activation == "log":
        return graph.add("Log", _at_least(graph, x, LOG_FLOOR))
    if activation == "inv":
        return graph.add("Where", graph.add("Equal", x, 0.0), 0.0, graph.add("Div", 1.0, x))
    if activation == "square":
        return graph.add("Mul", x, x)
    if activation == "cube":
        return graph.add("Mul", graph.add("Mul", x, x), x)
    assert activation == "linear"
    return x


def _at_least(graph: Graph, x: str, low: float) -> str:
    """NaN stays NaN."""
    return graph.add("Where", graph.add("Less", x, low), low, x)


def _limited(graph: Graph, x: str, limit: float) -> str:
    """Within ±limit. NaN stays NaN."""
    return graph.add("Where", graph.add("Greater", x, limit), limit, _at_least(graph, x, -limit))


def _relu(graph: Graph, x: str) -> str:
    """NaN becomes 0."""
    return graph.add("Where", graph.add("Greater", x, 0.0), x, 0.0)
