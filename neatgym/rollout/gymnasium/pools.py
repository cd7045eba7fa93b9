"""Where tasks run: local worker processes, or a Dask cluster."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol

from neatgym.errors import InputError, import_extra
from neatgym.rollout.gymnasium.worker import start_local_worker, warm_up

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_CONNECT_SECONDS = 15


class Pool(Protocol):
    lost: type[Exception]  # what a task raises when its worker died
    least_seconds: float  # a shorter task would be mostly overhead
    ready: Future

    def size(self) -> int: ...

    def submit(self, function: Callable, *arguments: Any) -> Future: ...

    def close(self, busy: bool) -> None:
        """`busy` says that tasks may still be running, and must not be waited for."""


class LocalPool:
    """Spawned processes. They need no `__main__` guard, and end when their parent does."""

    least_seconds = 0.015

    def __init__(self, workers: int) -> None:
        import loky
        from loky.process_executor import TerminatedWorkerError

        self.lost, self._workers = TerminatedWorkerError, workers
        threads = {key: os.environ.get(key, value) for key, value in _ONE_THREAD.items()}
        self._executor = loky.ProcessPoolExecutor(
            workers, initializer=start_local_worker, initargs=(os.getpid(),), env=threads
        )
        self.submit = self._executor.submit
        self.ready = self.submit(os.getpid)

    def size(self) -> int:
        return self._workers

    def close(self, busy: bool) -> None:
        self._executor.shutdown(kill_workers=busy or not self.ready.done())


class DaskPool:
    """A cluster, by its scheduler's address or a `distributed.Client` that stays open."""

    least_seconds = 0.04

    def __init__(self, cluster: Any) -> None:
        distributed = import_extra("distributed", "cluster", "Training on a cluster")
        self.lost, self._owned = distributed.KilledWorker, isinstance(cluster, str)
        try:
            client = cluster
            if self._owned:
                client = distributed.Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {cluster}: {error}") from None
        if not isinstance(client, distributed.Client):
            raise InputError(
                f"cluster must be an address or a distributed.Client, not {cluster!r}."
            )
        self._client, self._executor = client, client.get_executor(pure=False)
        self.submit = self._executor.submit
        client.run(warm_up)
        self.ready = self.submit(warm_up)  # on a queueing system, the first worker may be hours off

    def size(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def close(self, busy: bool) -> None:
        self._executor.shutdown(wait=False)
        if self._owned:
            self._client.close()
