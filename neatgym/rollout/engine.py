"""What every engine offers."""

import math
import reprlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from neatgym.environment.observations import Observation
from neatgym.environment.preprocessor import Preprocessor
from neatgym.errors import InputError, RunError, users_traceback
from neatgym.network.networks import Networks

SAMPLE_STEPS = 200  # of each episode in `sample_observations`
Behaviour = Callable[[Observation, dict], ArrayLike]  # of an episode's last observation and info


def last_observation(observation: Observation, info: dict) -> Observation:
    """The default behaviour. Engines give it as `ObservationEncoder.flatten` does, with no call."""
    return observation


def describe(behaviour: Behaviour, observation: Observation, info: dict) -> np.ndarray:
    """What a user's function gives for an episode, as float32 (k,)."""
    try:
        given = behaviour(observation, info)
    except Exception as error:
        raise RunError(f"The behaviour function failed:\n{users_traceback(error)}") from None
    try:
        with np.errstate(over="ignore"):
            numbers = np.array(given, np.float32).ravel()
    except (TypeError, ValueError, OverflowError):
        numbers = np.empty(0, np.float32)
    if not len(numbers) or not np.isfinite(numbers).all():
        raise InputError(
            f"The behaviour function must return finite numbers, not {reprlib.repr(given)}."
        )
    return numbers


def require_same_width(first: int, later: int) -> None:
    if first != later:
        raise InputError(
            "The behaviour function must return as many numbers for every episode, "
            f"but it gave {first} and then {later}."
        )


class Episodes(NamedTuple):
    """A row for each network and a column for each seed. One that was not played has length 0."""

    returns: np.ndarray  # float64
    lengths: np.ndarray  # int64
    behaviours: np.ndarray | None = None  # float32 (networks, seeds, k), if they were asked for
    visits: np.ndarray | None = None  # bool (networks, seeds, n_inputs), likewise

    @classmethod
    def empty(cls, n_networks: int, n_seeds: int) -> Self:
        shape = n_networks, n_seeds
        return cls(np.zeros(shape), np.zeros(shape, np.int64))

    @property
    def complete(self) -> bool:
        return bool(self.lengths.all())

    @property
    def steps(self) -> int:
        return int(self.lengths.sum())

    @property
    def all_alike(self) -> bool:
        """Whether each network had one return and one length on all seeds."""
        same_returns = (self.returns == self.returns[:, :1]).all()
        return bool(same_returns and (self.lengths == self.lengths[:, :1]).all())

    def followed_by(self, more: "Episodes") -> "Episodes":
        n_networks, n_seeds = self.returns.shape
        joined = Episodes.empty(n_networks, n_seeds + more.returns.shape[1])
        return joined.filled(np.s_[:, :n_seeds], self).filled(np.s_[:, n_seeds:], more)

    def take(self, cells: Any) -> "Episodes":
        """Some of them, by a NumPy index of the first two axes."""
        behaviours, visits = (None if rows is None else rows[cells] for rows in self[2:])
        return Episodes(self.returns[cells], self.lengths[cells], behaviours, visits)

    def first_column(self) -> "Episodes":
        return self.take(np.s_[:, :1])

    def filled(self, cells: Any, part: "Episodes") -> "Episodes":
        """Write `part` at a NumPy index. Use the result, which may have gained arrays."""
        shape = self.returns[cells].shape
        self.returns[cells] = part.returns.reshape(shape)
        self.lengths[cells] = part.lengths.reshape(shape)
        behaviours = self._with_rows(self.behaviours, cells, shape, part.behaviours)
        visits = self._with_rows(self.visits, cells, shape, part.visits)
        return Episodes(self.returns, self.lengths, behaviours, visits)

    def _with_rows(
        self, whole: np.ndarray | None, cells: Any, shape: tuple, part: np.ndarray | None
    ) -> np.ndarray | None:
        if part is None:
            return whole
        width = part.shape[-1]
        if whole is None:
            whole = np.zeros((*self.returns.shape, width), part.dtype)
        require_same_width(whole.shape[-1], width)
        whole[cells] = part.reshape(*shape, width)
        return whole


def seed_grid(seeds: np.ndarray, n_networks: int) -> np.ndarray:
    """(networks, episodes), from that shape or from the (episodes,) that all networks share."""
    return np.broadcast_to(seeds, (n_networks, seeds.shape[-1]))


class Agents(NamedTuple):
    """Networks, with the scaling and the action decoding that they share."""

    preprocessor: Preprocessor
    networks: Networks

    def take(self, chosen: np.ndarray) -> "Agents":
        return Agents(self.preprocessor, self.networks.take(chosen))


def no_progress(done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class RolloutOptions:
    """How far a rollout may go, and what it reports.

    Attributes:
        max_steps: Of each episode.
        max_seconds: Of each episode. One that takes longer ends as if it had reached `max_steps`.
        deadline: On the clock of `time.perf_counter`. No episode starts after it.
        on_progress: Gets the episodes that are done and their total, now and then.
        behaviour: What `Episodes.behaviours` holds: `last_observation`, or a user's function.
        visits: Whether `Episodes.visits` flags the observations that each network acted on. It is
            only for an observation space that is one Discrete.
    """

    max_steps: int
    max_seconds: float = math.inf
    deadline: float = math.inf
    on_progress: Callable[[int, int], None] = no_progress
    behaviour: Behaviour | None = None
    visits: bool = False

    def seconds_left(self) -> float:
        return self.deadline - time.perf_counter()


@runtime_checkable
class Comparable(Protocol):
    """An engine whose episodes should equal Python's step by step."""

    def compare(self, agent: Agents, seed: int, max_steps: int) -> int:
        """Play one network's episode both ways, and return its steps. Raises CompiledCodeError."""


class Engine(Protocol):
    """Plays episodes. A result depends on the network and the seed, and not on the workers.

    Attributes:
        lanes: How many episodes of one network a step plays for the price of one.
    """

    name: str
    lanes: int

    @property
    def note(self) -> str:
        """What has slowed it down, if a user should know."""

    def sample_observations(
        self, seeds: np.ndarray, options: RolloutOptions, agents: Agents | None = None
    ) -> np.ndarray:
        """Flat observations (steps, n_inputs) from an episode on each seed.

        Each episode's are together and in order. Network i plays seed i. Without agents, actions
        are random.
        """

    def rollout(self, agents: Agents, seeds: np.ndarray, options: RolloutOptions) -> Episodes:
        """Every network on its seeds, or as many episodes as start before the deadline.

        `seeds` is (networks, episodes), or (episodes,) if all networks share them.
        """

    def warm_up(self) -> None:
        """Compile or load its kernels now, so that no rollout is charged for that."""

    def close(self) -> None:
        """Free workers and environments. The engine can still be used, and starts them again."""
