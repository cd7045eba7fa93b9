"""The compiled engine: SIMD across episodes, and threads that share one queue of them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from gymnasium.spaces import Discrete

from neatgym.compiler.compiled_env import World
from neatgym.compiler.fusion import OBSERVATION, STREAM, TERMINATED
from neatgym.compiler.random_stream import episode_keys
from neatgym.compiler.sim import Sim
from neatgym.environment.preprocessor import Preprocessor
from neatgym.native.lanes import LANES, ROW, rows
from neatgym.network.networks import Networks
from neatgym.rollout.compiled.driver import LANE_TABLE_ROWS, Work, drive
from neatgym.rollout.engine import UNCUT, Episodes, Poll
from neatgym.rollout.survey import SURVEY_STEPS

_WORK_A_CALL = 4e9  # steps times words of network, at worst; so that Ctrl-C is answered


class CompiledEngine:
    name = "compiled"

    def __init__(
        self,
        sim: Sim,
        params: dict[str, float],
        limit: int,
        workers: int,
        poll: Poll = lambda: None,
    ) -> None:
        self._sim, self._limit, self._workers, self._poll = sim, limit, workers, poll
        self._world = World(sim, params)
        self._threads: ThreadPoolExecutor | None = None
        self.live_steps = self.lane_steps = 0  # their ratio says how full the lanes are

    def _starts(self, seeds: np.ndarray) -> np.ndarray:
        """Reset once for each seed; all networks then start from copies."""
        carried = self._world.rows.view(np.uint32)[STREAM : self._world.plan.action_row]
        starts, keys = np.empty((len(seeds), len(carried)), np.uint32), episode_keys(seeds)
        for first in range(0, len(seeds), LANES):
            count = min(LANES, len(seeds) - first)
            carried[0, :count] = keys[first : first + count]
            self._world.advance(count, resetting=True)
            starts[first : first + count] = carried[:, :count].T
        return starts

    def survey(self, seeds: np.ndarray) -> np.ndarray:
        world, plan, count = self._world.rows, self._world.plan, len(seeds)
        rng, space = np.random.default_rng(seeds), self._sim.action_space
        shape = min(self._limit, SURVEY_STEPS), plan.n_actions, count
        actions: np.ndarray
        if isinstance(space, Discrete):
            actions = rng.integers(int(space.n), size=shape)
        else:
            low, high = (np.nan_to_num(end, posinf=1, neginf=-1) for end in (space.low, space.high))
            actions = rng.uniform(low.reshape(-1, 1), np.maximum(low, high).reshape(-1, 1), shape)
        self._starts(seeds)
        alive, seen = np.ones(count, bool), []
        for action in actions:
            seen.append(world[OBSERVATION : plan.state_row, :count].T[alive])
            world[plan.action_row :, :count] = action
            self._world.advance(count, resetting=False)
            alive &= world[TERMINATED, :count] == 0
            if not alive.any():
                break
        return np.concatenate(seen)

    def play(
        self, preprocessor: Preprocessor, networks: Networks, seeds: np.ndarray, cut: int = UNCUT
    ) -> Episodes:
        episodes, queue = Episodes.empty(len(networks), len(seeds)), np.zeros(2, np.int64)
        work = Work(
            networks.code,
            networks.start,
            preprocessor.table,
            self._world.params,
            self._starts(seeds),
            queue,
            episodes.returns.ravel(),
            episodes.lengths.ravel(),
            self._world.address,
            min(self._limit, cut),
        )

        def share() -> int:
            ledger = np.zeros(LANE_TABLE_ROWS * ROW, np.int64)
            return drive(work, rows(len(self._world.rows)), rows(networks.n_rows), ledger)

        cost = work.limit * (100 + len(networks.code) / len(networks))
        slab = max(LANES, int(_WORK_A_CALL / cost)) * self._workers
        for first in range(0, len(work.returns), slab):
            self._poll()
            queue[:] = first, min(first + slab, len(work.returns))
            helpers = min(self._workers - 1, (queue[1] - first - 1) // LANES)
            if helpers and self._threads is None:
                self._threads = ThreadPoolExecutor(self._workers - 1)
            others = [self._threads.submit(share) for _ in range(helpers) if self._threads]
            lane_steps = [share(), *(other.result() for other in others)]
            if min(lane_steps) < 0:
                raise self._world.failure()
            self.lane_steps += sum(lane_steps)
        self.live_steps += int(episodes.lengths.sum())
        return episodes

    def warm_up(self) -> None:
        """Compile or load the driver, by running it on an empty queue."""
        words, longs, floats = (np.zeros(2, kind) for kind in (np.int32, np.int64, np.float32))
        starts = self._starts(longs)
        work = Work(words, longs, floats, floats, starts, longs, np.zeros(0), longs, 0, 0)
        drive(work, rows(1), rows(1), longs)

    def close(self) -> None:
        if self._threads is not None:
            self._threads.shutdown()
            self._threads = None
