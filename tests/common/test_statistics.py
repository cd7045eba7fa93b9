"""The statistics over seeds, against SciPy."""

import math

import numpy as np
import pytest
from scipy import stats

from neatgym.common.statistics import Cost, median, rank_test
from neatgym.common.verdicts import cost_verdict, median_text, verdict


@pytest.mark.parametrize("count", [6, 7, 9, 10, 17, 100, 1500])
def test_the_interval_of_the_median(count):
    values = np.random.default_rng(count).normal(size=count)
    expected = stats.quantile_test(values).confidence_interval(0.95)
    assert median(values) == (np.median(values), expected.low, expected.high, 0.95)


@pytest.mark.parametrize("count", range(1, 6))
def test_few_values_give_their_range_with_its_true_level(count):
    level = 1 - 2 * stats.binom.cdf(0, count, 0.5)
    assert median(np.arange(count))[1:] == pytest.approx((0, count - 1, level))


@pytest.mark.parametrize("seed", range(25))
def test_the_rank_test_is_exact_with_ties(seed):
    rng = np.random.default_rng(seed)
    first, second = (rng.choice([0, 1, 2.5, 7, np.inf], size) for size in rng.integers(2, 6, 2))
    expected = stats.mannwhitneyu(first, second, method=stats.PermutationMethod())
    pairs = len(first) * len(second)
    assert rank_test(first, second) == pytest.approx((expected.statistic / pairs, expected.pvalue))


@pytest.mark.parametrize(("m", "n"), [(1, 50), (30, 20), (100, 120)])
def test_the_rank_test_on_one_value_and_on_many(m, n):
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=m), rng.normal(0.3, size=n)
    method = "exact" if m < 100 else "asymptotic"
    if m >= 100:
        first, second = first.round(), second.round()
    expected = stats.mannwhitneyu(first, second, method=method).pvalue
    assert rank_test(first, second).p == pytest.approx(expected)


@pytest.mark.parametrize(
    ("a", "b", "n_verdicts", "expected"),
    [
        ([1], [900], 1, "Too few seeds to tell (1 and 1). It takes at least 4 of each."),
        ([1, 2, 3], [7, 8, 9], 1, "Too few"),
        ([1, 2, 3, 4], [6, 7, 8, 9], 1, "Clear: b wins, in 100% of pairs of seeds (p = 0.029)."),
        ([1, 2, 3, 4], [6, 7, 8, 9], 2, "Too few seeds to tell (4 and 4). It takes at least 5"),
        ([5] * 10, [5] * 10, 1, "No clear difference: all seeds are tied."),
        ([5] * 10, [5] * 9 + [-math.inf], 1, "No clear difference (p = 1)."),
        ([], [1, 2], 1, "Too few"),
    ],
)
def test_verdicts(a, b, n_verdicts, expected):
    assert verdict({"a": a, "b": b}, "wins", n_verdicts).startswith(expected)


def test_a_short_budget_is_not_taken_for_a_slow_search():
    patient = [Cost(1000 + n, True) for n in range(8)]
    cut_short = [Cost(500, False)] * 8
    stuck = [Cost(5000, False)] * 8
    assert cost_verdict({"a": patient, "b": cut_short}, "steps", 1).startswith("No clear")
    assert cost_verdict({"a": patient, "b": stuck}, "steps", 1).startswith("Clear: a needs fewer")


def test_unsolved_seeds_count_in_the_median():
    assert median_text([1, 2, math.inf], str) == "2.0 (75% interval 1.0 to unsolved)"
    assert median_text([1, math.inf, math.inf], str).startswith("unsolved")
