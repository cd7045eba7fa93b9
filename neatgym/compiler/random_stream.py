"""The `rng` of a compiled environment: a counter-based random stream for each episode.

Its methods are named after those of NumPy's Generator, so the same functions also run as
plain Python.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload_method

from neatgym.native.jit import INLINED_OPTIONS
from neatgym.native.maths import floor, normal_from
from neatgym.native.pointers import Pointer, PointerType
from neatgym.native.single import single

COUNTER = PointerType(types.uint32)


def episode_keys(seeds: np.ndarray) -> np.ndarray:
    """The uint32 at which each seed's counter starts. Near seeds start far apart."""
    mixed = (seeds.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return (mixed >> np.uint64(32)).astype(np.uint32)


@intrinsic
def open_stream(_: Any, counter: Any) -> tuple:
    """A stream on a private copy of the counter, which can then live in a register."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.alloca_once_value(builder, args[0])

    return COUNTER(types.uint32), build


@single
def _unit(rng: Pointer) -> float:
    rng[0] += np.uint32(0x9E3779B9)
    x = rng[0]
    x = np.uint32((x ^ (x >> 16)) * 0x21F0AAAD)
    x = np.uint32((x ^ (x >> 15)) * 0x735A2D97)
    return np.int32(x >> 8) * 2.0**-24


@single
def _uniform(rng: Pointer, low: float, high: float) -> float:
    return low + (high - low) * _unit(rng)


@single
def _normal(rng: Pointer, mean: float, deviation: float) -> float:
    return mean + deviation * normal_from(_unit(rng), _unit(rng))


@single
def _integers(rng: Pointer, low: int, high: int) -> Any:
    return np.int32(low + floor((high - low) * _unit(rng)))


def _method(name: str) -> Callable:
    return overload_method(PointerType, name, jit_options=INLINED_OPTIONS)


_method("random")(lambda rng: lambda rng: _unit(rng))
_method("uniform")(lambda rng, low=0, high=1: lambda rng, low=0, high=1: _uniform(rng, low, high))
_method("normal")(lambda rng, loc=0, scale=1: lambda rng, loc=0, scale=1: _normal(rng, loc, scale))
_method("integers")(lambda rng, low, high: lambda rng, low, high: _integers(rng, low, high))
