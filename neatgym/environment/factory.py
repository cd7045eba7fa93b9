"""Every way to name an environment, and what can be learnt by making one."""

import contextlib
import functools
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Union

import gymnasium as gym
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec, find_highest_version, parse_env_id
from gymnasium.spaces import Space
from gymnasium.vector import VectorEnv

from neatgym.errors import InputError, missing_extra

EnvLike = Union[str, Callable[..., Any], gym.Env, VectorEnv, "EnvFactory"]
_PLAIN_WRAPPERS = wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker
_RUNNING_STATISTICS = ("NormalizeObservation", "NormalizeReward")
_EXTRAS = {"gymnasium.envs.box2d": "box2d", "gymnasium.envs.mujoco": "mujoco"}
_PACKAGE = str(Path(__file__).parents[1]) + os.sep


def users_traceback(error: BaseException) -> str:
    """The traceback without the frames of neatgym and of Python's import machinery."""
    report = traceback.TracebackException.from_exception(error)
    skipped = (_PACKAGE, "<frozen", str(Path(import_module.__code__.co_filename)))
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(skipped)]
    return "".join(report.format()).rstrip()


def is_stock(spec: EnvSpec | None) -> bool:
    """Whether this is Gymnasium's or neatgym's own code, which every installation has."""
    entry = spec and spec.entry_point
    return isinstance(entry, str) and entry.startswith(("gymnasium.envs.", "neatgym.sims."))


def task_of(env_id: str, kwargs: Mapping[str, Any]) -> str:
    """The id that recipes and names are filed under. `continuous` changes the lander's."""
    if env_id.startswith("LunarLander") and "continuous" in kwargs:
        return f"LunarLander{'Continuous' * bool(kwargs['continuous'])}-{env_id.rpartition('-')[2]}"
    return env_id


def extra_for(spec: EnvSpec) -> str | None:
    return _EXTRAS.get(".".join(str(spec.entry_point).split(".")[:3]))


def layers(env: Any) -> Iterator[Any]:
    """The wrappers around an environment, from the outside in."""
    while isinstance(env, gym.Wrapper | gym.vector.VectorWrapper):
        yield env
        env = env.env


def added_wrappers(env: Any) -> list[str]:
    return [type(layer).__name__ for layer in layers(env) if type(layer) not in _PLAIN_WRAPPERS]


def _imported(module: str) -> Any:
    """Import a module by name, looking in the working folder too, or a .py file by path."""
    folder, name = os.getcwd(), module
    if module.endswith(".py"):
        path = Path(module).resolve()
        if not path.is_file():
            raise InputError(f"There is no file {module}.")
        folder, name = str(path.parent), path.stem
    if folder not in sys.path:
        sys.path.insert(0 if module.endswith(".py") else len(sys.path), folder)
    try:
        loaded = import_module(name)
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InputError(f"There is no module {name!r}, here or installed.") from None
        raise InputError(f"Importing {module} failed:\n{users_traceback(error)}") from error
    if module.endswith(".py") and Path(getattr(loaded, "__file__", "")).resolve() != path:
        raise InputError(f"The name {name!r} belongs to another module. Rename {module}.")
    return loaded


def _registered(env_id: str) -> EnvSpec:
    try:
        namespace, name, version = parse_env_id(env_id)
        latest = find_highest_version(namespace, name) if version is None else None
        return gym.spec(env_id if latest is None else f"{env_id}-v{latest}")
    except gym.error.Error as error:
        raise InputError(f"Cannot use the environment {env_id!r}. {error}") from None


@dataclass(frozen=True)
class EnvFactory:
    """How to make an environment, here or in a worker."""

    target: Any  # an EnvSpec, a function, or a live environment that stays in this process
    kwargs: dict[str, Any]
    name: str

    @classmethod
    def resolve(cls, env: EnvLike, kwargs: Mapping[str, Any] | None = None) -> "EnvFactory":
        """From an id, `module:Id`, `module:function`, a function or a live environment."""
        arguments = dict(kwargs or {})
        if isinstance(env, EnvFactory):
            return replace(env, kwargs=env.kwargs | arguments)
        if isinstance(env, gym.Env | VectorEnv):
            if arguments:
                raise InputError("env_kwargs cannot apply to an environment that is already made.")
            return cls(env, {}, env.spec.id if env.spec else type(env.unwrapped).__name__)
        if callable(env):
            return cls(env, arguments, getattr(env, "__name__", getattr(env, "id", "environment")))
        if not isinstance(env, str):
            raise InputError(f"An environment is an id or a function that makes one, not {env!r}.")
        module, _, name = env.rpartition(":")
        if module:
            found = getattr(_imported(module), name, None)
            if callable(found) and name not in gym.registry:
                return cls(found, arguments, name)
        spec = _registered(name)
        return cls(spec, arguments, spec.id)

    @property
    def spec(self) -> EnvSpec | None:
        return self.target if isinstance(self.target, EnvSpec) else None

    @property
    def is_live(self) -> bool:
        return isinstance(self.target, gym.Env | VectorEnv)

    def make(self, **extra: Any) -> Any:
        if self.is_live:
            return self.target
        maker = functools.partial(gym.make, self.spec) if self.spec else self.target
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "builtin type .* has no __module__")  # Box2D's
                env = maker(**{**self.kwargs, **extra})
        except InputError:
            raise
        except Exception as error:
            raise self._refusal(error) from error
        if not isinstance(env, gym.Env | VectorEnv):
            raise InputError(f"{self.name} returned {env!r}, not a Gymnasium environment.")
        return env

    def _refusal(self, error: Exception) -> InputError:
        if self.spec is None or not is_stock(self.spec):
            return InputError(f"Making {self.name} failed:\n{users_traceback(error)}")
        extra = extra_for(self.spec)
        if extra and isinstance(error, gym.error.DependencyNotInstalled | ImportError):
            return missing_extra(self.name, extra)
        return InputError(f"Cannot make {self.name}: {str(error).split(' was raised from')[0]}")

    def inspect(self, max_steps: int) -> "EnvFacts":
        """Make the environment once. `max_steps` is the step limit if it has none."""
        env = self.make()
        vector = isinstance(env, VectorEnv)
        with contextlib.ExitStack() as stack:
            if not (vector or self.is_live):
                stack.callback(env.close)
            parts = [env, *getattr(env.unwrapped, "envs", ())[:1]] if vector else [env]
            added = [name for part in parts for name in added_wrappers(part)]
            limits = [
                layer._max_episode_steps
                for part in parts
                for layer in layers(part)
                if isinstance(layer, wrappers.TimeLimit)
            ]
            spec = next((part.spec for part in parts if part.spec), None)
            limit = min(limits, default=spec.max_episode_steps if vector and spec else None)
            prefix = "single_" if vector else ""
            return EnvFacts(
                replace(self, target=env, kwargs={}) if vector else self,
                getattr(env, f"{prefix}observation_space"),
                getattr(env, f"{prefix}action_space"),
                limit or max_steps,
                limit is None,
                spec.reward_threshold if spec else None,
                added,
                env.unwrapped,
            )


@dataclass(frozen=True)
class EnvFacts:
    source: EnvFactory
    observation_space: Space
    action_space: Space
    limit: int
    limit_is_ours: bool
    threshold: float | None
    wrappers: list[str]  # other than those that gymnasium.make always adds
    core: Any  # the unwrapped environment, closed; only to be looked at

    @property
    def stock(self) -> bool:
        return is_stock(self.source.spec) and not self.wrappers

    @property
    def task(self) -> str:
        """Empty unless the environment is a stock one."""
        return task_of(self.source.name, self.source.kwargs) if self.stock else ""

    def refuse_running_statistics(self) -> None:
        for name in self.wrappers:
            if name in _RUNNING_STATISTICS:
                raise InputError(
                    f"{name} keeps running statistics, so an episode would depend on those before "
                    "it, and a saved champion would lose them. Remove it: neatgym scales "
                    "observations itself and saves the scaling, and ranks need no reward scaling."
                )
