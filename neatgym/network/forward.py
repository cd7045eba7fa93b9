"""The forward pass. Training, `predict`, `activate` and replay all run this one function."""

import numpy as np

from neatgym.native.jit import helper, inlined, kernel
from neatgym.native.lanes import LANES, ROW, VECTOR, each_lane, weighted_sum
from neatgym.native.pointers import Pointer, pointer
from neatgym.network.activations import LINEAR, activate_group
from neatgym.network.program import (
    ACTIVATION,
    BIAS,
    FIRST_NODE,
    JOINS_NEXT,
    N_CONNECTIONS,
    N_NODES,
    ROW_OFFSET,
    next_node,
)

PROGRAMS_WEIGHTS = 0  # as the `weights` of `forward`
_sum_one_vector = weighted_sum(VECTOR)
_sum_two_vectors = weighted_sum(2 * VECTOR)
_sum_four_vectors = weighted_sum(4 * VECTOR)


@helper
def forward(program: Pointer, values: Pointer, count: int, weights: int) -> None:
    """Run a program on `count` lanes of `values`, whose first rows hold the inputs.

    It also overwrites some lanes beyond those, in the rows of hidden nodes and outputs, so
    networks that share the rows must run from the lowest lane up. It only reads the memory rows.

    Networks of one structure can share a pass. `weights` is then the offset in `values` of a row
    for each of the program's `value_words`, which holds that value of each lane's network.
    """
    node = program + FIRST_NODE
    group = node
    group_size = 0
    for _ in range(program[N_NODES]):
        row = values + node[ROW_OFFSET]
        activation = np.int64(node[ACTIVATION])
        n_connections = node[N_CONNECTIONS]
        words = node + BIAS
        lane = 0
        while count - lane > 2 * VECTOR:
            _sum_four_vectors(row + lane, values + lane, words, n_connections, weights)
            lane += 4 * VECTOR
        if count - lane > VECTOR:
            _sum_two_vectors(row + lane, values + lane, words, n_connections, weights)
        elif count > lane:
            _sum_one_vector(row + lane, values + lane, words, n_connections, weights)
        if weights != PROGRAMS_WEIGHTS:
            weights += (1 + n_connections) * ROW
        node = next_node(node)
        group_size += 1
        if activation < JOINS_NEXT:  # the last node of its group
            if activation != LINEAR:
                activate_group(activation, group, group_size, values, count)
            group = node
            group_size = 0


@inlined
def _copy(lane: int, source: Pointer, target: Pointer) -> None:
    target[lane] = source[lane]


@helper
def remember(values: Pointer, n_memory: int, count: int) -> None:
    """Copy the nodes' rows to the memory rows, once every lane has had its forward pass."""
    for row in range(n_memory):
        for offset in range(row * ROW, row * ROW + count, VECTOR):
            each_lane(_copy, (values + offset, values + (n_memory * ROW + offset)))


@helper
def samples_to_rows(samples: Pointer, width: int, count: int, rows: Pointer) -> None:
    """Transpose `count` samples of `width` numbers into `width` rows."""
    for lane in range(count):
        for column in range(width):
            rows[column * ROW + lane] = samples[lane * width + column]


@helper
def rows_to_samples(rows: Pointer, width: int, count: int, samples: Pointer) -> None:
    """The inverse of `samples_to_rows`."""
    for lane in range(count):
        for column in range(width):
            samples[lane * width + column] = rows[column * ROW + lane]


@kernel
def activate_all(
    code: np.ndarray,
    start: np.ndarray,
    x: np.ndarray,
    memory: np.ndarray,
    values: np.ndarray,
    first_row: int,
    out: np.ndarray,
) -> None:
    """Run every network on a batch of samples.

    Args:
        code: The programs, as in `Networks`.
        start: Where each program starts.
        x: float32 (size, batch, n_inputs), or (1, batch, n_inputs) if all networks share it.
        memory: float32 (size, batch, n_memory): the nodes' values of the previous step.
        values: Scratch from `lanes.rows`, with a row for each node, and the memory rows.
        first_row: The first node whose value is wanted.
        out: float32 (size, batch, width), filled with the values of `width` nodes.
    """
    size, batch, width = out.shape
    n_inputs = x.shape[2]
    n_memory = memory.shape[2]
    rows = pointer(values)
    for sample in range(0, batch, LANES):
        count = min(LANES, batch - sample)
        for network in range(size):
            index = network * batch + sample
            if network < len(x):  # shared samples stay in their rows
                samples_to_rows(pointer(x) + index * n_inputs, n_inputs, count, rows)
            if n_memory:
                previous = pointer(memory) + index * n_memory
                samples_to_rows(previous, n_memory, count, rows + n_memory * ROW)
            forward(pointer(code) + start[network], rows, count, PROGRAMS_WEIGHTS)
            rows_to_samples(rows + first_row * ROW, width, count, pointer(out) + index * width)
