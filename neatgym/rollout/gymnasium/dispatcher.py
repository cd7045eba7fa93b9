"""Spreads episodes over workers, and gets past those that die or hang."""

import math
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from typing import Any

from neatgym.environment.factory import EnvFactory, users_traceback
from neatgym.errors import InputError, RunError
from neatgym.rollout.engine import Poll
from neatgym.rollout.gymnasium.pools import DaskPool, LocalPool, Pool
from neatgym.rollout.gymnasium.runner import Bench
from neatgym.rollout.gymnasium.worker import on_bench, parcel, timed

_LONGEST_TASK, _INLINE_TASK, _TICK = 0.5, 0.05, 0.1  # seconds
_WORTH_WORKERS = 2.0  # seconds of work at which starting processes pays
_ENOUGH_TO_GUESS = 8  # episodes
_SOLO_TRIES = 2
_ROUND_SHARE = 0.65  # of the jobs left, in each round of one task a worker


class _Trouble(Exception):
    """A worker died or went silent. The message completes "The environment ..."."""


class Dispatcher:
    """Runs functions of a `Bench`.

    A user's environment runs in workers even if there is only one, so that a crash or a hang
    cannot take the run with it. A `trusted` one runs here until workers pay and have started.
    """

    def __init__(
        self,
        source: EnvFactory,
        workers: int,
        cluster: Any,
        trusted: bool,
        timeout: float,
        poll: Poll,
    ) -> None:
        self._source, self._workers, self._cluster = source, workers, cluster
        self._timeout, self._poll = timeout, poll
        self._bench = Bench(source) if trusted and cluster is None else None
        self._parcel = b""
        self._pool: Pool | None = None
        self._pending: dict[Future, Any] = {}
        self._abandoned = False
        self._inline_seconds = 0.0
        self._job_seconds = math.inf

    def start_workers(self) -> None:
        if self._pool is None and (self._bench is None or self._workers > 1):
            self._parcel = self._parcel or parcel(self._source)
            self._pool = (
                LocalPool(self._workers) if self._cluster is None else DaskPool(self._cluster)
            )

    def close(self) -> None:
        pool, self._pool, busy = self._pool, None, bool(self._pending) or self._abandoned
        self._pending, self._abandoned = {}, False
        if pool is not None:
            pool.close(busy)
        if self._bench is not None:
            self._bench.close()

    def run(self, task: tuple, what: str, episodes: int = 1) -> Any:
        """The result of one task: (function, *arguments). `what` names its episodes."""
        if self._bench is not None:
            return task[0](self._bench, *task[1:])
        return self._alone(task, what, episodes)

    def spread(
        self,
        count: int,
        task: Callable[[range], tuple],
        store: Callable[[range, Any], None],
        name: Callable[[int], str],
    ) -> None:
        """Split `count` jobs into tasks, and `store` the result of each."""
        self._abandoned |= bool(self._pending)  # by a call that ran out of time
        self._pending, given = {}, 0

        def finish(jobs: range, outcome: tuple[Any, float]) -> None:
            store(jobs, outcome[0])
            seconds = outcome[1] / len(jobs)
            known = math.isfinite(self._job_seconds)
            self._job_seconds = 0.7 * self._job_seconds + 0.3 * seconds if known else seconds

        def take(most: int) -> range:
            nonlocal given
            jobs = range(given, min(count, given + most))
            given = jobs.stop
            return jobs

        while (
            self._bench is not None
            and given < count
            and not (self._pool and self._pool.ready.done())
        ):
            self._poll()
            jobs = take(self._jobs_in(_INLINE_TASK))
            function, *arguments = task(jobs)
            finish(jobs, outcome := timed(function, self._bench, *arguments))
            self._inline_seconds += outcome[1]
            left = (count - given) * self._job_seconds if given > _ENOUGH_TO_GUESS else 0
            if max(left, self._inline_seconds / 3) > _WORTH_WORKERS:
                self.start_workers()
        size = 0
        portions: list[int] = []
        while given < count or self._pending:
            try:
                pool = self._ready_pool()
                size = size or pool.size()
                while given < count and len(self._pending) < 2 * size:
                    portions = portions or [self._portion(count - given, size, pool)] * size
                    jobs = take(portions.pop())
                    self._submit(pool, task(jobs), jobs)
                for future in self._wait(self._timeout):
                    finish(self._pending[future], self._result(future, pool))
                    del self._pending[future]
            except _Trouble:
                suspects = sorted(job for jobs in self._pending.values() for job in jobs)
                self.close()
                for jobs in (range(job, job + 1) for job in suspects):
                    store(jobs, self._alone(task(jobs), name(jobs.start), 1))

    def _jobs_in(self, seconds: float) -> int:
        return max(1, int(seconds / self._job_seconds))

    def _portion(self, left: int, workers: int, pool: Pool) -> int:
        """Jobs for each worker's next task. Tasks shrink, so that all workers finish together."""
        even, least = math.ceil(left / workers), self._jobs_in(pool.least_seconds)
        jobs = even if even < 2 * least else math.ceil(_ROUND_SHARE * even)
        longest = self._jobs_in(min(_LONGEST_TASK, self._timeout / 4))
        return min(max(jobs, least // 2), longest)

    def _alone(self, task: tuple, what: str, episodes: int) -> Any:
        """With nothing else in flight, trouble can only be this task's."""
        for _ in range(_SOLO_TRIES):
            try:
                pool = self._ready_pool()
                self._submit(pool, task, None)
                result, _ = self._result(self._wait(self._timeout * episodes).pop(), pool)
                self._pending.clear()
                return result
            except _Trouble as trouble:
                cause = str(trouble)
                self.close()
        raise RunError(f"{self._source.name} {cause} in {what}, and did so again when retried.")

    def _ready_pool(self) -> Any:
        self.start_workers()
        assert self._pool is not None
        while not wait([self._pool.ready], _TICK).done:
            self._poll()
        return self._pool

    def _submit(self, pool: Pool, task: tuple, jobs: range | None) -> None:
        try:
            future = pool.submit(on_bench, self._parcel, *task)
        except pool.lost as error:  # the pool broke since the last result
            future = Future()
            future.set_exception(error)
        self._pending[future] = jobs

    def _wait(self, patience: float) -> set[Future]:
        # Ticks are counted, not the clock, so that a suspended run is not taken for a hang.
        for _ in range(math.ceil(patience / _TICK)):
            self._poll()
            if done := wait(self._pending, _TICK, FIRST_COMPLETED).done:
                return done
        raise _Trouble(f"hung (no answer within env.timeout = {self._timeout:g} seconds)")

    def _result(self, future: Future, pool: Pool) -> Any:
        try:
            return future.result()
        except pool.lost:
            raise _Trouble(
                "killed its worker process (a crash, an exit, or no memory left)"
            ) from None
        except (InputError, RunError) as error:
            raise error from None
        except CancelledError:
            raise RunError("The cluster dropped a task: its scheduler has gone away.") from None
        except Exception as error:
            raise RunError(f"A worker could not run its task:\n{users_traceback(error)}") from None
