"""From observations to actions: scale the inputs, run a network, and decode its outputs.

Kernels get the scaling and the action heads as one float32 array, the control table: a header,
each input's shift, each input's scale, then the fields of each `Head`.
"""

import math
from typing import NamedTuple

import numpy as np

from neatgym.native.jit import helper, inlined, locked_kernel
from neatgym.native.lanes import LANES, ROW, VECTOR, each_lane, rows
from neatgym.native.maths import at_least, clip
from neatgym.native.pointers import Pointer, pointer, viewed
from neatgym.native.single import single
from neatgym.network.forward import PROGRAMS_WEIGHTS, forward, rows_to_samples, samples_to_rows
from neatgym.network.networks import Networks

# The kinds of action head.
CHOICE = 0  # the index of the largest of `width` outputs
SWITCH = 1  # 1 for a positive output, and otherwise 0
RANGE = 2  # clip(middle + half * clip(output, -reach, reach), low, high), with NaN read as 0


class Head(NamedTuple):
    """How some consecutive outputs become one number of the action. See the kinds above."""

    kind: int
    width: int = 1
    reach: float = 0.0
    middle: float = 0.0
    half: float = 0.0
    low: float = 0.0
    high: float = 0.0


# The words of a head in a control table.
_KIND = Head._fields.index("kind")
_WIDTH = Head._fields.index("width")
_REACH = Head._fields.index("reach")
_MIDDLE = Head._fields.index("middle")
_HALF = Head._fields.index("half")
_LOW = Head._fields.index("low")
_HIGH = Head._fields.index("high")
_HEAD_WORDS = len(Head._fields)

# The words of a control table's header. The last three are used only in a workspace.
_N_INPUTS = 0
_N_OUTPUTS = 1
_N_HEADS = 2
_TABLE_LENGTH = 3
_N_VALUE_ROWS = 4
_N_MEMORY = 5
NON_FINITE_FLAG = 6  # `act` sets it to 1 if it is given `programs` and a NaN or infinite input
_HEADER_WORDS = 7

_LOWEST = np.finfo(np.float32).min
FIRST_NETWORK = np.empty(0, np.int64)  # as `programs`, makes `act` use one network for all


class ActArguments(NamedTuple):
    """The argument `x` of `act`, and views of its blocks, each with a row for each sample."""

    x: np.ndarray
    observations: np.ndarray
    state: np.ndarray
    masks: np.ndarray


def act_arguments(networks: Networks, batch: int, masked: bool) -> ActArguments:
    """All zero. A block that is not needed has no columns."""
    widths = (
        networks.n_inputs,
        networks.n_memory,
        networks.n_outputs if masked else 0,
    )
    x = np.zeros(batch * sum(widths), np.float32)
    blocks = np.split(x, batch * np.cumsum(widths[:-1]))
    return ActArguments(x, *(block.reshape(batch, n) for block, n in zip(blocks, widths)))


def control_table(shift: np.ndarray, scale: np.ndarray, heads: list[Head]) -> np.ndarray:
    """Pack the scaling and the action heads for kernels.

    Args:
        shift: (n_inputs,). A network's input is (observation - shift) * scale.
        scale: (n_inputs,).
        heads: One for each number of the action, in the order of the outputs.

    Returns:
        A flat float32 array.
    """
    header = np.zeros(_HEADER_WORDS)
    header[_N_INPUTS] = len(shift)
    header[_N_OUTPUTS] = sum(head.width for head in heads)
    header[_N_HEADS] = len(heads)
    header[_TABLE_LENGTH] = _HEADER_WORDS + len(shift) + len(scale) + _HEAD_WORDS * len(heads)
    return np.concatenate((header, shift, scale, np.ravel(heads))).astype(np.float32)


def workspace(table: np.ndarray, networks: Networks) -> np.ndarray:
    """All the memory that `act` needs, as one array: each array passed slows a call down.

    Returns:
        A flat float32 array of whole rows: the control table, scratch for the nodes' values,
        scratch for the actions, then the networks' code.
    """
    table_rows = math.ceil(len(table) / ROW)
    code_rows = math.ceil(len(networks.code) / ROW)
    n_value_rows = networks.n_rows + networks.n_memory
    first_code_row = table_rows + n_value_rows + int(table[_N_HEADS])
    memory = rows(first_code_row + code_rows).ravel()
    memory[: len(table)] = table
    memory[_N_VALUE_ROWS] = n_value_rows
    memory[_N_MEMORY] = networks.n_memory
    code = memory[first_code_row * ROW :].view(np.int32)
    code[: len(networks.code)] = networks.code
    return memory


@inlined
def _scale(lane: int, raw: Pointer, shift: float, scale: float, out: Pointer) -> None:
    out[lane] = (raw[lane] - shift) * scale


@helper
def scale_inputs(table: Pointer, raw: Pointer, values: Pointer, count: int) -> None:
    """Fill the input rows of `values` from the observation rows `raw`, which may be the same."""
    n_inputs = int(table[_N_INPUTS])
    for index in range(n_inputs):
        shift = table[_HEADER_WORDS + index]
        scale = table[_HEADER_WORDS + n_inputs + index]
        for offset in range(index * ROW, index * ROW + count, VECTOR):
            each_lane(_scale, (raw + offset, shift, scale, values + offset))


@single
def _start_argmax(lane: int, best: Pointer, action: Pointer) -> None:
    best[lane] = at_least(best[lane], -np.inf)  # so that a NaN loses to any number
    action[lane] = 0.0


@inlined
def _update_argmax(
    lane: int, best: Pointer, output: Pointer, index: float, action: Pointer
) -> None:
    best_value = best[lane]
    value = output[lane]
    best_index = action[lane]
    best[lane] = value if value > best_value else best_value
    action[lane] = index if value > best_value else best_index


@single
def _decode_switch(lane: int, output: Pointer, action: Pointer) -> None:
    action[lane] = 1.0 if output[lane] > 0.0 else 0.0


@single
def _decode_range(lane: int, output: Pointer, head: Pointer, action: Pointer) -> None:
    value = output[lane]
    number = value if value == value else 0.0  # only NaN differs from itself
    limited = clip(number, -head[_REACH], head[_REACH])
    action[lane] = clip(head[_MIDDLE] + head[_HALF] * limited, head[_LOW], head[_HIGH])


@helper
def mask_outputs(table: Pointer, values: Pointer, mask: Pointer, stride: int) -> None:
    """Keep `decode_outputs` from choosing, in one lane, an action whose flag in `mask` is 0.

    The flags are `stride` numbers apart. A head with no legal action chooses its first.
    """
    outputs = values + int(table[_N_INPUTS]) * ROW
    for index in range(int(table[_N_OUTPUTS])):
        legal = at_least(outputs[index * ROW], _LOWEST)  # so that even a NaN beats a masked one
        outputs[index * ROW] = legal if mask[index * stride] else np.float32(-np.inf)


@helper
def decode_outputs(table: Pointer, values: Pointer, actions: Pointer, count: int) -> None:
    """Fill a row of `actions` for each head. This overwrites output rows of `values`."""
    n_inputs = int(table[_N_INPUTS])
    outputs = values + n_inputs * ROW
    head = table + (_HEADER_WORDS + 2 * n_inputs)
    for _ in range(int(table[_N_HEADS])):
        width = int(head[_WIDTH])
        for lane in range(0, count, VECTOR):
            output = outputs + lane
            action = actions + lane
            if head[_KIND] == RANGE:
                each_lane(_decode_range, (output, head, action))
            elif head[_KIND] == SWITCH:
                each_lane(_decode_switch, (output, action))
            else:
                each_lane(_start_argmax, (output, action))
                for index in range(1, width):
                    other = output + index * ROW
                    each_lane(_update_argmax, (output, other, np.float32(index), action))
        outputs = outputs + width * ROW
        head = head + _HEAD_WORDS
        actions = actions + ROW


@locked_kernel
def act(memory: np.ndarray, programs: np.ndarray, x: np.ndarray, out: np.ndarray) -> int:
    """Compute the actions for a batch of observations.

    Args:
        memory: From `workspace`.
        programs: int64 (batch,): where in the code each observation's network starts. Or
            FIRST_NETWORK.
        x: float32, up to three blocks. First the observations (batch, n_inputs), not yet scaled.
            Then the state (batch, n_memory), which is updated in place. Last, if there are any,
            the masks (batch, n_outputs).
        out: (batch * n_heads,), filled with each head's number.

    Returns:
        out[0] if the first head is a CHOICE, and otherwise 0. That saves a caller with one
        Discrete action from reading the array.
    """
    table = pointer(memory)
    n_inputs = int(table[_N_INPUTS])
    n_outputs = int(table[_N_OUTPUTS])
    n_heads = int(table[_N_HEADS])
    n_memory = int(table[_N_MEMORY])
    table_rows = (int(table[_TABLE_LENGTH]) + ROW - 1) // ROW
    values = table + table_rows * ROW
    actions = values + int(table[_N_VALUE_ROWS]) * ROW
    code = viewed(actions + n_heads * ROW, np.int32)
    batch = len(out) // n_heads
    states = pointer(x) + batch * n_inputs
    masks = states + batch * n_memory
    if len(programs):
        for index in range(batch * n_inputs):
            if not np.isfinite(x[index]):
                table[NON_FINITE_FLAG] = 1.0
    for sample in range(0, batch, LANES):
        count = min(LANES, batch - sample)
        samples_to_rows(pointer(x) + sample * n_inputs, n_inputs, count, values)
        scale_inputs(table, values, values, count)
        if n_memory:
            samples_to_rows(states + sample * n_memory, n_memory, count, values + n_memory * ROW)
        if len(programs):
            for lane in range(count):
                forward(code + programs[sample + lane], values + lane, 1, PROGRAMS_WEIGHTS)
        else:
            forward(code, values, count, PROGRAMS_WEIGHTS)
        if n_memory:
            rows_to_samples(values, n_memory, count, states + sample * n_memory)
        if len(x) > batch * (n_inputs + n_memory):
            for lane in range(count):
                mask_outputs(table, values + lane, masks + (sample + lane) * n_outputs, 1)
        decode_outputs(table, values, actions, count)
        rows_to_samples(actions, n_heads, count, pointer(out) + sample * n_heads)
    first_head = table + (_HEADER_WORDS + 2 * n_inputs)
    return int(out[0]) if batch and first_head[_KIND] == CHOICE else 0
