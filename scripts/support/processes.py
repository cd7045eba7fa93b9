"""Pools of worker processes that end with the script, and timed runs of Python."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.pool import Pool
from typing import NamedTuple, TypeVar

from neatgym.common.processes import end_with_parent

T = TypeVar("T")
_SPAWN = multiprocessing.get_context("spawn")


def _start_worker(parent: int, prepare: Callable[[], None] | None) -> None:
    end_with_parent(parent)
    if prepare is not None:
        prepare()


@contextlib.contextmanager
def executor(workers: int) -> Iterator[ProcessPoolExecutor]:
    """Fresh processes. After an error, tasks that have not started are dropped."""
    pool = ProcessPoolExecutor(workers, _SPAWN, _start_worker, (os.getpid(), None))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def multiprocessing_pool(workers: int, prepare: Callable[[], None]) -> Pool:
    """The kind of pool that neat-python's own evaluator uses. Each worker first calls `prepare`."""
    return _SPAWN.Pool(workers, _start_worker, (os.getpid(), prepare))


def in_fresh_processes(copies: int, function: Callable[..., T], *arguments: object) -> list[T]:
    """The results of making one call in several processes at once."""
    with executor(copies) as pool:
        futures = [pool.submit(function, *arguments) for _ in range(copies)]
        return [future.result() for future in futures]


def in_fresh_process(function: Callable[..., T], *arguments: object) -> T:
    return in_fresh_processes(1, function, *arguments)[0]


class Finished(NamedTuple):
    seconds: float  # of the whole process
    output: bytes


def run_python(*words: object, cache: str | None = None) -> Finished:
    """Run Python with these arguments. `cache` is a folder to use as numba's cache."""
    environment = dict(os.environ)
    if cache:
        environment["NUMBA_CACHE_DIR"] = cache
    line = [sys.executable, *map(str, words)]
    started = time.perf_counter()
    process = subprocess.run(line, env=environment, capture_output=True)
    seconds = time.perf_counter() - started
    if process.returncode != 0:
        sys.stderr.write(process.stderr.decode(errors="replace"))
    process.check_returncode()
    return Finished(seconds, process.stdout)


def run_neatgym(*words: object, cache: str | None = None) -> Finished:
    return run_python("-m", "neatgym", *words, cache=cache)
