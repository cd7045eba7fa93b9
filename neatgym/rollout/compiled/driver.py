"""The kernel that plays episodes of a compiled environment, networks included.

Lanes hold (network, episode) jobs in order, so those of one network lie side by side and share a
forward pass, while the environment steps all lanes at once. Whenever a vector's worth of lanes
has finished, the rest close ranks and new jobs fill the end.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from neatgym.compiler.fusion import OBSERVATION, REWARD, SIGNATURE, STREAM, TERMINATED
from neatgym.native.jit import helper, inlined, kernel
from neatgym.native.lanes import LANES, ROW, VECTOR, each_lane, nonzero_lanes
from neatgym.native.pointers import Pointer, fetch_add, pointer, viewed
from neatgym.network.control import decode_outputs, scale_inputs
from neatgym.network.forward import forward

# Rows of a thread's int64 ledger. Each lane has a column in the first four.
_JOB, _PROGRAM, _STARTED, _TOTAL, _RUNS = (row * ROW for row in range(5))
LEDGER_ROWS = 5
_ONE = np.uint64(1)


class Work(NamedTuple):
    """What the threads share. Job j is network j // len(starts) on episode j % len(starts)."""

    code: np.ndarray
    program_start: np.ndarray
    table: np.ndarray  # from `control_table`
    params: np.ndarray
    starts: np.ndarray  # uint32 (episodes, rows): each one's world after reset, from STREAM on
    queue: np.ndarray  # int64: the next job that no thread has claimed, and where to stop
    returns: np.ndarray  # flat, by job
    lengths: np.ndarray
    advance: int  # address of the environment's function
    limit: int  # steps in an episode


@intrinsic
def _call(_: Any, address: Any, world: Any, params: Any, count: Any, resetting: Any) -> tuple:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [arg.type for arg in args[1:]])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.int64(types.int64, *SIGNATURE.args), build


@inlined
def _tally(lane: int, world: Pointer, ledger: Pointer) -> None:
    viewed(ledger, np.float64)[_TOTAL + lane] += world[REWARD * ROW + lane]


@inlined
def _overdue(ledger: Pointer, alive: np.uint64, latest_start: int) -> np.uint64:
    """The live lanes that started at or before a tick. The oldest are always the lowest."""
    younger = alive
    while younger and ledger[_STARTED + np.int64(trailing_zeros(younger))] <= latest_start:
        younger &= younger - _ONE
    return alive ^ younger


@helper
def _close_ranks(world: Pointer, ledger: Pointer, n_rows: int, alive: np.uint64) -> int:
    """Move the live lanes to the front, in order, and return their number."""
    count = 0
    while alive:
        lane = np.int64(trailing_zeros(alive))
        alive &= alive - _ONE
        if lane != count:
            for row in range(0, n_rows * ROW, ROW):
                world[row + count] = world[row + lane]
            for row in range(0, _RUNS, ROW):
                ledger[row + count] = ledger[row + lane]
        count += 1
    return count


@helper
def _find_runs(ledger: Pointer, count: int) -> int:
    """Note the lane at which each network's run of lanes starts, and return the number of runs."""
    n_runs = 1
    ledger[_RUNS] = 0
    for lane in range(1, count):
        ledger[_RUNS + n_runs] = lane
        n_runs += ledger[_PROGRAM + lane] != ledger[_PROGRAM + lane - 1]
    ledger[_RUNS + n_runs] = count
    return n_runs


@kernel
def drive(work: Work, world_rows: np.ndarray, value_rows: np.ndarray, book: np.ndarray) -> int:
    """Play jobs until the queue is empty.

    Returns the steps that all lanes took, idle ones included, or -1 if the environment raised.
    """
    world, values, ledger = pointer(world_rows), pointer(value_rows), pointer(book)
    table, code, queue = pointer(work.table), pointer(work.code), pointer(work.queue)
    n_episodes, n_rows = work.starts.shape
    carried, actions = viewed(world + STREAM * ROW, np.uint32), world + (STREAM + n_rows) * ROW
    job = claimed = count = n_runs = lane_steps = tick = 0
    alive, idle, more = np.uint64(0), VECTOR, True
    while True:
        if idle >= VECTOR or not alive:
            count = _close_ranks(carried, ledger, n_rows, alive)
            while more and count < LANES:
                if job == claimed:
                    job = fetch_add(queue, VECTOR)
                    claimed = min(job + VECTOR, queue[1])
                    more = job < claimed
                    continue
                network = job // n_episodes
                start = pointer(work.starts) + (job - network * n_episodes) * n_rows
                for row in range(n_rows):
                    carried[row * ROW + count] = start[row]
                ledger[_JOB + count], ledger[_PROGRAM + count] = job, work.program_start[network]
                ledger[_STARTED + count], ledger[_TOTAL + count] = tick, 0
                job, count = job + 1, count + 1
            if not count:
                return lane_steps
            n_runs = _find_runs(ledger, count)
            alive, idle = ~np.uint64(0) >> np.uint64(LANES - count), 0

        scale_inputs(table, world + OBSERVATION * ROW, values, count)
        for run in range(n_runs):
            lane = ledger[_RUNS + run]
            forward(code + ledger[_PROGRAM + lane], values + lane, ledger[_RUNS + run + 1] - lane)
        decode_outputs(table, values, actions, count)
        if not _call(work.advance, world, pointer(work.params), count, 0):
            return -1
        for lane in range(0, count, VECTOR):
            each_lane(_tally, (world + lane, ledger + lane))
            lane_steps += VECTOR

        tick += 1
        ended = nonzero_lanes(world + TERMINATED * ROW) & alive
        ended |= _overdue(ledger, alive, tick - work.limit)
        alive ^= ended
        while ended:
            lane = np.int64(trailing_zeros(ended))
            ended &= ended - _ONE
            idle += 1
            pointer(work.returns)[ledger[_JOB + lane]] = viewed(ledger, np.float64)[_TOTAL + lane]
            pointer(work.lengths)[ledger[_JOB + lane]] = tick - ledger[_STARTED + lane]
