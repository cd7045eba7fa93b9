"""Random draws give the numbers of NumPy and of Python, bit for bit."""

import random

import numpy as np
import pytest
from agreement import agree

COVARIANCE = np.array([[2.0, 0.3], [0.3, 1.0]])
KINDS = [np.random.default_rng, np.random.RandomState]


def plain(rng, n):
    return rng.random(), rng.uniform(-n, n), rng.normal(1, n), rng.exponential(n)


def arrays(rng, n):
    return (
        rng.random(3),
        rng.uniform([0, 1], n + 1),
        rng.normal(0, np.array([1, n], np.float32), size=(2, 2)),
        rng.standard_normal(n % 4),
    )


def counts(rng, n):
    return rng.poisson(n / 2), rng.binomial(5 * n, n % 11 / 10), rng.geometric(1 / n)


def compounds(rng, n):
    return (
        (rng.negative_binomial(n, 0.4), rng.multinomial(n, [0.2, 0.3, 0.5])),
        (rng.dirichlet([n, 0.5]), rng.standard_t(n), rng.chisquare(n)),
    )


def skewed(rng, n):
    return (
        (rng.gamma(n / 4, 2), rng.beta(n / 8, 0.7), rng.lognormal(0, 0.5)),
        (rng.weibull(n), rng.laplace(n, 2), rng.triangular(0, 1, n)),
    )


def picks(rng, n):
    weights = np.arange(5.0) / 10
    return (
        rng.choice(n),
        rng.choice([1, 2.5, n]),
        rng.choice(weights, size=2),
        rng.choice(5, p=weights),
        rng.choice(["up", "down"], p=[0.3, 0.7]) == "up",
        rng.choice(n + 3, 3, replace=False),
        rng.choice(5, (1, 3), replace=False, p=weights),
    )


def shuffles(rng, n):
    items = list(range(n % 9))
    rows = np.arange(8).reshape(4, 2)
    rng.shuffle(items)
    rng.shuffle(rows)
    return items, rows, rng.permutation(n % 5)


def of_a_generator(rng, n):
    return (
        (rng.integers(n), rng.integers(-2, n, 3), rng.integers(1, n, endpoint=True, dtype=int)),
        (rng.integers(0, [n, 2], dtype=np.int32), rng.integers(3 * 2**30)),
        divmod(rng.integers(n << 50), 2**30),
        (rng.random(2, np.float32), rng.rayleigh(n), rng.pareto(n)),
        rng.choice([(0, 1), (n, 0)]),
    )


def of_a_random_state(rng, n):
    return (
        (rng.randint(n), rng.randint(-2, n, 3), rng.randint(n << 50)),
        (rng.rand(), rng.rand(2, 1), rng.randn(), rng.randn(2)),
    )


def of_python(rng, n):
    return (
        (rng.random(), rng.uniform(-1, n), rng.gauss(0, n), rng.normalvariate(n, 2)),
        (rng.randint(-1, n), rng.randrange(n << 40), rng.randrange(0, 10 * n, 5)),
        (rng.expovariate(n), rng.triangular(0, n), rng.betavariate(n / 4, 2), rng.getrandbits(3)),
    )


def picks_of_python(rng, n):
    items = list(range(n))
    rng.shuffle(items)
    return (
        (items, rng.choice(items), rng.choice([(0, 1), (1, 0)]), rng.choice("abc")),
        (rng.sample(range(4 * n), min(n, 7)), rng.choices(items, k=2)),
        rng.choices([1, 2, 3], weights=[0.5, n, 2]),
    )


def many(function):
    """Enough draws to reach the rare branches, and to renew the Mersenne Twister's words."""

    def repeated(rng, rounds):
        return [function(rng, 1 + i % 40) for i in range(rounds)]

    return repeated


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("function", [plain, arrays, counts, compounds, skewed, picks, shuffles])
def test_both_of_numpys_generators(function, kind):
    agree(many(function), (kind(0), 400))


@pytest.mark.parametrize(
    ("function", "kind"),
    [
        (of_a_generator, np.random.default_rng),
        (of_a_random_state, np.random.RandomState),
        (of_python, random.Random),
        (picks_of_python, random.Random),
    ],
)
def test_what_only_one_kind_has(function, kind):
    agree(many(function), (kind(1), 400))


@pytest.mark.parametrize("kind", KINDS)
def test_correlated_normals(kind):
    def correlated(rng):
        return rng.multivariate_normal([1, 2], COVARIANCE, 3), rng.random()

    agree(correlated, (kind(2),), close=True)
