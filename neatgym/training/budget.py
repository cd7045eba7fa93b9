"""When a run has to stop."""

import numbers
import time

from neatgym.config import BudgetSettings, Config
from neatgym.errors import InputError, whole_number
from neatgym.training.state import RunState


class OutOfTime(Exception):
    """Abandons the generation in which the seconds run out."""


def revised(
    budget: BudgetSettings,
    generations: int | None,
    seconds: float | None,
    steps: float | None,
    target: float | str | None,
) -> BudgetSettings:
    """If any of the three limits is given, those that are not given are lifted."""
    changes: dict = {} if target == "auto" else {"target": "none" if target is None else target}
    if (generations, seconds, steps) != (None, None, None):
        if seconds is not None and not (isinstance(seconds, numbers.Real) and float(seconds) > 0):
            raise InputError(f"seconds must be a number above 0, not {seconds!r}.")
        for name, limit in (("generations", generations), ("steps", steps)):
            whole = int(limit) if isinstance(limit, float) and limit.is_integer() else limit  # 1e6
            changes[name] = 0 if limit is None else whole_number(name, whole, 1)
        changes["seconds"] = seconds or 0.0
    return Config.from_dict({"budget": budget.model_dump() | changes}).budget


def target_of(budget: BudgetSettings, threshold: float | None) -> float | None:
    return (
        {"auto": threshold, "none": None}[budget.target]
        if isinstance(budget.target, str)
        else budget.target
    )


def share_used(state: RunState) -> tuple[float, str]:
    """How much of the nearest limit is used up, and its name."""
    budget, standing = state.config.budget, state.standing
    used = (
        (state.population.generation, budget.generations, "generations"),
        (standing.env_steps, budget.steps, "steps"),
        (standing.seconds, budget.seconds, "seconds"),
    )
    return max((spent / limit if limit else 0.0, name) for spent, limit, name in used)


class Deadline:
    """Engines call it while they play. The first generation always runs, to give a champion."""

    def __init__(self) -> None:
        self._at: float | None = None

    def arm(self, state: RunState) -> None:
        left = state.config.budget.seconds - state.standing.seconds
        limited = state.config.budget.seconds and state.holder is not None
        self._at = time.perf_counter() + left if limited else None

    def disarm(self) -> None:
        self._at = None

    def __call__(self) -> None:
        if self._at is not None and time.perf_counter() > self._at:
            raise OutOfTime
