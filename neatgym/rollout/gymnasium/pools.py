"""Where tasks run: local worker processes, or a Dask cluster."""

import os
import secrets
from concurrent.futures import Future
from typing import TYPE_CHECKING, Protocol, TypeAlias, Union

import neatgym
from neatgym.common.processes import single_threaded, start_method
from neatgym.environment.habits import Fingerprint
from neatgym.errors import InputError, import_extra
from neatgym.rollout.gymnasium.worker import Task, run_task, start_local_worker, warm_up

if TYPE_CHECKING:
    import distributed

Cluster: TypeAlias = Union[str, "distributed.Client"]
_CONNECT_SECONDS = 15


def core_count() -> int:
    """The cores that this process may use, within a container's quota too."""
    import loky

    return loky.cpu_count()


class Pool(Protocol):
    worker_lost: type[Exception]  # what a task raises when its worker died
    min_task_seconds: float  # a shorter task would be mostly overhead
    ready: Future  # done once a worker can take tasks

    def size(self) -> int: ...

    def submit(self, task: Task, fingerprint: Fingerprint | None) -> Future: ...

    def close(self, busy: bool) -> None:
        """`busy` says that tasks may still be running, and must not be waited for."""


class LocalPool:
    """Spawned processes. They need no `__main__` guard, and end when their parent does."""

    min_task_seconds = 0.015

    def __init__(self, package: bytes, workers: int) -> None:
        import loky
        from loky.process_executor import TerminatedWorkerError

        self.worker_lost = TerminatedWorkerError
        self._workers = workers
        self._executor = loky.ProcessPoolExecutor(
            workers,
            initializer=start_local_worker,
            initargs=(os.getpid(), package, start_method()),
            env=single_threaded(),
        )
        self.ready = self._executor.submit(os.getpid)

    def size(self) -> int:
        return self._workers

    def submit(self, task: Task, fingerprint: Fingerprint | None) -> Future:
        return self._executor.submit(run_task, "local", None, fingerprint, task)

    def close(self, busy: bool) -> None:
        self._executor.shutdown(kill_workers=busy or not self.ready.done())


class DaskPool:
    """A cluster, by its scheduler's address or a `distributed.Client` that stays open."""

    min_task_seconds = 0.04

    def __init__(self, package: bytes, cluster: Cluster) -> None:
        distributed = import_extra("distributed", "cluster", "Training on a cluster")
        self.worker_lost = distributed.KilledWorker
        self._owns_client = isinstance(cluster, str)
        if self._owns_client:
            try:
                cluster = distributed.Client(
                    cluster, timeout=_CONNECT_SECONDS, set_as_default=False
                )
            except (OSError, ValueError) as error:
                raise InputError(f"Cannot reach a Dask scheduler at {cluster}: {error}") from None
        if not isinstance(cluster, distributed.Client):
            raise InputError(
                f"cluster must be an address or a distributed.Client, not {cluster!r}."
            )
        self._client = cluster
        self._executor = cluster.get_executor(pure=False)
        try:
            self._require_neatgym()
        except InputError:
            self.close(busy=False)
            raise
        self._key = secrets.token_hex(8)
        # As the result of a task, it travels to each worker once, and again to a new one.
        self._package = cluster.submit(bytes, package, pure=False)
        cluster.run(warm_up)
        self.ready = self._executor.submit(warm_up)  # a queueing system may take hours

    def _require_neatgym(self) -> None:
        """The scheduler unpickles tasks, so it needs neatgym as well."""

        def installed_version() -> str | None:  # nested, so that it travels by value
            try:
                return __import__("neatgym").__version__
            except ImportError:
                return None

        versions = {"scheduler": self._client.run_on_scheduler(installed_version)}
        for address, version in self._client.run(installed_version).items():
            versions[f"worker at {address}"] = version
        for node, version in versions.items():
            if version != neatgym.__version__:
                raise InputError(
                    f"The Dask {node} has {f'neatgym {version}' if version else 'no neatgym'}. "
                    f"Install neatgym {neatgym.__version__} on the scheduler and on every worker."
                )

    def size(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def submit(self, task: Task, fingerprint: Fingerprint | None) -> Future:
        return self._executor.submit(run_task, self._key, self._package, fingerprint, task)

    def close(self, busy: bool) -> None:
        self._executor.shutdown(wait=False)
        if self._owns_client:
            self._client.close()
