"""A run's limits in generations, steps and seconds, and the meter that keeps rollouts to them."""

import math
import numbers
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from neatgym.config import BudgetSettings, Config
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.step_limit import UNLIMITED
from neatgym.errors import InputError, whole_number
from neatgym.network.networks import Networks
from neatgym.rollout.engine import (
    SAMPLE_STEPS,
    Agents,
    Behaviour,
    Engine,
    Episodes,
    RolloutOptions,
    no_progress,
    seed_grid,
)
from neatgym.rollout.engines import Engines

Target = float | str | None


class Rollout(Protocol):
    """Plays every network on its seeds, as `Engine.rollout` does, or raises BudgetEnded."""

    def __call__(self, networks: Networks, seeds: np.ndarray, max_steps: int = ...) -> Episodes: ...


class BudgetEnded(Exception):
    """The steps or the seconds ran out during a rollout. `episodes` holds those that finished."""

    def __init__(self, limit: str, episodes: Episodes) -> None:
        self.limit = limit
        self.episodes = episodes


def revised_budget(
    budget: BudgetSettings,
    generations: int | None,
    seconds: float | None,
    steps: float | None,
    target: Target,
) -> BudgetSettings:
    """If any of the three limits is given, those that are not given are lifted."""
    changes: dict[str, object] = {}
    if target != "auto":
        changes["target"] = "none" if target is None else target
    if (generations, seconds, steps) != (None, None, None):
        if seconds is not None and not (isinstance(seconds, numbers.Real) and float(seconds) > 0):
            raise InputError(f"seconds must be a number above 0, not {seconds!r}.")
        changes["seconds"] = seconds or 0.0
        for name, limit in (("generations", generations), ("steps", steps)):
            whole = int(limit) if isinstance(limit, float) and limit.is_integer() else limit  # 1e6
            changes[name] = 0 if limit is None else whole_number(name, whole, 1)
    return Config.from_dict({"budget": budget.model_dump() | changes}).budget


def target_of(budget: BudgetSettings, threshold: float | None) -> float | None:
    if budget.target == "auto":
        return threshold
    return None if budget.target == "none" else budget.target


def share_used(budget: BudgetSettings, generations: int, steps: int, seconds: float) -> float:
    """How much of the nearest limit is used up."""
    pairs = (generations, budget.generations), (steps, budget.steps), (seconds, budget.seconds)
    return max((spent / limit for spent, limit in pairs if limit), default=0.0)


class Meter:
    """Counts the steps and seconds of one piece of work, and ends it when they run out.

    Attributes:
        steps: Of the episodes whose results were used.
        wasted_steps: Of episodes that had to be cut to keep the budget, and were played again.
        longest: The most steps that an episode is known to take.
    """

    def __init__(
        self,
        engines: Engines,
        preprocessor: Preprocessor,
        max_steps: float,
        max_seconds: float,
        tolerance: int = 0,
        longest: int = 0,
    ) -> None:
        self.steps = 0
        self.wasted_steps = 0
        self.longest = longest
        self.on_progress: Callable[[int, int], None] = no_progress
        self._engines = engines
        self._preprocessor = preprocessor
        self._max_steps = max_steps
        self._tolerance = tolerance  # steps by which a batch of episodes may pass the limit
        self._started = time.perf_counter()
        self._deadline = self._started + max_seconds

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def steps_left(self) -> float:
        return self._max_steps - self.steps - self.wasted_steps

    def without_step_limit(self) -> "Meter":
        """A new meter with the same deadline."""
        meter = Meter(self._engines, self._preprocessor, math.inf, self.options().seconds_left())
        meter.on_progress = self.on_progress
        return meter

    def options(self, max_steps: int = UNLIMITED) -> RolloutOptions:
        return RolloutOptions(max_steps, deadline=self._deadline, on_progress=self.on_progress)

    def rollout_on(
        self, engine: Engine, behaviour: Behaviour | None = None, visits: bool = False
    ) -> Rollout:
        """The last two arguments are as in `RolloutOptions`."""

        def rollout(networks: Networks, seeds: np.ndarray, max_steps: int = UNLIMITED) -> Episodes:
            agents = Agents(self._preprocessor, networks)
            options = replace(self.options(max_steps), behaviour=behaviour, visits=visits)
            worst = min(max_steps, self._engines.limit.steps)
            if len(networks) * seeds.shape[-1] * worst > self.steps_left:
                return self._rollout_in_parts(engine, agents, seeds, options)
            return self.count(self._engines.rollout(engine, agents, seeds, options))

        return rollout

    def observe(self, engine: Engine, networks: Networks, seeds: np.ndarray) -> np.ndarray:
        """Flat observations from the start of an episode of each network, on its own seed."""
        whole = min(SAMPLE_STEPS, self._engines.limit.steps)
        cut = int(min(whole, max(self.steps_left + self._tolerance, 0) / len(seeds)))
        agents = Agents(self._preprocessor, networks)
        options = self.options(max(cut, 1))
        seen = engine.sample_observations(seeds, options, agents)
        self.steps += len(seen)
        if options.seconds_left() <= 0:
            raise BudgetEnded("seconds", Episodes.empty(0, 0))
        if cut < whole and len(seen) >= cut:
            raise BudgetEnded("steps", Episodes.empty(0, 0))
        return seen

    def count(self, episodes: Episodes) -> Episodes:
        """Charge for episodes. Raises BudgetEnded if the deadline kept some from being played."""
        self.steps += episodes.steps
        if math.isfinite(self._max_steps):
            self.longest = max(self.longest, int(episodes.lengths.max()))
        if not episodes.complete:
            raise BudgetEnded("seconds", episodes)
        return episodes

    def _rollout_in_parts(
        self, engine: Engine, agents: Agents, seeds: np.ndarray, whole: RolloutOptions
    ) -> Episodes:
        """Seed by seed, as many episodes at a time as should fit. Only a lone one may overrun."""
        grid = seed_grid(seeds, len(agents.networks))
        episodes = Episodes.empty(*grid.shape)
        while not episodes.complete:
            if self.steps_left <= 0:
                raise BudgetEnded("steps", episodes)
            worst = min(whole.max_steps, self._engines.limit.steps)
            expected = min(worst, 2 * self.longest or worst)
            rows, columns = _next_part(episodes, max(1, int(self.steps_left // expected)))
            cells = np.ix_(rows, columns)
            count = len(rows) * len(columns)
            cut = int((self.steps_left + self._tolerance) // count)
            is_cut = count > 1 and cut < worst
            options = replace(whole, max_steps=cut) if is_cut else whole
            part = self._engines.rollout(engine, agents.take(rows), grid[cells], options)
            timed_out = not part.complete
            self.longest = max(self.longest, int(part.lengths.max()))
            if is_cut:
                unfinished = part.lengths == cut
                self.wasted_steps += cut * int(unfinished.sum())
                part.lengths[unfinished] = 0
            self.steps += part.steps
            episodes = episodes.filled(cells, part)
            if timed_out:
                raise BudgetEnded("seconds", episodes)
        return episodes


def _next_part(episodes: Episodes, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of up to `most` episodes that are still to be played."""
    waiting = episodes.lengths == 0
    first = int(np.argmax(waiting.any(axis=0)))
    rows = np.flatnonzero(waiting[:, first])
    if len(rows) < len(waiting) or most < len(rows):
        return rows[:most], np.array([first])
    return rows, np.flatnonzero(waiting.all(axis=0))[: most // len(rows)]
