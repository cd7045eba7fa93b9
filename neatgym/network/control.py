"""What surrounds a network in an agent: scaling on the way in, and decoding on the way out."""

from typing import NamedTuple

import numpy as np

from neatgym.native.jit import helper, inlined, locked_kernel
from neatgym.native.lanes import LANES, ROW, VECTOR, each_lane, rows
from neatgym.native.maths import at_least, clip
from neatgym.native.pointers import Pointer, pointer, viewed
from neatgym.native.single import single
from neatgym.network.forward import forward, into_rows, out_of_rows
from neatgym.network.networks import Networks

CHOICE, SWITCH, RANGE = range(3)
_HEADER = 5  # words before the scaling: inputs, heads, the table's length, rows of `values`, a flag
# The word of a workspace that `act` sets to 1 if, given `programs`, it meets a NaN or an infinity.
NON_FINITE_FLAG = 4


class Head(NamedTuple):
    """How some outputs become one number of the action.

    CHOICE is the index of the largest of `width` outputs. SWITCH is 1 for a positive output.
    RANGE is clip(middle + half * clip(output, ±reach), low, high), with NaN read as 0.
    """

    kind: int
    width: int = 1
    reach: float = 0.0
    middle: float = 0.0
    half: float = 0.0
    low: float = 0.0
    high: float = 0.0


_HEAD_WORDS = len(Head._fields)


def control_table(shift: np.ndarray, scale: np.ndarray, heads: list[Head]) -> np.ndarray:
    """Scaling and heads as one float32 array, which is how kernels take them."""
    header = [len(shift), len(heads), _HEADER + 2 * len(shift) + _HEAD_WORDS * len(heads), 0, 0]
    return np.concatenate((header, shift, scale, np.ravel(heads))).astype(np.float32)


@inlined
def _scale(lane: int, raw: Pointer, shift: float, scale: float, out: Pointer) -> None:
    out[lane] = (raw[lane] - shift) * scale


@single
def _open_choice(lane: int, outputs: Pointer, action: Pointer) -> None:
    outputs[lane] = at_least(outputs[lane], -np.inf)
    action[lane] = 0.0


@inlined
def _offer(lane: int, best: Pointer, rival: Pointer, index: float, action: Pointer) -> None:
    leader, challenger, chosen = best[lane], rival[lane], action[lane]
    best[lane] = challenger if challenger > leader else leader
    action[lane] = index if challenger > leader else chosen


@single
def _switch(lane: int, output: Pointer, action: Pointer) -> None:
    action[lane] = 1.0 if output[lane] > 0.0 else 0.0


@single
def _range(lane: int, output: Pointer, head: Pointer, action: Pointer) -> None:
    x = output[lane]
    limited = clip(x if x == x else 0.0, -head[2], head[2])
    action[lane] = clip(head[3] + head[4] * limited, head[5], head[6])


@helper
def scale_inputs(table: Pointer, raw: Pointer, values: Pointer, count: int) -> None:
    n_inputs = int(table[0])
    for index in range(n_inputs):
        shift, scale = table[_HEADER + index], table[_HEADER + n_inputs + index]
        for at in range(index * ROW, index * ROW + count, VECTOR):
            each_lane(_scale, (raw + at, shift, scale, values + at))


@helper
def decode_outputs(table: Pointer, values: Pointer, actions: Pointer, count: int) -> None:
    """Fill a row of `actions` for each head. The output rows of `values` are spoilt."""
    n_inputs = int(table[0])
    outputs, head = values + n_inputs * ROW, table + (_HEADER + 2 * n_inputs)
    for _ in range(int(table[1])):
        width = int(head[1])
        for lane in range(0, count, VECTOR):
            first, action = outputs + lane, actions + lane
            if head[0] == RANGE:
                each_lane(_range, (first, head, action))
            elif head[0] == SWITCH:
                each_lane(_switch, (first, action))
            else:
                each_lane(_open_choice, (first, action))
                for index in range(1, width):
                    each_lane(_offer, (first, first + index * ROW, np.float32(index), action))
        outputs, head, actions = outputs + width * ROW, head + _HEAD_WORDS, actions + ROW


@locked_kernel
def act(memory: np.ndarray, programs: np.ndarray, x: np.ndarray, out: np.ndarray) -> int:
    """Fill flat `out` with the heads' numbers for the observations in flat `x`.

    `memory` comes from `workspace`. `programs` says where in its code each observation's
    network starts; if it is empty, all use the first. Returns out[0], which saves a caller
    with one Discrete action from reading the array.
    """
    table = pointer(memory)
    n_inputs, n_heads, n_rows = int(table[0]), int(table[1]), int(table[3])
    values = table + (int(table[2]) + ROW - 1) // ROW * ROW
    actions = values + n_rows * ROW
    code = viewed(actions + n_heads * ROW, np.int32)
    total = len(out) // n_heads
    if len(programs):
        for index in range(len(x)):
            if not np.isfinite(x[index]):
                table[NON_FINITE_FLAG] = 1.0
    for sample in range(0, total, LANES):
        count = min(LANES, total - sample)
        into_rows(pointer(x) + sample * n_inputs, n_inputs, count, values)
        scale_inputs(table, values, values, count)
        if len(programs):
            for lane in range(count):
                forward(code + programs[sample + lane], values + lane, 1)
        else:
            forward(code, values, count)
        decode_outputs(table, values, actions, count)
        out_of_rows(actions, n_heads, count, pointer(out) + sample * n_heads)
    return int(out[0]) if total and table[_HEADER + 2 * n_inputs] == CHOICE else 0


FIRST_NETWORK = np.empty(0, np.int64)


def workspace(table: np.ndarray, networks: Networks) -> np.ndarray:
    """Table, scratch rows and code in one array: each array passed adds to the cost of a call."""
    code_row = -(-len(table) // ROW) + networks.n_rows + int(table[1])
    memory = rows(code_row - (-len(networks.code) // ROW)).ravel()
    memory[: len(table)] = table
    memory[3] = networks.n_rows
    memory[code_row * ROW :].view(np.int32)[: len(networks.code)] = networks.code
    return memory
