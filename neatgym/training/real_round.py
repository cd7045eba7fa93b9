"""After a search on compiled physics, the real simulator picks among the last candidates."""

import contextlib
import math

import numpy as np

from neatgym.common.statistics import deviation
from neatgym.training.budget import BudgetEnded
from neatgym.training.champion import Champion, Contender, Validator
from neatgym.training.last_round import distinct, networks_of

_MOST_RIVALS = 7
_FIRST_EPISODES = 4
_TOLERANCE = 0.02  # of the model's score
_CLEAR = 2.0  # standard errors


def real_round(champion: Champion, others: list[Contender], real: Validator) -> Champion:
    """The model's champion, or if that falls short the best of all, by successive halving.

    A few real episodes say less than the model's many. So the champion stays if they bear out its
    score, or if the budget ends before they have shown a better one.
    """
    rivals = distinct(others, champion)[:_MOST_RIVALS]
    best = champion
    with contextlib.suppress(BudgetEnded):
        own = real.extend(champion.genome.network, np.empty((1, 0)), _FIRST_EPISODES)
        noise = deviation(champion.returns) / math.sqrt(_FIRST_EPISODES)
        if own.mean() >= champion.score - _TOLERANCE * abs(champion.score) - _CLEAR * noise:
            return champion
        returns = np.empty((len(rivals), 0))
        count = _FIRST_EPISODES
        while rivals:
            own = real.extend(champion.genome.network, own, count)
            returns = real.extend(networks_of(rivals), returns, count)
            order = np.argsort(-returns.mean(axis=1), kind="stable")
            leader = rivals[order[0]]
            best = champion
            if returns[order[0]].mean() > own.mean():
                best = Champion(leader.genome.trimmed(), leader.generation, returns[order[0]])
            kept = order[: len(rivals) // 2]
            rivals = [rivals[index] for index in kept]
            returns = returns[kept]
            count *= 2
    return best
