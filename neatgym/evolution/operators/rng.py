"""Random numbers for breeding. Each child has its own SplitMix64 stream: one uint64 of state."""

import numpy as np

from neatgym.native.jit import helper
from neatgym.native.maths import normal_from
from neatgym.native.pointers import Pointer

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@helper
def _bits(rng: Pointer) -> np.uint64:
    rng[0] += _GOLDEN
    z = (rng[0] ^ (rng[0] >> np.uint64(30))) * _FIRST
    z = (z ^ (z >> np.uint64(27))) * _SECOND
    return z ^ (z >> np.uint64(31))


@helper
def uniform(rng: Pointer) -> float:
    """In [0, 1)."""
    return np.int64(_bits(rng) >> np.uint64(11)) * 2.0**-53


@helper
def below(rng: Pointer, count: int) -> int:
    return int(uniform(rng) * count)


@helper
def within(rng: Pointer, limit: float) -> float:
    return (2.0 * uniform(rng) - 1.0) * limit


@helper
def normal(rng: Pointer) -> float:
    bits = np.int64(_bits(rng))
    unit = np.float32(2.0**-24)
    u, v = np.float32(bits & 0xFFFFFF), np.float32((bits >> 32) & 0xFFFFFF)
    return np.float64(normal_from(u * unit, v * unit))
