"""What chooses the actions in a batch of Gymnasium episodes."""

import copy
import functools
import inspect
import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from neatgym.environment.preprocessor import Preprocessor
from neatgym.network.control import act, workspace
from neatgym.network.networks import Networks


class Actor(Protocol):
    def open(self, slots: int) -> list[Callable[[Any], None]]:
        """For each slot of the batch, the function that takes its next observation."""

    def begin(self, slot: int, member: int, seed: int) -> None:
        """An episode of this member (a network, say) starts in a slot."""

    def decide(self) -> Sequence:
        """An action for every slot."""


class NetworkActor:
    """One compiled call serves the whole batch, whichever network each slot plays."""

    def __init__(self, preprocessor: Preprocessor, networks: Networks) -> None:
        self._preprocessor, self._networks = preprocessor, networks

    def open(self, slots: int) -> list[Callable[[Any], None]]:
        preprocessor = self._preprocessor
        self.inputs = np.zeros((slots, preprocessor.n_inputs), np.float32)
        self._numbers = np.zeros((slots, len(preprocessor.decoder.heads)), np.float32)
        self._programs = np.zeros(slots, np.int64)
        memory = workspace(preprocessor.table, self._networks)
        self._arguments = memory, self._programs, self.inputs.ravel(), self._numbers.ravel()
        self._each = preprocessor.decoder.reader(self._numbers, True)
        return preprocessor.encoder.writers(self.inputs)

    def begin(self, slot: int, member: int, seed: int) -> None:
        self._programs[slot] = self._networks.start[member]

    def decide(self) -> Sequence:
        act(*self._arguments)
        return self._each()

    def decide_batch(self) -> Any:
        act(*self._arguments)
        return self._preprocessor.decoder.batch(self._numbers)


class PredictActor:
    """Any object with Stable-Baselines3's `predict`. It plays one episode at a time."""

    def __init__(self, policy: Any) -> None:
        self._policy = policy
        parameters = inspect.signature(policy.predict).parameters
        open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        names = "state", "episode_start", "deterministic"
        self._keywords = [name for name in names if open_ended or name in parameters]

    def open(self, slots: int) -> list[Callable[[Any], None]]:
        return [functools.partial(setattr, self, "_observation")]

    def begin(self, slot: int, member: int, seed: int) -> None:
        self._observation = None
        self._given = {"state": None, "episode_start": np.ones(1, bool), "deterministic": True}

    def decide(self) -> Sequence:
        keywords = {name: self._given[name] for name in self._keywords}
        action, state = self._policy.predict(self._observation, **keywords)
        self._given.update(state=state, episode_start=np.zeros(1, bool))
        scalar = isinstance(action, np.ndarray) and action.ndim == 0  # toy-text tasks hash theirs
        return [action[()] if scalar else action]


class RandomActor:
    """Acts at random, from each episode's seed, and keeps what it sees."""

    def __init__(self, preprocessor: Preprocessor) -> None:
        self._preprocessor = preprocessor
        self.seen: dict[int, list[np.ndarray]] = {}
        self.waits: list[float] = []  # seconds from each choice of actions to the next
        self._acted = time.perf_counter()

    def open(self, slots: int) -> list[Callable[[Any], None]]:
        self._inputs = np.zeros((slots, self._preprocessor.n_inputs), np.float32)
        self._spaces = [copy.deepcopy(self._preprocessor.action_space) for _ in range(slots)]
        self._seeds = [0] * slots
        writers = self._preprocessor.encoder.writers(self._inputs)
        return [functools.partial(self._see, slot, write) for slot, write in enumerate(writers)]

    def _see(self, slot: int, write: Callable[[Any], None], observation: Any) -> None:
        write(observation)
        self.seen[self._seeds[slot]].append(self._inputs[slot].copy())

    def begin(self, slot: int, member: int, seed: int) -> None:
        self._spaces[slot].seed(seed)
        self._seeds[slot], self.seen[seed] = seed, []

    def decide(self) -> Sequence:
        self.waits.append(time.perf_counter() - self._acted)
        actions = [space.sample() for space in self._spaces]
        self._acted = time.perf_counter()
        return actions
