"""What runs in a worker, be it a local process or a Dask worker."""

import atexit
import threading
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from neatgym.common.processes import become_worker
from neatgym.environment.habits import Fingerprint
from neatgym.environment.transfer import TransferError, unpack
from neatgym.network.control import FIRST_NETWORK, act
from neatgym.rollout.gymnasium.probe import take_fingerprint
from neatgym.rollout.gymnasium.runner import EnvRunner

T = TypeVar("T")
Task = Callable[[EnvRunner], T]


class Timed(NamedTuple, Generic[T]):
    result: T
    seconds: float


class _Held(threading.local):
    """A Dask worker may run tasks on several threads."""

    key = ""
    runner: EnvRunner | None = None
    local_package = b""


_held = _Held()


def timed(task: Task[T], runner: EnvRunner) -> Timed[T]:
    started = time.perf_counter()
    result = task(runner)
    return Timed(result, time.perf_counter() - started)


def run_task(
    key: str, package: bytes | None, fingerprint: Fingerprint | None, task: Task[T]
) -> Timed[T]:
    """Run a task on the environment in `package`, which `key` stands for.

    A local worker got its package when it started. Before its first task with a `fingerprint`, a
    worker shows that its environment has that fingerprint.
    """
    if _held.key != key or _held.runner is None:
        close_runner()
        _held.runner = EnvRunner(unpack(package or _held.local_package))
        _held.key = key
    runner = _held.runner
    if fingerprint is not None and not runner.verified:
        if not fingerprint.matches(take_fingerprint(runner, fingerprint.steps)):
            raise TransferError("its episodes there differ from those in this process")
        runner.verified = True
    return timed(task, runner)


def close_runner() -> None:
    runner = _held.runner
    _held.runner = None
    if runner is not None:
        runner.close()


def warm_up() -> None:
    """Load or compile the network kernel now, so that no episode is charged for it."""
    nothing = np.empty(0, np.float32)
    act(np.ones(8, np.float32), FIRST_NETWORK, nothing, nothing)


def start_local_worker(parent: int, package: bytes, start_method: str) -> None:
    become_worker(parent, start_method)
    _held.local_package = package
    atexit.register(close_runner)
    warm_up()
