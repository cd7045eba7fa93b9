"""The returns of a list of episodes."""

import math
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from neatgym.common.statistics import deviation, interval


def finite_or_none(value: float) -> float | None:
    """For JSON, which has no NaN or infinity."""
    return value if math.isfinite(value) else None


class ScoresDict(TypedDict):
    """`Scores` as JSON holds them."""

    seed: int
    mean: float | None
    ci: list[float | None]
    returns: list[float | None]
    lengths: list[int]


@dataclass(frozen=True, eq=False)
class Scores:
    """The results of some episodes.

    Attributes:
        returns: float (episodes,), the sum of each episode's rewards.
        lengths: int (episodes,), each episode's steps.
        seed: Episode i began with reset(seed=seed + i).
    """

    returns: np.ndarray
    lengths: np.ndarray
    seed: int

    @property
    def mean(self) -> float:
        """The mean return."""
        return float(self.returns.mean())

    @property
    def std(self) -> float:
        """The returns' sample standard deviation; 0 for one episode, NaN if any is not finite."""
        return deviation(self.returns)

    @property
    def ci(self) -> tuple[float, float]:
        """The ends of the mean's 95% confidence interval, by Student's t."""
        return interval(self.returns)

    def to_dict(self) -> ScoresDict:
        """The scores as JSON can hold them.

        Returns:
            The keys seed, mean, ci, returns and lengths. A number that is not finite is None.
        """
        return {
            "seed": self.seed,
            "mean": finite_or_none(self.mean),
            "ci": [finite_or_none(end) for end in self.ci],
            "returns": [finite_or_none(value) for value in self.returns.tolist()],
            "lengths": self.lengths.tolist(),
        }

    def __str__(self) -> str:
        count = len(self.returns)
        if count == 1:
            return f"{self.mean:,.2f} in one episode"
        low, high = self.ci
        return f"{self.mean:,.2f} (95% interval {low:,.2f} to {high:,.2f}, {count:,} episodes)"

    def __repr__(self) -> str:
        return f"<Scores: {self}>"
