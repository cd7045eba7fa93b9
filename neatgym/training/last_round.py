"""When the search stops, the leaders that validation had no budget for get their turn."""

import contextlib
import math
from collections.abc import Sequence

import numpy as np

from neatgym.common.statistics import deviation
from neatgym.network.genes import Genes
from neatgym.network.networks import Networks
from neatgym.training.budget import BudgetEnded
from neatgym.training.champion import Champion, Contender, Validator

MAX_SHARE = 0.05  # of a budget in steps or seconds
MIN_EPISODES = 16
_FIRST_ROUND = 16  # contenders first play one in this many of the episodes
# Halving plays about this many times the episodes of its winner, with the champion's.
_COST = 4
_THINNING_COST = 3
_CLEAR = 2.0  # standard errors


def expected_steps(episodes: int, episode_steps: float, with_thinning: bool) -> float:
    """What a last round of this many episodes should be left."""
    return (_COST + with_thinning * _THINNING_COST) * episodes * episode_steps


def last_round(
    champion: Champion | None, contenders: Sequence[Contender], validator: Validator, episodes: int
) -> Champion:
    """The best of all, by successive halving up to `episodes` or as far as the budget goes."""
    noise = deviation(champion.returns) if champion and math.isfinite(champion.score) else 0.0
    # Among many, a high mean of few episodes is likely to be luck.
    by_promise = sorted(contenders, key=lambda one: noise / math.sqrt(one.episodes) - one.mean)
    field = distinct(by_promise, champion)
    returns = np.empty((len(field), 0))
    count = max(episodes // _FIRST_ROUND, 1)
    with contextlib.suppress(BudgetEnded):
        while field and returns.shape[1] < episodes and (champion or len(field) > 1):
            if champion is not None:
                champion = validator.extend_champion(champion, count)
            returns = validator.extend(networks_of(field), returns, count)
            kept = _better_half(field, returns, champion)
            field = [field[index] for index in kept]
            returns = returns[kept]
            count = min(2 * count, episodes)
    if not field:
        assert champion is not None
        return champion
    if champion is None or _beats(field[0], returns[0], champion, episodes):
        return Champion(field[0].genome.trimmed(), field[0].generation, returns[0])
    return champion


def distinct(contenders: list[Contender], champion: Champion | None) -> list[Contender]:
    """An elite may lead several generations, and may be the champion already."""
    seen = {champion.genome.trimmed().network.code.tobytes()} if champion else set()
    distinct = []
    for contender in contenders:
        code = contender.genome.trimmed().network.code.tobytes()
        if code not in seen:
            seen.add(code)
            distinct.append(contender)
    return distinct


def networks_of(field: list[Contender]) -> Networks:
    return Networks.from_genes(Genes.joined([contender.genome.genes for contender in field]))


def _better_half(
    field: list[Contender], returns: np.ndarray, champion: Champion | None
) -> np.ndarray:
    """Best first, without those that clearly trail the champion.

    An episode or two say little, so the race's mean counts as one more.
    """
    count = returns.shape[1]
    totals = returns.sum(axis=1) + [contender.mean for contender in field]
    order = np.argsort(-totals, kind="stable")[: math.ceil(len(field) / 2)]
    if champion is None or count < 4:
        return order
    leads = returns - champion.returns[:count] + champion.bias
    upper = leads.mean(axis=1) + _CLEAR * leads.std(axis=1, ddof=1) / math.sqrt(count)
    return order[upper[order] >= 0]


def _beats(contender: Contender, returns: np.ndarray, champion: Champion, episodes: int) -> bool:
    """After a full validation any lead will do. With less, the lead has to be clear."""
    count = len(returns)
    if count == episodes:
        return (returns - champion.returns[:count]).mean() + champion.bias > 0
    if not math.isfinite(champion.score):
        return True
    # Winning the race flatters, so those episodes count only when there are no others.
    mean = returns.mean() if count else contender.mean
    spread = max(deviation(champion.returns), deviation(returns) if count else 0.0)
    error = spread * math.sqrt(1 / (count or contender.episodes) + 1 / len(champion.returns))
    return mean - champion.score + champion.bias > (1.0 if count else _CLEAR) * error
