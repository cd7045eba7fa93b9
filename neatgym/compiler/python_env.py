"""A `Sim` as a Gymnasium environment that calls its functions in plain Python."""

import copy
from collections import namedtuple
from typing import TYPE_CHECKING

import gymnasium as gym
import numpy as np

from neatgym.compiler.random_stream import PythonStream, episode_keys
from neatgym.errors import InputError

if TYPE_CHECKING:
    from neatgym.compiler.sim import Sim

Step = tuple[np.ndarray, float, bool, bool, dict]


class SimEnv(gym.Env):
    """What the plain and the compiled environment of a `Sim` have in common."""

    state: tuple[float, ...] | np.ndarray

    def __init__(self, sim: "Sim", params: dict[str, float], render_mode: str | None) -> None:
        self.metadata = sim.metadata
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"{sim.id} cannot render in mode {render_mode!r}.")
        self.sim = sim
        self.params = params
        self.render_mode = render_mode
        self.observation_space = copy.deepcopy(sim.observation_space)
        self.action_space = copy.deepcopy(sim.action_space)
        self._layout = sim.layout
        self._named_params = _named_tuple(params)

    def _episode_key(self, seed: int | None) -> int:
        """Where the episode's random stream starts."""
        super().reset(seed=seed)
        episode = self.np_random.integers(2**63) if seed is None else seed % 2**64
        return int(episode_keys(np.array([episode], np.uint64))[0])

    def _check_action(self, action: int | np.integer | np.ndarray) -> None:
        if self._layout.discrete and not self.action_space.contains(action):
            raise InputError(f"{action!r} is not in {self.action_space}.")

    def render(self) -> np.ndarray | None:  # type: ignore[override]
        if self.render_mode is None or self.sim.render is None:
            return None
        return self.sim.render(tuple(map(float, self.state)), self._named_params)


def _named_tuple(params: dict[str, float]) -> tuple:
    """One that can be pickled, though its class has no importable name."""
    kind = namedtuple("params", list(params))  # type: ignore[misc]
    kind.__reduce__ = lambda _: (_named_tuple, (params,))  # type: ignore[method-assign, assignment]
    return kind(*params.values())


class PythonEnv(SimEnv):
    """Every score of a user's `Sim` comes from this."""

    rng: PythonStream

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        self.rng = PythonStream(self._episode_key(seed))
        self.state = self.sim.reset(self.rng, self._named_params)
        return self._observe(), {}

    def step(self, action: int | np.integer | np.ndarray) -> Step:
        self._check_action(action)
        if self._layout.discrete:
            given: int | tuple[float, ...] = int(action)
        else:
            given = tuple(np.ravel(action).tolist())
        self.state, reward, terminated = self.sim.step(
            self.state, given, self.rng, self._named_params
        )
        return self._observe(), float(reward), bool(terminated), False, {}

    def _observe(self) -> np.ndarray:
        observation = self.sim.observe(self.state, self._named_params)
        return np.array(observation, np.float32).reshape(self.sim.observation_space.shape)
