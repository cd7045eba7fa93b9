"""The declaration of a compiled environment."""

import keyword
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numba.core.ccallback import CFunc
from numpy.typing import ArrayLike

import neatgym.native.maths  # noqa: F401 - supplies the stand-ins for math.sin and the like
from neatgym.compiler.compiled_env import CompiledEnv
from neatgym.compiler.fusion import SimLayout, compile_sim
from neatgym.compiler.python_env import PythonEnv
from neatgym.errors import InputError, suggestion, whole_number

MAX_NUMBERS = 500  # in a state, an observation or an action


def box(high: ArrayLike, low: ArrayLike | None = None) -> spaces.Box:
    """A float32 Box, from -high to high unless `low` is given."""
    upper = np.asarray(high, np.float32)
    return spaces.Box(-upper if low is None else np.asarray(low, np.float32), upper)


@dataclass(frozen=True, eq=False)
class Sim:
    """An environment made of three small functions, for Gymnasium and the compiled engine.

    The functions are plain Python on numbers and tuples. Every score comes from them as they
    are. A float32 compilation of them speeds up the search for as long as it agrees.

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
    # Whether the compiled code must skip lanes whose episode has ended.
    skips_ended_lanes: ClassVar[bool] = True

    def __post_init__(self) -> None:
        observed = self.observation_space
        if not isinstance(observed, spaces.Box) or observed.dtype != np.float32:
            raise InputError(f"{self.id}: observation_space must be a float32 Box, not {observed}.")
        actions = self.action_space
        continuous = isinstance(actions, spaces.Box) and actions.dtype == np.float32
        if not continuous and not isinstance(actions, spaces.Discrete):
            raise InputError(f"{self.id}: action_space must be Discrete or a float32 Box.")
        whole_number("state_size", self.state_size, 1, MAX_NUMBERS)
        whole_number("The observation's size", self.layout.n_observations, 1, MAX_NUMBERS)
        whole_number("The action's size", self.layout.n_actions, 1, MAX_NUMBERS)
        for name in self.params:
            if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_"):
                raise InputError(f"{self.id}: {name!r} cannot be the name of a parameter.")
        self.settings({})

    @property
    def layout(self) -> SimLayout:
        discrete = isinstance(self.action_space, spaces.Discrete)
        return SimLayout(
            reset=self.reset,
            observe=self.observe,
            step=self.step,
            params=tuple(self.params),
            n_observations=spaces.flatdim(self.observation_space),
            state_size=self.state_size,
            n_actions=1 if discrete else spaces.flatdim(self.action_space),
            discrete=discrete,
            first_action=int(getattr(self.action_space, "start", 0)),
            skips_ended_lanes=self.skips_ended_lanes,
        )

    @property
    def metadata(self) -> dict[str, Any]:
        return {"render_modes": ["rgb_array"] if self.render else [], "render_fps": self.render_fps}

    def settings(self, given: Mapping[str, object]) -> dict[str, float]:
        """The defaults of `params` with the given ones in their place."""
        merged = {**self.params, **given}
        for name, value in merged.items():
            if name not in self.params:
                hint = suggestion(name, self.params) if self.params else "It has none."
                raise InputError(f"{self.id} has no parameter {name!r}. {hint}")
            if not isinstance(value, numbers.Real | np.bool_):
                raise InputError(f"{self.id}: parameter {name!r} must be a number, not {value!r}.")
        return merged  # type: ignore[return-value]

    def compile(self) -> CFunc:
        """The `advance` of `neatgym.compiler.fusion`, for the functions as they are now."""
        return compile_sim(self.id, self.layout)

    def register(self) -> Self:
        """Make `gymnasium.make(id)` and `neatgym train` know this environment."""
        gym.registry.pop(self.id, None)  # a notebook cell may run many times
        gym.register(self.id, self, self.reward_threshold, max_episode_steps=self.max_episode_steps)
        return self

    def __call__(self, render_mode: str | None = None, **params: float) -> gym.Env:
        """Make the Gymnasium environment, without a step limit."""
        return PythonEnv(self, self.settings(params), render_mode)

    def __deepcopy__(self, memo: dict) -> Self:
        return self


class BuiltinSim(Sim):
    """One of neatgym's own. Its compiled code is its definition, and is safe in any state."""

    skips_ended_lanes = False

    def __call__(self, render_mode: str | None = None, **params: float) -> gym.Env:
        return CompiledEnv(self, self.settings(params), render_mode)
