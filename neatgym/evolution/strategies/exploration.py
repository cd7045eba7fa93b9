"""When the adaptive strategy searches for novelty in place of fitness.

It does so in stretches of a few generations. Their share of the cost is 0 while fitness rises. It
grows with the time since the last gain, and is large at once when most genomes tie.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

# The most that novelty costs, as a multiple of the search for fitness.
_TIED_SHARE = 1.0
_STEADY_SHARE = 4.0
_RISING_SHARE = 1.0
_NOISY_SHARE = 0.2
_TIED = 0.8  # the share of a generation that has to have one fitness
_GRACE = 6  # generations without a gain, before any is spent on novelty
_RAMP = 12  # it takes at least this many more to reach the full share
_WORTHWHILE_GAIN = 0.01  # of all gains so far
_SMOOTHING = 0.2  # the weight of the latest level under noise
_LEAST_COST = 0.5  # of an ordinary generation, since one of short episodes still takes time
_STRETCH = 4  # a stretch waits until it can cost as much as this many ordinary generations


def is_tied(fitness: np.ndarray) -> bool:
    """Whether it hardly tells genomes apart."""
    middle = np.sort(fitness)[len(fitness) // 2]
    return bool(np.mean(fitness == middle) >= _TIED)


@dataclass(frozen=True)
class Exploration:
    """It counts only ordinary generations.

    Attributes:
        level: The latest best fitness or, under noise, a moving average of the better half's.
        record: The level at the last gain that was worthwhile, which was in `record_generation`.
        peak: The highest fitness of any genome.
        usual_cost: Of the latest generation.
        credit: The cost that novelty has earned and not spent.
        is_due: Whether the credit is enough for a stretch.
        is_on: Whether the present generation searches for novelty.
    """

    generation: int = 0
    first_level: float = 0.0
    level: float = 0.0
    record: float = 0.0
    record_generation: int = 0
    peak: float = 0.0
    usual_cost: float = 0.0
    credit: float = 0.0
    is_due: bool = False
    is_on: bool = False

    def after_ordinary(
        self, fitness: np.ndarray, cost: float, noisy: bool, is_rising: bool
    ) -> Self:
        """`is_rising` says that the active species gains, though it may be below the record."""
        ordered = np.sort(fitness)
        best = float(ordered[-1])
        level = float(ordered[len(ordered) // 2 :].mean()) if noisy else best
        if not self.generation:
            return replace(
                self, generation=1, first_level=level, level=level, record=level, peak=best
            )
        if noisy:
            level = self.level + _SMOOTHING * (level - self.level)
        has_gained = level > self.record + _WORTHWHILE_GAIN * (self.record - self.first_level)
        record_generation = self.generation if has_gained else self.record_generation
        waited = (self.generation - record_generation - _GRACE) / max(record_generation, _RAMP)
        most = _NOISY_SHARE if noisy else _RISING_SHARE if is_rising else _STEADY_SHARE
        share = min(max(waited, 0.0), 1.0) * most
        # Rewards that are known to come now and then call for more episodes, not for novelty.
        is_rare = noisy and self.peak > ordered[len(ordered) // 2]
        if is_tied(fitness) and not (has_gained or is_rare):
            share = max(share, _TIED_SHARE)
        credit = min(self.credit + share * cost, 2 * _STRETCH * max(share, 1) * cost)
        return replace(
            self,
            generation=self.generation + 1,
            level=level,
            record=level if has_gained else self.record,
            record_generation=record_generation,
            peak=max(self.peak, best),
            usual_cost=cost,
            credit=credit,
            is_due=credit > _STRETCH * max(share, 1) * cost,
        )

    def after_novelty(self, best: float, cost: float) -> Self:
        credit = self.credit - max(cost, _LEAST_COST * self.usual_cost)
        peak = max(self.peak, best)
        return replace(self, peak=peak, credit=credit, is_due=False, is_on=credit > 0)
