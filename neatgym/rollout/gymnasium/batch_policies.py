"""What chooses the actions in a batch of Gymnasium episodes."""

import copy
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from gymnasium.spaces import Space
from gymnasium.vector.utils import concatenate, create_empty_array

from neatgym.environment.actions import Action
from neatgym.environment.masks import MaskFormat
from neatgym.environment.observations import Observation, ObservationEncoder, Writer
from neatgym.network.control import NON_FINITE_FLAG, act, act_arguments, workspace
from neatgym.rollout.engine import Agents


class Predictor(Protocol):
    """Anything with Stable-Baselines3's `predict`."""

    @property
    def predict(self) -> Callable[..., tuple[Action, object]]: ...


class BatchPolicy:
    """One or more agents. Each slot of a batch holds one episode of one of them.

    Attributes:
        takes_masks: It is given action masks if the environment has them.
        needs_masks: It is an error if the environment has none.
        encoder: Its own way to flatten observations, if it has one.
    """

    n_agents = 1
    max_slots: int | None = None
    takes_masks = False
    needs_masks = False
    encoder: ObservationEncoder | None = None

    def part(self, first: int, last: int) -> "BatchPolicy":
        """Agents `first` to `last`, to be sent to a worker."""
        return self

    def open(self, slots: int, python_ints: bool = False) -> list[Writer]:
        """For each slot, the function that takes its next observation."""
        return [lambda observation: None] * slots

    def begin(self, slot: int, agent: int, seed: int) -> None:
        """An episode starts in a slot."""

    def set_mask(self, slot: int, flags: np.ndarray) -> None:
        """The actions that the next decision may take in a slot, as bool (n_outputs,)."""
        raise NotImplementedError

    def inputs(self) -> np.ndarray:
        """The flat observations (slots, n_inputs) of the latest decision."""
        raise NotImplementedError

    def decide(self) -> Sequence[Action]:
        """An action for every slot."""
        raise NotImplementedError

    def decide_batch(self, observations: Observation) -> Action:
        """As `decide`, for a vector environment."""
        raise NotImplementedError


class NetworkPolicy(BatchPolicy):
    """One compiled call serves the whole batch, whichever network each slot plays."""

    def __init__(self, agents: Agents) -> None:
        self._agents = agents
        self.n_agents = len(agents.networks)
        self.takes_masks = self.needs_masks = agents.preprocessor.masked
        self.encoder = agents.preprocessor.encoder

    def part(self, first: int, last: int) -> "NetworkPolicy":
        return NetworkPolicy(self._agents.take(np.arange(first, last + 1)))

    def open(self, slots: int, python_ints: bool = False) -> list[Writer]:
        preprocessor, networks = self._agents
        x, self._inputs, self._state, self._masks = act_arguments(networks, slots, self.needs_masks)
        self._numbers = np.zeros((slots, len(preprocessor.decoder.heads)), np.float32)
        self._programs = np.zeros(slots, np.int64)
        memory = workspace(preprocessor.table, networks)
        self._words = memory.data
        self._arguments = memory, self._programs, x, self._numbers.ravel()
        self._read_actions = preprocessor.decoder.reader(self._numbers, python_ints)
        return preprocessor.encoder.writers(self._inputs)

    def begin(self, slot: int, agent: int, seed: int) -> None:
        self._programs[slot] = self._agents.networks.start[agent]
        if self._state.size:
            self._state[slot] = 0

    def set_mask(self, slot: int, flags: np.ndarray) -> None:
        self._masks[slot] = flags

    def inputs(self) -> np.ndarray:
        return self._inputs

    def decide(self) -> Sequence[Action]:
        act(*self._arguments)
        if self._words[NON_FINITE_FLAG]:
            self._words[NON_FINITE_FLAG] = 0
            raise NonFiniteInputs(self._inputs, self._read_actions())
        return self._read_actions()

    def decide_batch(self, observations: Observation) -> Action:
        preprocessor = self._agents.preprocessor
        self._inputs[:] = preprocessor.encoder.flatten(observations)[0]
        act(*self._arguments)
        actions = preprocessor.decoder.batch(self._numbers)
        if self._words[NON_FINITE_FLAG]:
            self._words[NON_FINITE_FLAG] = 0
            raise NonFiniteInputs(self._inputs, actions)
        return actions


class NonFiniteInputs(Exception):
    """Some slot's observation holds a NaN or an infinity. The actions are valid all the same."""

    def __init__(self, inputs: np.ndarray, actions: Action) -> None:
        self.inputs = inputs
        self.actions = actions


class ForeignPolicy(BatchPolicy):
    """Any object with `predict`. It is asked for deterministic actions, and gets its state back.

    It gets masks if `predict` names the argument `action_masks`, unless its `takes_masks` says
    otherwise. It needs them if it has a true `masked`, as a NeatPolicy may.
    """

    max_slots = 1

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        parameters = inspect.signature(predictor.predict).parameters
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        names = "state", "episode_start", "deterministic"
        self._keywords = [name for name in names if takes_any or name in parameters]
        self.needs_masks = getattr(predictor, "masked", None) is True
        has_argument = "action_masks" in parameters or (self.needs_masks and takes_any)
        self.takes_masks = has_argument and getattr(predictor, "takes_masks", True)

    def open(self, slots: int, python_ints: bool = False) -> list[Writer]:
        self._slots = slots
        self._observation = None
        self._masks: dict[int, np.ndarray] = {}
        return [functools.partial(setattr, self, "_observation")]

    def begin(self, slot: int, agent: int, seed: int) -> None:
        """All slots start together."""
        self._state: object = None
        self._episode_start = np.ones(self._slots, bool)

    def set_mask(self, slot: int, flags: np.ndarray) -> None:
        self._masks[slot] = flags

    def decide(self) -> Sequence[Action]:
        action = self._predict(self._observation, self._masks[0].copy() if self._masks else None)
        is_scalar = isinstance(action, np.ndarray) and action.ndim == 0
        return [action[()] if is_scalar else action]  # toy-text tasks hash theirs

    def decide_batch(self, observations: Observation) -> Action:
        masks = np.array([*self._masks.values()]) if self._masks else None
        return self._predict(observations, masks)

    def _predict(self, observations: Observation, masks: np.ndarray | None) -> Action:
        given = {"state": self._state, "episode_start": self._episode_start, "deterministic": True}
        keywords = {name: given[name] for name in self._keywords}
        if masks is not None:
            keywords["action_masks"] = masks
        actions, self._state = self._predictor.predict(observations, **keywords)
        self._episode_start = np.zeros(self._slots, bool)
        return actions


class RandomPolicy(BatchPolicy):
    """Acts at random, from each episode's seed, or from `action_seed` in every episode."""

    takes_masks = True

    def __init__(self, action_space: Space, action_seed: int | None = None) -> None:
        self._action_space = action_space
        self._action_seed = action_seed
        self.decisions = 0

    def open(self, slots: int, python_ints: bool = False) -> list[Writer]:
        self._spaces = [copy.deepcopy(self._action_space) for _ in range(slots)]
        self._masks: list[np.ndarray | None] = [None] * slots
        return super().open(slots)

    def begin(self, slot: int, agent: int, seed: int) -> None:
        self._spaces[slot].seed(seed if self._action_seed is None else self._action_seed)

    def set_mask(self, slot: int, flags: np.ndarray) -> None:
        self._masks[slot] = None if flags.all() else flags

    def decide(self) -> Sequence[Action]:
        self.decisions += 1
        return [
            space.sample() if flags is None else self._mask_format.sample(flags, space.np_random)
            for space, flags in zip(self._spaces, self._masks)
        ]

    @functools.cached_property
    def _mask_format(self) -> MaskFormat:
        return MaskFormat(self._action_space)

    def decide_batch(self, observations: Observation) -> Action:
        batch = create_empty_array(self._action_space, len(self._spaces))
        assert batch is not None
        return concatenate(self._action_space, self.decide(), batch)
