"""Makes an environment, here or in a worker, from any of the ways in which a user can give one."""

import functools
import inspect
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from neatgym.common.credentials import is_credential
from neatgym.environment.lookup import Maker, look_up
from neatgym.environment.wrappers import AnyEnv
from neatgym.errors import InputError, missing_extra, users_traceback
from neatgym.sims.registry import is_builtin_code

EnvLike = str | Maker | AnyEnv
Arguments = Mapping[str, object]
_EXTRAS = {"gymnasium.envs.box2d.": "box2d", "gymnasium.envs.mujoco.": "mujoco"}


def extra_for(spec: EnvSpec) -> str | None:
    """The extra that one of Gymnasium's environments needs."""
    entry = str(spec.entry_point)
    return next((extra for prefix, extra in _EXTRAS.items() if entry.startswith(prefix)), None)


@dataclass(frozen=True)
class EnvFactory:
    """A registered id, a function or a ready environment, with the user's arguments."""

    target: EnvSpec | Maker | AnyEnv
    kwargs: dict[str, object]

    @classmethod
    def of(cls, env: "EnvLike | EnvFactory", kwargs: Arguments | None = None) -> Self:
        arguments = dict(kwargs or {})
        if isinstance(env, EnvFactory):
            return cls(env.target, env.kwargs | arguments)
        if isinstance(env, AnyEnv):
            if arguments:
                raise InputError("env_kwargs cannot apply to an environment that is already made.")
            return cls(env, {})
        if isinstance(env, str):
            return cls(look_up(env), arguments)
        if callable(env):
            return cls(env, arguments)
        raise InputError(f"An environment is an id or a function that makes one, not {env!r}.")

    @property
    def spec(self) -> EnvSpec | None:
        return self.target if isinstance(self.target, EnvSpec) else None

    @property
    def is_ready(self) -> bool:
        """Whether it is an environment that the user made, which stays in this process."""
        return isinstance(self.target, AnyEnv)

    @property
    def name(self) -> str:
        """That of the id or function. `Environment.name` is that of what it makes."""
        target = self.target
        if isinstance(target, AnyEnv):
            return type(target.unwrapped).__name__
        while isinstance(target, functools.partial):
            target = target.func
        return getattr(target, "id", None) or getattr(target, "__name__", "environment")

    @property
    def code(self) -> object:
        """The class or function that is called, or the ready environment."""
        entry = self.spec.entry_point if self.spec else self.target
        return load_env_creator(entry) if isinstance(entry, str) else entry

    def with_kwargs(self, kwargs: Arguments) -> Self:
        return replace(self, kwargs=dict(kwargs))

    def takes_render_mode(self) -> bool:
        if not callable(self.target) or self.is_ready:
            return self.spec is not None
        parameters = inspect.signature(self.target).parameters.values()
        return any(p.name == "render_mode" or p.kind is p.VAR_KEYWORD for p in parameters)

    def make(self) -> AnyEnv:
        """A new environment, or the ready one. Call it inside `randomness.controlled`."""
        if isinstance(self.target, AnyEnv):
            return self.target
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "builtin type .* has no __module__")  # Box2D's
                if isinstance(self.target, EnvSpec):
                    # Its checker would assert where neatgym's own checks name the cause.
                    arguments = {"disable_env_checker": True} | self.kwargs
                    env: object = gym.make(self.target, **arguments)  # type: ignore[arg-type]
                else:
                    env = self.target(**self.kwargs)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise self._refusal(error) from error
        if not isinstance(env, AnyEnv):
            raise InputError(
                f"{self.name} returned {env!r}, not a Gymnasium environment. "
                "The class must inherit from gymnasium.Env."
            )
        return env

    def _refusal(self, error: BaseException) -> InputError:
        if isinstance(error, TypeError) and (missing := self._missing_arguments()):
            return InputError(
                f"{self.name} needs a value for {', '.join(missing)}. Give each with --env-kwarg "
                "NAME=VALUE (env_kwargs in Python), or add a function make() that returns the "
                "environment."
            )
        if self.spec is None or not is_builtin_code(self.spec):
            return InputError(self.redact(f"Making {self.name} failed:\n{users_traceback(error)}"))
        extra = extra_for(self.spec)
        if extra and isinstance(error, gym.error.DependencyNotInstalled | ImportError):
            return missing_extra(self.name, extra)
        return InputError(f"Cannot make {self.name}: {str(error).split(' was raised from')[0]}")

    def _missing_arguments(self) -> list[str]:
        given = self.kwargs | (self.spec.kwargs if self.spec else {})
        return [
            p.name
            for p in inspect.signature(self.code).parameters.values()  # type: ignore[arg-type]
            if p.default is p.empty
            and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
            and p.name not in given
        ]

    def redact(self, text: str) -> str:
        """The text without the values of arguments that are credentials."""
        for name, value in self.kwargs.items():
            if is_credential(name, value) and str(value):
                text = text.replace(str(value), "...")
        return text

    def close(self, env: AnyEnv) -> None:
        """Close an environment that `make` gave. A ready one is the user's to close."""
        if self.is_ready:
            return
        try:
            env.close()
        except SystemExit:
            raise InputError(
                f"close() of {type(env.unwrapped).__name__} called sys.exit(), which would end "
                "the whole program. Remove that call: close() should only free what it holds."
            ) from None
        except Exception as error:
            raise InputError(
                self.redact(f"close() of {self.name} failed:\n{users_traceback(error)}")
            ) from None
