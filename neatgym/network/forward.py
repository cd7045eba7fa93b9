"""The forward pass. Training, `predict`, `activate` and replay all run this one function."""

import numpy as np

from neatgym.native.jit import helper, kernel
from neatgym.native.lanes import LANES, ROW, VECTOR, summing
from neatgym.native.pointers import Pointer, pointer
from neatgym.network.activations import LINEAR, activate_group
from neatgym.network.phenotype import JOINS_NEXT, following

_sum_one, _sum_two, _sum_four = (summing(vectors * VECTOR) for vectors in (1, 2, 4))


@helper
def forward(program: Pointer, values: Pointer, count: int) -> None:
    """Run a program on `count` lanes of `values`, whose first rows hold the inputs.

    It also overwrites some lanes beyond those, in every row but the inputs', so networks that
    share the rows must run from the lowest lane up.
    """
    node = group = program + 1
    size = 0
    for _ in range(program[0]):
        row, kind, n_connections = values + node[0], np.int64(node[1]), node[2]
        lane = 0
        while count - lane > 2 * VECTOR:
            _sum_four(row + lane, values + lane, node + 3, n_connections)
            lane += 4 * VECTOR
        if count - lane > VECTOR:
            _sum_two(row + lane, values + lane, node + 3, n_connections)
        elif count > lane:
            _sum_one(row + lane, values + lane, node + 3, n_connections)
        node, size = following(node), size + 1
        if kind < JOINS_NEXT:
            if kind != LINEAR:
                activate_group(kind, group, size, values, count)
            group, size = node, 0


@helper
def into_rows(samples: Pointer, width: int, count: int, rows: Pointer) -> None:
    """Turn `count` samples of `width` numbers into `width` rows."""
    for lane in range(count):
        for column in range(width):
            rows[column * ROW + lane] = samples[lane * width + column]


@helper
def out_of_rows(rows: Pointer, width: int, count: int, samples: Pointer) -> None:
    for lane in range(count):
        for column in range(width):
            samples[lane * width + column] = rows[column * ROW + lane]


@kernel
def activate_all(
    code: np.ndarray,
    start: np.ndarray,
    x: np.ndarray,
    values: np.ndarray,
    first_row: int,
    out: np.ndarray,
) -> None:
    """Fill out (size, batch, width) from the rows at `first_row`.

    `x` is (size, batch, inputs), or (1, batch, inputs) for samples that all networks share.
    """
    size, batch, width = out.shape
    n_inputs, rows = x.shape[2], pointer(values)
    for sample in range(0, batch, LANES):
        count = min(LANES, batch - sample)
        for network in range(size):
            at = network * batch + sample
            if network < len(x):
                into_rows(pointer(x) + at * n_inputs, n_inputs, count, rows)
            forward(pointer(code) + start[network], rows, count)
            out_of_rows(rows + first_row * ROW, width, count, pointer(out) + at * width)
