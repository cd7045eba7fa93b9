"""Plays networks on the index of a Discrete observation, in place of its one-hot inputs.

Of a node's connections from the inputs, at most one adds anything: its weight. So each such run of
connections becomes a single one of weight 1, from a new input that the driver sets to the weight
that the index picks. Recurrent connections from the inputs are a second run. The sums keep their
order, so the outputs keep their bits.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neatgym.native.jit import helper, kernel
from neatgym.native.lanes import ROW
from neatgym.native.pointers import Pointer, pointer, viewed
from neatgym.network.networks import Networks
from neatgym.network.program import (
    CONNECTION_WORDS,
    FIRST_NODE,
    N_CONNECTIONS,
    N_NODES,
    NODE_WORDS,
    ROW_OFFSET,
    SOURCE_OFFSET,
    WEIGHT,
)

# The words of a run.
_FIRST_WORD = 0  # of its first connection in the code
_LENGTH = 1
_FIRST_ROW = 2  # the row that input 0 has for it, which is a memory row if it is recurrent
_RUN_WORDS = 3


class OneHot(NamedTuple):
    """What the driver needs to fill the new inputs."""

    code: np.ndarray  # that of the original networks
    runs: np.ndarray  # int64 (networks, new inputs, _RUN_WORDS)
    visits: np.ndarray  # bool (jobs, original inputs), filled in; it has no rows if not wanted


NOT_ONE_HOT = OneHot(np.empty(0, np.int32), np.empty((0, 0, 0), np.int64), np.empty((0, 0), bool))


@kernel
def _shorten(
    code: np.ndarray,
    n_inputs: int,
    n_rows: int,
    runs: np.ndarray,
    short: np.ndarray,
    short_start: np.ndarray,
) -> None:
    """Node n of a program gets the new input n, and for memory the nth from the end."""
    n_networks, n_new, _ = runs.shape
    shift = n_new - n_inputs  # of the row of every node but the inputs
    first_word = 0  # of the node at hand
    end = 0
    for network in range(n_networks):
        n_nodes = code[first_word + N_NODES]
        short[end + N_NODES] = n_nodes
        first_word += FIRST_NODE
        end += FIRST_NODE
        for place in range(n_nodes):
            node = pointer(code) + first_word
            copy = pointer(short) + end
            for word in range(NODE_WORDS):
                copy[word] = node[word]
            copy[ROW_OFFSET] += shift * ROW
            copy[N_CONNECTIONS] = 0
            end += NODE_WORDS
            for index in range(node[N_CONNECTIONS]):
                at = NODE_WORDS + CONNECTION_WORDS * index
                recurrent, source = divmod(node[at + SOURCE_OFFSET] // ROW, n_rows)
                weight = viewed(node, np.float32)[at + WEIGHT]
                row = source + shift
                if source < n_inputs:
                    row = n_new - 1 - place if recurrent else place
                    run = pointer(runs) + (network * n_new + row) * _RUN_WORDS
                    run[_LENGTH] += 1
                    if run[_LENGTH] > 1:
                        continue
                    run[_FIRST_WORD] = first_word + at
                    run[_FIRST_ROW] = recurrent * n_rows
                    weight = np.float32(1.0)
                short[end + SOURCE_OFFSET] = (row + recurrent * (n_rows + shift)) * ROW
                viewed(pointer(short), np.float32)[end + WEIGHT] = weight
                copy[N_CONNECTIONS] += 1
                end += CONNECTION_WORDS
            first_word += NODE_WORDS + CONNECTION_WORDS * node[N_CONNECTIONS]
        short_start[network + 1] = end


def on_indices(networks: Networks, n_visiting_jobs: int) -> tuple[Networks, OneHot]:
    """The networks with their new inputs, and what fills those."""
    has_memory = networks.n_memory > 0
    n_new = int(networks.code[networks.start[:-1] + N_NODES].max()) * (1 + has_memory)
    runs = np.zeros((len(networks), n_new, _RUN_WORDS), np.int64)
    code = np.empty_like(networks.code)
    start = np.zeros_like(networks.start)
    _shorten(networks.code, networks.n_inputs, networks.n_rows, runs, code, start)
    n_rows = networks.n_rows - networks.n_inputs + n_new
    sizes = {"n_inputs": n_new, "n_rows": n_rows, "n_memory": n_rows * has_memory}
    visits = np.zeros((n_visiting_jobs, networks.n_inputs), bool)
    shortened = replace(networks, code=code[: start[-1]], start=start, **sizes)
    return shortened, OneHot(networks.code, runs, visits)


def warm_up() -> None:
    words = np.empty(0, np.int32)
    _shorten(words, 0, 0, NOT_ONE_HOT.runs, words, np.zeros(1, np.int64))


@helper
def pick_weights(one_hot: OneHot, network: int, job: int, index: int, values: Pointer) -> None:
    """Fill one lane of the new inputs, for the observation with this index."""
    n_jobs, n_inputs = one_hot.visits.shape
    if n_jobs:
        pointer(one_hot.visits)[job * n_inputs + index] = True
    n_new = one_hot.runs.shape[1]
    for row in range(n_new):
        run = pointer(one_hot.runs) + (network * n_new + row) * _RUN_WORDS
        connections = pointer(one_hot.code) + run[_FIRST_WORD]
        wanted = (run[_FIRST_ROW] + index) * ROW
        # The sources are distinct and sorted, so a run that lacks few of them needs little search.
        low = max(0, index - (n_inputs - run[_LENGTH]))
        high = min(index, run[_LENGTH] - 1)
        while low < high:
            middle = (low + high) // 2
            if connections[CONNECTION_WORDS * middle + SOURCE_OFFSET] < wanted:
                low = middle + 1
            else:
                high = middle
        found = connections + CONNECTION_WORDS * low
        is_there = low == high and found[SOURCE_OFFSET] == wanted
        values[row * ROW] = viewed(found, np.float32)[WEIGHT] if is_there else np.float32(0.0)


def as_index(flat: np.ndarray) -> np.ndarray:
    """(..., 1), from one-hot observations (..., n)."""
    return flat.argmax(axis=-1, keepdims=True).astype(float)


def as_one_hot(indices: np.ndarray, n_inputs: int) -> np.ndarray:
    """float32 (count, n_inputs), from (count, 1). A NaN gives a row of them."""
    flat = np.zeros((len(indices), n_inputs), np.float32)
    is_nan = np.isnan(indices[:, 0])
    flat[np.arange(len(flat)), np.nan_to_num(indices[:, 0]).astype(int)] = 1
    flat[is_nan] = np.nan
    return flat
