"""A policy as an ONNX model, from a batch of raw observations to a batch of actions."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete

import neatgym
from neatgym.environment.spaces import choices, leaves
from neatgym.errors import import_extra
from neatgym.network.activations import LEAK
from neatgym.network.control import CHOICE, SWITCH, Head
from neatgym.network.networks import Unit
from neatgym.policy.neat_policy import NeatPolicy

_OPSET, _IR_VERSION = 17, 8
_OPERATORS = {"sigmoid": "Sigmoid", "tanh": "Tanh", "relu": "Relu", "softplus": "Softplus"}


class _Graph:
    """Values are named by strings. Any other argument of an operator becomes a constant."""

    def __init__(self) -> None:
        self.onnx = import_extra("onnx", "onnx", "An ONNX export")
        self.nodes: list = []
        self.constants: list = []

    def __call__(self, operator: str, *arguments: Any, name: str = "", **attributes: Any) -> str:
        inputs = [a if isinstance(a, str) else self._constant(a) for a in arguments]
        name = name or f"v{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"c{len(self.constants)}"
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(self.onnx.numpy_helper.from_array(array, name))
        return name

    def kind(self, dtype: Any) -> int:
        return self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))

    def cast(self, value: str, dtype: Any, name: str = "") -> str:
        return self("Cast", value, name=name, to=self.kind(dtype))

    def port(self, stem: str, path: tuple, dtype: Any, shape: tuple) -> Any:
        name = ".".join(map(str, (stem, *path)))
        return self.onnx.helper.make_tensor_value_info(name, self.kind(dtype), ["batch", *shape])


def _flattened(graph: _Graph, name: str, leaf: Any) -> str:
    flat = graph("Reshape", name, [-1, math.prod(leaf.shape)])
    if not isinstance(leaf, Discrete | MultiDiscrete):
        return flat
    sizes, starts = choices(leaf)
    spread = graph("Gather", flat, np.repeat(np.arange(len(sizes)), sizes), axis=1)
    options = np.concatenate([start + np.arange(size) for size, start in zip(sizes, starts)])
    return graph.cast(graph("Equal", spread, options), np.float32)


def _value(graph: _Graph, unit: Unit, inputs: str, values: dict[int, str]) -> str:
    """One node as (batch, 1). Sources are sorted, so the inputs among them come first."""
    read = np.array([source for source in unit.sources if source not in values], np.int64)
    parts = [graph("Gather", inputs, read, axis=1)] if len(read) else []
    parts += [values[source] for source in unit.sources[len(read) :]]
    if parts:
        total = graph("MatMul", graph("Concat", *parts, axis=1), np.array(unit.weights)[:, None])
    else:
        total = graph("ConstantOfShape", graph("Shape", graph("Gather", inputs, [0], axis=1)))
    x = graph("Add", total, unit.bias)
    if unit.activation == "leaky_relu":
        return graph("LeakyRelu", x, alpha=LEAK)
    if unit.activation == "step":
        return graph.cast(graph("Greater", x, 0.0), np.float32)
    if unit.activation == "gaussian":
        return graph("Exp", graph("Neg", graph("Mul", x, x)))
    return x if unit.activation == "linear" else graph(_OPERATORS[unit.activation], x)


def _number(graph: _Graph, head: Head, outputs: Iterator[str]) -> str:
    x = graph("Concat", *(next(outputs) for _ in range(head.width)), axis=1)
    if head.kind == SWITCH:
        return graph.cast(graph("Greater", x, 0.0), np.float32)
    x = graph("Where", graph("IsNaN", x), -np.inf if head.kind == CHOICE else 0.0, x)
    if head.kind == CHOICE:
        return graph("ArgMax", x, axis=1)
    mapped = graph(
        "Add", graph("Mul", graph("Clip", x, -head.reach, head.reach), head.half), head.middle
    )
    return graph("Clip", mapped, float(head.low), float(head.high))


def to_onnx(policy: NeatPolicy) -> bytes:
    graph, preprocessor, inputs, outputs, blocks = _Graph(), policy.preprocessor, [], [], []
    for path, leaf in leaves(policy.observation_space):
        dtype = np.int64 if isinstance(leaf, Discrete | MultiDiscrete) else np.float32
        inputs.append(graph.port("observation", path, dtype, leaf.shape))
        blocks.append(_flattened(graph, inputs[-1].name, leaf))
    scaled = graph(
        "Mul",
        graph("Sub", graph("Concat", *blocks, axis=1), preprocessor.shift),
        preprocessor.scale,
    )
    values: dict[int, str] = {}
    for unit in policy.genome.network.units(0):
        values[unit.node] = _value(graph, unit, scaled, values)
    results = (values[preprocessor.n_inputs + n] for n in range(preprocessor.n_outputs))
    heads = iter(preprocessor.decoder.heads)
    for path, leaf in leaves(policy.action_space):
        numbers = [_number(graph, next(heads), results) for _ in range(math.prod(leaf.shape))]
        action = graph("Reshape", graph("Concat", *numbers, axis=1), [-1, *leaf.shape])
        if isinstance(leaf, Discrete | MultiDiscrete):
            action = graph("Add", action, leaf.start)
        elif leaf.dtype.kind in "iu":
            action = graph("Round", action)
        outputs.append(graph.port("action", path, leaf.dtype, leaf.shape))
        graph.cast(action, leaf.dtype, outputs[-1].name)
    helper = graph.onnx.helper
    model = helper.make_model(
        helper.make_graph(graph.nodes, "champion", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="neatgym",
        producer_version=neatgym.__version__,
    )
    helper.set_model_props(model, {"environment": policy.env.id})
    return model.SerializeToString()
