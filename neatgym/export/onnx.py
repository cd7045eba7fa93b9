"""A network as an ONNX model, from a batch of raw observations to a batch of actions."""

import json
import math
from itertools import islice

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete, Space, flatdim

from neatgym.environment.spaces import Leaf, choices, leaves
from neatgym.errors import InputError
from neatgym.export.components import LOWEST, Component
from neatgym.export.description import Description, distinct
from neatgym.export.onnx_activations import activate
from neatgym.export.onnx_graph import Graph
from neatgym.network.control import CHOICE, SWITCH
from neatgym.network.networks import Unit

_FLOAT64_BYTES = 8


def to_onnx(network: Description) -> bytes:
    """A serialized model with one input or output for each simple part of the two spaces.

    Raises:
        InputError: The onnx extra is missing, or ONNX has no type for the actions.
    """
    graph = Graph()
    inputs = _scaled_inputs(graph, network)
    if network.slots:
        graph.add_input("memory", np.float32, [len(network.slots)])
    values: dict[int, str] = {}
    for unit in network.units:
        total = _weighted_sum(graph, unit, inputs, values, network.slots)
        values[unit.node] = activate(graph, unit.activation, total)
    outputs = [values[node] for node in network.outputs]
    if network.is_bare:
        joined = graph.add("Concat", *outputs, axis=1)
        graph.add_output(network.result, joined, np.float32, [len(outputs)])
    else:
        _add_actions(graph, network, _masked(graph, outputs) if network.masked else outputs)
    if network.slots:
        kept = [values.get(n) or graph.add("Gather", inputs, [n], axis=1) for n in network.slots]
        graph.add_output("next_memory", graph.add("Concat", *kept, axis=1), np.float32, [len(kept)])
    task = {} if network.environment is None else {"environment": _encodable(network.environment)}
    input_names = json.dumps(network.names[: network.outputs.start])
    output_names = json.dumps([network.names[node] for node in network.outputs])
    return graph.serialize(task | {"input_names": input_names, "output_names": output_names})


def _encodable(text: str) -> str:
    """ONNX holds text as UTF-8, and runtimes pass it on as C strings."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def _ports(space: Space, stem: str) -> dict[str, Leaf]:
    """The simple parts of a space by name. A name that is taken gets "#2", "#3" and so on."""
    paths, parts = zip(*leaves(space))
    names = [_encodable(".".join(map(str, (stem, *path)))) for path in paths]
    return dict(zip(distinct(names), parts))


def _scaled_inputs(graph: Graph, network: Description) -> str:
    """Declare the model's inputs, and return the network's: float32 (batch, n_inputs)."""
    preprocessor = network.preprocessor
    offsets = np.array([item.offset for item in network.inputs])
    blocks = []
    first = 0
    for name, leaf in _ports(preprocessor.observation_space, network.arguments[0]).items():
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


def _weighted_sum(
    graph: Graph, unit: Unit, inputs: str, values: dict[int, str], slots: dict[int, int]
) -> str:
    """A node's input as (batch, 1). Its sources are sorted: inputs, other nodes, then memory."""
    if not unit.sources:
        column = graph.add("Gather", inputs, [0], axis=1)
        return graph.add("Expand", [[unit.bias]], graph.add("Shape", column))
    present = unit.sources[: unit.recurrent.count(False)]
    read_inputs = [source for source in present if source not in values]
    read_slots = [slots[source] for source in unit.sources[len(present) :]]
    sources = [graph.add("Gather", inputs, read_inputs, axis=1)] if read_inputs else []
    sources += [values[source] for source in present[len(read_inputs) :]]
    sources += [graph.add("Gather", "memory", read_slots, axis=1)] if read_slots else []
    weights = np.array(unit.weights)[:, None]
    total = graph.add("MatMul", graph.add("Concat", *sources, axis=1), weights)
    return graph.add("Add", total, unit.bias)


def _masked(graph: Graph, outputs: list[str]) -> list[str]:
    """Declare the mask, and return outputs of which even a NaN beats a masked one."""
    graph.add_input("mask", bool, [len(outputs)])
    masked = []
    for index, output in enumerate(outputs):
        legal = graph.add("Where", graph.add("Greater", output, LOWEST), output, LOWEST)
        is_legal = graph.add("Gather", "mask", [index], axis=1)
        masked.append(graph.add("Where", is_legal, legal, -math.inf))
    return masked


def _add_actions(graph: Graph, network: Description, outputs: list[str]) -> None:
    """Declare the model's outputs, given the network's, each of which is (batch, 1)."""
    components = iter(network.components)
    for name, leaf in _ports(network.preprocessor.action_space, "action").items():
        shape = leaf.shape or ()
        dtype = np.dtype(leaf.dtype)
        if dtype.itemsize > _FLOAT64_BYTES:
            raise InputError(f"ONNX has no type for actions of {dtype}. Export a .py file.")
        columns = [
            _decode(graph, component, outputs) for component in islice(components, math.prod(shape))
        ]
        if columns:
            action = graph.add("Reshape", graph.add("Concat", *columns, axis=1), [-1, *shape])
        else:
            batch_size = graph.add("Shape", outputs[0], end=1)
            action = graph.add("ConstantOfShape", graph.add("Concat", batch_size, shape, axis=0))
        graph.add_output(name, action, dtype, shape)


def _decode(graph: Graph, component: Component, outputs: list[str]) -> str:
    """One number of the action as (batch, 1), which can be cast to its type within its bounds."""
    head = component.head
    dtype = component.dtype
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
