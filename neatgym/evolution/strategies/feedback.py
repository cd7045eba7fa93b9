"""All that a strategy is told about a generation."""

from typing import NamedTuple, Self

import numpy as np

_LIMIT = 1e100  # of a fitness, so that sums of squares stay finite


class Feedback(NamedTuple):
    """`order` and `rank` are as `ranking` gives them, and the others as in `Population.tell`."""

    fitness: np.ndarray
    order: np.ndarray
    rank: np.ndarray
    behaviours: np.ndarray | None
    credit: np.ndarray | None
    inputs: np.ndarray | None
    cost: float
    patience: float
    noisy: bool

    def bounded(self) -> Self:
        """With the lowest possible fitness in place of one that is not finite."""
        clipped = np.clip(self.fitness, -_LIMIT, _LIMIT)
        return self._replace(fitness=np.where(np.isfinite(self.fitness), clipped, -_LIMIT))

    def of_samples(self, first: int) -> Self:
        """With the fitness, rank and credit of the genomes from this one on."""
        credit = None if self.credit is None else self.credit[first:]
        return self._replace(fitness=self.fitness[first:], rank=self.rank[first:], credit=credit)
