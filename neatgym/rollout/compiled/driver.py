"""The kernel that runs episodes of a compiled environment, networks included.

A job is one network on one episode. Jobs fill the SIMD lanes in order, so those of one network
lie side by side and share a forward pass, as do those of networks that are `Alike`. The
environment steps all lanes at once. Whenever an eighth of the lanes has finished, the live lanes
move to the front and new jobs fill the rest.

Before a step, the world's TERMINATED row is 0 in every live lane. It is set to 1 in every other
lane, so an environment that skips those lanes is never stepped after an episode's end. An
environment may set it below 0 to give an episode up; that number then stands for its length.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from neatgym.compiler.fusion import OBSERVATION, REWARD, STREAM, TERMINATED
from neatgym.native.background import BackgroundCompile
from neatgym.native.jit import helper, inlined, kernel
from neatgym.native.lanes import LANES, ROW, VECTOR, each_lane, nonzero_lanes, rows
from neatgym.native.pointers import Pointer, call_address, fetch_add, pointer, viewed
from neatgym.network.control import decode_outputs, mask_outputs, scale_inputs
from neatgym.network.forward import PROGRAMS_WEIGHTS, forward, remember
from neatgym.rollout.compiled.alike import NONE_ALIKE, Alike
from neatgym.rollout.compiled.one_hot import NOT_ONE_HOT, OneHot, pick_weights

# The rows of a thread's int64 lane table, as offsets. Each lane has a column in the first four.
_JOB = 0 * ROW
_PROGRAM = 1 * ROW  # where the lane's network starts in the code
_FIRST_STEP = 2 * ROW  # the thread's step count when the episode started
_RETURN = 3 * ROW  # the sum of its rewards so far, as float64 bits
_BATCH_START = 4 * ROW  # the first lane of each batch: adjacent lanes that share a forward pass
_LOADED = 5 * ROW  # the complement of the _PROGRAM whose weights the lane's rows hold
LANE_TABLE_ROWS = 6
NOTHING_SEEN = np.empty((0, 0, 0), np.float32)  # as `Work.seen`

_QUEUE_END = 1  # index into Work.queue
_ONE = np.uint64(1)  # with a plain 1, numba would not keep a bit mask unsigned


class World(NamedTuple):
    """A compiled environment, and where its episodes start."""

    starts: np.ndarray  # uint32 (seeds, rows): each one's world after reset, from STREAM on
    advance: int  # the address of its function, which returns 0 if it raised
    n_rows: int
    width: int = LANES  # lanes in use at once, a multiple of VECTOR
    has_float64_rewards: bool = False  # they take its last two rows, and not REWARD
    mask_row: int = 0  # the first of the rows that flag legal actions; 0 if all are legal


class Work(NamedTuple):
    """What the threads share. The jobs are the cells of `which_start`, row by row."""

    code: np.ndarray  # Networks.code
    program_start: np.ndarray  # Networks.start
    n_memory: int  # Networks.n_memory
    table: np.ndarray  # from `control_table`
    world: World
    which_start: np.ndarray  # int64 (networks, episodes): a row of `world.starts`
    queue: np.ndarray  # int64 (2,): the next job that no thread has claimed, and where to stop
    returns: np.ndarray  # float64 (jobs,), filled in
    lengths: np.ndarray  # int64 (jobs,), filled in
    seen: np.ndarray  # float32 (jobs, limit, rows), filled with observations; or empty
    limit: int  # the most steps in an episode
    last: np.ndarray  # float32 (jobs, n), filled with n rows of the world as each episode ends
    last_row: int  # the first of those
    one_hot: OneHot = NOT_ONE_HOT  # for a world whose observation is one row with an index
    alike: Alike = NONE_ALIKE


@inlined
def _add_reward(lane: int, rewards: Pointer, lane_table: Pointer) -> None:
    viewed(lane_table, np.float64)[_RETURN + lane] += rewards[lane]


@inlined
def _truncated_lanes(lane_table: Pointer, live: np.uint64, latest_start: int) -> np.uint64:
    """The live lanes that started at or before a step. The oldest lanes are always the lowest."""
    younger = live
    while younger and lane_table[_FIRST_STEP + np.int64(trailing_zeros(younger))] <= latest_start:
        younger &= younger - _ONE  # clears the lowest bit
    return live ^ younger


@helper
def _compact_lanes(
    state: Pointer,
    n_rows: int,
    memory: Pointer,
    n_memory: int,
    lane_table: Pointer,
    live: np.uint64,
) -> int:
    """Move the live lanes to the front, in order, and return their number."""
    count = 0
    while live:
        lane = np.int64(trailing_zeros(live))
        live &= live - _ONE
        if lane != count:
            for row in range(0, n_rows * ROW, ROW):
                state[row + count] = state[row + lane]
            for row in range(0, n_memory * ROW, ROW):
                memory[row + count] = memory[row + lane]
            for row in range(0, _BATCH_START, ROW):
                lane_table[row + count] = lane_table[row + lane]
        count += 1
    return count


@helper
def _find_batches(lane_table: Pointer, count: int, alike_start: int) -> int:
    """Fill the _BATCH_START row, ending it with `count`, and return the number of batches."""
    lane_table[_BATCH_START] = 0
    n_batches = 1
    for lane in range(1, count):
        # Always store, and count only at a new network: a branch here is often mispredicted.
        lane_table[_BATCH_START + n_batches] = lane
        previous = lane_table[_PROGRAM + lane - 1]
        n_batches += (lane_table[_PROGRAM + lane] != previous) & (previous < alike_start)
    lane_table[_BATCH_START + n_batches] = count
    return n_batches


@helper
def _load_all_weights(
    alike: Alike, code: Pointer, weights: Pointer, lane_table: Pointer, first: int, end: int
) -> None:
    words = pointer(alike.value_words)
    for lane in range(first, end):
        program = lane_table[_PROGRAM + lane]
        if lane_table[_LOADED + lane] != ~program:
            lane_table[_LOADED + lane] = ~program
            for row in range(len(alike.value_words)):
                weights[row * ROW + lane] = code[program + words[row]]


@helper
def _record_observations(
    seen: np.ndarray, world: Pointer, lane_table: Pointer, live: np.uint64, step: int
) -> None:
    while live:
        lane = np.int64(trailing_zeros(live))
        live &= live - _ONE
        job = lane_table[_JOB + lane]
        age = step - lane_table[_FIRST_STEP + lane]
        for index in range(seen.shape[2]):
            seen[job, age, index] = world[(OBSERVATION + index) * ROW + lane]


@helper
def _pick_all_weights(
    one_hot: OneHot,
    n_episodes: int,
    world: Pointer,
    values: Pointer,
    lane_table: Pointer,
    live: np.uint64,
) -> None:
    while live:
        lane = np.int64(trailing_zeros(live))
        live &= live - _ONE
        job = lane_table[_JOB + lane]
        index = np.int64(world[OBSERVATION * ROW + lane])
        pick_weights(one_hot, job // n_episodes, job, index, values + lane)


@kernel
def drive(
    work: Work,
    params: np.ndarray,
    world_rows: np.ndarray,
    value_rows: np.ndarray,
    lane_rows: np.ndarray,
) -> int:
    """Run jobs until the queue is empty. Each thread calls this with scratch of its own.

    Args:
        work: The jobs, and the arrays for their results.
        params: float32, for the environment's function.
        world_rows: Scratch from `lanes.rows`, with the environment's rows.
        value_rows: Scratch from `lanes.rows`, with the networks' `n_rows + n_memory` rows, and
            then one for each of `work.alike.value_words`.
        lane_rows: Scratch for the lane table: int64 (LANE_TABLE_ROWS * ROW,).

    Returns:
        The steps that all lanes took, idle ones included, or -1 if the environment raised.
    """
    world = pointer(world_rows)
    values = pointer(value_rows)
    lane_table = pointer(lane_rows)
    table = pointer(work.table)
    code = pointer(work.code)
    queue = pointer(work.queue)
    n_episodes = work.which_start.shape[1]
    n_state_rows = work.world.starts.shape[1]
    width = work.world.width
    refill = width // VECTOR
    state = viewed(world + STREAM * ROW, np.uint32)  # the rows that last from step to step
    actions = world + (STREAM + n_state_rows) * ROW
    n_memory = work.n_memory
    memory = values + n_memory * ROW
    weight_rows = (value_rows.shape[0] - len(work.alike.value_words)) * ROW
    masks = world + work.world.mask_row * ROW
    n_last = work.last.shape[1]
    terminated = world + TERMINATED * ROW
    float64_rewards = viewed(world + (work.world.n_rows - 2) * ROW, np.float64)

    job = 0
    claimed_end = 0  # this thread has claimed the jobs from `job` up to here
    jobs_left = True
    count = 0  # lanes in use, finished ones included
    live = np.uint64(0)  # a bit for each lane whose episode goes on
    n_finished = 0
    n_batches = 0
    last_weights = PROGRAMS_WEIGHTS  # of the last batch
    step = 0
    lane_steps = 0
    while True:
        # Replace finished lanes with new jobs.
        if n_finished >= refill or not live:
            count = _compact_lanes(state, n_state_rows, memory, n_memory, lane_table, live)
            while jobs_left and count < width:
                if job == claimed_end:
                    job = fetch_add(queue, refill)
                    claimed_end = min(job + refill, queue[_QUEUE_END])
                    jobs_left = job < claimed_end
                    continue
                network = job // n_episodes
                start = pointer(work.world.starts) + pointer(work.which_start)[job] * n_state_rows
                for row in range(n_state_rows):
                    state[row * ROW + count] = start[row]
                for row in range(n_memory):
                    memory[row * ROW + count] = 0.0
                lane_table[_JOB + count] = job
                lane_table[_PROGRAM + count] = work.program_start[network]
                lane_table[_FIRST_STEP + count] = step
                lane_table[_RETURN + count] = 0
                job += 1
                count += 1
            if not count:
                return lane_steps
            for lane in range(ROW):
                terminated[lane] = np.float32(0.0) if lane < count else np.float32(1.0)
            n_batches = _find_batches(lane_table, count, work.alike.start)
            first = lane_table[_BATCH_START + n_batches - 1]
            last_weights = PROGRAMS_WEIGHTS
            if lane_table[_PROGRAM + first] != lane_table[_PROGRAM + count - 1]:
                last_weights = weight_rows
                weights = viewed(values + weight_rows, np.int32)
                _load_all_weights(work.alike, code, weights, lane_table, first, count)
            live = ~np.uint64(0) >> np.uint64(LANES - count)
            n_finished = 0

        # Choose the actions, and step the environment.
        if len(work.seen):
            _record_observations(work.seen, world, lane_table, live, step)
        if len(work.one_hot.runs):
            _pick_all_weights(work.one_hot, n_episodes, world, values, lane_table, live)
        else:
            scale_inputs(table, world + OBSERVATION * ROW, values, count)
        for batch in range(n_batches):
            lane = lane_table[_BATCH_START + batch]
            batch_size = lane_table[_BATCH_START + batch + 1] - lane
            own = last_weights if batch == n_batches - 1 else PROGRAMS_WEIGHTS
            forward(code + lane_table[_PROGRAM + lane], values + lane, batch_size, own)
        if n_memory:
            remember(values, n_memory, count)
        if work.world.mask_row:
            for lane in range(count):
                mask_outputs(table, values + lane, masks + lane, ROW)
        decode_outputs(table, values, actions, count)
        if not call_address(work.world.advance, (world, pointer(params), count, 0)):
            return -1
        for lane in range(0, count, VECTOR):
            if work.world.has_float64_rewards:
                each_lane(_add_reward, (float64_rewards + lane, lane_table + lane))
            else:
                each_lane(_add_reward, (world + (REWARD * ROW + lane), lane_table + lane))
            lane_steps += VECTOR
        step += 1

        # Record the episodes that have ended.
        ended = nonzero_lanes(terminated) & live
        ended |= _truncated_lanes(lane_table, live, step - work.limit)
        live ^= ended
        while ended:
            ended_lane = np.int64(trailing_zeros(ended))
            ended &= ended - _ONE
            given_up = min(np.int64(terminated[ended_lane]), 0)
            terminated[ended_lane] = 1.0
            n_finished += 1
            column = lane_table + ended_lane
            pointer(work.returns)[column[_JOB]] = viewed(column, np.float64)[_RETURN]
            pointer(work.lengths)[column[_JOB]] = given_up or step - column[_FIRST_STEP]
            last = pointer(work.last) + column[_JOB] * n_last
            for row in range(n_last):
                last[row] = world[(work.last_row + row) * ROW + ended_lane]


def warm_up() -> None:
    """Compile or load the kernel, by running it on an empty queue."""
    longs = np.zeros(2, np.int64)
    floats = np.zeros(2, np.float32)
    work = Work(
        code=np.zeros(2, np.int32),
        program_start=longs,
        n_memory=0,
        table=floats,
        world=World(np.zeros((0, 0), np.uint32), advance=0, n_rows=STREAM),
        which_start=np.zeros((1, 1), np.int64),
        queue=longs,
        returns=np.zeros(0),
        lengths=longs,
        seen=NOTHING_SEEN,
        limit=0,
        last=np.zeros((0, 0), np.float32),
        last_row=0,
    )
    drive(work, floats, rows(STREAM), rows(1), np.zeros(LANE_TABLE_ROWS * ROW, np.int64))


BACKGROUND = BackgroundCompile(drive, warm_up)  # it is the largest kernel, and is needed last
