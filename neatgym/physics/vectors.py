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

from llvmlite import ir
from numba.core import cgutils

from neatgym.native.aliases import Builder, Value

WIDTH = 16
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_FLAGS = ir.VectorType(ir.IntType(1), WIDTH)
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


def current_builder() -> Builder:
    return _BUILDER.get()


class Mask:
    """A truth value for each lane."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def __and__(self, other: "Condition") -> "Mask":
        return Mask(current_builder().and_(self.value, _flags(other)))

    def __or__(self, other: "Condition") -> "Mask":
        return Mask(current_builder().or_(self.value, _flags(other)))

    def __invert__(self) -> "Mask":
        return Mask(current_builder().xor(self.value, _flags(True)))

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
        return Vector(current_builder().fneg(self.value))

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
    return Vector(getattr(current_builder(), name)(floats(a), floats(b), flags=_FUSED))


def _compare(relation: str, a: Number, b: Number) -> Mask:
    return Mask(current_builder().fcmp_ordered(relation, floats(a), floats(b)))


def _call(name: str, x: Vector) -> Vector:
    builder = current_builder()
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
    return Vector(current_builder().select(condition.value, floats(a), floats(b)))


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
    builder = current_builder()
    return Vector(builder.load(builder.bitcast(address, FLOATS.as_pointer()), align=4))


def store(address: Value, x: Number) -> None:
    builder = current_builder()
    builder.store(floats(x), builder.bitcast(address, FLOATS.as_pointer()), align=4)
