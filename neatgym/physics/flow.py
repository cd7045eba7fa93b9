"""Branches, loops and variables, in the code that vectors generate."""

import contextlib
from collections.abc import Callable, Iterator

from llvmlite import ir
from numba.core import cgutils

from neatgym.native.aliases import Value
from neatgym.physics.vectors import (
    FLOATS,
    WIDTH,
    Mask,
    Number,
    Numbers,
    Vector,
    current_builder,
    floats,
)


class _VolatileLoad(ir.LoadInstr):
    """llvmlite has no such instruction."""

    def descr(self, buffer: list[str]) -> None:
        super().descr(buffer)
        buffer[-1] = buffer[-1].replace("load", "load volatile", 1)


class Variable:
    """A vector that can change inside `repeat` and `if_any`.

    Args:
        initial: Its first value.
        in_memory: Keeps it out of registers. That suits the many that most steps never read.
    """

    def __init__(self, initial: Number, in_memory: bool = False) -> None:
        self._address = cgutils.alloca_once(current_builder(), FLOATS)
        self._in_memory = in_memory
        self.set(initial)

    def get(self) -> Vector:
        builder = current_builder()
        if not self._in_memory:
            return Vector(builder.load(self._address))
        instruction = _VolatileLoad(builder.block, self._address)
        builder._insert(instruction)
        return Vector(instruction)

    def set(self, x: Number) -> None:
        current_builder().store(floats(x), self._address)


class Variables:
    """A list of variables that change together."""

    def __init__(self, initial: Numbers, in_memory: bool = False) -> None:
        self.items = [Variable(x, in_memory) for x in initial]

    def get(self) -> list[Number]:
        return [item.get() for item in self.items]

    def set(self, numbers: Numbers) -> None:
        for item, x in zip(self.items, numbers, strict=True):
            item.set(x)


class _Kept(Vector):
    def __init__(self, x: Vector) -> None:
        self._variable = Variable(x, in_memory=True)

    @property
    def value(self) -> Value:
        return self._variable.get().value


def keep(x: Number) -> Number:
    """The same number, for use in a later `if_any` on the condition that this one is under."""
    return _Kept(x) if isinstance(x, Vector) else x


def if_any(condition: Mask) -> contextlib.AbstractContextManager:
    """Runs the block, on all lanes, unless the condition is false in all of them.

    The block must change nothing in a lane where it is false, or results would depend on which
    episodes lie side by side.
    """
    return current_builder().if_then(_is_any(condition))


def _is_any(condition: Mask) -> Value:
    builder = current_builder()
    bits = builder.bitcast(condition.value, ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


@contextlib.contextmanager
def while_any(condition: Callable[[], Mask]) -> Iterator[Mask]:
    """Runs the block as `if_any` does, until the condition is false in all lanes."""
    builder = current_builder()
    test = builder.append_basic_block("while")
    builder.branch(test)
    builder.position_at_end(test)
    going = condition()
    with if_any(going):
        yield going
        builder.branch(test)


@contextlib.contextmanager
def repeat(count: int) -> Iterator[Vector]:
    """Runs the block `count` times, from one copy of its code. It gives 0, 1, 2 and so on."""
    counter = Variable(0.0)
    with while_any(lambda: counter.get() < count):
        yield counter.get()
        counter.set(counter.get() + 1.0)
