"""A network as one Python file that needs only the standard library."""

import math
from collections.abc import Iterator

import numpy as np
from gymnasium.spaces import Dict, MultiDiscrete, Space

from neatgym.environment.spaces import children
from neatgym.errors import InputError
from neatgym.export.components import (
    GAUSSIAN_MIN_EXPONENT,
    LOWEST,
    SIGMOID_MAX_EXPONENT,
    Component,
)
from neatgym.export.description import FIRST_WORDS, Input
from neatgym.export.printer import Printer, listed
from neatgym.network.activations import ARGUMENT_LIMIT, LEAK, LOG_FLOOR

_LIBRARY = f'''
def float32(x):
    """Round to single precision, in which the network was trained."""
    if not abs(x) < 3.4028235677973366e38:
        return x * math.inf
    split = x * 536870913.0  # 2**29 + 1, which drops 29 of the 53 bits
    return split - (split - x)

def add(total, terms):
    for term in terms:
        total = float32(total + term)
    return total

def scaled(x, shift, scale):
    return float32(float32(float32(x) - shift) * scale)

def sigmoid(x):
    return float32(1.0 / float32(1.0 + math.exp(min(-x, {SIGMOID_MAX_EXPONENT}))))

def tanh(x):
    power = float32(math.exp(2.0 * min(x, 10.0)))
    return float32(1.0 - float32(2.0 / float32(1.0 + power)))

def relu(x):
    return x if x > 0 else 0.0

def leaky_relu(x):
    return x if x > 0 else float32({LEAK} * x)

def step(x):
    return 1.0 if x > 0 else 0.0

def gaussian(x):
    return float32(math.exp(max(-x * x, {GAUSSIAN_MIN_EXPONENT})))

def softplus(x):
    return float32(relu(x) + math.log(float32(1.0 + math.exp(-abs(x)))))

def sin(x):
    return float32(math.sin(min(max(x, -{ARGUMENT_LIMIT}), {ARGUMENT_LIMIT})))

def clamped(x):
    return min(max(x, -1.0), 1.0)

def elu(x):
    return x if x > 0 else float32(float32(math.exp(x)) - 1.0)

def exp(x):
    return float32(math.exp(min(max(x, -{ARGUMENT_LIMIT}), {ARGUMENT_LIMIT})))

def log(x):
    return float32(math.log(max(x, {LOG_FLOOR})))

def inv(x):
    return float32(1.0 / x) if x else 0.0

def square(x):
    return float32(x * x)

def cube(x):
    return float32(square(x) * x)

def if_legal(x, is_legal):
    """Even a NaN beats a masked action."""
    return max({LOWEST}, x) if is_legal else -math.inf

def argmax(values):
    """The index of the first largest value. NaN counts as the smallest."""
    numbers = [-math.inf if math.isnan(x) else x for x in values]
    return numbers.index(max(numbers))

def clip(x, low, high):
    """NaN counts as 0."""
    return min(max(0.0 if math.isnan(x) else x, low), high)

def rescale(x, middle, half):
    """Map -1 to 1 onto middle - half to middle + half."""
    return float32(middle + float32(half * clip(x, -1.0, 1.0)))

def require_length(values, length, name):
    if len(values) != length:
        raise ValueError(f"The {{name}} needs {{length}} values, not {{len(values)}}.")
'''


class PythonPrinter(Printer):
    """A module with `predict(observation)`, which gives arrays as nested lists."""

    LIBRARY = _LIBRARY
    DECLARATION = ""
    END = ""

    def source(self) -> str:
        """Raises InputError if the action space has a part that accepts only NumPy arrays."""
        network = self.network
        self._modules = {"math"}
        if network.is_bare:
            self.add_statement('"""The outputs for one list of inputs."""')
        else:
            self.add_statement('"""The action for one raw observation."""')
        for name, length in network.lengths.items():
            self.add_statement(self.call("require_length", name, str(length), f'"{name}"'))
        self.add_network()
        action = self._action(network.preprocessor.action_space, iter(network.components))
        self.add_statement(f"return {action}")

        signature = f"predict({', '.join(network.arguments)})"
        usage = [f"{network.result} = {signature}"]
        functions = self.definitions()
        if network.masked:
            usage.insert(0, "# mask: a flat list with a flag for each action, true if it is legal")
        if network.slots:
            usage.insert(0, "memory = new_memory()  # at the start of each episode or sequence")
            functions.append(f"def new_memory():\n    return [0.0] * {len(network.slots)}")
        header = [f'"""{FIRST_WORDS}.', "", *usage, '"""', ""]
        header += [f"import {module}" for module in sorted(self._modules)]
        if not network.is_bare:
            header += ["", f"ENVIRONMENT = {network.environment!r}"]
        return "\n\n\n".join(["\n".join(header), *functions, f"def {signature}:\n{self.body()}\n"])

    def read(self, item: Input) -> str:
        number = self.network.arguments[0] + "".join(f"[{key!r}]" for key in item.path)
        return f"float({number})" if item.equals is None else f"float({number} == {item.equals})"

    def flag(self, condition: str, component: Component) -> str:
        return condition if component.dtype.kind == "b" else f"int({condition})"

    def literal(self, number: float) -> str:
        return repr(number).replace("inf", "math.inf") if math.isinf(number) else repr(number)

    def comment(self, text: str) -> str:
        return f"# {text}"

    def _action(self, space: Space, components: Iterator[Component]) -> str:
        """An expression for the action of `space`, from the next components."""
        parts = children(space)
        if parts is None:
            _require_plain_form(space)
            return self._nested_list(space, space.shape or (), components)
        values = {key: self._action(part, components) for key, part in parts}
        if isinstance(space, Dict):
            return "{" + listed([f"{key!r}: {value}" for key, value in values.items()]) + "}"
        return f"({values[0]},)" if len(values) == 1 else f"({listed(list(values.values()))})"

    def _nested_list(
        self, leaf: Space, shape: tuple[int, ...], components: Iterator[Component]
    ) -> str:
        dtype = np.dtype(leaf.dtype)
        if not shape:
            return self.decoded(next(components))
        items = listed([self._nested_list(leaf, shape[1:], components) for _ in range(shape[0])])
        # MultiDiscrete.contains reads a list as int64, or as float64 if it is empty, and
        # refuses it unless that fits the space's own type.
        is_row_of_choices = isinstance(leaf, MultiDiscrete) and len(shape) == 1
        if is_row_of_choices and (dtype != np.int64 or not items):
            self._modules.add("array")
            return f"array.array({dtype.char!r}, [{items}])"
        return f"[{items}]"


def _require_plain_form(leaf: Space) -> None:
    """Refuse a part of an action space that contains no Python number or list."""
    shape = leaf.shape or ()
    is_scalar_array = not shape and isinstance(leaf, MultiDiscrete)
    if is_scalar_array or 0 in shape[:-1]:
        raise InputError(
            f"The action space has a {type(leaf).__name__} of shape {shape}, which only a NumPy "
            "array can express, and a .py export does not use NumPy. Export a .onnx file."
        )
