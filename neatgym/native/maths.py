"""float32 maths without branches or libm calls, which would stop a loop from vectorising.

Importing this module registers its functions in `single.STAND_INS`.
"""

import math
import operator
from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from neatgym.native.aliases import (
    Builder,
    Context,
    Implementation,
    NumbaType,
    Signature,
    TypingContext,
    Value,
    Values,
)
from neatgym.native.single import STAND_INS, single

_FLOAT = ir.FloatType()
_INT = cgutils.int32_t
_MANTISSA_BITS = 23
_EXPONENT_BIAS = 127

_LN2 = math.log(2)
_LOG2_E = 1 / _LN2
# Each constant is split in two (Cody and Waite). The high part has so few bits that its product
# with a whole number is not rounded.
_PI_HIGH = 3.140625
_PI_LOW = math.pi - _PI_HIGH
_LN2_HIGH = 0.693359375
_LN2_LOW = _LN2 - _LN2_HIGH

# Taylor coefficients, enough for float32 on the reduced range of each function.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(6))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(7))
_EXPONENTIAL = tuple(1 / math.factorial(n) for n in range(7))
_TWICE_ARTANH = tuple(2 / (2 * n + 1) for n in range(7))


def _call_llvm(builder: Builder, name: str, *args: Value) -> Value:
    function_type = ir.FunctionType(_FLOAT, [_FLOAT] * len(args))
    function = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}.f32")
    return builder.call(function, args)


def _llvm_function(name: str) -> Callable:
    """One of LLVM's functions of a single float32, as an intrinsic."""

    @intrinsic
    def unary(_: TypingContext, x: NumbaType) -> Implementation:
        def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
            return _call_llvm(builder, name, *args)

        return types.float32(types.float32), build

    return unary


floor = _llvm_function("floor")
rint = _llvm_function("rint")
sqrt = _llvm_function("sqrt")


@intrinsic
def at_least(_: TypingContext, x: NumbaType, low: NumbaType) -> Implementation:
    """The larger of the two; `low` if `x` is NaN.

    Written as an `if`, an update in place becomes a masked store, which is slow on AMD's cores.
    """

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        return _call_llvm(builder, "maxnum", *args)

    return types.float32(types.float32, types.float32), build


@intrinsic
def polynomial(_: TypingContext, x: NumbaType, coefficients: types.UniTuple) -> Implementation:
    """Horner's rule with fused multiply-adds. The constant coefficient comes first."""

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        variable, packed = args
        factors = [
            context.cast(builder, factor, kind, types.float32)
            for factor, kind in zip(cgutils.unpack_tuple(builder, packed), coefficients.types)
        ]
        total = factors.pop()
        for factor in reversed(factors):
            total = _call_llvm(builder, "fmuladd", total, variable, factor)
        return total

    return types.float32(types.float32, coefficients), build


@intrinsic
def _power_of_two(_: TypingContext, k: NumbaType) -> Implementation:
    """2**k for a whole k from -126 to 127."""

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        # Adding 2**23 leaves the biased exponent in the low bits of the mantissa.
        biased = builder.fadd(args[0], _FLOAT(2.0**_MANTISSA_BITS + _EXPONENT_BIAS))
        bits = builder.shl(builder.bitcast(biased, _INT), _INT(_MANTISSA_BITS))
        return builder.bitcast(bits, _FLOAT)

    return types.float32(types.float32), build


@intrinsic
def _exponent(_: TypingContext, x: NumbaType) -> Implementation:
    """floor(log2(x)) for a positive normal x."""

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        biased = builder.lshr(builder.bitcast(args[0], _INT), _INT(_MANTISSA_BITS))
        return builder.sitofp(builder.sub(biased, _INT(_EXPONENT_BIAS)), _FLOAT)

    return types.float32(types.float32), build


@single
def clip(x: float, low: float, high: float) -> float:
    """As np.clip: NaN stays NaN."""
    raised = np.float32(low) if x < low else np.float32(x)
    return np.float32(high) if raised > high else raised  # type: ignore[return-value]


@single
def _reduce_angle(x: float) -> tuple[float, float]:
    """(r, sign) with r in ±π/2, sin x = sign * sin r and cos x = sign * cos r."""
    half_turns = rint(x * (1.0 / math.pi))
    reduced = (x - half_turns * _PI_HIGH) - half_turns * _PI_LOW
    odd = half_turns - 2.0 * floor(0.5 * half_turns)
    return reduced, 1.0 - 2.0 * odd


@single
def sin(x: float) -> float:
    r, sign = _reduce_angle(x)
    return sign * r * polynomial(r * r, _SINE)


@single
def cos(x: float) -> float:
    r, sign = _reduce_angle(x)
    return sign * polynomial(r * r, _COSINE)


@single
def exp(x: float) -> float:
    """Levels off at e**-87 and e**88, so that it never yields a denormal or an infinity."""
    bounded = clip(x, -87.0, 88.0)
    k = rint(bounded * _LOG2_E)
    reduced = (bounded - k * _LN2_HIGH) - k * _LN2_LOW
    return polynomial(reduced, _EXPONENTIAL) * _power_of_two(k)


@single
def log(x: float) -> float:
    """With x = m * 2**k, log x = 2 artanh((m - 1) / (m + 1)) + k log 2."""
    k = clip(_exponent(x), -126.0, 126.0)  # so that 2**-k is a normal number
    mantissa = x * _power_of_two(-k)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    value = z * polynomial(z * z, _TWICE_ARTANH) + k * _LN2
    return value if x > 0.0 else (-math.inf if x == 0.0 else math.nan)


@single
def tanh(x: float) -> float:
    bounded = clip(x, -10.0, 10.0)  # beyond this, tanh is ±1 in float32
    return 1.0 - 2.0 / (exp(2.0 * bounded) + 1.0)


@single
def remainder(x: float, y: float) -> float:
    """Python's x % y."""
    return x - y * floor(x / y)


@single
def normal_from(u: float, v: float) -> float:
    """A standard normal number from two uniform ones in [0, 1) (Box and Muller)."""
    return sqrt(abs(2.0 * log(1.0 - u))) * cos(2.0 * math.pi * v)


STAND_INS.update(
    {
        math.sin: sin,
        math.cos: cos,
        math.exp: exp,
        math.log: log,
        math.tanh: tanh,
        math.sqrt: sqrt,
        np.sin: sin,
        np.cos: cos,
        np.exp: exp,
        np.log: log,
        np.tanh: tanh,
        np.sqrt: sqrt,
        np.floor: floor,
        np.rint: rint,
        np.clip: clip,
        operator.mod: remainder,
        float: np.float32,  # numba's own float() refuses a bool
    }
)
