"""Python's `math`, on the C library that Python itself calls."""

import math
from collections.abc import Callable

from neatgym.compiler.library.values import Value
from neatgym.compiler.translator.primitives import call_c, fused_multiply_add
from neatgym.compiler.translator.registry import shim

_FROM_C = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"),
    *("asinh", "acosh", "atanh", "exp", "exp2", "expm1", "log10", "log1p", "log2"),
    *("sqrt", "cbrt", "pow", "erf", "erfc", "fmod", "remainder"),
)


@shim(math.isnan)
def is_nan(x: Value) -> bool:
    return float(x) != float(x)


@shim(math.isinf)
def is_infinite(x: Value) -> bool:
    return abs(float(x)) == math.inf


@shim(math.isfinite)
def is_finite(x: Value) -> bool:
    return abs(float(x)) < math.inf


def _from_c(name: str) -> Callable:
    def function(*arguments: Value) -> float:
        result = call_c(name, float, *tuple(float(x) for x in arguments))
        if not is_finite(result):  # Python decides whether that is an error
            raise ValueError
        return result

    return function


for _name in _FROM_C:
    shim(getattr(math, _name))(_from_c(_name))

_natural_log = _from_c("log")


@shim(math.log)
def log(x: Value, base: Value = None) -> float:
    return _natural_log(x) if base is None else _natural_log(x) / _natural_log(base)


@shim(math.fabs)
def absolute(x: Value) -> float:
    return abs(float(x))


@shim(math.copysign)
def copy_sign(x: Value, y: Value) -> float:
    return call_c("copysign", float, float(x), float(y))


@shim(math.floor)
def floor(x: Value) -> int:
    return int(x) if isinstance(x, int) else int(call_c("floor", float, float(x)))


@shim(math.ceil)
def ceil(x: Value) -> int:
    return int(x) if isinstance(x, int) else int(call_c("ceil", float, float(x)))


@shim(math.trunc)
def truncate(x: Value) -> int:
    return int(x)


@shim(math.modf)
def split_fraction(x: Value) -> tuple[float, float]:
    whole = call_c("trunc", float, float(x))
    return copy_sign(0.0 if is_infinite(x) else float(x) - whole, x), whole


@shim(math.radians)
def radians(x: Value) -> float:
    return float(x) * (math.pi / 180)


@shim(math.degrees)
def degrees(x: Value) -> float:
    return float(x) * (180 / math.pi)


@shim(math.isclose)
def is_close(a: Value, b: Value, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    x = float(a)
    y = float(b)
    if x == y or is_infinite(x) or is_infinite(y):
        return x == y
    return abs(x - y) <= max(rel_tol * max(abs(x), abs(y)), abs_tol)


def _add_exactly(total: float, x: float) -> tuple[float, float]:
    """The rounded sum, and what the rounding lost."""
    rounded = total + x
    part = rounded - total
    return rounded, (total - (rounded - part)) + (x - part)


def _length(coordinates: Value) -> float:
    """Python rounds a length correctly, which takes twice a float's digits on the way."""
    total = lost = 0.0
    is_zero = True
    for coordinate in coordinates:
        x = float(coordinate)
        square = x * x
        total, error = _add_exactly(total, square)
        lost += error + fused_multiply_add(x, x, -square)
        is_zero = is_zero and x == 0
    if is_zero:
        return 0.0
    if not 1e-280 < total < 1e280:  # Python scales such numbers first
        raise OverflowError
    root = call_c("sqrt", float, total)
    return root + (fused_multiply_add(-root, root, total) + lost) / (2 * root)


@shim(math.hypot)
def hypot(*coordinates: Value) -> float:
    return _length(coordinates)


@shim(math.dist)
def distance(p: Value, q: Value) -> float:
    if len(p) != len(q):
        raise ValueError
    return _length(float(a) - float(b) for a, b in zip(p, q))


@shim(math.fsum)
def precise_sum(seq: Value) -> float:
    total = lost = 0.0
    for x in seq:
        total, error = _add_exactly(total, float(x))
        lost += error
    if not is_finite(total):
        raise OverflowError
    return total + lost


@shim(math.prod)
def product(iterable: Value, *, start: Value = 1) -> Value:
    for x in iterable:
        start = start * x
    return start


@shim(math.gcd)
def greatest_divisor(x: int, y: int) -> int:
    a = abs(int(x))
    b = abs(int(y))
    while b:
        a, b = b, a % b
    return a


@shim(math.factorial)
def factorial(n: int) -> int:
    if n < 0:
        raise ValueError
    return product(range(2, n + 1))


@shim(math.comb)
def combinations(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError
    count = 1
    for taken in range(k):
        count = count * max(int(n) - taken, 0) // (taken + 1)
    return count


@shim(math.isqrt)
def whole_root(n: int) -> int:
    root = int(math.sqrt(n))
    return root - 1 if root * root > n else root
