"""`random.Random`, and with it the functions of `random`."""

import bisect
import itertools
import math
import random

from neatgym.compiler.library.twister import Twister
from neatgym.compiler.library.values import Value
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import outlined, stand_in

_SMALL_SET = 21  # `sample` copies a population that takes less memory than a set of its picks


@stand_in(random.Random, per_episode=True)
class Random(Twister):
    """The distributions are Python's own code, on this class's `random`."""

    gauss_next: float | None

    betavariate = random.Random.betavariate
    expovariate = random.Random.expovariate
    gammavariate = random.Random.gammavariate
    gauss = random.Random.gauss
    lognormvariate = random.Random.lognormvariate
    normalvariate = random.Random.normalvariate
    paretovariate = random.Random.paretovariate
    triangular = random.Random.triangular
    uniform = random.Random.uniform
    vonmisesvariate = random.Random.vonmisesvariate
    weibullvariate = random.Random.weibullvariate

    def __init__(self, x: Value = None) -> None:
        unsupported("making a generator in step()", advice="Draw from self.np_random.")

    @staticmethod
    def of(real: random.Random) -> "Random":
        new = object.__new__(Random)
        _, numbers, new.gauss_next = real.getstate()
        new.load(numbers[:-1], numbers[-1])
        return new

    def getrandbits(self, k: int) -> int:
        if not 0 <= k < 64:
            raise ValueError
        bits = 0
        for done in range(0, k, 32):
            bits |= self.next_uint32() >> max(done + 32 - k, 0) << done
        return bits

    @outlined
    def _below(self, limit: int) -> int:
        if limit <= 0:
            raise ValueError
        while True:
            value = self.getrandbits(limit.bit_length())
            if value < limit:
                return value

    def randrange(self, start: int, stop: Value = None, step: int = 1) -> int:
        choices = range(start) if stop is None else range(start, stop, step)
        return choices[self._below(len(choices))]

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    def choice(self, seq: Value) -> Value:
        return seq[self._below(len(seq))]

    def shuffle(self, x: Value) -> None:
        for index in range(len(x) - 1, 0, -1):
            other = self._below(index + 1)
            x[index], x[other] = x[other], x[index]

    def sample(self, population: Value, k: int) -> list:
        n = len(population)
        if not 0 <= k <= n:
            raise ValueError
        picks: list[int] = []
        if n <= _SMALL_SET + (4 ** math.ceil(math.log(k * 3, 4)) if k > 5 else 0):
            pool = list(range(n))
            for taken in range(k):
                place = self._below(n - taken)
                picks.append(pool[place])
                pool[place] = pool[n - taken - 1]
        while len(picks) < k:
            index = self._below(n)
            if index not in picks:
                picks.append(index)
        return [population[index] for index in picks]

    def choices(
        self, population: Value, weights: Value = None, *, cum_weights: Value = None, k: int = 1
    ) -> list:
        n = len(population)
        if weights is None and cum_weights is None:
            return [population[int(self.next_double() * n)] for _ in range(k)]
        sums = cum_weights if weights is None else list(itertools.accumulate(weights))
        total = sums[-1] + 0.0
        if len(sums) != n or not 0 < total < math.inf:
            raise ValueError
        return [
            population[bisect.bisect(sums, self.next_double() * total, 0, n - 1)] for _ in range(k)
        ]

    random = Twister.next_double
