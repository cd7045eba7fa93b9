"""Drops a champion's weakest connections during a run, in a few trials on validation episodes."""

import contextlib
import math
from dataclasses import replace

import numpy as np

from neatgym.evolution.genome import Genome
from neatgym.evolution.strategies.elimination import Elimination
from neatgym.training.budget import BudgetEnded
from neatgym.training.champion import Champion, Validator

_TRIALS = 5
_FIRST_LOOK = 4  # a trial first plays one in this many of the episodes
_CLEAR_LOSS = 1.0  # standard errors
_MOST_LOSS = 0.005  # of the mean return


def thinned(champion: Champion, validator: Validator, inputs: np.ndarray) -> Champion:
    """The smallest network that a bisection finds whose mean return is no lower.

    The champion was picked on these very episodes, so a slight loss, within one standard error,
    counts as none.
    """
    if not math.isfinite(champion.score):
        return champion
    elimination = Elimination(champion.genome, inputs)
    best = champion
    spared = 0  # this many can go
    needed = champion.genome.size[1]  # this many cannot
    with contextlib.suppress(BudgetEnded):
        for _ in range(_TRIALS):
            count = (spared + needed) // 2
            if count == spared:
                break
            trial = elimination.without(count)
            returns = _returns_if_no_worse(trial, champion.returns, validator)
            if returns is None:
                needed = count
            else:
                spared = count
                best = replace(champion, genome=trial, returns=returns)
    return best


def _returns_if_no_worse(
    trial: Genome, before: np.ndarray, validator: Validator
) -> np.ndarray | None:
    tolerance = min(before.std() / math.sqrt(len(before)), _MOST_LOSS * abs(before.mean()))
    count = math.ceil(len(before) / _FIRST_LOOK)
    returns = validator.extend(trial.network, np.empty((1, 0)), count)
    gains = returns[0] - before[:count]
    if gains.mean() + _CLEAR_LOSS * gains.std() / math.sqrt(count) < -tolerance:
        return None
    returns = validator.extend(trial.network, returns, len(before))[0]
    return returns if returns.mean() >= before.mean() - tolerance else None
