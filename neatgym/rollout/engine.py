"""What every engine offers."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from neatgym.environment.preprocessor import Preprocessor
from neatgym.network.networks import Networks

SAMPLE_STEPS = 200  # of each episode in `sample_observations`


class Episodes(NamedTuple):
    """A row for each network and a column for each seed. One that was not played has length 0."""

    returns: np.ndarray  # float64
    lengths: np.ndarray  # int64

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
        returns = np.hstack((self.returns, more.returns))
        return Episodes(returns, np.hstack((self.lengths, more.lengths)))

    def first_column(self) -> "Episodes":
        return Episodes(self.returns[:, :1], self.lengths[:, :1])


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
    """How far a rollout may go.

    Attributes:
        max_steps: Of each episode.
        max_seconds: Of each episode. One that takes longer ends as if it had reached `max_steps`.
        deadline: On the clock of `time.perf_counter`. No episode starts after it.
        on_progress: Gets the episodes that are done and their total, now and then.
    """

    max_steps: int
    max_seconds: float = math.inf
    deadline: float = math.inf
    on_progress: Callable[[int, int], None] = no_progress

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

        Network i plays seed i. Without agents, actions are random.
        """

    def rollout(self, agents: Agents, seeds: np.ndarray, options: RolloutOptions) -> Episodes:
        """Every network on its seeds, or as many episodes as start before the deadline.

        `seeds` is (networks, episodes), or (episodes,) if all networks share them.
        """

    def warm_up(self) -> None:
        """Compile or load its kernels now, so that no rollout is charged for that."""

    def close(self) -> None:
        """Free workers and environments. The engine can still be used, and starts them again."""
