"""The compiled engine: episodes side by side in lanes, and threads that share one queue of them."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from gymnasium.spaces import Space

from neatgym.compiler.fusion import OBSERVATION
from neatgym.compiler.lanes import CompiledCodeError
from neatgym.environment.observations import Observation
from neatgym.environment.preprocessor import Preprocessor
from neatgym.errors import RunError
from neatgym.native.lanes import ROW, rows
from neatgym.network.networks import Networks
from neatgym.rollout.compiled.alike import last_alike
from neatgym.rollout.compiled.driver import (
    BACKGROUND,
    LANE_TABLE_ROWS,
    NOTHING_SEEN,
    Work,
    World,
    drive,
    warm_up,
)
from neatgym.rollout.compiled.one_hot import NOT_ONE_HOT, OneHot
from neatgym.rollout.engine import (
    Agents,
    Behaviour,
    Episodes,
    RolloutOptions,
    last_observation,
    seed_grid,
)
from neatgym.rollout.gymnasium.behaviours import Behaviours

# A kernel call does at most this many steps times words of network, so that Ctrl-C is answered.
_WORK_A_CALL = 4e9
WORK_A_SECOND = 4e9  # on a slow machine; it sizes the calls before a deadline


class CompiledEngine(ABC):
    """Runs the driver on some compiled environment.

    Attributes:
        live_steps: With `lane_steps`, counts steps; their ratio is how full lanes are.
        words_a_step: What a step of the environment costs, counted as words of network.
        fewest_jobs: That a call of the kernel is worth making for.
    """

    name = "compiled"
    lanes: int
    words_a_step: float
    fewest_jobs: int

    def __init__(self, env_name: str, workers: int) -> None:
        self._env_name = env_name
        self._workers = workers
        self._threads: ThreadPoolExecutor | None = None
        self.live_steps = 0
        self.lane_steps = 0

    @property
    def note(self) -> str:
        return ""

    @abstractmethod
    def _observe_random_play(self, seeds: np.ndarray, options: RolloutOptions) -> np.ndarray: ...

    @abstractmethod
    def _world(self, seeds: np.ndarray, preprocessor: Preprocessor | None, max_steps: int) -> World:
        """Reset once for each seed; all networks then start from copies."""

    @abstractmethod
    def _params(self, thread: int) -> np.ndarray:
        """float32: what the environment's function gets on one thread."""

    @abstractmethod
    def _threads_worth(self, n_jobs: int) -> int: ...

    @abstractmethod
    def _ending_rows(self) -> range:
        """The rows of the world that hold an episode's last observation and info."""

    @abstractmethod
    def _read_ending(self, column: np.ndarray, space: Space) -> tuple[Observation, dict]:
        """What a user's behaviour function gets, from one lane of those rows."""

    def _observation_rows(self, agents: Agents) -> range:
        return range(OBSERVATION, OBSERVATION + agents.networks.n_inputs)

    def _driven(self, agents: Agents, n_visiting_jobs: int) -> tuple[Networks, np.ndarray, OneHot]:
        """The networks and the control table, as the driver gets them."""
        return agents.networks, agents.preprocessor.table, NOT_ONE_HOT

    def _finish(self, work: Work, jobs: slice, seconds: float) -> None:  # noqa: B027
        """Is called after each call of the kernel."""

    def sample_observations(
        self, seeds: np.ndarray, options: RolloutOptions, agents: Agents | None = None
    ) -> np.ndarray:
        if agents is None:
            return self._observe_random_play(seeds, options)
        width = len(self._observation_rows(agents))
        seen = np.empty((len(seeds), options.max_steps, width), np.float32)
        lengths = self._play(agents, seeds[:, None], options, seen).lengths
        return seen[np.arange(options.max_steps) < lengths]

    def rollout(self, agents: Agents, seeds: np.ndarray, options: RolloutOptions) -> Episodes:
        return self._play(agents, seeds, options, NOTHING_SEEN)

    def _play(
        self, agents: Agents, seeds: np.ndarray, options: RolloutOptions, seen: np.ndarray
    ) -> Episodes:
        BACKGROUND.wait()
        episodes = Episodes.empty(len(agents.networks), seeds.shape[-1])
        distinct, which = np.unique(seeds, return_inverse=True)
        queue = np.zeros(2, np.int64)
        n_jobs = episodes.returns.size
        networks, table, one_hot = self._driven(agents, n_jobs if options.visits else 0)
        behaviour = options.behaviour
        world = self._world(distinct, agents.preprocessor, options.max_steps)
        last_rows = self._observation_rows(agents) if behaviour else range(0)
        if behaviour not in (None, last_observation):
            last_rows = self._ending_rows()
        work = Work(
            networks.code,
            networks.start,
            networks.n_memory,
            table,
            world,
            seed_grid(which.reshape(seeds.shape), len(networks)).copy(),
            queue,
            episodes.returns.ravel(),
            episodes.lengths.ravel(),
            seen,
            options.max_steps,
            np.zeros((n_jobs, len(last_rows)), np.float32),
            last_rows.start,
            one_hot,
            last_alike(networks, seeds.shape[-1]),
        )
        n_value_rows = networks.n_rows + networks.n_memory + len(work.alike.value_words)
        done = 0
        while done < n_jobs and (seconds := options.seconds_left()) > 0:
            job_work = options.max_steps * (self.words_a_step + len(networks.code) / len(networks))
            call_work = min(_WORK_A_CALL, seconds * WORK_A_SECOND)
            count = max(self.fewest_jobs, int(call_work / job_work)) * self._workers
            count = min(count, n_jobs - done)
            queue[:] = done, done + count
            started = time.perf_counter()
            self._drive_on_threads(work, n_value_rows, count, job_work > _WORK_A_CALL)
            self._finish(work, slice(done, done + count), time.perf_counter() - started)
            done += count
            options.on_progress(done, n_jobs)
        self.live_steps += int(episodes.lengths.clip(0).sum())
        found = self._behaviours(work, behaviour, agents.preprocessor) if behaviour else None
        behaviours, visits = (
            None if jobs is None else jobs.reshape(*episodes.returns.shape, jobs.shape[1])
            for jobs in (found, one_hot.visits if len(one_hot.visits) else None)
        )
        return episodes._replace(behaviours=behaviours, visits=visits)

    def _behaviours(
        self, work: Work, behaviour: Behaviour, preprocessor: Preprocessor
    ) -> np.ndarray | None:
        """(jobs, k). None if a user's function had no episode to describe."""
        if behaviour is last_observation:
            return work.last
        behaviours = Behaviours(behaviour, preprocessor.encoder, len(work.last))
        for job in np.flatnonzero(work.lengths > 0).tolist():
            ending = self._read_ending(work.last[job], preprocessor.observation_space)
            behaviours.record(job, *ending)
        return behaviours.rows

    def _drive_on_threads(self, work: Work, n_value_rows: int, n_jobs: int, is_long: bool) -> None:
        """If one job may take long, this thread only waits, and so can be interrupted."""

        def driver(thread: int) -> Callable[[], int]:
            scratch = rows(work.world.n_rows), rows(n_value_rows)
            lane_table = np.zeros(LANE_TABLE_ROWS * ROW, np.int64)
            params = self._params(thread)
            return lambda: drive(work, params, *scratch, lane_table)

        others = []
        try:
            for thread in range(
                0 if is_long else 1, min(self._workers, self._threads_worth(n_jobs))
            ):
                self._threads = self._threads or ThreadPoolExecutor(self._workers)
                others.append(self._threads.submit(driver(thread)))
            lane_steps = [0 if is_long else driver(0)(), *(other.result() for other in others)]
        except BaseException:  # no thread may outlast the memory that it works on
            work.queue[1] = 0
            self._interrupt()
            self.stop_threads()
            raise
        if min(lane_steps) < 0:
            raise self._failure()
        self.lane_steps += sum(lane_steps)

    def _interrupt(self) -> None:  # noqa: B027
        """Make the episodes that are under way end soon."""

    def _failure(self) -> RunError:
        return CompiledCodeError.of_exception(self._env_name)

    def warm_up(self) -> None:
        self._world(np.zeros(0, np.int64), None, 0)
        BACKGROUND.wait()
        warm_up()

    def stop_threads(self) -> None:
        if self._threads is not None:
            self._threads.shutdown()
            self._threads = None

    def close(self) -> None:
        self.stop_threads()
