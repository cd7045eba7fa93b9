"""NumPy's functions that make, view and join arrays, against NumPy."""

import numpy as np
import pytest
from agreement import agree

RNG = np.random.default_rng(0)
VECTOR = RNG.normal(size=6)
SINGLE = VECTOR.astype(np.float32)
GRID = RNG.integers(-5, 6, (3, 4)).astype(np.int8)
CUBE = RNG.normal(size=(2, 3, 4))


def filling(n, x, grid):
    return (
        np.zeros(n),
        np.ones((2, n), np.int8),
        np.full([n, 2], x),
        np.full(2, x, dtype=int),
        np.zeros_like(grid),
        np.full_like(grid, x),
        np.ones_like([x, x], dtype=bool),
        np.copy(grid),
        np.fromiter((x * i for i in range(n)), np.float32),
    )


def ranges(n, x):
    return (
        np.arange(n),
        np.arange(n, -3, -2),
        np.arange(x, 4, 0.3),
        np.arange(n, dtype=np.float32),
        np.linspace(x, 7, n),
        np.linspace(0, x, n, endpoint=False, dtype=np.float32),
        np.linspace(-4, 9, n, dtype=int),
    )


def diagonals(grid, n):
    square = np.identity(n)
    np.fill_diagonal(square, 3)
    return np.eye(n, 4, 1, int), square, np.diag(grid), np.diag(grid, -1), np.diag(grid[0], 1)


def views(grid, cube):
    return (
        np.reshape(grid, (2, -1)),
        grid.reshape(-1, 2, 3),
        grid.T.reshape(6, 2),
        grid[:, 1].reshape(1, -1),
        np.ravel(grid.T),
        grid[::2].flatten(),
        grid.flat[5],
        np.transpose(cube, (1, 2, 0)),
        np.swapaxes(cube, 0, 2),
        np.moveaxis(cube, 0, -1),
        np.expand_dims(grid, 1),
        np.squeeze(grid[None, :, None]),
        np.atleast_2d(grid[0]),
        np.broadcast_to(grid[0], (2, 4)),
        np.flip(cube),
        np.fliplr(grid),
        np.flipud(grid),
    )


def writes_through_views(grid, turns):
    np.reshape(grid, (2, 6))[1, 1] = 50
    np.ravel(grid)[0] = 51
    np.ravel(grid.T)[1] = 52
    np.rot90(grid, turns)[0, 1] = 53
    grid.flatten()[2] = 54
    grid[2].fill(7)
    return grid, np.rot90(grid, turns)


def conversions(grid, single):
    return (
        grid.tolist(),
        single.tolist(),
        single[:1].item(),
        grid.item(5),
        single[2].item(),
        (np.shape(grid), np.ndim([1, 2]), np.size(grid), np.isscalar(single[0])),
        np.unravel_index(np.argmax(grid), grid.shape),
        np.ravel_multi_index((grid[0, 0] % 3, 2), grid.shape),
        list(np.ndindex(2, 2)),
        [i + 2 * j + x for (i, j), x in np.ndenumerate(grid)],
    )


def joins(vector, single, grid):
    return (
        np.concatenate([single, [single[0]], grid[0]]),
        np.concatenate((single, [1.0, 2], vector), dtype=np.float32),
        np.concatenate([grid, grid[:, :1]], axis=1),
        np.concatenate([row[: abs(row[0]) % 4] for row in grid]),
        np.append(single, 0),
        np.append(grid, grid[:1], axis=0),
        np.stack([vector, single], axis=-1),
        np.hstack([single, 1.5]),
        np.vstack([grid, grid[0]]),
        np.column_stack([vector, single]),
    )


def shifts(vector, grid, n):
    return (
        np.roll(vector, n),
        np.roll(grid, -n),
        np.roll(grid, (1, n), axis=(0, 1)),
        np.repeat(vector, n),
        np.repeat(grid, [1, 0, n], axis=0),
        np.tile(vector, (2, n)),
        np.tile(grid, n),
        np.split(vector, 3),
        np.split(grid, [1, n], axis=1),
    )


def edits(vector, grid, n):
    return (
        np.delete(vector, n),
        np.delete(grid, [0, n], axis=1),
        np.insert(vector, n, 4),
        np.pad(grid, n, constant_values=-1),
        np.pad(vector, (n, 0), mode="edge"),
        np.diff(vector, 2),
        np.diff(grid, axis=0),
        np.diff(vector, prepend=0),
        np.meshgrid(vector, grid[0]),
    )


def picks(vector, grid, cube, n):
    return (
        vector[[0, n, -1]],
        vector[vector > 0],
        vector[grid % 6],
        grid[grid > 0],
        grid[[0, 2], [n, 1]],
        grid[:, [n, 0]],
        grid[grid[:, 0] > 0, 1:],
        cube[[0, 1], :, [n, 2]],
        cube[..., grid[:2, :2] % 4],
        cube[:, [0, 2], n],
        np.take(grid, [n, 7]),
        np.take(grid, n, axis=1),
    )


def assignments(vector, grid, n):
    vector[[0, n]] = [7, 8]
    vector[vector < 0] *= 2
    vector[[1, 2]] = vector[[2, 1]]
    grid[grid > 2] = 0
    grid[:, [n, 0]] += 1
    grid[np.where(grid == 1)] = 9
    return vector, grid


def rarities(vector, grid, n):
    counts = np.zeros(4)
    np.add.at(counts, [0, n, 0], 2)
    return (
        (np.r_[vector, n], np.c_[vector, vector], np.dstack([grid, grid]), np.gradient(vector)),
        (np.triu(grid), np.tril(grid, n), np.indices((2, n)), grid[np.ix_([0, 1], [n])], counts),
        (np.linspace(vector[:2], vector[2:4], 3), n in grid, np.setdiff1d(grid, [1, n])),
        (vector[0].astype(int), vector[0].flatten(), vector[0].max(), np.fix(vector)),
    )


CASES = {
    rarities: [(VECTOR, GRID, 1), (VECTOR, GRID, 3)],
    filling: [(3, 1.5, GRID), (0, -2.5, GRID)],
    ranges: [(5, 0.7), (1, -2.0)],
    diagonals: [(GRID, 3)],
    views: [(GRID, CUBE)],
    writes_through_views: [(GRID, turns) for turns in range(-1, 4)],
    conversions: [(GRID, SINGLE)],
    joins: [(VECTOR, SINGLE, GRID)],
    shifts: [(VECTOR, GRID, 2), (VECTOR, GRID, 7)],
    edits: [(VECTOR, GRID, 1), (VECTOR, GRID, 3)],
    picks: [(VECTOR, GRID, CUBE, 1), (-VECTOR, -GRID, CUBE, -2)],
    assignments: [(VECTOR, GRID, 3)],
}


@pytest.mark.parametrize("function", CASES)
def test_it_agrees_with_numpy(function):
    agree(function, *CASES[function])
