"""What the compiled driver promises to an environment, seen from one that is written in Python."""

import ctypes

import numpy as np

from neatgym import Population
from neatgym.compiler.fusion import OBSERVATION, REWARD, STREAM, TERMINATED
from neatgym.native.lanes import ROW, rows
from neatgym.network.control import SWITCH, Head, control_table
from neatgym.rollout.compiled.driver import LANE_TABLE_ROWS, Work, World, drive

ADVANCE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 2)
STEPS_LEFT = OBSERVATION  # the only row of state
ACTION = OBSERVATION + 1
LIMIT = 20


def test_a_lane_is_flagged_as_terminated_exactly_while_it_has_no_live_episode():
    networks = Population(1, 1, {"population": {"size": 7}}).ask()
    durations = np.random.default_rng(0).integers(1, 2 * LIMIT, 31)
    starts = np.zeros((len(durations), ACTION - STREAM), np.float32)
    starts[:, STEPS_LEFT - STREAM] = durations
    world = rows(ACTION + 1)
    lanes_stepped = []

    @ADVANCE
    def advance(*_):
        live = world[TERMINATED] == 0
        lanes_stepped.append(live.sum())
        world[STEPS_LEFT, live] -= 1
        world[REWARD, live] = 1
        world[TERMINATED, live] = world[STEPS_LEFT, live] == 0
        return 1

    n_jobs = len(networks) * len(durations)
    work = Work(
        code=networks.code,
        program_start=networks.start,
        n_memory=0,
        table=control_table(np.zeros(1), np.ones(1), [Head(SWITCH)]),
        world=World(
            starts.view(np.uint32), ctypes.cast(advance, ctypes.c_void_p).value, len(world)
        ),
        which_start=np.tile(np.arange(len(durations)), (len(networks), 1)),
        queue=np.array([0, n_jobs]),
        returns=np.zeros(n_jobs),
        lengths=np.zeros(n_jobs, np.int64),
        seen=np.zeros((0, 0, 0), np.float32),
        limit=LIMIT,
        last=np.zeros((n_jobs, 1), np.float32),
        last_row=STEPS_LEFT,
    )
    drive(
        work,
        np.zeros(1, np.float32),
        world,
        rows(networks.n_rows),
        np.zeros(LANE_TABLE_ROWS * ROW, np.int64),
    )

    expected = np.tile(np.minimum(durations, LIMIT), len(networks))
    assert np.array_equal(work.lengths, expected)
    assert np.array_equal(work.returns, expected)
    assert np.array_equal(work.last[:, 0], np.tile(durations, len(networks)) - expected)
    assert sum(lanes_stepped) == expected.sum()
