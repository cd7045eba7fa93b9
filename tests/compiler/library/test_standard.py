"""`math` and the other modules of the standard library, against Python."""

import bisect
import datetime
import functools
import heapq
import itertools
import math
import operator
import random
import statistics

import numpy as np
import pytest
from agreement import agree

RNG = random.Random(0)


def functions(x, y):
    single = np.float32(x)
    return (
        (math.sin(x), math.cos(single), math.tan(x), math.atan2(x, y), math.tanh(x), math.erf(x)),
        (math.exp(x), math.log(y), math.log(y, 3), math.log10(y), math.sqrt(y), math.pow(y, x)),
        (math.floor(x), math.ceil(single), math.trunc(x), math.fmod(x, y), math.modf(x)),
        (math.radians(x), math.degrees(x), math.copysign(y, x), math.fabs(int(x))),
        (math.isclose(x, y, abs_tol=3), math.isnan(x), math.isinf(x), math.isfinite(x)),
    )


def lengths_and_sums(x, y):
    n = int(y)
    return (
        (math.hypot(x, y), math.hypot(x, y, n), math.dist((x, 1), [y, n]), math.hypot(0 * x, 0)),
        (math.fsum([x, 1e9, y, -1e9]), math.prod([x, n]), math.gcd(n, 12), math.isqrt(n)),
        (math.factorial(n), math.comb(n, 3)),
    )


@pytest.mark.parametrize("function", [functions, lengths_and_sums])
def test_math(function):
    agree(function, *[(RNG.uniform(-9, 9), RNG.uniform(0.1, 9)) for _ in range(300)])


def iterators(items):
    return (
        list(itertools.accumulate(items)),
        list(itertools.chain(items, [7], range(2))),
        list(itertools.chain.from_iterable([items, items])),
        list(itertools.islice(itertools.count(items[0], 2), 1, 7, 2)),
        list(itertools.pairwise(items)),
        list(itertools.product(items[:2], (-1, 1), repeat=2)),
        list(itertools.combinations(items, 2)),
        list(itertools.permutations(items[:3], 2)),
        list(itertools.repeat(items[0], 2)),
        functools.reduce(lambda a, b: 2 * a - b, items),
        max(enumerate(items), key=operator.itemgetter(1)),
    )


def heaps(items):
    heap = [(item, index) for index, item in enumerate(items)]
    heapq.heapify(heap)
    heapq.heappush(heap, (3, -1))
    ordered = sorted(items)
    bisect.insort(ordered, 4)
    return (
        (heapq.heappop(heap), heapq.heappop(heap), heap, heapq.nlargest(2, items)),
        (ordered, bisect.bisect_left(ordered, items[0]), bisect.bisect(ordered, items[0])),
    )


@pytest.mark.parametrize("function", [iterators, heaps])
def test_iterators_and_heaps(function):
    agree(function, *[([RNG.randrange(7) for _ in range(n)],) for n in range(2, 12)])


def test_dates_and_durations():
    def later(start, hours):
        step = datetime.timedelta(hours=hours, minutes=30)
        now = start + 3 * step - datetime.timedelta(1)
        passed = now - start
        return (
            (now.year, now.month, now.day, now.hour, now.minute, now.weekday(), now >= start),
            (passed.days, passed.seconds, passed.total_seconds(), passed / step, passed == step),
        )

    start = datetime.datetime(1999, 12, 31, 23)
    agree(later, *[(start, RNG.randint(-40_000, 40_000) / 2) for _ in range(3000)])


def test_statistics():
    def moments(items):
        return statistics.mean(items), statistics.stdev(items), statistics.pvariance(items)

    agree(moments, ([1.5, -2.0, 7.25],), close=True)
