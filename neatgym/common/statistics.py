"""Intervals for the mean and the median, and a rank test, without importing SciPy."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

# Student's two-sided 95% factor for 1 to 4 degrees of freedom, where the series is too coarse.
_T_TABLE = (12.7062, 4.3027, 3.1824, 2.7764)
# The same factor as a series in 1 / degrees of freedom (Abramowitz and Stegun 26.7.5).
_T_SERIES = (1.959964, 2.372271, 2.822499, 2.555850, 1.589534)
RISK = 0.05  # of an interval that misses, and of a difference that is called clear by chance
_MAX_EXACT_WORK = 10_000  # the smaller sample times both together; the time grows as its square


def t_quantile(degrees_of_freedom: int) -> float:
    """The 97.5% quantile of Student's t distribution."""
    if degrees_of_freedom <= len(_T_TABLE):
        return _T_TABLE[degrees_of_freedom - 1]
    return sum(term / degrees_of_freedom**power for power, term in enumerate(_T_SERIES))


def deviation(values: np.ndarray) -> float:
    """The sample standard deviation; 0 for one value, and NaN if any is not finite."""
    if not np.isfinite(values).all():
        return math.nan
    return float(values.std(ddof=1)) if len(values) > 1 else 0.0


def interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% t interval of the mean. One value gives itself at both ends."""
    mean = float(values.mean())
    factor = t_quantile(max(len(values) - 1, 1))
    half_width = factor * deviation(values) / math.sqrt(len(values))
    return mean - half_width, mean + half_width


class Median(NamedTuple):
    """A sample's median, and an interval that holds the true one with the chance `level` or more.

    The level is 0.95 from six values on. With fewer, the interval is their range.
    """

    value: float
    low: float
    high: float
    level: float


def median_rank(count: int) -> tuple[int, float]:
    """How many values lie beyond each end of the median's interval, and the interval's level."""
    beyond = 0
    ways_to_miss = 2  # of the 2**count in which the values can fall on both sides of the median
    while (ways_to_miss + 2 * math.comb(count, beyond + 1)) / 2**count <= RISK:
        beyond += 1
        ways_to_miss += 2 * math.comb(count, beyond)
    return beyond, 1 - max(ways_to_miss / 2**count, RISK)


def median(values: np.ndarray) -> Median:
    """From the values' order alone, so any distribution will do, and infinite values too."""
    ordered = np.sort(values)
    beyond, level = median_rank(len(ordered))
    low, high = ordered[[beyond, -1 - beyond]].tolist()
    return Median(float(np.median(ordered)), low, high, level)


class Cost(NamedTuple):
    """What a run had spent when it solved its task, or else when it stopped."""

    spent: float
    solved: bool

    def to_solve(self, within: float = math.inf) -> float:
        """Infinite unless it solved the task, and within that much."""
        return self.spent if self.solved and self.spent <= within else math.inf


class RankTest(NamedTuple):
    """Mann and Whitney's test.

    Attributes:
        share_higher: Of all pairs, those in which the first sample's value is the higher. A tie
            counts half.
        p: The two-sided chance of so uneven a result, if both came from one distribution.
    """

    share_higher: float
    p: float


def rank_test(first: np.ndarray, second: np.ndarray) -> RankTest:
    """Exact, with ties too, up to about 70 values on each side, and normal beyond."""
    _, group, ties = np.unique(np.append(first, second), return_inverse=True, return_counts=True)
    ranks = (2 * np.cumsum(ties) - ties - 1)[group]  # doubled, so that shared ranks are whole
    m = len(first)
    n = len(second)
    wins = float(ranks[:m].sum() - m * (m - 1)) / 2
    if len(ties) == 1:
        tail = 1.0
    elif min(m, n) * (m + n) <= _MAX_EXACT_WORK:
        tail = _exact_tail(ranks, ranks[:m] if m <= n else ranks[m:])
    else:
        deviation_of_wins = math.sqrt(m * n / (m + n - 1) * ranks.var() / 4)
        tail = NormalDist().cdf((0.5 - abs(wins - m * n / 2)) / deviation_of_wins)
    return RankTest(wins / (m * n), min(2 * tail, 1.0))


def _exact_tail(ranks: np.ndarray, chosen: np.ndarray) -> float:
    """The share of choices of as many ranks whose sum is as low, or as high, whichever is less."""
    total = int(chosen.sum())
    width = len(chosen) * int(ranks.max()) + 1
    ways = np.zeros((len(chosen) + 1, width))  # by the number of ranks taken, and their sum
    ways[0, 0] = 1
    for rank in ranks.tolist():
        ways[1:, rank:] += ways[:-1, : width - rank]
    sums = ways[-1]
    return float(min(sums[: total + 1].sum(), sums[total:].sum()) / sums.sum())
