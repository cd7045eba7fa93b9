"""What runs in a worker, be it a local process or a Dask worker."""

import atexit
import contextlib
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cloudpickle
import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator

from neatgym.environment.factory import EnvFactory, is_stock
from neatgym.errors import InputError
from neatgym.network.control import FIRST_NETWORK, act
from neatgym.rollout.gymnasium.runner import Bench

_local = threading.local()  # a Dask worker may run tasks on several threads


def _portable(spec: EnvSpec) -> EnvSpec:
    """A worker has another __main__, so what was defined there must travel by value."""
    if isinstance(spec.entry_point, str) and spec.entry_point.startswith("__main__:"):
        creator: Any = load_env_creator(spec.entry_point)
        return replace(spec, entry_point=creator)
    return spec


def parcel(source: EnvFactory) -> bytes:
    """An environment's source, with the user's registrations, which its code may rely on."""
    specs = []
    for spec in gym.registry.values():
        if not is_stock(spec) and source.spec is None:
            with contextlib.suppress(Exception):  # some other environment's problem
                specs.append(cloudpickle.dumps(_portable(spec)))
    try:
        portable = replace(source, target=_portable(source.spec)) if source.spec else source
        return os.urandom(8) + cloudpickle.dumps((specs, portable))
    except Exception as error:
        raise InputError(
            f"{source.name} cannot be sent to a worker process ({error}). Open files, locks and "
            "connections inside the function, or pass a ready environment, which runs here."
        ) from error


def on_bench(packed: bytes, function: Callable, *arguments: Any) -> tuple[Any, float]:
    """Run `function(bench, *arguments)`; returns its result and the seconds that it took."""
    if getattr(_local, "packed", None) != packed:
        leave_bench()
        specs, source = pickle.loads(packed[8:])
        for spec in specs:
            with contextlib.suppress(Exception):
                loaded = pickle.loads(spec)
                gym.registry.setdefault(loaded.id, loaded)
        _local.bench, _local.packed = Bench(source), packed
    return timed(function, _local.bench, *arguments)


def timed(function: Callable, *arguments: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def leave_bench() -> None:
    if getattr(_local, "packed", None) is not None:
        _local.packed = None
        _local.bench.close()


def warm_up() -> None:
    """Load or compile the network kernel now, so that no episode is charged for it."""
    nothing = np.empty(0, np.float32)
    act(np.ones(8, np.float32), FIRST_NETWORK, nothing, nothing)


def start_local_worker(parent: int) -> None:
    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent saves, and then ends its workers
    if os.name == "posix":
        threading.Thread(target=follow_parent, daemon=True).start()
    atexit.register(leave_bench)
    warm_up()
