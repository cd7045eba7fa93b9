"""The `rng` of a `Sim`: a counter-based random stream for each episode, compiled and in Python.

Its methods are named after those of NumPy's Generator.
"""

import math
from collections.abc import Callable

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload_method

from neatgym.native.aliases import (
    Builder,
    Context,
    Implementation,
    Signature,
    TypingContext,
    Value,
    Values,
)
from neatgym.native.jit import INLINED_OPTIONS
from neatgym.native.maths import floor, normal_from
from neatgym.native.pointers import Pointer, PointerType
from neatgym.native.single import single

COUNTER = PointerType(types.uint32)
# The counter steps by 2**32 over the golden ratio, and two rounds of multiplying hash it.
_INCREMENT = 0x9E3779B9
_FIRST_MULTIPLIER = 0x21F0AAAD
_SECOND_MULTIPLIER = 0x735A2D97
_NARROW_RANGE = 2**16  # beyond this, the 24 bits of one draw would favour some integers


def episode_keys(seeds: np.ndarray) -> np.ndarray:
    """The uint32 at which each seed's counter starts. Near seeds start far apart."""
    mixed = (seeds.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return (mixed >> np.uint64(32)).astype(np.uint32)


class PythonStream:
    """The same draws as the compiled stream, but in float64 and with integers of any size."""

    def __init__(self, counter: int) -> None:
        self.counter = counter

    def random(self) -> float:
        x = self.counter = (self.counter + _INCREMENT) % 2**32
        x = (x ^ (x >> 16)) * _FIRST_MULTIPLIER % 2**32
        x = (x ^ (x >> 15)) * _SECOND_MULTIPLIER % 2**32
        return (x >> 8) * 2.0**-24

    def uniform(self, low: float = 0, high: float = 1) -> float:
        return low + (high - low) * self.random()

    def normal(self, loc: float = 0, scale: float = 1) -> float:
        radius = math.sqrt(-2 * math.log(1 - self.random()))
        return loc + scale * radius * math.cos(2 * math.pi * self.random())

    def integers(self, low: int, high: int) -> int:
        size = int(high - low)
        if size <= 0:
            raise ValueError(f"rng.integers({low}, {high}) has nothing to choose from")
        unit = self.random()
        if size <= _NARROW_RANGE:
            return int(low) + int(np.float32(size * unit))
        return int(low) + int(np.random.default_rng(self.counter).integers(size, dtype=np.uint64))


@intrinsic
def open_stream(_: TypingContext, counter: types.Type) -> Implementation:
    """A stream on a private copy of the counter, which can then live in a register."""

    def build(context: Context, builder: Builder, _: Signature, args: Values) -> Value:
        return cgutils.alloca_once_value(builder, args[0])

    return COUNTER(types.uint32), build


@single
def _unit(rng: Pointer) -> float:
    rng[0] += np.uint32(_INCREMENT)
    x = rng[0]
    x = np.uint32((x ^ (x >> 16)) * _FIRST_MULTIPLIER)
    x = np.uint32((x ^ (x >> 15)) * _SECOND_MULTIPLIER)
    return np.int32(x >> 8) * 2.0**-24


@single
def _uniform(rng: Pointer, low: float, high: float) -> float:
    return low + (high - low) * _unit(rng)


@single
def _normal(rng: Pointer, mean: float, deviation: float) -> float:
    return mean + deviation * normal_from(_unit(rng), _unit(rng))


@single
def _integers(rng: Pointer, low: int, high: int) -> np.int32:
    return np.int32(low + floor((high - low) * _unit(rng)))


def _method(name: str) -> Callable:
    return overload_method(PointerType, name, jit_options=INLINED_OPTIONS)


_method("random")(lambda rng: lambda rng: _unit(rng))
_method("uniform")(lambda rng, low=0, high=1: lambda rng, low=0, high=1: _uniform(rng, low, high))
_method("normal")(lambda rng, loc=0, scale=1: lambda rng, loc=0, scale=1: _normal(rng, loc, scale))
_method("integers")(lambda rng, low, high: lambda rng, low, high: _integers(rng, low, high))
