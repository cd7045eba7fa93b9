"""A network as one ES module with no dependency."""

import json
from collections.abc import Hashable, Iterator

from gymnasium.spaces import Dict, Space

from neatgym.environment.spaces import KeyPath, children
from neatgym.export.components import (
    GAUSSIAN_MIN_EXPONENT,
    LOWEST,
    SIGMOID_MAX_EXPONENT,
    Component,
)
from neatgym.export.description import FIRST_WORDS, Input, distinct
from neatgym.export.printer import Printer, block_comment, listed
from neatgym.network.activations import ARGUMENT_LIMIT, LEAK, LOG_FLOOR

_LIBRARY = f"""
/** Round to single precision, in which the network was trained. */
function float32(x) {{
    return Math.fround(x);
}}

function number(x) {{
    if (typeof x === "number" || typeof x === "boolean" || typeof x === "bigint") {{
        return Number(x);
    }}
    throw new TypeError(`The network expected a number, and found ${{JSON.stringify(x)}}.`);
}}

function add(total, terms) {{
    return terms.reduce((sum, term) => float32(sum + term), total);
}}

function scaled(x, shift, scale) {{
    return float32(float32(float32(x) - shift) * scale);
}}

function limited(x, low, high) {{
    return Math.min(Math.max(x, low), high);
}}

function sigmoid(x) {{
    return float32(1 / float32(1 + Math.exp(Math.min(-x, {SIGMOID_MAX_EXPONENT}))));
}}

function tanh(x) {{
    return float32(1 - float32(2 / float32(1 + float32(Math.exp(2 * x)))));
}}

function relu(x) {{
    return x > 0 ? x : 0;
}}

function leaky_relu(x) {{
    return x > 0 ? x : float32({LEAK} * x);
}}

function step(x) {{
    return x > 0 ? 1 : 0;
}}

function gaussian(x) {{
    return float32(Math.exp(Math.max(-x * x, {GAUSSIAN_MIN_EXPONENT})));
}}

function softplus(x) {{
    return float32(relu(x) + Math.log(float32(1 + Math.exp(-Math.abs(x)))));
}}

function sin(x) {{
    return float32(Math.sin(limited(x, -{ARGUMENT_LIMIT}, {ARGUMENT_LIMIT})));
}}

function abs(x) {{
    return Math.abs(x);
}}

function clamped(x) {{
    return limited(x, -1, 1);
}}

function elu(x) {{
    return x > 0 ? x : float32(float32(Math.exp(x)) - 1);
}}

function exp(x) {{
    return float32(Math.exp(limited(x, -{ARGUMENT_LIMIT}, {ARGUMENT_LIMIT})));
}}

function log(x) {{
    return float32(Math.log(Math.max(x, {LOG_FLOOR})));
}}

function inv(x) {{
    return x === 0 ? 0 : float32(1 / x);
}}

function square(x) {{
    return float32(x * x);
}}

function cube(x) {{
    return float32(square(x) * x);
}}

/** Even a NaN beats a masked action. */
function if_legal(x, isLegal) {{
    return number(isLegal) ? (x > -Infinity ? x : {LOWEST}) : -Infinity;
}}

/** The index of the first largest value. NaN counts as the smallest. */
function argmax(values) {{
    const numbers = values.map((x) => (Number.isNaN(x) ? -Infinity : x));
    return numbers.reduce((best, x, index) => (x > numbers[best] ? index : best), 0);
}}

/** NaN counts as 0. */
function clip(x, low, high) {{
    return limited(Number.isNaN(x) ? 0 : x, low, high);
}}

/** Map -1 to 1 onto middle - half to middle + half. */
function rescale(x, middle, half) {{
    return float32(middle + float32(half * clip(x, -1, 1)));
}}

/** A half goes to the even neighbour. */
function round(x) {{
    return (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x)) + 0;
}}

function requireLength(values, length, name) {{
    if (values?.length !== length) {{
        throw new TypeError(`The ${{name}} needs ${{length}} values. See the top of this module.`);
    }}
}}
"""


class JavaScriptPrinter(Printer):
    """A module that exports `predict(observation)`. Dicts are objects, and the rest arrays."""

    LIBRARY = _LIBRARY
    DECLARATION = "const "
    END = ";"

    def source(self) -> str:
        network = self.network
        self._places = dict(_places(network.preprocessor.observation_space, network.arguments[0]))
        for name, length in network.lengths.items():
            self.add_statement(self.call("requireLength", name, str(length), _string(name)))
        self.add_network()
        action = self._action(network.preprocessor.action_space, iter(network.components))
        self.add_statement(f"return {action}")

        signature = f"predict({', '.join(network.arguments)})"
        usage = [f"const {network.result} = {signature};"]
        parts = self.definitions()
        if network.masked:
            usage.insert(
                0, "// mask: a flat array with a flag for each action, true if it is legal"
            )
        if network.slots:
            usage.insert(
                0, "const memory = newMemory();  // at the start of each episode or sequence"
            )
            new_memory = f"    return new Float32Array({len(network.slots)});"
            parts.append(f"export function newMemory() {{\n{new_memory}\n}}")
        if network.environment is not None:
            parts.insert(0, f"export const ENVIRONMENT = {_string(network.environment)};")
        header = block_comment([f"{FIRST_WORDS}.", "", *(f"    {line}" for line in usage)])
        return "\n\n".join([header, *parts, f"export function {signature} {{\n{self.body()}\n}}\n"])

    def read(self, item: Input) -> str:
        depth = max(n for n in range(len(item.path) + 1) if item.path[:n] in self._places)
        indices = "".join(f"[{index}]" for index in item.path[depth:])
        number = self.call("number", self._places[item.path[:depth]] + indices)
        return number if item.equals is None else f"Number({number} === {item.equals})"

    def flag(self, condition: str, component: Component) -> str:
        return f"Number({condition})"

    def literal(self, number: float) -> str:
        return json.dumps(number)

    def _action(self, space: Space, components: Iterator[Component]) -> str:
        """An expression for the action of `space`, from the next components."""
        parts = children(space)
        if parts is None:
            return self._nested_array(space.shape or (), components)
        values = [self._action(part, components) for _, part in parts]
        if not isinstance(space, Dict):
            return f"[{listed(values)}]"
        # In brackets, "__proto__" is a key like any other.
        keys = _keys([key for key, _ in parts])
        return "{" + listed([f"[{key}]: {value}" for key, value in zip(keys, values)]) + "}"

    def _nested_array(self, shape: tuple[int, ...], components: Iterator[Component]) -> str:
        if not shape:
            return self.decoded(next(components))
        return f"[{listed([self._nested_array(shape[1:], components) for _ in range(shape[0])])}]"


def _string(text: str) -> str:
    return json.dumps(text).replace("<", "\\u003c")  # so that it cannot end a script element


def _key_text(key: Hashable) -> str:
    """What JavaScript makes of a number or an array that is used as a key."""
    return ",".join(map(_key_text, key)) if isinstance(key, tuple) else str(key)


def _keys(keys: list[Hashable]) -> list[str]:
    """The keys of a Dict as string literals."""
    return [_string(text) for text in distinct([_key_text(key) for key in keys])]


def _places(space: Space, expression: str, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """The path of each simple part of a space, with the expression that reads it."""
    parts = children(space)
    if parts is None:
        yield path, expression
        return
    keys = [key for key, _ in parts]
    for (key, part), text in zip(parts, _keys(keys) if isinstance(space, Dict) else keys):
        yield from _places(part, f"{expression}[{text}]", (*path, key))
