"""The compiled engine: SIMD across episodes, and threads that share one queue of them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from gymnasium.spaces import Discrete

from neatgym.compiler.lanes import CompiledCodeError, SimLanes
from neatgym.compiler.random_stream import episode_keys
from neatgym.compiler.sim import Sim
from neatgym.native.lanes import LANES, ROW, VECTOR, rows
from neatgym.rollout.compiled.driver import LANE_TABLE_ROWS, Work, drive
from neatgym.rollout.engine import Agents, Episodes, RolloutOptions, seed_grid

# A kernel call does at most this many steps times words of network, so that Ctrl-C is answered.
_WORK_A_CALL = 4e9
_WORK_A_SECOND = 4e9  # on a slow machine; it sizes the calls before a deadline
_WORDS_A_STEP = 100  # what the environment costs, counted as words of network
_NOTHING_SEEN = np.empty((0, 0, 0), np.float32)


class CompiledEngine:
    """Attributes `live_steps` and `lane_steps` count steps; their ratio is how full lanes are."""

    name = "compiled"
    lanes = VECTOR

    def __init__(self, sim: Sim, params: dict[str, float], workers: int) -> None:
        self._sim = sim
        self._workers = workers
        self._lanes = SimLanes(sim, params)
        self._threads: ThreadPoolExecutor | None = None
        self.live_steps = 0
        self.lane_steps = 0

    def sample_observations(
        self, seeds: np.ndarray, options: RolloutOptions, agents: Agents | None = None
    ) -> np.ndarray:
        if agents is None:
            return self._observe_random_play(seeds, options)
        seen = np.empty((len(seeds), options.max_steps, agents.networks.n_inputs), np.float32)
        lengths = self._play(agents, seeds[:, None], options, seen).lengths
        return seen[np.arange(options.max_steps) < lengths]

    def _observe_random_play(self, seeds: np.ndarray, options: RolloutOptions) -> np.ndarray:
        lanes = self._lanes
        count = len(seeds)
        lanes.reset(episode_keys(seeds))
        alive = np.ones(count, bool)
        observations = []
        for actions in self._random_actions(seeds, options.max_steps):
            observations.append(lanes.observation[:, :count].T[alive])
            lanes.action[:, :count] = actions
            lanes.step(count)
            alive &= lanes.terminated[:count] == 0
            if not alive.any():
                break
        return np.concatenate(observations)

    def _random_actions(self, seeds: np.ndarray, steps: int) -> np.ndarray:
        """(steps, numbers of an action, episodes)."""
        rng = np.random.default_rng(seeds)
        space = self._sim.action_space
        shape = steps, len(self._lanes.action), len(seeds)
        if isinstance(space, Discrete):
            return rng.integers(int(space.n), size=shape)
        low = np.nan_to_num(space.low, posinf=1, neginf=-1).reshape(-1, 1)
        high = np.nan_to_num(space.high, posinf=1, neginf=-1).reshape(-1, 1)
        return rng.uniform(low, np.maximum(low, high), shape)

    def rollout(self, agents: Agents, seeds: np.ndarray, options: RolloutOptions) -> Episodes:
        return self._play(agents, seeds, options, _NOTHING_SEEN)

    def _play(
        self, agents: Agents, seeds: np.ndarray, options: RolloutOptions, seen: np.ndarray
    ) -> Episodes:
        networks = agents.networks
        episodes = Episodes.empty(len(networks), seeds.shape[-1])
        distinct, which = np.unique(seeds, return_inverse=True)
        queue = np.zeros(2, np.int64)
        work = Work(
            networks.code,
            networks.start,
            agents.preprocessor.table,
            self._lanes.params,
            self._start_states(distinct),
            seed_grid(which.reshape(seeds.shape), len(networks)).copy(),
            queue,
            episodes.returns.ravel(),
            episodes.lengths.ravel(),
            seen,
            self._lanes.address,
            options.max_steps,
        )
        n_jobs = episodes.returns.size
        job_work = options.max_steps * (_WORDS_A_STEP + len(networks.code) / len(networks))
        done = 0
        while done < n_jobs and (seconds := options.seconds_left()) > 0:
            call_work = min(_WORK_A_CALL, seconds * _WORK_A_SECOND)
            count = min(max(LANES, int(call_work / job_work)) * self._workers, n_jobs - done)
            queue[:] = done, done + count
            self._drive_on_threads(work, networks.n_rows, count)
            done += count
            options.on_progress(done, n_jobs)
        self.live_steps += episodes.steps
        return episodes

    def _start_states(self, seeds: np.ndarray) -> np.ndarray:
        """Reset once for each seed; all networks then start from copies."""
        keys = episode_keys(seeds)
        starts = np.empty((len(seeds), len(self._lanes.carried)), np.uint32)
        for first in range(0, len(seeds), LANES):
            chosen = keys[first : first + LANES]
            self._lanes.reset(chosen)
            starts[first : first + LANES] = self._lanes.carried[:, : len(chosen)].T
        return starts

    def _drive_on_threads(self, work: Work, n_value_rows: int, n_jobs: int) -> None:
        def drive_here() -> int:
            lane_table = np.zeros(LANE_TABLE_ROWS * ROW, np.int64)
            return drive(work, rows(len(self._lanes.rows)), rows(n_value_rows), lane_table)

        others = []
        for _ in range(min(self._workers - 1, (n_jobs - 1) // LANES)):
            self._threads = self._threads or ThreadPoolExecutor(self._workers - 1)
            others.append(self._threads.submit(drive_here))
        lane_steps = [drive_here(), *(other.result() for other in others)]
        if min(lane_steps) < 0:
            raise CompiledCodeError(self._sim.id)
        self.lane_steps += sum(lane_steps)

    def warm_up(self) -> None:
        """Compile or load the driver, by running it on an empty queue."""
        words = np.zeros(2, np.int32)
        longs = np.zeros(2, np.int64)
        floats = np.zeros(2, np.float32)
        starts = self._start_states(longs)
        which = np.zeros((1, 1), np.int64)
        results = np.zeros(0), longs, _NOTHING_SEEN
        work = Work(words, longs, floats, floats, starts, which, longs, *results, 0, 0)
        self._drive_on_threads(work, 1, 0)

    def close(self) -> None:
        if self._threads is not None:
            self._threads.shutdown()
            self._threads = None
