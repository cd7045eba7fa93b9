"""Sends an environment to another process, with what this program has registered and patched."""

import contextlib
import pickle
from dataclasses import replace
from typing import Literal, NamedTuple

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from neatgym.environment import patches
from neatgym.environment.environment import Environment
from neatgym.environment.sources import SourcePickler, Sources, install_sources
from neatgym.errors import RunError


class TransferError(RunError):
    """Another process cannot play this process's environment. The message gives the reason."""


class _Package(NamedTuple):
    modules: patches.ModuleState
    registry: list[bytes]
    environment: bytes
    sources: Sources


def _portable(spec: EnvSpec) -> EnvSpec:
    """A worker has another __main__, so what was defined there must travel by value."""
    if isinstance(spec.entry_point, str) and spec.entry_point.startswith("__main__:"):
        return replace(spec, entry_point=load_env_creator(spec.entry_point))  # type: ignore[arg-type]
    return spec


def pack(environment: Environment, source: Literal["functions", "files"] | None = None) -> bytes:
    """With `source`, the other process can compile a script's class."""
    import cloudpickle

    pickler = SourcePickler()
    dumps = pickler.dumps if source else cloudpickle.dumps
    modules: patches.ModuleState = {}
    registry = []
    if not environment.is_builtin:
        modules = patches.capture(environment.module_names())
        for spec in gym.registry.values():  # its code may make other ids
            with contextlib.suppress(Exception):  # some other environment's problem
                registry.append(dumps(_portable(spec)))
    factory = environment.factory
    try:
        if factory.spec is not None:
            factory = replace(factory, target=_portable(factory.spec))
        packed = dumps(replace(environment, factory=factory))
    except Exception as error:
        raise TransferError(f"it cannot be pickled ({error})") from error
    sources = pickler.functions() if source == "functions" else pickler.files()
    return pickle.dumps(_Package(modules, registry, packed, sources))


def unpack(data: bytes) -> Environment:
    package: _Package = pickle.loads(data)
    install_sources(package.sources)
    patches.apply(package.modules)
    specs = []
    for packed in package.registry:
        with contextlib.suppress(Exception):
            specs.append(pickle.loads(packed))
    try:
        environment = pickle.loads(package.environment)
    except (Exception, SystemExit) as error:
        raise TransferError(f"it cannot be loaded there ({error!r})") from None
    # Last, because the modules that were imported above may have registered the same ids.
    gym.registry.update({spec.id: spec for spec in specs})
    return environment
