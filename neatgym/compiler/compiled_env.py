"""Any compiled environment as a Gymnasium one. It runs the very code that the engine runs."""

import copy
import ctypes
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np

from neatgym.compiler.fusion import OBSERVATION, REWARD, STREAM, TERMINATED
from neatgym.compiler.random_stream import episode_keys
from neatgym.errors import InputError, RunError
from neatgym.native.lanes import VECTOR, rows

_ADVANCE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 2)


class World:
    """The rows of one compiled environment, and the function that advances them."""

    def __init__(self, sim: Any, params: dict[str, float]) -> None:
        self.name, self.plan, self.address = sim.id, sim.blueprint, sim.compile().address
        self.rows = rows(self.plan.action_row + self.plan.n_actions)
        self.params = np.array([*params.values(), 0], np.float32)
        self._call = _ADVANCE(self.address)
        self._pointers = self.rows.ctypes.data, self.params.ctypes.data

    def advance(self, count: int, resetting: bool) -> None:
        if not self._call(*self._pointers, count, resetting):
            raise self.failure()

    def failure(self) -> RunError:
        return RunError(f"The compiled code of {self.name} raised the exception shown above.")


class SimEnv(gym.Env):
    """Calling a `Sim` makes one. `state` is its state tuple as an array, and can be written to."""

    def __init__(self, sim: Any, params: dict[str, float], render_mode: str | None) -> None:
        self.metadata = sim.metadata
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"{sim.id} cannot render in mode {render_mode!r}.")
        self.sim, self.params, self.render_mode = sim, params, render_mode
        self.observation_space = copy.deepcopy(sim.observation_space)
        self.action_space = copy.deepcopy(sim.action_space)
        self._world = World(sim, params)
        plan = self._world.plan
        self._lanes = self._world.rows[:, : 2 * VECTOR]
        self._lane = self._lanes[:, 0]
        self.state = self._lane[plan.state_row : plan.action_row]
        self._observation = self._lane[OBSERVATION : plan.state_row]

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        super().reset(seed=seed)
        episode = self.np_random.integers(2**63) if seed is None else seed % 2**64
        self._lanes.view(np.uint32)[STREAM] = episode_keys(np.array([episode], np.uint64))
        return self._advanced(resetting=True), {}

    def step(self, action: Any) -> tuple:
        plan = self._world.plan
        if plan.discrete and not self.action_space.contains(action):
            raise InputError(f"{action!r} is not in {self.action_space}.")
        self._lane[plan.action_row :] = (
            action - plan.first_action if plan.discrete else np.ravel(action)
        )
        observation = self._advanced(resetting=False)
        return observation, float(self._lane[REWARD]), bool(self._lane[TERMINATED]), False, {}

    def _advanced(self, resetting: bool) -> np.ndarray:
        self._lanes[:] = self._lanes[:, :1]  # the idle lanes must not reach states of their own
        self._world.advance(1, resetting)
        return self._observation.copy().reshape(self.sim.observation_space.shape)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return self.sim.render(tuple(self.state.tolist()), SimpleNamespace(**self.params))

    def __reduce__(self) -> tuple:
        kept = self._lane.copy(), self.spec, self._np_random, self._np_random_seed
        return SimEnv, (self.sim, self.params, self.render_mode), kept

    def __setstate__(self, kept: tuple) -> None:
        self._lane[:], self.spec, self._np_random, self._np_random_seed = kept
