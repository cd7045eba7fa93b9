"""Spreads episodes over workers, and gets past those that die or hang."""

import math
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass
from typing import Generic, TypeVar

from neatgym.environment.environment import Environment
from neatgym.environment.habits import Fingerprint
from neatgym.environment.transfer import TransferError, pack
from neatgym.errors import InputError, RunError, users_traceback
from neatgym.rollout.engine import RolloutOptions
from neatgym.rollout.gymnasium.pools import Cluster, DaskPool, LocalPool, Pool
from neatgym.rollout.gymnasium.runner import EnvRunner
from neatgym.rollout.gymnasium.worker import Task, Timed, timed

T = TypeVar("T")
# In seconds:
_MAX_TASK = 0.5
_MAX_LOCAL_TASK = 0.05
_TICK = 0.1
_WORTH_WORKERS = 2.0  # the work at which starting processes pays
_MIN_GRACE = 1.0  # for episodes that are under way at the deadline

_JOBS_TO_GUESS_FROM = 8
_SOLO_TRIES = 2
_ROUND_SHARE = 0.5  # of the jobs left, in each round of one task a worker
_SMOOTHING = 0.3  # the weight of the latest task in the estimate of a job's time


class WorkerFailure(RunError):
    """A worker died or went silent."""


@dataclass
class JobList(Generic[T]):
    """Numbered jobs, of which any range makes a task."""

    count: int
    task: Callable[[range], Task[T]]
    store: Callable[[range, T], None]
    describe: Callable[[int], str]  # for errors
    options: RolloutOptions
    given: int = 0  # out to a worker, or done
    done: int = 0

    def take(self, most: int) -> range:
        jobs = range(self.given, min(self.count, self.given + most))
        self.given = jobs.stop
        return jobs

    def can_give(self) -> bool:
        return self.given < self.count and self.options.seconds_left() > 0

    def finish(self, jobs: range, result: T) -> None:
        self.store(jobs, result)
        self.done += len(jobs)
        self.options.on_progress(self.done, self.count)


class Dispatcher:
    """Runs tasks on an `EnvRunner`, here or in workers.

    With `isolate`, an environment runs in workers even if there is only one, so that a crash or a
    hang cannot take the run with it. Otherwise it runs here until workers pay and have started.

    Attributes:
        runner: The one in this process.
        fingerprint: Each worker must show it before its first task.
        why_no_workers: Why workers cannot play this environment, if that has turned out.
        has_lost_workers: Whether any has died or hung.
    """

    def __init__(
        self,
        environment: Environment,
        workers: int,
        cluster: Cluster | None,
        isolate: bool,
        timeout: float,
    ) -> None:
        self.runner = EnvRunner(environment)
        self.fingerprint: Fingerprint | None = None
        self.why_no_workers = ""
        self.has_lost_workers = False
        self._environment = environment
        self._workers = workers
        self._cluster = cluster
        self._timeout = timeout
        self._may_run_here = not isolate and cluster is None
        self._pool: Pool | None = None
        self._pending: dict[Future, range] = {}
        self._seconds_run_here = 0.0
        self._job_seconds = math.inf

    @property
    def has_workers(self) -> bool:
        return not self._may_run_here or self._workers > 1

    def start_workers(self) -> None:
        if self._pool is not None or not self.has_workers:
            return
        try:
            package = pack(self._environment, None if self._cluster is None else "functions")
        except TransferError as error:
            self.leave_workers(str(error))
            return
        if self._cluster is None:
            self._pool = LocalPool(package, self._workers)
        else:
            self._pool = DaskPool(package, self._cluster)

    def require_portable(self, value: object, what: str) -> None:
        """Leave the workers if something that their tasks would hold cannot be sent to them."""
        import cloudpickle

        if not self.has_workers:
            return
        try:
            cloudpickle.dumps(value)
        except Exception as error:  # pickling runs the user's code
            self.leave_workers(f"{what} cannot be pickled ({error})")

    def leave_workers(self, reason: str) -> None:
        """Play in this process from now on, where the environment is the user's own."""
        self._close_pool()
        if self._cluster is not None:
            raise InputError(
                f"The cluster cannot play {self._environment.name} as this process does: "
                f"{reason}. Its workers need the same code, data and libraries."
            )
        self._may_run_here = True
        self._workers = 1
        self.why_no_workers = reason

    def close(self) -> None:
        self._close_pool()
        self.runner.close()

    def _close_pool(self) -> None:
        pool = self._pool
        busy = bool(self._pending)
        self._pool = None
        self._pending = {}
        if pool is not None:
            pool.close(busy)

    def run(self, task: Task[T], what: str, episodes: int = 1) -> T:
        """The result of one task, with nothing else under way. `what` names its episodes."""
        failure = None
        for _ in range(_SOLO_TRIES):
            pool = None if self._may_run_here else self._ready_pool()
            if pool is None:
                return task(self.runner)
            try:
                self._submit(pool, task, range(0))
                (future,) = self._wait(self._timeout * episodes)
                del self._pending[future]
                return self._result(future, pool).result
            except TransferError as error:
                self.leave_workers(str(error))
                return task(self.runner)
            except WorkerFailure as error:
                failure = error
                self.has_lost_workers = True
                self._close_pool()
        raise WorkerFailure(
            f"{self._environment.name} {failure} in {what}, and did so again when retried."
        )

    def spread(self, jobs: JobList[T]) -> None:
        """Do all the jobs, or those that start before the deadline."""
        if self._pending:  # of a call that ended in an error
            self._close_pool()
        while jobs.can_give():
            if self._may_run_here and not (self._pool and self._pool.ready.done()):
                self._run_some_here(jobs)
                continue
            pool = self._ready_pool()
            if pool is None:
                continue
            try:
                self._run_in_pool(jobs, pool)
            except (WorkerFailure, TransferError) as error:
                self._repeat_pending(jobs, error)

    def _run_some_here(self, jobs: JobList[T]) -> None:
        chosen = jobs.take(self._jobs_in(min(_MAX_LOCAL_TASK, jobs.options.seconds_left() / 2)))
        outcome = timed(jobs.task(chosen), self.runner)
        self._record(jobs, chosen, outcome)
        self._seconds_run_here += outcome.seconds
        can_guess = jobs.given > _JOBS_TO_GUESS_FROM
        seconds_to_come = (jobs.count - jobs.given) * self._job_seconds if can_guess else 0
        # Many short calls also add up to a reason, as they suggest that more will follow.
        if seconds_to_come + self._seconds_run_here > _WORTH_WORKERS:
            self.start_workers()

    def _run_in_pool(self, jobs: JobList[T], pool: Pool) -> None:
        size = pool.size()
        portions: list[int] = []
        while jobs.can_give() or self._pending:
            # A second task hides the wait for messages, but would start past a deadline.
            is_near_deadline = jobs.options.seconds_left() < 2 * max(self._job_seconds, _TICK)
            while jobs.can_give() and len(self._pending) < (size if is_near_deadline else 2 * size):
                portions = portions or [self._portion(jobs, size, pool)] * size
                chosen = jobs.take(portions.pop())
                self._submit(pool, jobs.task(chosen), chosen)
            if not self._pending:
                return
            grace = max(_MIN_GRACE, 3 * self._job_seconds)
            finished = self._wait(self._timeout, jobs.options.seconds_left() + grace)
            if not finished:
                self._close_pool()
            for future in finished:
                self._record(jobs, self._pending[future], self._result(future, pool))
                del self._pending[future]

    def _repeat_pending(self, jobs: JobList[T], error: RunError) -> None:
        """One at a time, so that a second failure can only be that job's."""
        suspects = sorted(job for chosen in self._pending.values() for job in chosen)
        self._close_pool()
        if isinstance(error, TransferError):
            self.leave_workers(str(error))
        else:
            self.has_lost_workers = True
        for job in suspects:
            chosen = range(job, job + 1)
            jobs.finish(chosen, self.run(jobs.task(chosen), jobs.describe(job)))

    def _record(self, jobs: JobList[T], chosen: range, outcome: Timed[T]) -> None:
        jobs.finish(chosen, outcome.result)
        seconds = outcome.seconds / len(chosen)
        if math.isfinite(self._job_seconds):
            seconds = self._job_seconds + _SMOOTHING * (seconds - self._job_seconds)
        self._job_seconds = seconds

    def _jobs_in(self, seconds: float) -> int:
        return max(1, int(seconds / self._job_seconds))

    def _portion(self, jobs: JobList[T], workers: int, pool: Pool) -> int:
        """Jobs for each worker's next task. Tasks shrink, so that all workers finish together."""
        even = math.ceil((jobs.count - jobs.given) / workers)
        fewest = self._jobs_in(pool.min_task_seconds)
        # Rounded down, so that two slow episodes of a short list do not share a task.
        portion = even if even < 2 * fewest else int(_ROUND_SHARE * even)
        most = self._jobs_in(min(_MAX_TASK, self._timeout / 4, jobs.options.seconds_left() / 4))
        return min(max(portion, fewest // 2), most)

    def _ready_pool(self) -> Pool | None:
        """None if the environment has turned out not to travel."""
        self.start_workers()
        while self._pool is not None and not wait([self._pool.ready], _TICK).done:
            pass
        return self._pool

    def _submit(self, pool: Pool, task: Task[T], chosen: range) -> None:
        try:
            future = pool.submit(task, self.fingerprint)
        except pool.worker_lost as error:  # the pool broke since the last result
            future = Future()
            future.set_exception(error)
        self._pending[future] = chosen

    def _wait(self, timeout: float, give_up_after: float = math.inf) -> set[Future]:
        """The tasks that finish first; none if `give_up_after` comes before the timeout."""
        # Ticks are counted, not the clock, so that a suspended run is not taken for a hang.
        for _ in range(math.ceil(max(min(timeout, give_up_after), _TICK) / _TICK)):
            if finished := wait(self._pending, _TICK, FIRST_COMPLETED).done:
                return finished
        if give_up_after < timeout:
            return set()
        raise WorkerFailure(f"hung (no answer within env.timeout = {self._timeout:g} seconds)")

    def _result(self, future: Future, pool: Pool) -> Timed:
        try:
            return future.result()
        except pool.worker_lost:
            raise WorkerFailure(
                "killed its worker process (a crash, an exit, or no memory left)"
            ) from None
        except (InputError, RunError) as error:
            raise error from None
        except CancelledError:
            raise RunError("The cluster dropped a task: its scheduler has gone away.") from None
        except Exception as error:
            raise RunError(f"A worker could not run its task:\n{users_traceback(error)}") from None
