"""A policy as one Python file that needs only the standard library."""

import math
from collections.abc import Iterator

import numpy as np
from gymnasium.spaces import Dict, Discrete, MultiDiscrete, Space

from neatgym.environment.spaces import children, choices, leaves
from neatgym.errors import InputError
from neatgym.export.components import Component, action_components
from neatgym.export.python_functions import definitions
from neatgym.network.control import CHOICE, SWITCH
from neatgym.network.networks import Unit
from neatgym.policy.names import node_names, printable, used_inputs
from neatgym.policy.neat_policy import NeatPolicy

# `storage.outputs` knows an earlier export, which it may replace, by this line.
_FIRST_LINE = '"""A policy evolved by neatgym."""'
_INDENT = "    "


def to_python(policy: NeatPolicy) -> str:
    """The source of a module with `predict(observation)`, which gives arrays as nested lists.

    Raises:
        InputError: The action space has a part that accepts only NumPy arrays.
    """
    return _ModuleWriter(policy).source()


class _ModuleWriter:
    """Writes the body of `predict`, and notes which modules and functions it needs."""

    def __init__(self, policy: NeatPolicy) -> None:
        genome = policy.genome
        self._policy = policy
        self._labels = node_names(policy)
        self._outputs = [f"y{index}" for index in range(genome.n_outputs)]
        inputs = [f"x{index}" for index in range(genome.n_inputs)]
        hidden = self._labels[genome.n_inputs + genome.n_outputs :]
        self._variables = inputs + self._outputs + hidden
        self._components = action_components(policy.preprocessor.decoder)
        self._modules = {"math"}
        self._functions: set[str] = set()

    def source(self) -> str:
        body = ['"""The action for one raw observation."""']
        body += self._input_statements()
        body += [self._node_statement(unit) for unit in self._policy.genome.network.units(0)]
        body.append(f"return {self._action(self._policy.action_space)}")
        predict = f"\n{_INDENT}".join(["def predict(observation):", *body])
        imports = "\n".join(f"import {module}" for module in sorted(self._modules))
        header = f"{_FIRST_LINE}\n\n{imports}\n\nENVIRONMENT = {self._policy.env.id!r}"
        return "\n\n\n".join([header, *definitions(self._functions), predict]) + "\n"

    def _call(self, function: str, *arguments: str | float) -> str:
        self._functions.add(function)
        texts = [item if isinstance(item, str) else _literal(item) for item in arguments]
        return f"{function}({', '.join(texts)})"

    def _input_statements(self) -> Iterator[str]:
        preprocessor = self._policy.preprocessor
        offsets = preprocessor.encoder.offset
        raw_inputs = list(_raw_inputs(self._policy.observation_space))
        for index in used_inputs(self._policy):
            value = raw_inputs[index]
            if offsets is not None and offsets[index]:
                value = _plus(value, -float(offsets[index]))
            shift = float(preprocessor.kernel_shift[index])
            scale = float(preprocessor.scale[index])
            if shift or scale != 1:
                value = self._call("scaled", value, shift, scale)
            else:
                value = self._call("float32", value)
            yield f"{self._variables[index]} = {value}  # {self._labels[index]}"

    def _node_statement(self, unit: Unit) -> str:
        terms = [
            f"{_literal(weight)} * {self._variables[source]}"
            for source, weight in zip(unit.sources, unit.weights)
        ]
        value = self._call("add", unit.bias, *terms)
        if unit.activation != "linear":
            value = self._call(unit.activation, value)
        node = self._policy.genome.nodes[unit.node]
        notes = [self._labels[unit.node]] if node.kind == "output" else []
        if node.region:
            notes.append(f"region {printable(node.region)}")
        comment = f"  # {', '.join(notes)}" if notes else ""
        return f"{self._variables[unit.node]} = {value}{comment}"

    def _action(self, space: Space) -> str:
        """An expression for the action of `space`, from the next components."""
        parts = children(space)
        if parts is None:
            _require_plain_form(space)
            return self._nested_list(space, space.shape or ())
        if isinstance(space, Dict):
            return "{" + ", ".join(f"{key!r}: {self._action(part)}" for key, part in parts) + "}"
        return "(" + "".join(f"{self._action(part)}, " for _, part in parts) + ")"

    def _nested_list(self, leaf: Space, shape: tuple[int, ...]) -> str:
        dtype = np.dtype(leaf.dtype)
        if not shape:
            return self._number(next(self._components), dtype)
        items = ", ".join(self._nested_list(leaf, shape[1:]) for _ in range(shape[0]))
        # MultiDiscrete.contains reads a list as int64, or as float64 if it is empty, and
        # refuses it unless that fits the space's own type.
        is_row_of_choices = isinstance(leaf, MultiDiscrete) and len(shape) == 1
        if is_row_of_choices and (dtype != np.int64 or not items):
            self._modules.add("array")
            return f"array.array({dtype.char!r}, [{items}])"
        return f"[{items}]"

    def _number(self, component: Component, dtype: np.dtype) -> str:
        head = component.head
        outputs = [self._outputs[index] for index in component.outputs]
        if head.kind == CHOICE:
            return _plus(self._call("argmax", f"[{', '.join(outputs)}]"), component.offset)
        if head.kind == SWITCH:
            if component.low == component.high:
                return _literal(component.low)
            return f"{outputs[0]} > 0" if dtype.kind == "b" else f"int({outputs[0]} > 0)"
        value = outputs[0]
        if head.reach == 1:
            value = self._call("rescale", value, head.middle, head.half)
        value = _plus(self._call("clip", value, head.low, head.high), component.offset)
        if dtype.kind != "f":
            value = f"round({value})"
        # The head's float32 bounds may lie outside the space's own.
        ends = (head.low + component.offset, head.high + component.offset)
        if not all(component.low <= end <= component.high for end in ends):
            value = self._call("clip", value, component.low, component.high)
        return value


def _raw_inputs(space: Space) -> Iterator[str]:
    """An expression for each number of the flattened observation."""
    for path, leaf in leaves(space):
        items = [
            "observation" + "".join(f"[{key!r}]" for key in path + index)
            for index in np.ndindex(leaf.shape or ())
        ]
        if isinstance(leaf, Discrete | MultiDiscrete):
            sizes, starts = choices(leaf)
            for item, size, start in zip(items, sizes.tolist(), starts.tolist()):
                yield from (f"float({item} == {value})" for value in range(start, start + size))
        else:
            yield from (f"float({item})" for item in items)


def _require_plain_form(leaf: Space) -> None:
    """Refuse a part of an action space that contains no Python number or list."""
    shape = leaf.shape or ()
    is_scalar_array = not shape and isinstance(leaf, MultiDiscrete)
    if is_scalar_array or 0 in shape[:-1]:
        raise InputError(
            f"The action space has a {type(leaf).__name__} of shape {shape}, which only a NumPy "
            "array can express, and a .py export does not use NumPy. Export a .onnx file."
        )


def _literal(number: float) -> str:
    """A number with all of its digits."""
    return repr(number).replace("inf", "math.inf") if math.isinf(number) else repr(number)


def _plus(expression: str, number: float) -> str:
    if not number:
        return expression
    return f"{expression} {'+' if number > 0 else '-'} {_literal(abs(number))}"
