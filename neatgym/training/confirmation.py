"""Decides "solved" on the real environment, and whether a compiled one can still be trusted."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from neatgym.common.scores import deviation
from neatgym.config import Config
from neatgym.training.race import Play, Race
from neatgym.training.seeds import CONFIRMATION, EpisodeSeeds
from neatgym.training.standing import Standing
from neatgym.training.validation import Holder, depth

_FALSE_ALARMS = 0.05  # over a whole run
_LOOKS_AN_ATTEMPT = 3  # an attempt looks more often, but at nearly the same episodes
_USERS_EPISODES, _USERS_Z = 1000, 1.645
_FIRST_LOOK, _FEWEST = 16, 32
_DRIFT, _FAILED, STRIKES_TO_SWITCH = 2, 1, 6
_TOLERATED_DRIFT = 0.05  # as a share of the way from a bad episode to the champion's score


class Bar(NamedTuple):
    """What it takes to show that 1,000 other episodes will average at least the target."""

    target: float
    risk: float  # of a false alarm in this attempt
    failure: float

    def episodes_needed(self, mean: float, spread: float) -> float:
        lead = mean - self.target
        spare = lead - _USERS_Z * spread / math.sqrt(_USERS_EPISODES)
        if not spare >= 0 or (spare == 0 and spread > 0):
            return math.inf
        # n clean episodes do not rule out failures in -ln(risk) of n (as in the rule of three).
        hidden = -math.log(self.risk) * (mean - self.failure)
        unseen = min(hidden / lead if lead else math.inf, _USERS_EPISODES)
        z = NormalDist().inv_cdf(self.risk / _LOOKS_AN_ATTEMPT)
        return max(_FEWEST, unseen, (z * spread / spare) ** 2 if spread else 0)


def bad_return(first: Race, cut: int, limit: int) -> float:
    """What an episode that goes wrong returns: the median of the first generation.

    Where the race cut all of a genome's episodes short, its losses would have gone on.
    """
    means = np.nan_to_num(first.first_means, posinf=0, neginf=0)
    losing = (first.first_lengths == cut) & (means < 0)
    return float(np.median(np.where(losing, means * (limit / max(cut, 1)), means)))


def _drift(holder: Holder, real: np.ndarray, failure: float) -> tuple[bool, bool]:
    """Whether real returns seem to differ from compiled ones, and whether they surely do."""
    excess = abs(holder.score - real.mean()) - _TOLERATED_DRIFT * abs(holder.score - failure)
    spread = deviation(holder.returns)
    variance = (deviation(real) ** 2 + spread**2) / len(real) + spread**2 / len(holder.returns)
    return not excess <= 0, not excess <= 3 * math.sqrt(variance)


def confirm(
    holder: Holder,
    target: float | None,
    generation: int,
    play: Play,
    modelled: bool,
    config: Config,
    seeds: EpisodeSeeds,
    standing: Standing,
) -> None:
    """Try the champion on the real environment, if it is time to. Updates `standing`.

    `modelled` says that the search runs on a compiled model of that environment.
    """
    expected, spread = holder.score - standing.discount, deviation(holder.returns)
    attempt = standing.attempts + 1
    risk = _FALSE_ALARMS / (attempt * (attempt + 1))  # these add up to the whole
    bar = Bar(math.inf if target is None else target, risk, standing.failure)
    # Real episodes are far dearer than compiled ones, so there it pays to wait for a clear lead.
    full = depth(config, standing)
    allowance = max(3 * _FEWEST, full // 8) if modelled else max(4 * _FEWEST, 4 * full)
    allowance = min(allowance, max(config.validation.max_episodes, _USERS_EPISODES))
    if config.env.deterministic:
        hopeful = expected >= bar.target and not standing.tried_with
    else:
        hopeful = bar.episodes_needed(expected, spread) <= allowance >= 2 * standing.tried_with
    watching = modelled and generation >= standing.next_watch
    if not (hopeful or watching):
        return

    returns, count = np.empty(0), 1 if config.env.deterministic else _FIRST_LOOK
    while True:
        fresh = seeds.take(CONFIRMATION, standing.confirmation_seeds, count - len(returns))
        played = play(holder.genome.network, fresh)
        standing.confirmation_seeds += len(fresh)
        if modelled:
            standing.check_steps += int(played.lengths.sum())
        else:
            standing.env_steps += int(played.lengths.sum())
        returns = np.concatenate((returns, played.returns[0]))
        mean, seen = float(returns.mean()), deviation(returns)
        suspect, drifted = _drift(holder, returns, standing.failure)
        if config.env.deterministic:
            passed = mean >= bar.target
            break
        passed = (needed := bar.episodes_needed(mean, seen)) <= count
        within_reach = bar.episodes_needed(mean + seen / math.sqrt(count), seen) <= 2 * allowance
        undecided = within_reach or (modelled and suspect and not drifted)
        if passed or not undecided or count >= 2 * allowance:
            break
        count += math.ceil(min(max(_FIRST_LOOK, count // 3), max(needed - count, _FIRST_LOOK // 2)))
    standing.attempts += hopeful or count > _FIRST_LOOK
    standing.tried_with = allowance if hopeful else standing.tried_with
    if passed:
        standing.confirmed, standing.tried_with = target, 0  # a resumed run may aim higher
        return
    if hopeful and math.isfinite(holder.score - mean):
        standing.discount = max(holder.score - mean, 0.0)
    if modelled:
        if drifted:
            standing.strikes += _DRIFT
            standing.next_watch = generation + 4
        elif hopeful:
            standing.strikes += _FAILED * (mean < bar.target)
        else:
            standing.strikes, standing.next_watch = 0, 4 * generation
