"""What every engine offers."""

import os
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from neatgym.environment.preprocessor import Preprocessor
from neatgym.network.networks import Networks

# Called often while episodes run. It may raise to abandon them.
Poll = Callable[[], None]
UNCUT = 2**62


class Episodes(NamedTuple):
    returns: np.ndarray  # float64 (networks, seeds)
    lengths: np.ndarray  # int64 (networks, seeds)

    @classmethod
    def empty(cls, n_networks: int, n_seeds: int) -> "Episodes":
        return cls(np.zeros((n_networks, n_seeds)), np.zeros((n_networks, n_seeds), np.int64))


class Engine(Protocol):
    name: str

    def survey(self, seeds: np.ndarray) -> np.ndarray:
        """Flat observations from a few episodes of random actions."""

    def play(
        self, preprocessor: Preprocessor, networks: Networks, seeds: np.ndarray, cut: int = UNCUT
    ) -> Episodes:
        """Every network on every seed, for at most `cut` steps.

        No result depends on how the work is split.
        """

    def close(self) -> None: ...


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
