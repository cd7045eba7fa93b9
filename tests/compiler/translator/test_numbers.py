import itertools
import operator
import sys

import numpy as np
import pytest
from agreement import Translated, agree

MIXED = [True, 3, -7, 0.1, -2.5, np.float32(0.3), np.float64(1.7), np.int64(5), np.int32(-4)]
PAIRS = list(itertools.product(MIXED, MIXED))


def test_arithmetic_promotes_and_rounds_as_numpy_does():
    agree(lambda a, b: (a + b, a - b, a * b, a / b, -a, abs(a), a * 0.1 + 1), *PAIRS)


def test_comparisons_round_a_python_float_to_float32_first():
    cases = [*PAIRS, (np.float32(0.1), 0.1), (np.float64(np.float32(0.1)), 0.1), (np.nan, 1)]
    agree(lambda a, b: (a < b, a <= b, a == b, a != b, a > 0.3, min(a, b), max(0, a)), *cases)


def test_floor_division_and_remainder_follow_the_divisor():
    values = [7, -7, 2, -2, 0.75, -0.75, np.float32(2.5), np.int64(-3)]
    agree(lambda a, b: (a // b, a % b, divmod(a, 2)), *itertools.product(values, values))


def test_powers_equal_pythons_to_the_last_bit():
    def powers(values, base):
        return [x**2 for x in values], [abs(x) ** 0.3 for x in values], base**3, 2**base, base**-1

    agree(powers, (np.random.default_rng(0).normal(size=4000).tolist(), 5))


def test_bits():
    agree(
        lambda a, b: (a & b, a | b, a ^ b, ~a, a << 3, a >> 1),
        *itertools.product([5, -9, np.uint8(200), np.int64(77)], [6, True]),
    )


def test_numpy_integers_wrap_round():
    agree(lambda a, b: (a + a, a * 3, b * b), (np.int8(100), np.uint64(2**63 + 5)))


@pytest.mark.parametrize(
    ("function", "fine", "bad"),
    [
        (operator.truediv, (1.0, 2.0), (1.0, 0.0)),
        (operator.mod, (1, 2), (1, 0)),
        (operator.mul, (3, 4), (2**40, 2**40)),
        (operator.pow, (2.0, 0.5), (-2.0, 0.5)),
        (operator.add, (np.int8(1), 2), (np.int8(1), 300)),
        (int, (1.5,), (np.nan,)),
    ],
)
def test_what_machine_numbers_cannot_do_is_left_to_python(function, fine, bad):
    translated = Translated(function, fine)
    assert translated(*fine) == function(*fine)
    assert translated(*bad).what


def test_numpy_divides_by_zero_in_silence():
    agree(lambda a, b: a / b, (np.float64(1), 0.0), (np.float64(0), 0.0))


def test_conversions_and_rounding():
    values = [2.675, 0.125, -0.5, 1.5, 2.5, 1e17, 0.285, 7, np.float32(2.675), np.float64(0.285)]
    agree(
        lambda x: (round(x, 2), round(x), int(x), float(x), bool(x), np.float32(x), hash(x)),
        *zip(values),
    )


def test_sum_rounds_as_this_python_does():
    values = np.random.default_rng(0).normal(size=50).tolist()
    cases = [
        values,
        [1, 2, *values],
        [*values, np.float32(1), *values],
        [1, 2],
        [1e100, 1.0, -1e100],
    ]
    agree(sum, *zip(cases))


def test_very_large_whole_numbers_as_bounds():
    def extremes(values):
        least, most = sys.maxsize, -(10**18)
        for value in values:
            least, most = min(least, value), max(most, value)
        return (least, most) if values else (least > 5, most + 0.5), len(values) < 10**30

    agree(extremes, ([],), ([1.5, -2.0],))


def test_a_variable_keeps_the_class_of_each_path():
    def reward(steps, bonus):
        total = 0
        for _ in range(steps):
            total += bonus
        return total, total * 0.1

    agree(reward, (0, np.float32(0.1)), (50, np.float32(0.1)), (3, 2), (3, 0.5))
