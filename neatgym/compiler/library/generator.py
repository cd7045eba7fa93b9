"""`np.random.Generator` on PCG64, which is what `self.np_random` and `default_rng` are."""

import math

import numpy as np
from numba.np.random import distributions

from neatgym.compiler.library.draws import LARGEST_32, Draws, draw, require
from neatgym.compiler.library.values import Array, Value
from neatgym.compiler.translator.primitives import multiply_high, unsupported
from neatgym.compiler.translator.registry import outlined, stand_in

_MULTIPLIER_HIGH = np.uint64(0x2360ED051FC65DA4)
_MULTIPLIER_LOW = np.uint64(0x4385DF649FCCF645)
_NO_SPARE = -1
_FLOYD_LIMIT = 10_000  # beyond this many items, NumPy may sample in another way


def _halves(number: int) -> tuple[np.uint64, np.uint64]:
    high, low = divmod(number, 2**64)
    return np.uint64(high), np.uint64(low)


@stand_in(np.random.Generator, per_episode=True)
class Generator(Draws):
    """A 128-bit state and increment in halves, and the unused half of the last 64 bits drawn."""

    high: np.uint64
    low: np.uint64
    increment_high: np.uint64
    increment_low: np.uint64
    spare: int

    def __init__(self, bit_generator: Value) -> None:
        unsupported("making a generator in step()", advice="Draw from self.np_random.")

    @staticmethod
    def of(real: np.random.Generator) -> "Generator":
        state = real.bit_generator.state
        if state["bit_generator"] != "PCG64":
            unsupported(f"a generator on {state['bit_generator']}", advice="Use default_rng().")
        new = object.__new__(Generator)
        new.high, new.low = _halves(state["state"]["state"])
        new.increment_high, new.increment_low = _halves(state["state"]["inc"])
        new.spare = state["uinteger"] if state["has_uint32"] else _NO_SPARE
        return new

    @outlined
    def next_uint64(self) -> np.uint64:
        high = multiply_high(self.low, _MULTIPLIER_LOW)
        high += self.high * _MULTIPLIER_LOW + self.low * _MULTIPLIER_HIGH
        low = self.low * _MULTIPLIER_LOW + self.increment_low
        high += self.increment_high + np.uint64(low < self.increment_low)
        self.high = high
        self.low = low
        mixed = high ^ low
        turn = high >> 58
        return (mixed >> turn) | (mixed << ((64 - turn) & 63))

    @outlined
    def next_uint32(self) -> int:
        spare = self.spare
        if spare != _NO_SPARE:
            self.spare = _NO_SPARE
            return spare
        bits = self.next_uint64()
        self.spare = int(bits >> 32)
        return int(bits & LARGEST_32)

    @outlined
    def next_double(self) -> float:
        return int(self.next_uint64() >> 11) * 2.0**-53

    @outlined
    def next_normal(self) -> float:
        return float(distributions.random_standard_normal(self))

    @outlined
    def next_exponential(self) -> float:
        return float(distributions.random_standard_exponential(self))

    @outlined
    def next_gamma(self, shape: float) -> float:
        return float(distributions.random_standard_gamma(self, shape))

    @outlined
    def up_to(self, most: int) -> int:
        """Lemire's method: the high part of random bits times the count, unless it is biased."""
        if most == 0:
            return 0
        count = np.uint64(most) + 1
        while most <= LARGEST_32:
            scaled = np.uint64(self.next_uint32()) * count
            rest = scaled & LARGEST_32
            if rest >= count or rest >= 2**32 % count:
                return int(scaled >> 32)
        while True:
            bits = self.next_uint64()
            if bits * count >= ~np.uint64(most) % count:
                return int(multiply_high(bits, count))

    def distinct_below(self, limit: int, count: int) -> Array:
        """Floyd's method, and then a shuffle."""
        if limit > _FLOYD_LIMIT and count > limit // 50:
            unsupported("choosing much of more than 10,000 items without replacement")
        found = np.empty(count, np.int64)
        for index in range(count):
            most = limit - count + index
            drawn = self.up_to(most)
            found[index] = most if any(earlier == drawn for earlier in found[:index]) else drawn
        for index in range(count - 1, 0, -1):
            other = self.up_to(index)
            found[index], found[other] = found[other], found[index]
        return found

    def width(self, low: float, high: float) -> float:
        require(0 <= high - low < np.inf)
        return high - low

    def random(self, size: Value = None, dtype: Value = np.float64) -> Value:
        if np.dtype(dtype) == np.float64:
            return draw(self.next_double, float, size)
        drawn = draw(lambda: (self.next_uint32() >> 8) * 2.0**-24, float, size)
        return drawn if size is None else drawn.astype(np.float32)

    def standard_normal(self, size: Value = None, dtype: Value = np.float64) -> Value:
        if np.dtype(dtype) != np.float64:
            unsupported("standard_normal in float32", advice="Draw it and use .astype().")
        return super().standard_normal(size)

    def rayleigh(self, scale: Value = 1.0, size: Value = None) -> Value:
        return draw(lambda s: float(s) * math.sqrt(2 * self.next_exponential()), float, size, scale)

    def pareto(self, a: Value, size: Value = None) -> Value:
        return draw(lambda s: math.expm1(self.next_exponential() / float(s)), float, size, a)

    def integers(
        self,
        low: Value,
        high: Value = None,
        size: Value = None,
        dtype: Value = np.int64,
        endpoint: bool = False,
    ) -> Value:
        return self.whole_numbers(low, high, size, dtype, int(endpoint))

    def beta(self, a: Value, b: Value, size: Value = None) -> Value:
        def one(alpha: Value, beta: Value) -> float:
            require(alpha > 0 and beta > 0)
            return distributions.random_beta(self, float(alpha), float(beta))

        return draw(one, float, size, a, b)

    def geometric(self, p: Value, size: Value = None) -> Value:
        def one(chance: Value) -> int:
            require(0 < chance <= 1)
            return int(distributions.random_geometric(self, float(chance)))

        return draw(one, int, size, p)

    def standard_t(self, df: Value, size: Value = None) -> Value:
        def one(freedom: Value) -> float:
            require(freedom > 0)
            return distributions.random_standard_t(self, float(freedom))

        return draw(one, float, size, df)
