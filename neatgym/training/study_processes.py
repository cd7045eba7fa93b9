"""The processes that train a study's seeds. With an executor each, a crash costs one seed."""

import contextlib
import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from importlib import import_module
from typing import NamedTuple

import loky

from neatgym.common.processes import become_worker, single_threaded, start_method

_SAVING_SECONDS = 30.0  # for which a seed that is told to stop is waited for
_TICK_SECONDS = 0.2  # on Windows, Ctrl-C does not end a wait


class _Busy(NamedTuple):
    seed: int
    executor: loky.ProcessPoolExecutor
    process_id: Future


def _prepare(parent: int, method: str) -> None:
    become_worker(parent, method)
    gc.disable()  # imports make many objects that last, and no garbage to speak of
    import_module("neatgym.training.study_seed")
    gc.freeze()
    gc.enable()


def _start_process() -> loky.ProcessPoolExecutor:
    executor = loky.ProcessPoolExecutor(
        1, initializer=_prepare, initargs=(os.getpid(), start_method()), env=single_threaded()
    )
    executor.submit(os.getpid)  # the first task starts the process
    return executor


def _submit(executor: loky.ProcessPoolExecutor, job: Callable[[], object]) -> Future:
    try:
        return executor.submit(job)
    except loky.BrokenProcessPool as error:  # its process died while it had nothing to do
        future: Future = Future()
        future.set_exception(error)
        return future


class SeedProcesses:
    """`count` processes start at once, so that they load neatgym while this one does."""

    def __init__(self, count: int) -> None:
        self._idle = [_start_process() for _ in range(count)]
        self._busy: dict[Future, _Busy] = {}

    def run(
        self, jobs: Mapping[int, Callable[[], object]], at_once: int, reuse: bool
    ) -> Iterator[tuple[int, Future]]:
        """Each seed and its finished job. Without `reuse`, every job gets a new process."""
        waiting = deque(jobs)
        while waiting or self._busy:
            while waiting and len(self._busy) < at_once:
                seed = waiting.popleft()
                executor = self._idle.pop() if self._idle else _start_process()
                busy = _Busy(seed, executor, _submit(executor, os.getpid))
                self._busy[_submit(executor, jobs[seed])] = busy
            for future in wait(self._busy, _TICK_SECONDS, FIRST_COMPLETED).done:
                seed, executor, _ = self._busy.pop(future)
                if reuse and future.exception() is None:
                    self._idle.append(executor)
                else:
                    executor.shutdown(kill_workers=True)
                yield seed, future

    def close(self) -> None:
        """End every process. Seeds that are under way save first."""
        try:
            told = []
            for future, busy in self._busy.items():
                if busy.process_id.done() and not future.done():
                    with contextlib.suppress(OSError, loky.BrokenProcessPool):
                        os.kill(busy.process_id.result(), signal.SIGTERM)
                        told.append(future)
            wait(told, _SAVING_SECONDS)
        finally:
            for executor in [*self._idle, *(busy.executor for busy in self._busy.values())]:
                executor.shutdown(kill_workers=True)
            self._idle.clear()
            self._busy.clear()
