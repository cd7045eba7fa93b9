"""The returns of a list of episodes, and what they say about the mean."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

_T_FEW = (12.7062, 4.3027, 3.1824, 2.7764)


def t_quantile(freedom: int) -> float:
    """Student's two-sided 95% factor (Abramowitz and Stegun 26.7.5), without importing SciPy."""
    if freedom <= len(_T_FEW):
        return _T_FEW[freedom - 1]
    terms = (1.959964, 2.372271, 2.822499, 2.555850, 1.589534)
    return sum(term / freedom**power for power, term in enumerate(terms))


def deviation(values: np.ndarray) -> float:
    """The sample standard deviation; 0 for one value, and NaN if any is not finite."""
    if not np.isfinite(values).all():
        return math.nan
    return float(values.std(ddof=1)) if len(values) > 1 else 0.0


def interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% t interval of the mean. One value gives itself at both ends."""
    mean = float(values.mean())
    half = t_quantile(max(len(values) - 1, 1)) * deviation(values) / math.sqrt(len(values))
    return mean - half, mean + half


def finite_or_none(value: float) -> float | None:
    """For JSON, which has no NaN."""
    return value if math.isfinite(value) else None


@dataclass(frozen=True, eq=False)
class Scores:
    """Episode i began with reset(seed=seed + i)."""

    returns: np.ndarray
    lengths: np.ndarray
    seed: int

    @property
    def mean(self) -> float:
        return float(self.returns.mean())

    @property
    def std(self) -> float:
        return deviation(self.returns)

    @property
    def ci(self) -> tuple[float, float]:
        """The 95% interval of the mean."""
        return interval(self.returns)

    def to_dict(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "mean": finite_or_none(self.mean),
            "ci": [finite_or_none(end) for end in self.ci],
            "returns": [finite_or_none(value) for value in self.returns.tolist()],
            "lengths": self.lengths.tolist(),
        }

    def __str__(self) -> str:
        if len(self.returns) == 1:
            return f"{self.mean:,.2f} in one episode"
        (low, high), count = self.ci, len(self.returns)
        return f"{self.mean:,.2f} (95% interval {low:,.2f} to {high:,.2f}, {count:,} episodes)"

    def __repr__(self) -> str:
        return f"<Scores: {self}>"
