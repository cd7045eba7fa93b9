"""The statements of an exported `predict`, which differ between languages only in spelling."""

import re
import textwrap
from abc import ABC, abstractmethod

import numpy as np

from neatgym.export.components import Component
from neatgym.export.description import Description, Input
from neatgym.network.control import CHOICE, SWITCH
from neatgym.network.networks import Unit

INDENT = "    "
SHORT_LIST = 60  # characters; a longer list gets a line for each item
_CALL = re.compile(r"(?<![\w.])(\w+)\(")
# Between these, a backslash keeps text from ending a comment, opening one, forming a trigraph,
# or ending the script element that holds a module.
_MARKUP = re.compile(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)|(?<=<)(?=[/!])")


class Printer(ABC):
    """Collects the statements, and notes which functions of `LIBRARY` they call.

    `LIBRARY` is source code with blank lines between its functions, each of which comes after
    those that it calls. They round to float32 where `NeatPolicy.predict` does, so that ties,
    saturation and overflow agree with it.
    """

    LIBRARY: str
    DECLARATION: str  # what comes before the name of a node's variable
    END: str  # of a statement

    def __init__(self, network: Description) -> None:
        self.network = network
        self.outputs = [network.variables[node] for node in network.outputs]
        self._statements: list[str] = []
        self._called: set[str] = set()

    @abstractmethod
    def source(self) -> str:
        """The whole file."""

    @abstractmethod
    def read(self, item: Input) -> str:
        """The input's number in the observation, or whether it has the input's value."""

    @abstractmethod
    def flag(self, condition: str, component: Component) -> str:
        """A condition as a number of the action."""

    @abstractmethod
    def literal(self, number: float) -> str:
        """An int or a float64, with all of its digits."""

    def single(self, number: float) -> str:
        """A float32."""
        return self.literal(number)

    def comment(self, text: str) -> str:
        return f"/* {commentable(text)} */"

    def scaled(self, number: str, item: Input) -> str:
        if item.shift or item.scale != 1:
            return self.call("scaled", number, self.single(item.shift), self.single(item.scale))
        return self.call("float32", number)

    def total(self, bias: float, terms: list[tuple[float, str]]) -> str:
        """A node's weighted sum, from pairs of a weight and the value that it multiplies."""
        products = [f"{self.single(weight)} * {value}" for weight, value in terms]
        return self.call("add", self.single(bias), f"[{listed(products)}]")

    def argmax(self, values: list[str]) -> str:
        return self.call("argmax", f"[{listed(values)}]")

    def within(self, value: str, component: Component) -> str:
        """Clipped to bounds that float32 may lack."""
        return self.call("clip", value, self.literal(component.low), self.literal(component.high))

    def call(self, function: str, *arguments: str) -> str:
        self._called.add(function)
        return f"{function}({', '.join(arguments)})"

    def add_statement(self, text: str, remark: str = "") -> None:
        first_line, newline, rest = (text + self.END).partition("\n")
        comment = f"  {self.comment(remark)}" if remark else ""
        self._statements.append(first_line + comment + newline + rest)

    def add_network(self) -> None:
        """Add the statements that compute every node, and then fill the memory."""
        network = self.network
        values = {node: self._input(network.inputs[node]) for node in network.used_inputs}
        values |= {unit.node: self._unit(unit) for unit in network.units}
        for node, value in values.items():
            statement = f"{self.DECLARATION}{network.variables[node]} = {value}"
            self.add_statement(statement, network.remark(node))
        for node, slot in network.slots.items():
            self.add_statement(f"memory[{slot}] = {network.variables[node]}")

    def decoded(self, component: Component) -> str:
        """One number of the action, or one output of a bare genome."""
        head = component.head
        values = [self.outputs[index] for index in component.outputs]
        if self.network.is_bare:
            return values[0]
        if head.kind == CHOICE:
            if self.network.masked:
                flags = [f"mask[{index}]" for index in component.outputs]
                values = [self.call("if_legal", *pair) for pair in zip(values, flags)]
            return self._plus(self.argmax(values), component.offset)
        if head.kind == SWITCH:
            value = self.flag(f"{values[0]} > 0", component)
            ends = (0.0, 1.0)
        else:
            value = self._plus(self._range(values[0], component), component.offset)
            value = value if component.dtype.kind == "f" else self.call("round", value)
            ends = (head.low + component.offset, head.high + component.offset)
        fits = all(component.low <= end <= component.high for end in ends)
        return value if fits else self.within(value, component)

    def body(self) -> str:
        return textwrap.indent("\n".join(self._statements), INDENT)

    def definitions(self) -> list[str]:
        """The source of the functions that were called, and of those that they call."""
        needed = set(self._called)
        found = []
        for source in reversed(self.LIBRARY.strip().split("\n\n")):
            name, *called = _CALL.findall(source)
            if name in needed:
                needed.update(called)
                found.append(source)
        return found[::-1]

    def _input(self, item: Input) -> str:
        return self.scaled(self._plus(self.read(item), -item.offset), item)

    def _unit(self, unit: Unit) -> str:
        network = self.network
        terms = [
            (weight, f"memory[{network.slots[node]}]" if is_recurrent else network.variables[node])
            for node, weight, is_recurrent in zip(unit.sources, unit.weights, unit.recurrent)
        ]
        total = self.total(unit.bias, terms)
        return total if unit.activation == "linear" else self.call(unit.activation, total)

    def _range(self, output: str, component: Component) -> str:
        head = component.head
        if head.reach == 1:
            output = self.call("rescale", output, self.single(head.middle), self.single(head.half))
            with np.errstate(over="ignore"):
                low, high = np.array([head.middle - head.half, head.middle + head.half], np.float32)
            if head.low <= low and high <= head.high:
                return output
        return self.call("clip", output, self.single(head.low), self.single(head.high))

    def _plus(self, expression: str, number: float) -> str:
        if not number:
            return expression
        return f"{expression} {'+' if number > 0 else '-'} {self.literal(abs(number))}"


def listed(items: list[str], last_comma: bool = True) -> str:
    """What stands between the brackets of a list."""
    line = ", ".join(items)
    if len(line) <= SHORT_LIST:
        return line
    return "\n" + textwrap.indent(",\n".join(items), INDENT) + (",\n" if last_comma else "\n")


def commentable(text: str) -> str:
    """Printable text, made fit for a comment of C or JavaScript."""
    return _MARKUP.sub(r"\\", text)


def block_comment(lines: list[str]) -> str:
    """A comment of C or JavaScript from lines of printable text."""
    first, *rest = map(commentable, lines)
    return "\n".join([f"/* {first}", *(f" * {line}".rstrip() for line in rest), " */"])
