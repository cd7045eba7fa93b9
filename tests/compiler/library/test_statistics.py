"""NumPy's reductions, searches, comparisons and linear algebra, against NumPy."""

import numpy as np
import pytest
from agreement import agree

RNG = np.random.default_rng(1)
VECTOR = RNG.normal(size=11)
SINGLE = VECTOR.astype(np.float32)
HOLED = np.array([2.0, np.nan, -np.inf, 2.0, np.inf, 0.5, np.nan, 1, 1, 1, -3])
GRID = RNG.integers(-5, 6, (3, 4)).astype(np.int8)
TABLE = RNG.normal(size=(12, 9))
LONG = RNG.normal(size=1500)


def long_sums(items, n):
    return np.sum(items[:n]), np.mean(items[:n].astype(np.float32))


def sums(single, grid, table):
    return (
        np.sum(grid),
        np.sum(grid > 0, axis=1),
        np.sum(table, axis=0),
        table.sum(axis=-1, keepdims=True),
        np.prod(grid[0]),
        np.cumsum(single),
        np.cumsum(grid, axis=0),
        np.cumprod([1, 2.5, single[0]]),
        np.maximum.accumulate(single),
        np.count_nonzero(grid),
        np.sum(table.reshape(3, 4, 9), axis=(1, 2)),
        np.logical_and.reduce([single > 0, single < 1]),
    )


def moments(single, grid, table):
    return (
        np.mean(grid),
        np.mean(table, axis=0),
        np.std(single),
        np.std(table, axis=0, ddof=1),
        np.var(grid, axis=1),
        np.histogram(grid, 3, (-4, 5)),
        np.nanmean(table, axis=1),
        np.max(single[single > 9], initial=0),
        np.sort(np.argpartition(single, 3)[:3]),
        np.average(grid[0], weights=[1, 2, 3, 4.5]),
    )


def extremes(vector, grid):
    return (
        (np.max(vector), np.min(vector), np.argmax(vector), np.argmin(vector), np.ptp(vector)),
        (np.max(grid, axis=0), np.argmin(grid, axis=1), np.argmax(grid > 0), grid.min()),
        (np.any(grid > 4), np.all(grid, axis=0), np.any(vector[0] > 0), np.nanmax(vector)),
    )


def searches(vector, grid):
    return (
        np.flatnonzero(vector > 0),
        np.nonzero(grid),
        np.argwhere(grid < 0),
        np.isin(grid, [1, 2, -5]),
        np.bincount(np.abs(grid[0]), minlength=3),
        np.searchsorted([-1, 0, 2], vector, side="right"),
        np.digitize(vector[0], [-1, 0, 2]),
        np.digitize(grid, [3, 0, -2], right=True),
        np.interp(vector, [-1, 0, 2], [5, 3, 4], right=9),
        np.interp(grid[0, 0], (-9, 9), (0, 1)),
    )


def orders(vector, grid):
    return (
        np.sort(vector),
        np.sort(grid, axis=0),
        np.argsort(vector, kind="stable"),
        np.unique(vector),
        np.unique(grid, return_counts=True),
        np.median(vector),
        np.median(grid, axis=1),
        np.percentile(grid, [5, 70]),
        np.quantile(grid[0] * 0.3, 0.4),
    )


def clips(x, single, grid):
    kept = single.copy()
    np.clip(kept, -0.5, 0.5, out=kept)
    return (
        (np.clip(x, 0, 1), np.clip(single[0], -0.1, x), np.clip(int(x), 0, 1), kept),
        (np.clip(single, None, x), np.clip(grid, 0, 2.5), np.clip([x, 2], [0, 1], single[:2])),
    )


def choices(x, single, grid):
    return (
        np.where(single > 0, single, 0),
        np.where(grid > 0, x, grid[0]),
        np.where(x > 0, 1, -1),
        np.select([single > 1, single > 0], [single, -single], x),
        (np.round(x), np.round(single, 2), np.round(grid), np.around(x * 100, -1)),
        np.polyval([2, x, 1], single),
    )


def comparisons(vector, grid):
    return (
        np.nan_to_num(vector, posinf=9),
        np.nan_to_num(vector[1], nan=-1),
        np.isclose(vector, vector + 1e-7),
        np.isclose(vector[0], 2),
        np.allclose(grid, grid + 0.1, atol=0.2),
        (np.array_equal(grid, grid.T), np.array_equal(grid[0], list(grid[0]))),
    )


CASES = {
    long_sums: [(LONG, n) for n in (1, 7, 8, 23, 128, 129, 300, 1500)],
    sums: [(SINGLE, GRID, TABLE)],
    moments: [(SINGLE, GRID, TABLE)],
    extremes: [(VECTOR, GRID), (HOLED, GRID)],
    searches: [(VECTOR, GRID), (HOLED, GRID)],
    orders: [(VECTOR, GRID), (HOLED, GRID)],
    clips: [(0.3, SINGLE, GRID), (-7.5, SINGLE, GRID)],
    choices: [(2.5, SINGLE, GRID), (-0.37, SINGLE, GRID)],
    comparisons: [(VECTOR, GRID), (HOLED, GRID)],
}


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("function", CASES)
def test_it_agrees_with_numpy(function):
    agree(function, *CASES[function])


def products(single, grid, table):
    return (
        np.dot(single, single),
        np.dot(grid, grid[0]),
        np.dot([1, 2], [single[0], 3]),
        table[:2, :3] @ grid,
        np.matmul(single[:3], grid),
        np.outer(single, grid[0]),
        np.cross(table[0, :3], [0, 0, 1]),
        np.trace(grid),
        np.convolve(table[0], np.ones(4) / 4, mode="same"),
        np.convolve([1, 2], grid[0], "valid"),
    )


def norms_and_systems(single, grid, table):
    square = table[:3, :3]
    return (
        (np.linalg.norm(single), np.linalg.norm(grid), np.linalg.norm(grid[0], ord=1)),
        (np.linalg.norm(table, axis=1, keepdims=True), np.linalg.norm(single, np.inf)),
        (np.linalg.det(square), np.linalg.inv(square), np.linalg.solve(square, single[:3])),
        (np.polyfit(range(9), table[0], 1), np.cov(table[:2]), np.corrcoef(table[0], table[1])),
    )


@pytest.mark.parametrize("function", [products, norms_and_systems])
def test_linear_algebra_is_close(function):
    agree(function, (SINGLE, GRID, TABLE), close=True)
