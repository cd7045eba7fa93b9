"""float32 maths without branches or libm calls, which would stop a loop from vectorising."""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from neatgym.native.single import STAND_INS, single

_FLOAT, _BITS = ir.FloatType(), cgutils.int32_t
_PI_HIGH, _PI_LOW = 3.140625, math.pi - 3.140625  # the high part multiplies exactly
_LN2_HIGH, _LN2_LOW = 0.693359375, math.log(2) - 0.693359375


def _llvm(builder: Any, name: str, *args: Any) -> Any:
    kind = ir.FunctionType(_FLOAT, [_FLOAT] * len(args))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.f32")
    return builder.call(function, args)


def _instruction(name: str) -> Any:
    @intrinsic
    def unary(_: Any, x: Any) -> tuple:
        return types.float32(types.float32), lambda c, builder, s, args: _llvm(builder, name, *args)

    return unary


floor, nearest, sqrt = _instruction("floor"), _instruction("rint"), _instruction("sqrt")


@intrinsic
def at_least(_: Any, x: Any, low: Any) -> tuple:
    """The larger of the two; `low` if `x` is NaN.

    Written as an `if`, an update in place becomes a masked store, which AMD's cores take long over.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _llvm(builder, "maxnum", *args)

    return types.float32(types.float32, types.float32), build


@intrinsic
def polynomial(_: Any, x: Any, coefficients: Any) -> tuple:
    """Horner's rule with fused multiply-adds; the constant term comes first."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        terms = zip(cgutils.unpack_tuple(builder, args[1]), coefficients)
        *rest, total = (context.cast(builder, term, kind, types.float32) for term, kind in terms)
        for term in reversed(rest):
            total = _llvm(builder, "fmuladd", total, args[0], term)
        return total

    return types.float32(types.float32, coefficients), build


@intrinsic
def _power_of_two(_: Any, k: Any) -> tuple:
    """2**k for a whole k from -126 to 127."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        biased = builder.fadd(args[0], _FLOAT(2.0**23 + 127))  # puts k + 127 in the low bits
        return builder.bitcast(builder.shl(builder.bitcast(biased, _BITS), _BITS(23)), _FLOAT)

    return types.float32(types.float32), build


@intrinsic
def _exponent(_: Any, x: Any) -> tuple:
    """floor(log2(x)) for a positive normal x."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        biased = builder.lshr(builder.bitcast(args[0], _BITS), _BITS(23))
        return builder.sitofp(builder.sub(biased, _BITS(127)), _FLOAT)

    return types.float32(types.float32), build


@single
def clip(x: float, low: float, high: float) -> float:
    """NaN stays NaN."""
    raised = np.float32(low) if x < low else np.float32(x)
    return np.float32(high) if raised > high else raised  # type: ignore[return-value]


@single
def _half_turns(x: float) -> tuple[float, float]:
    """(r, sign) with r in ±π/2, sin x = sign * sin r and cos x = sign * cos r."""
    k = nearest(x * (1.0 / math.pi))
    return (x - k * _PI_HIGH) - k * _PI_LOW, 1.0 - 2.0 * (k - 2.0 * floor(0.5 * k))


_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(6))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(7))
_EXPONENTIAL = tuple(1 / math.factorial(n) for n in range(7))
_ARTANH = tuple(2 / (2 * n + 1) for n in range(7))


@single
def sin(x: float) -> float:
    r, sign = _half_turns(x)
    return sign * r * polynomial(r * r, _SINE)


@single
def cos(x: float) -> float:
    r, sign = _half_turns(x)
    return sign * polynomial(r * r, _COSINE)


@single
def exp(x: float) -> float:
    """Levels off at e**-87 and e**88, so that it never yields a denormal or an infinity."""
    bounded = clip(x, -87.0, 88.0)
    k = nearest(bounded * 1.4426950408889634)
    return polynomial((bounded - k * _LN2_HIGH) - k * _LN2_LOW, _EXPONENTIAL) * _power_of_two(k)


@single
def log(x: float) -> float:
    k = clip(_exponent(x), -126.0, 126.0)
    mantissa = x * _power_of_two(-k)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    value = z * polynomial(z * z, _ARTANH) + k * 0.6931471805599453
    return value if x > 0.0 else (-math.inf if x == 0.0 else math.nan)


@single
def tanh(x: float) -> float:
    return 1.0 - 2.0 / (exp(2.0 * clip(x, -10.0, 10.0)) + 1.0)


@single
def remainder(x: float, y: float) -> float:
    return x - y * floor(x / y)


@single
def normal_from(u: float, v: float) -> float:
    """A standard normal number from two uniform ones in [0, 1) (Box and Muller)."""
    return sqrt(abs(2.0 * log(1.0 - u))) * cos(2.0 * math.pi * v)


for _name in ("sin", "cos", "exp", "log", "tanh", "sqrt"):
    STAND_INS[getattr(math, _name)] = STAND_INS[getattr(np, _name)] = globals()[_name]
STAND_INS.update({np.floor: floor, np.rint: nearest, np.clip: clip, operator.mod: remainder})
STAND_INS[float] = np.float32  # numba's own float() refuses a bool
