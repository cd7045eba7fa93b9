"""Episodes that are checked and written down step by step."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import gymnasium as gym
import numpy as np

from neatgym.environment import contract
from neatgym.environment.actions import Action
from neatgym.environment.observations import Observation, ObservationEncoder

_KEPT_OBSERVATIONS = 1000
# Is called after each reset and step, and ends the episode by returning False.
Watcher = Callable[[gym.Env, Observation], bool]


@dataclass
class Trace:
    """One episode: a hash of all of it, and the first of the observations that it acted on."""

    observations: list[np.ndarray] = field(default_factory=list)
    digest: bytes = b""
    total: float = 0.0
    length: int = 0
    _latest: np.ndarray | None = None

    def observe(self, flat: np.ndarray) -> None:
        self._latest = flat

    def step(self, reward: float) -> None:
        assert self._latest is not None
        if len(self.observations) < _KEPT_OBSERVATIONS:
            self.observations.append(self._latest)
        content = self.digest + self._latest.tobytes() + np.float64(reward).tobytes()
        self.digest = hashlib.blake2b(content, digest_size=16).digest()
        self.total += reward
        self.length += 1


def same_episodes(first: Sequence[Trace], second: Sequence[Trace]) -> bool:
    return all(a.digest == b.digest for a, b in zip(first, second, strict=True))


class TracedEpisode:
    """Stands in for an environment for one episode, and checks all that it returns."""

    def __init__(
        self,
        env: gym.Env,
        encoder: ObservationEncoder,
        name: str,
        trace: Trace,
        watch: Watcher | None,
    ) -> None:
        self._env = env
        self._encoder = encoder
        self._name = name
        self._trace = trace
        self._watch = watch or (lambda env, observation: True)
        self._watched = True

    def begin(self, observation: Observation) -> None:
        self._observe(observation, "reset")
        self._watched = self._watch(self._env, observation)

    def _observe(self, observation: Observation, method: str) -> None:
        flat = contract.check_observation(observation, self._encoder, method, self._name)
        self._trace.observe(flat.copy())  # the environment may change its array in place

    def step(self, action: Action) -> tuple:
        result = self._env.step(action)
        contract.check_step(result, self._name)
        observation, reward, terminated, truncated, info = result
        self._trace.step(float(reward))
        if not (terminated or truncated) and np.isfinite(self._trace.total):
            self._observe(observation, "step")
        self._watched = self._watched and self._watch(self._env, observation)
        return observation, reward, terminated, truncated or not self._watched, info
