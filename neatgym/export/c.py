"""A network as one C99 file that needs only math.h, allocates nothing, and builds as C++ too."""

import math
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from neatgym.export.components import (
    GAUSSIAN_MIN_EXPONENT,
    LOWEST,
    SIGMOID_MAX_EXPONENT,
    Component,
)
from neatgym.export.description import FIRST_WORDS, Description, Input
from neatgym.export.printer import INDENT, SHORT_LIST, Printer, block_comment, listed
from neatgym.network.activations import ARGUMENT_LIMIT, LEAK, LOG_FLOOR
from neatgym.network.control import CHOICE
from neatgym.policy.names import printable

_INT_MAX = 2**15 - 1  # on a small microcontroller
_LONG_LONG_MAX = 2**63 - 1
_EXACT_IN_FLOAT = 2**24
_EXACT_IN_DOUBLE = 2**53

# $ stands for the file's prefix, and ACTION for the type of an action's numbers.
_LIBRARY = f"""
static float $limited(float x, float low, float high) {{
    return x < low ? low : x > high ? high : x;
}}

static float $sigmoid(float x) {{
    return 1.0f / (1.0f + expf(x < -{SIGMOID_MAX_EXPONENT}f ? {SIGMOID_MAX_EXPONENT}f : -x));
}}

static float $tanh(float x) {{
    return 1.0f - 2.0f / (expf(2.0f * $limited(x, -10.0f, 10.0f)) + 1.0f);
}}

static float $relu(float x) {{
    return x > 0.0f ? x : 0.0f;
}}

static float $leaky_relu(float x) {{
    return x > 0.0f ? x : {LEAK}f * x;
}}

static float $step(float x) {{
    return x > 0.0f ? 1.0f : 0.0f;
}}

static float $gaussian(float x) {{
    return expf($limited(-x * x, {GAUSSIAN_MIN_EXPONENT}f, 0.0f));
}}

static float $softplus(float x) {{
    return $relu(x) + logf(1.0f + expf(-fabsf(x)));
}}

static float $sin(float x) {{
    return sinf($limited(x, -{ARGUMENT_LIMIT}f, {ARGUMENT_LIMIT}f));
}}

static float $abs(float x) {{
    return fabsf(x);
}}

static float $clamped(float x) {{
    return $limited(x, -1.0f, 1.0f);
}}

static float $elu(float x) {{
    return x > 0.0f ? x : expf(x) - 1.0f;
}}

static float $exp(float x) {{
    return expf($limited(x, -{ARGUMENT_LIMIT}f, {ARGUMENT_LIMIT}f));
}}

static float $log(float x) {{
    return logf(x < {LOG_FLOOR}f ? {LOG_FLOOR}f : x);
}}

static float $inv(float x) {{
    return x == 0.0f ? 0.0f : 1.0f / x;
}}

static float $square(float x) {{
    return x * x;
}}

static float $cube(float x) {{
    return x * x * x;
}}

/* Even a NaN beats a masked action. */
static float $if_legal(float x, unsigned char is_legal) {{
    return is_legal ? (x > -INFINITY ? x : {np.float32(LOWEST)!s}f) : -INFINITY;
}}

/* The index of the first largest value. NaN counts as the smallest. */
static int $argmax(const float values[], int count) {{
    float largest = -INFINITY;
    int best = 0;
    for (int index = 0; index < count; index++) {{
        if (values[index] > largest) {{
            largest = values[index];
            best = index;
        }}
    }}
    return best;
}}

/* NaN counts as 0. */
static float $clip(float x, float low, float high) {{
    return $limited(isnan(x) ? 0.0f : x, low, high);
}}

/* Map -1 to 1 onto middle - half to middle + half. */
static float $rescale(float x, float middle, float half) {{
    return middle + half * $clip(x, -1.0f, 1.0f);
}}

/* A half goes to the even neighbour. Not every math.h has rint. */
static double $round(double x) {{
    return fabs(fmod(x, 1.0)) == 0.5 ? 2.0 * round(x / 2.0) : round(x);
}}

static ACTION $within(double x, ACTION low, ACTION high) {{
    return x <= (double)low ? low : x >= (double)high ? high : (ACTION)x;
}}
"""


class CPrinter(Printer):
    """Observations and actions are flat arrays. Every name starts with the file's own."""

    LIBRARY = _LIBRARY
    DECLARATION = "const float "
    END = ";"

    def __init__(self, network: Description, path: Path) -> None:
        super().__init__(network)
        self._path = path
        self._prefix = _prefix(path.stem)
        self._observation_type = _observation_type(network.inputs)
        self._action_type = _action_type(network.components)
        heads = [component.head for component in network.components]
        self._returns_choice = len(heads) == 1 and heads[0].kind == CHOICE
        self._n_lists = 0

    def source(self) -> str:
        network = self.network
        if not network.used_inputs:
            self.add_statement(f"(void){network.arguments[0]}")
        self.add_network()
        for index, component in enumerate(network.components):
            start = "return" if self._returns_choice else f"{network.result}[{index}] ="
            self.add_statement(f"{start} {self.decoded(component)}")

        arrays = self._arrays()
        sizes = [f"#define {self._size(name)} {length}" for name, (_, length) in arrays.items()]
        definitions = [
            source.replace("ACTION", self._action_type).replace("$", self._prefix)
            for source in self.definitions()
        ]
        parameters = [f"{kind} {name}[{self._size(name)}]" for name, (kind, _) in arrays.items()]
        returned = self._action_type if self._returns_choice else "void"
        signature = f"{returned} {self._prefix}predict({listed(parameters, last_comma=False)})"
        header = block_comment([*self._usage(), "", *self._legend()])
        parts = ["#include <math.h>", "\n".join(sizes), *definitions]
        function = f"{signature} {{\n{self.body()}\n}}"
        if self._path.suffix.lower() != ".h":
            return "\n\n".join([header, *parts, function]) + "\n"
        guard = f"#ifndef {self._prefix.upper()}H\n#define {self._prefix.upper()}H"
        return "\n\n".join([header, guard, *parts, f"static inline {function}", "#endif\n"])

    def read(self, item: Input) -> str:
        number = f"{self.network.arguments[0]}[{item.position}]"
        return number if item.equals is None else f"({number} == {self.literal(item.equals)})"

    def scaled(self, number: str, item: Input) -> str:
        if self._observation_type != "float":
            number = f"(float)({number})"
        if item.shift:
            number = f"({number} {self._signed(-item.shift)})"
        return number if item.scale == 1 else f"{number} * {self.single(item.scale)}"

    def total(self, bias: float, terms: list[tuple[float, str]]) -> str:
        parts = [self.single(bias), *(f"{self._signed(w)} * {value}" for w, value in terms)]
        return (" " if sum(map(len, parts)) <= SHORT_LIST else f"\n{INDENT}").join(parts)

    def argmax(self, values: list[str]) -> str:
        name = "scores" if self._returns_choice else f"scores{self._n_lists}"
        self._n_lists += 1
        self.add_statement(f"const float {name}[] = {{{listed(values)}}}")
        return self.call("argmax", name, str(len(values)))

    def flag(self, condition: str, component: Component) -> str:
        return condition

    def within(self, value: str, component: Component) -> str:
        return self.call("within", value, self.literal(component.low), self.literal(component.high))

    def call(self, function: str, *arguments: str) -> str:
        return self._prefix + super().call(function, *arguments)

    def literal(self, number: float) -> str:
        if isinstance(number, float):
            return repr(number)
        if number < -_LONG_LONG_MAX:  # whose digits alone are too many for the type
            return f"({number + 1} - 1)"
        return f"{number}U" if number > _LONG_LONG_MAX else str(int(number))

    def single(self, number: float) -> str:
        text = str(np.float32(number))
        return text.replace("inf", "INFINITY") if math.isinf(number) else f"{text}f"

    def _signed(self, number: float) -> str:
        return f"{'-' if number < 0 else '+'} {self.single(abs(number))}"

    def _size(self, array: str) -> str:
        return f"{self._prefix}{array}_size".upper()

    def _arrays(self) -> dict[str, tuple[str, int]]:
        """The type and length of each argument."""
        network = self.network
        n_numbers = network.inputs[-1].position + 1
        arrays = {network.arguments[0]: (f"const {self._observation_type}", n_numbers)}
        if network.slots:
            arrays["memory"] = ("float", len(network.slots))
        if network.masked:
            arrays["mask"] = ("const unsigned char", len(self.outputs))
        if not self._returns_choice:
            arrays[network.result] = (self._action_type, len(network.components))
        return arrays

    def _usage(self) -> list[str]:
        network = self.network
        ends = {
            "memory": " = {0};  // keep it between steps, and zero it for each episode or sequence",
            "mask": ";  // fill it: a flag for each action, 1 if it is legal",
            network.arguments[0]: ";  // fill it",
        }
        arrays = self._arrays()
        lines = [f'#include "{printable(self._path.name)}"', ""]
        for name, (kind, length) in arrays.items():
            lines.append(f"{kind.removeprefix('const ')} {name}[{length}]{ends.get(name, ';')}")
        result = f"{self._action_type} action = " if self._returns_choice else ""
        lines.append(f"{result}{self._prefix}predict({', '.join(arrays)});")
        task = "" if network.is_bare else f", for {printable(network.environment)}"
        building = "It builds as C99 or as C++. Link it with -lm."
        return [f"{FIRST_WORDS}{task}.", building, "", *(INDENT + line for line in lines)]

    def _legend(self) -> Iterator[str]:
        """What each number of an observation and of an action is."""
        network = self.network
        named = zip(network.inputs, network.names)
        for position, group in groupby(named, lambda pair: pair[0].position):
            items, names = zip(*group)
            meaning = names[0]
            if items[0].equals is not None:
                meaning = f"from {items[0].equals} ({names[0]}) to {items[-1].equals} ({names[-1]})"
            yield f"{network.arguments[0]}[{position}]: {meaning}"
        yield ""
        for index, component in enumerate(network.components):
            place = "action" if self._returns_choice else f"{network.result}[{index}]"
            labels = [network.names[network.outputs[output]] for output in component.outputs]
            if component.head.kind == CHOICE:
                for value, label in enumerate(labels, start=int(component.offset)):
                    yield f"{place} = {value}: {label}"
            elif network.is_bare:
                yield f"{place}: {labels[0]}"
            else:
                yield f"{place}: {labels[0]}, from {component.low:.7g} to {component.high:.7g}"


def _prefix(stem: str) -> str:
    """Such as "lander_" for lander.c. It must not start as the variables of nodes do."""
    words = re.findall(r"[A-Za-z0-9]+", stem)
    if not words or words[0][0].isdigit() or words[0] in ("x", "y"):
        words.insert(0, "network")
    return "_".join(words) + "_"


def _observation_type(inputs: list[Input]) -> str:
    is_far = any(item.offset or abs(item.equals or 0) > _EXACT_IN_FLOAT for item in inputs)
    return "double" if is_far else "float"


def _action_type(components: list[Component]) -> str:
    """The narrowest type that holds every number of an action."""
    floats = [component.dtype for component in components if component.dtype.kind == "f"]
    wholes = [component for component in components if component.dtype.kind != "f"]
    low = min((component.low for component in wholes), default=0)
    high = max((component.high for component in wholes), default=0)
    size = max(-low, high)
    if not floats and high <= _LONG_LONG_MAX:
        return "int" if size <= _INT_MAX else "long long"
    if not floats and low >= 0:
        return "unsigned long long"
    if size <= _EXACT_IN_FLOAT and np.can_cast(np.result_type(np.float32, *floats), np.float32):
        return "float"
    return "double" if size <= _EXACT_IN_DOUBLE else "long double"
