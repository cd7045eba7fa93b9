"""Random numbers for breeding. Each child has its own SplitMix64 stream: one uint64 of state."""

import numpy as np

from neatgym.native.jit import helper
from neatgym.native.maths import normal_from
from neatgym.native.pointers import Pointer

# SplitMix64's published constants. The shifts in `_next_bits` belong to it too.
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


@helper
def _next_bits(rng: Pointer) -> np.uint64:
    rng[0] += _INCREMENT
    z = rng[0]
    z = (z ^ (z >> np.uint64(30))) * _FIRST_MULTIPLIER
    z = (z ^ (z >> np.uint64(27))) * _SECOND_MULTIPLIER
    return z ^ (z >> np.uint64(31))


@helper
def random(rng: Pointer) -> float:
    """Uniform in [0, 1), from the 53 bits that a float64 can hold."""
    return np.int64(_next_bits(rng) >> np.uint64(11)) * 2.0**-53


@helper
def random_index(rng: Pointer, count: int) -> int:
    """Uniform from 0 to count - 1."""
    return int(random(rng) * count)


@helper
def random_within(rng: Pointer, limit: float) -> float:
    """Uniform in [-limit, limit)."""
    return (2.0 * random(rng) - 1.0) * limit


@helper
def normal(rng: Pointer) -> float:
    """Standard normal. Each half of one draw gives the 24 bits that a float32 can hold."""
    bits = np.int64(_next_bits(rng))
    unit = np.float32(2.0**-24)
    u = np.float32(bits & 0xFFFFFF) * unit
    v = np.float32((bits >> 32) & 0xFFFFFF) * unit
    return np.float64(normal_from(u, v))
