"""A policy as an ONNX model, from a batch of raw observations to a batch of actions."""

import math
from itertools import islice

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete, Space, flatdim

from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.spaces import Leaf, choices, leaves
from neatgym.errors import InputError
from neatgym.export.components import (
    GAUSSIAN_MIN_EXPONENT,
    SIGMOID_MAX_EXPONENT,
    Component,
    action_components,
)
from neatgym.export.onnx_graph import Graph
from neatgym.network.activations import LEAK
from neatgym.network.control import CHOICE, SWITCH
from neatgym.network.networks import Unit
from neatgym.policy.neat_policy import NeatPolicy

_FLOAT64_BYTES = 8


def to_onnx(policy: NeatPolicy) -> bytes:
    """A serialized model with one input or output for each simple part of the two spaces.

    Raises:
        InputError: The onnx extra is missing, or ONNX has no type for the actions.
    """
    graph = Graph()
    preprocessor = policy.preprocessor
    inputs = _scaled_inputs(graph, preprocessor)
    values: dict[int, str] = {}
    for unit in policy.genome.network.units(0):
        total = _weighted_sum(graph, unit, inputs, values)
        values[unit.node] = _activate(graph, unit.activation, total)
    outputs = [values[preprocessor.n_inputs + index] for index in range(preprocessor.n_outputs)]
    _add_actions(graph, preprocessor, outputs)
    return graph.serialize({"environment": _encodable(policy.env.id)})


def _encodable(text: str) -> str:
    """ONNX holds text as UTF-8, and runtimes pass it on as C strings."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def _ports(space: Space, stem: str) -> dict[str, Leaf]:
    """The simple parts of a space by name. A name that is taken gets "#2", "#3" and so on."""
    parts = [(_encodable(".".join(map(str, (stem, *path)))), leaf) for path, leaf in leaves(space)]
    plain_names = {name for name, _ in parts}
    ports: dict[str, Leaf] = {}
    for plain_name, leaf in parts:
        name = plain_name
        number = 1
        while name in ports or (number > 1 and name in plain_names):
            number += 1
            name = f"{plain_name}#{number}"
        ports[name] = leaf
    return ports


def _scaled_inputs(graph: Graph, preprocessor: Preprocessor) -> str:
    """Declare the model's inputs, and return the network's: float32 (batch, n_inputs)."""
    offsets = preprocessor.encoder.offset
    if offsets is None:
        offsets = np.zeros(preprocessor.n_inputs)
    blocks = []
    first = 0
    for name, leaf in _ports(preprocessor.observation_space, "observation").items():
        end = first + flatdim(leaf)
        shape = leaf.shape or ()
        offset = offsets[first:end]
        dtype = np.float64 if offset.any() else np.float32
        is_discrete = isinstance(leaf, Discrete | MultiDiscrete)
        graph.add_input(name, np.int64 if is_discrete else dtype, shape)
        if end == first:
            continue
        block = graph.add("Reshape", name, [-1, math.prod(shape)])
        if isinstance(leaf, Discrete | MultiDiscrete):
            block = graph.cast(_one_hot(graph, block, leaf), dtype)
        if offset.any():
            block = graph.add("Sub", block, graph.constant(offset, np.float64))
            block = graph.cast(block, np.float32)
        blocks.append(block)
        first = end
    flat = graph.add("Concat", *blocks, axis=1)
    return graph.add("Mul", graph.add("Sub", flat, preprocessor.kernel_shift), preprocessor.scale)


def _one_hot(graph: Graph, values: str, leaf: Discrete | MultiDiscrete) -> str:
    sizes, starts = choices(leaf)
    columns = np.repeat(np.arange(len(sizes)), sizes.tolist())
    options = [
        start + np.arange(size) for size, start in zip(sizes.tolist(), starts.astype(np.int64))
    ]
    return graph.add("Equal", graph.add("Gather", values, columns, axis=1), np.concatenate(options))


def _weighted_sum(graph: Graph, unit: Unit, inputs: str, values: dict[int, str]) -> str:
    """A node's input as (batch, 1). Its sources are sorted, so the network's inputs come first."""
    if not unit.sources:
        column = graph.add("Gather", inputs, [0], axis=1)
        return graph.add("Expand", [[unit.bias]], graph.add("Shape", column))
    read_inputs = [source for source in unit.sources if source not in values]
    sources = [graph.add("Gather", inputs, read_inputs, axis=1)] if read_inputs else []
    sources += [values[source] for source in unit.sources[len(read_inputs) :]]
    weights = np.array(unit.weights)[:, None]
    total = graph.add("MatMul", graph.add("Concat", *sources, axis=1), weights)
    return graph.add("Add", total, unit.bias)


def _activate(graph: Graph, activation: str, x: str) -> str:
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
    assert activation == "linear"
    return x


def _at_least(graph: Graph, x: str, low: float) -> str:
    """NaN stays NaN."""
    return graph.add("Where", graph.add("Less", x, low), low, x)


def _relu(graph: Graph, x: str) -> str:
    """NaN becomes 0."""
    return graph.add("Where", graph.add("Greater", x, 0.0), x, 0.0)


def _add_actions(graph: Graph, preprocessor: Preprocessor, outputs: list[str]) -> None:
    """Declare the model's outputs, given the network's, each of which is (batch, 1)."""
    components = action_components(preprocessor.decoder)
    for name, leaf in _ports(preprocessor.action_space, "action").items():
        shape = leaf.shape or ()
        dtype = np.dtype(leaf.dtype)
        if dtype.itemsize > _FLOAT64_BYTES:
            raise InputError(f"ONNX has no type for actions of {dtype}. Export a .py file.")
        columns = [
            _decode(graph, component, outputs, dtype)
            for component in islice(components, math.prod(shape))
        ]
        if columns:
            action = graph.add("Reshape", graph.add("Concat", *columns, axis=1), [-1, *shape])
        else:
            batch_size = graph.add("Shape", outputs[0], end=1)
            action = graph.add("ConstantOfShape", graph.add("Concat", batch_size, shape, axis=0))
        graph.add_output(name, action, dtype, shape)


def _decode(graph: Graph, component: Component, outputs: list[str], dtype: np.dtype) -> str:
    """One number of the action as (batch, 1), which can be cast to `dtype` within its bounds."""
    head = component.head
    x = graph.add("Concat", *(outputs[index] for index in component.outputs), axis=1)
    if head.kind == CHOICE:
        index = graph.add("ArgMax", _replace_nan(graph, x, -math.inf), axis=1)
        return graph.add("Add", index, np.array(component.offset, dtype))
    if head.kind == SWITCH:
        is_on = graph.cast(graph.add("Greater", x, 0.0), np.float32)
        return graph.add("Clip", is_on, float(component.low), float(component.high))
    limited = graph.add("Clip", _replace_nan(graph, x, 0.0), -head.reach, head.reach)
    mapped = graph.add("Add", graph.add("Mul", limited, head.half), head.middle)
    value = graph.add("Clip", mapped, head.low, head.high)
    if dtype == np.float32:
        return value
    return _within_bounds(graph, value, component, dtype)


def _within_bounds(graph: Graph, value: str, component: Component, dtype: np.dtype) -> str:
    """Add the offset to a head's float32 result, and clip it to bounds that float32 lacks."""
    value = _replace_nan(graph, value, 0.0)  # from a range that lies wholly beyond float32's
    offset = graph.constant(component.offset, np.float64)
    value = graph.add("Add", graph.cast(value, np.float64), offset)
    if dtype.kind == "f":
        return _clip(graph, value, component.low, component.high, np.float64)
    value = graph.add("Round", value)
    if dtype.itemsize < _FLOAT64_BYTES:
        return _clip(graph, value, component.low, component.high, np.float64)
    # float64 rounds large 64-bit bounds too, so they are applied after the cast.
    integers = np.iinfo(dtype)
    largest_castable = math.nextafter(float(integers.max), 0)
    value = _clip(graph, value, integers.min, largest_castable, np.float64)
    return _clip(graph, graph.cast(value, dtype), component.low, component.high, dtype.type)


def _clip(graph: Graph, x: str, low: float, high: float, dtype: type[np.generic]) -> str:
    return graph.add("Clip", x, graph.constant(low, dtype), graph.constant(high, dtype))


def _replace_nan(graph: Graph, x: str, replacement: float) -> str:
    return graph.add("Where", graph.add("IsNaN", x), replacement, x)
