"""`np.random.RandomState`, and with it the functions of `np.random`."""

import math

import numpy as np
from numba.np.random import distributions

from neatgym.compiler.library.draws import Draws, draw, require
from neatgym.compiler.library.twister import Twister
from neatgym.compiler.library.values import Array, Value
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import outlined, stand_in


@stand_in(np.random.RandomState, per_episode=True)
class RandomState(Twister, Draws):
    """Normal numbers come in pairs, and the second waits in `spare`."""

    has_spare: bool
    spare: float

    def __init__(self, seed: Value = None) -> None:
        unsupported("making a generator in step()", advice="Draw from self.np_random.")

    @staticmethod
    def of(real: np.random.RandomState) -> "RandomState":
        state: Value = real.get_state(legacy=False)
        if state["bit_generator"] != "MT19937":
            unsupported(f"a RandomState on {state['bit_generator']}", advice="Use default_rng().")
        new = object.__new__(RandomState)
        new.load(state["state"]["key"], state["state"]["pos"])
        new.has_spare = bool(state["has_gauss"])
        new.spare = state["gauss"]
        return new

    def next_uint64(self) -> np.uint64:
        high = np.uint64(self.next_uint32())
        return (high << 32) | np.uint64(self.next_uint32())

    @outlined
    def next_normal(self) -> float:
        """Marsaglia's polar method."""
        if self.has_spare:
            self.has_spare = False
            return self.spare
        while True:
            x = 2.0 * self.next_double() - 1.0
            y = 2.0 * self.next_double() - 1.0
            square = x * x + y * y
            if 0 < square < 1:
                factor = math.sqrt(-2.0 * math.log(square) / square)
                self.spare = factor * x
                self.has_spare = True
                return factor * y

    def next_exponential(self) -> float:
        return -math.log(1.0 - self.next_double())

    @outlined
    def next_gamma(self, shape: float) -> float:
        if shape == 0:
            return 0.0
        if shape == 1:
            return self.next_exponential()
        return self._small_gamma(shape) if shape < 1 else self._large_gamma(shape)

    def _small_gamma(self, shape: float) -> float:
        while True:
            u = self.next_double()
            allowed = self.next_exponential()
            tail = 0.0 if u <= 1 - shape else -math.log((1 - u) / shape)
            x = math.pow(u if u <= 1 - shape else 1 - shape + shape * tail, 1 / shape)
            if x <= allowed + tail:
                return x

    def _large_gamma(self, shape: float) -> float:
        """Marsaglia and Tsang's method."""
        b = shape - 1 / 3
        c = 1 / math.sqrt(9 * b)
        while True:
            x = self.next_normal()
            v = 1 + c * x
            if v > 0:
                v = v * v * v
                u = self.next_double()
                if math.log(u) < 0.5 * x * x + b * (1 - v + math.log(v)):
                    return b * v

    def next_binomial(self, trials: int, chance: float) -> int:
        if trials == 0 or chance == 0:
            self.next_double()  # unlike a Generator, it draws even then
        return distributions.random_binomial(self, trials, chance)

    def up_to(self, most: int) -> int:
        return self.masked_up_to(most)

    def distinct_below(self, limit: int, count: int) -> Array:
        return self.permutation(limit)[:count]

    def random_sample(self, size: Value = None) -> Value:
        return draw(self.next_double, float, size)

    random = random_sample

    def rand(self, *shape: int) -> Value:
        return self.random_sample(shape if len(shape) else None)

    def randn(self, *shape: int) -> Value:
        return self.standard_normal(shape if len(shape) else None)

    def randint(
        self, low: Value, high: Value = None, size: Value = None, dtype: Value = int
    ) -> Value:
        return self.whole_numbers(low, high, size, dtype, 0)

    def geometric(self, p: Value, size: Value = None) -> Value:
        def one(chance: Value) -> int:
            require(0 < chance <= 1)
            if chance >= 1 / 3:
                return distributions.random_geometric_search(self, float(chance))
            return math.ceil(math.log1p(-self.next_double()) / math.log(1 - float(chance)))

        return draw(one, int, size, p)

    def standard_t(self, df: Value, size: Value = None) -> Value:
        def one(freedom: Value) -> float:
            require(freedom > 0)
            half = float(freedom) / 2
            return math.sqrt(half) * self.next_normal() / math.sqrt(self.next_gamma(half))

        return draw(one, float, size, df)

    def beta(self, a: Value, b: Value, size: Value = None) -> Value:
        def one(alpha: Value, beta: Value) -> float:
            require(alpha > 0 and beta > 0)
            while alpha <= 1 and beta <= 1:
                x = math.pow(self.next_double(), 1 / float(alpha))
                y = math.pow(self.next_double(), 1 / float(beta))
                if x + y <= 1:
                    return x / (x + y)
            x = self.next_gamma(float(alpha))
            return x / (x + self.next_gamma(float(beta)))

        return draw(one, float, size, a, b)
