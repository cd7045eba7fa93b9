"""Numbers that stand for one float32 in each SIMD lane. Arithmetic on them generates code.

The physics is ordinary Python that runs once, while numba compiles it. Its loops over joints and
shapes unroll, the model's numbers are plain floats, and a product with 0 or 1 generates nothing.
So a model gets code that has its own sparsity.
"""

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from neatgym.native.aliases import Builder, Value

WIDTH = 16
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_FLAGS = ir.VectorType(ir.IntType(1), WIDTH)
_INTEGERS = ir.VectorType(cgutils.int32_t, WIDTH)
# A product may fuse with a sum. All lanes run the same instructions, so they round alike.
_FUSED = ("contract",)
_BUILDER: ContextVar[Builder] = ContextVar("builder")


@contextlib.contextmanager
def generating(builder: Builder) -> Iterator[None]:
    """Inside this block, operations on vectors append their instructions to `builder`."""
    token = _BUILDER.set(builder)
    try:
        yield
    finally:
        _BUILDER.reset(token)


class Mask:
    """A truth value for each lane."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def __and__(self, other: "Condition") -> "Mask":
        return Mask(_BUILDER.get().and_(self.value, _flags(other)))

    def __or__(self, other: "Condition") -> "Mask":
        return Mask(_BUILDER.get().or_(self.value, _flags(other)))

    def __invert__(self) -> "Mask":
        return Mask(_BUILDER.get().xor(self.value, _flags(True)))

    def __bool__(self) -> bool:
        raise TypeError("Lanes may differ. Use `where` or `if_any`.")

    __rand__ = __and__
    __ror__ = __or__


class Vector:
    """A float32 for each lane."""

    __array_ufunc__ = None  # so that a NumPy number on the left leaves the operation to this class

    def __init__(self, value: Value) -> None:
        self._value = value

    @property
    def value(self) -> Value:
        return self._value

    def __add__(self, other: "Number") -> "Vector":
        return self if is_zero(other) else _arithmetic("fadd", self, other)

    def __sub__(self, other: "Number") -> "Vector":
        return self if is_zero(other) else _arithmetic("fsub", self, other)

    def __rsub__(self, other: float) -> "Vector":
        return -self if is_zero(other) else _arithmetic("fsub", other, self)

    def __mul__(self, other: "Number") -> "Number":
        if isinstance(other, Vector) or other not in (0, 1, -1):
            return _arithmetic("fmul", self, other)
        return 0.0 if other == 0 else (self if other == 1 else -self)

    def __truediv__(self, other: "Number") -> "Number":
        return _arithmetic("fdiv", self, other) if isinstance(other, Vector) else self * (1 / other)

    def __rtruediv__(self, other: float) -> "Vector":
        return _arithmetic("fdiv", other, self)

    def __neg__(self) -> "Vector":
        return Vector(_BUILDER.get().fneg(self.value))

    def __lt__(self, other: "Number") -> Mask:
        return _compare("<", self, other)

    def __le__(self, other: "Number") -> Mask:
        return _compare("<=", self, other)

    def __gt__(self, other: "Number") -> Mask:
        return _compare(">", self, other)

    def __ge__(self, other: "Number") -> Mask:
        return _compare(">=", self, other)

    __radd__ = __add__
    __rmul__ = __mul__


Number: TypeAlias = Vector | float
Numbers: TypeAlias = Sequence[Number]
Condition: TypeAlias = Mask | bool


def is_zero(x: Number) -> bool:
    return not isinstance(x, Vector) and x == 0


def floats(x: Number) -> Value:
    """The LLVM value of a number."""
    return x.value if isinstance(x, Vector) else FLOATS([float(x)] * WIDTH)


def _flags(condition: Condition) -> Value:
    return condition.value if isinstance(condition, Mask) else _FLAGS([int(condition)] * WIDTH)


def _arithmetic(name: str, a: Number, b: Number) -> Vector:
    return Vector(getattr(_BUILDER.get(), name)(floats(a), floats(b), flags=_FUSED))


def _compare(relation: str, a: Number, b: Number) -> Mask:
    return Mask(_BUILDER.get().fcmp_ordered(relation, floats(a), floats(b)))


def _call(name: str, x: Vector) -> Vector:
    builder = _BUILDER.get()
    kind = ir.FunctionType(FLOATS, [FLOATS])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return Vector(builder.call(function, [x.value]))


def equal(a: Number, b: Number) -> Mask:
    return _compare("==", a, b)


def mask(condition: Condition) -> Mask:
    return Mask(_flags(condition))


def any_of(conditions: Iterable[Condition]) -> Mask:
    return functools.reduce(operator.or_, conditions, mask(False))


def all_of(conditions: Iterable[Condition]) -> Mask:
    return functools.reduce(operator.and_, conditions, mask(True))


def where(condition: Condition, a: Number, b: Number) -> Number:
    if not isinstance(condition, Mask):
        return a if condition else b
    return Vector(_BUILDER.get().select(condition.value, floats(a), floats(b)))


def at_least(x: Number, low: Number) -> Number:
    """`low` if `x` is NaN."""
    return x if not isinstance(low, Vector) and low == -math.inf else where(x > low, x, low)


def at_most(x: Number, high: Number) -> Number:
    """`high` if `x` is NaN."""
    return x if not isinstance(high, Vector) and high == math.inf else where(x < high, x, high)


def clip(x: Number, low: Number, high: Number) -> Number:
    return at_most(at_least(x, low), high)


def _function(name: str, plain: Callable[[float], float]) -> Callable[[Number], Number]:
    return lambda x: _call(name, x) if isinstance(x, Vector) else float(plain(x))


absolute = _function("fabs", abs)
sqrt = _function("sqrt", math.sqrt)
floor = _function("floor", math.floor)
rint = _function("rint", round)


def total(terms: Iterable[Number]) -> Number:
    return functools.reduce(operator.add, terms, 0.0)


def dot(a: Numbers, b: Numbers) -> Number:
    return total(x * y for x, y in zip(a, b, strict=True))


def plus(a: Numbers, scale: Number, b: Numbers) -> list[Number]:
    """a + scale * b."""
    return [x + scale * y for x, y in zip(a, b, strict=True)]


def load(address: Value) -> Vector:
    """The lanes that start at a pointer to float32."""
    builder = _BUILDER.get()
    return Vector(builder.load(builder.bitcast(address, FLOATS.as_pointer()), align=4))


def store(address: Value, x: Number) -> None:
    builder = _BUILDER.get()
    builder.store(floats(x), builder.bitcast(address, FLOATS.as_pointer()), align=4)


class Table:
    """Constant numbers that all lanes share. They become part of the machine code."""

    def __init__(self, numbers: np.ndarray) -> None:
        module = _BUILDER.get().module
        content = cgutils.make_bytearray(numbers.astype(np.float32).tobytes())
        self._data = cgutils.global_constant(module, module.get_unique_name("table"), content)
        self._data.align = 64
        self._size = numbers.size

    def read(self, index: Number, count: int) -> list[Number]:
        """`count` adjacent numbers from each lane's index on. No index reaches past the table."""
        builder = _BUILDER.get()
        indices = builder.fptosi(floats(clip(index, 0.0, self._size - count)), _INTEGERS)
        numbers = builder.bitcast(self._data, FLOATS.element.as_pointer())
        run = ir.VectorType(FLOATS.element, count)
        # One load for each lane and a transposition are quicker than `count` gathers.
        runs = []
        for lane in range(WIDTH):
            first = builder.gep(numbers, [builder.extract_element(indices, cgutils.int32_t(lane))])
            runs.append(builder.load(builder.bitcast(first, run.as_pointer()), align=4))
        while len(runs) > 1:
            both = range(2 * runs[0].type.count)
            runs = [_shuffle(a, b, both) for a, b in zip(runs[::2], runs[1::2])]
        places = range(count * WIDTH)
        return [Vector(_shuffle(runs[0], runs[0], places[n::count])) for n in range(count)]


def _shuffle(a: Value, b: Value, places: range) -> Value:
    chosen = ir.VectorType(cgutils.int32_t, len(places))(list(places))
    return _BUILDER.get().shuffle_vector(a, b, chosen)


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
        self._address = cgutils.alloca_once(_BUILDER.get(), FLOATS)
        self._in_memory = in_memory
        self.set(initial)

    def get(self) -> Vector:
        builder = _BUILDER.get()
        if not self._in_memory:
            return Vector(builder.load(self._address))
        instruction = _VolatileLoad(builder.block, self._address)
        builder._insert(instruction)
        return Vector(instruction)

    def set(self, x: Number) -> None:
        _BUILDER.get().store(floats(x), self._address)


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
    return _BUILDER.get().if_then(_is_any(condition))


def _is_any(condition: Mask) -> Value:
    builder = _BUILDER.get()
    bits = builder.bitcast(condition.value, ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


@contextlib.contextmanager
def while_any(condition: Callable[[], Mask]) -> Iterator[Mask]:
    """Runs the block as `if_any` does, until the condition is false in all lanes."""
    builder = _BUILDER.get()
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
