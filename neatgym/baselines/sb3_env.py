"""The caller's environment as a Stable-Baselines3 model trains on it."""

import contextlib
from collections.abc import Callable, Iterator

import gymnasium as gym
import numpy as np

from neatgym.environment.actions import Action
from neatgym.environment.contract import ContractError
from neatgym.environment.environment import Environment
from neatgym.environment.masks import MaskFormat, MaskReader
from neatgym.environment.observations import Observation
from neatgym.errors import RunError, users_traceback
from neatgym.policy.sb3_adapter import with_start, without_start, zero_based


class TrainingEnv(gym.Env):
    """Counts choices from 0, and keeps the step limit that `max_steps` gives.

    It is not a wrapper, and passes on no info and no metadata: a saved model or `VecNormalize`
    holds those, and they may hold credentials.
    """

    def __init__(
        self, environment: Environment, env: gym.Env, max_steps: Callable[[], int]
    ) -> None:
        self.observation_space = zero_based(environment.observation_space)
        self.action_space = zero_based(environment.action_space)
        self._environment = environment
        self._env = env
        self._max_steps = max_steps
        self._steps = 0
        self._masks = None
        if not environment.ignores_masks:
            form = MaskFormat(environment.action_space)
            self._masks = MaskReader(env, form, environment.name, required=False)

    def action_masks(self) -> np.ndarray:
        """For MaskablePPO."""
        return self._flags

    def reset(
        self, *, seed: int | None = None, options: dict | None = None
    ) -> tuple[Observation, dict]:
        self._steps = 0
        with self._reporting_errors():
            observation, info = self._env.reset(seed=seed)
            if self._masks is not None:
                self._flags = self._masks.first(info)
        return without_start(observation, self._environment.observation_space), {}

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict]:
        environment = self._environment
        with self._reporting_errors():
            result = self._env.step(with_start(action, environment.action_space))
        observation, reward, terminated, truncated, info = result
        self._steps += 1
        truncated = bool(truncated) or self._steps >= self._max_steps()
        if self._masks is not None and not (terminated or truncated):
            with self._reporting_errors():
                self._flags = self._masks.next(info)
        observation = without_start(observation, environment.observation_space)
        return observation, float(reward), bool(terminated), truncated, {}

    def close(self) -> None:
        self._environment.factory.close(self._env)

    @contextlib.contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except ContractError:
            raise
        except (Exception, SystemExit) as error:
            text = f"{self._environment.name} failed in training:\n{users_traceback(error)}"
            raise RunError(self._environment.factory.redact(text)) from None
