"""A `Sim` as a Gymnasium environment that runs the very code of the compiled engine."""

from typing import TYPE_CHECKING

import numpy as np

from neatgym.compiler.lanes import SimLanes
from neatgym.compiler.python_env import SimEnv, Step

if TYPE_CHECKING:
    from neatgym.compiler.sim import Sim


class CompiledEnv(SimEnv):
    """The episode is in lane 0. `state` is a view of its state, and can be written to."""

    def __init__(self, sim: "Sim", params: dict[str, float], render_mode: str | None) -> None:
        super().__init__(sim, params, render_mode)
        self._lanes = SimLanes(sim, params)
        self.state = self._lanes.state[:, 0]

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        self._lanes.reset(np.array([self._episode_key(seed)]))
        return self._observe(), {}

    def step(self, action: int | np.integer | np.ndarray) -> Step:
        self._check_action(action)
        lanes = self._lanes
        lanes.action[:, 0] = np.ravel(action) - self._layout.first_action
        lanes.terminated[0] = 0
        lanes.step(1)
        return self._observe(), float(lanes.reward[0]), bool(lanes.terminated[0]), False, {}

    def _observe(self) -> np.ndarray:
        return self._lanes.observation[:, 0].copy().reshape(self.sim.observation_space.shape)

    def __reduce__(self) -> tuple:
        kept = self._lanes.rows[:, 0].copy(), self.spec, self._np_random, self._np_random_seed
        return CompiledEnv, (self.sim, self.params, self.render_mode), kept

    def __setstate__(self, kept: tuple) -> None:
        self._lanes.rows[:, 0], self.spec, self._np_random, self._np_random_seed = kept
