"""The declaration of a compiled environment."""

import keyword
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium import spaces

import neatgym.native.maths  # noqa: F401 - supplies the stand-ins for math.sin and the like
from neatgym.compiler.compiled_env import SimEnv
from neatgym.compiler.fusion import Blueprint, fuse
from neatgym.errors import InputError, suggestion, whole_number

MAX_NUMBERS = 500  # in a state, an observation or an action


def box(high: Any, low: Any = None) -> spaces.Box:
    """A float32 Box, from -high to high unless `low` is given."""
    upper = np.asarray(high, np.float32)
    return spaces.Box(-upper if low is None else np.asarray(low, np.float32), upper)


@dataclass(frozen=True, eq=False)
class Sim:
    """An environment made of three small functions, for Gymnasium and the compiled engine.

    The functions are plain Python on numbers and tuples, and run in float32.

    Attributes:
        id: The id that `register` gives it.
        reset: `reset(rng, params)` returns the state, a tuple of `state_size` numbers.
        observe: `observe(state, params)` returns the observation as a flat tuple.
        step: `step(state, action, rng, params)` returns (state, reward, terminated). A Discrete
            action is an int, and a Box action a flat tuple.
        params: Names and defaults of the numbers in `params`. `gymnasium.make` can set them.
        render: `render(state, params)` returns an RGB uint8 array. It is not compiled.
    """

    id: str
    reset: Callable
    observe: Callable
    step: Callable
    state_size: int
    observation_space: spaces.Box
    action_space: spaces.Discrete | spaces.Box
    params: Mapping[str, float] = field(default_factory=dict)
    max_episode_steps: int | None = None
    reward_threshold: float | None = None
    render: Callable | None = None
    render_fps: int = 50

    def __post_init__(self) -> None:
        seen, acted = self.observation_space, self.action_space
        if not isinstance(seen, spaces.Box) or seen.dtype != np.float32:
            raise InputError(f"{self.id}: observation_space must be a float32 Box, not {seen}.")
        continuous = isinstance(acted, spaces.Box) and acted.dtype == np.float32
        if not continuous and not isinstance(acted, spaces.Discrete):
            raise InputError(f"{self.id}: action_space must be Discrete or a float32 Box.")
        whole_number("state_size", self.state_size, 1, MAX_NUMBERS)
        whole_number("The observation's size", self.blueprint.n_observations, 1, MAX_NUMBERS)
        whole_number("The action's size", self.blueprint.n_actions, 1, MAX_NUMBERS)
        for name in self.params:
            if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_"):
                raise InputError(f"{self.id}: {name!r} cannot be the name of a parameter.")
        self.settings({})

    @property
    def blueprint(self) -> Blueprint:
        discrete = isinstance(self.action_space, spaces.Discrete)
        return Blueprint(
            self.reset,
            self.observe,
            self.step,
            tuple(self.params),
            spaces.flatdim(self.observation_space),
            self.state_size,
            1 if discrete else spaces.flatdim(self.action_space),
            discrete,
            int(getattr(self.action_space, "start", 0)),
        )

    @property
    def metadata(self) -> dict[str, Any]:
        return {"render_modes": ["rgb_array"] if self.render else [], "render_fps": self.render_fps}

    def settings(self, given: Mapping[str, Any]) -> dict[str, float]:
        """The defaults of `params` with the given ones in their place."""
        merged = {**self.params, **given}
        for name, value in merged.items():
            if name not in self.params:
                hint = suggestion(name, self.params) if self.params else "It has none."
                raise InputError(f"{self.id} has no parameter {name!r}. {hint}")
            if not isinstance(value, numbers.Real | np.bool_):
                raise InputError(f"{self.id}: parameter {name!r} must be a number, not {value!r}.")
        return merged

    def compile(self) -> Any:
        """The compiled `advance` of `neatgym.compiler.fusion`, for the functions as they are now."""
        return fuse(self.id, self.blueprint)

    def register(self) -> Self:
        """Make `gymnasium.make(id)` and `neatgym train` know this environment."""
        gym.registry.pop(self.id, None)  # a notebook cell may run many times
        gym.register(self.id, self, self.reward_threshold, max_episode_steps=self.max_episode_steps)
        return self

    def __call__(self, render_mode: str | None = None, **params: float) -> SimEnv:
        """Make the Gymnasium environment, without a step limit."""
        return SimEnv(self, self.settings(params), render_mode)

    def __deepcopy__(self, memo: dict) -> Self:
        return self
