"""Decides "solved", on fresh episodes of the real environment."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from neatgym.common.statistics import deviation
from neatgym.config import ValidationSettings
from neatgym.training.champion import Champion

_FALSE_ALARMS = 0.05  # over a whole run
_LOOKS_AN_ATTEMPT = 3  # an attempt looks more often, but at nearly the same episodes
_USERS_EPISODES = 1000
_USERS_Z = 1.645  # their mean is above the target in 95 cases of 100
FIRST_LOOK = 16  # episodes
_MIN_EPISODES = 32
LOOP_EPISODES = 100  # of an attempt that has to be one plain loop

# The champion's returns at some places of the confirmation stream: from the first, this many.
Sampler = Callable[[int, int], np.ndarray]


@dataclass(frozen=True)
class SolvedState:
    """What confirmation carries from one generation to the next."""

    seeds_used: int = 0
    attempts: int = 0
    tried_with: int = 0  # the allowance of episodes at this champion's last attempt
    confirmed: float | None = None  # the target that the champion is known to reach

    def reaches(self, target: float | None) -> bool:
        return target is not None and self.confirmed is not None and self.confirmed >= target

    def for_new_champion(self) -> Self:
        return replace(self, tried_with=0, confirmed=None)


class Confirmation(NamedTuple):
    state: SolvedState
    returns: np.ndarray  # empty if there was no attempt


class _Requirement(NamedTuple):
    """What it takes to show that 1,000 other episodes will average at least the target."""

    target: float
    risk: float  # of a false alarm in this attempt
    failure_return: float

    @classmethod
    def after(cls, attempts: int, target: float, failure_return: float) -> Self:
        """The risks of attempts 1, 2, 3 and so on add up to `_FALSE_ALARMS`."""
        return cls(target, _FALSE_ALARMS / ((attempts + 1) * (attempts + 2)), failure_return)

    def episodes_needed(self, mean: float, spread: float) -> float:
        lead = mean - self.target
        spare = lead - _USERS_Z * spread / math.sqrt(_USERS_EPISODES)
        if not spare >= 0 or (spare == 0 and spread > 0):
            return math.inf
        # n clean episodes do not rule out failures in -ln(risk) of n (as in the rule of three).
        hidden_loss = -math.log(self.risk) * (mean - self.failure_return)
        to_see_failures = min(hidden_loss / lead if lead else math.inf, _USERS_EPISODES)
        z = NormalDist().inv_cdf(self.risk / _LOOKS_AN_ATTEMPT)
        to_beat_noise = (z * spread / spare) ** 2 if spread else 0
        return max(_MIN_EPISODES, to_see_failures, to_beat_noise)


def episode_allowance(
    settings: ValidationSettings, validation_episodes: int, on_model: bool, is_physics: bool = False
) -> int:
    """An attempt is made only if it is expected to need no more episodes than this.

    Real episodes cost far more than a model's, so there it pays to wait for a clear lead. Compiled
    physics is slower than other models, and waits less.
    """
    if on_model:
        allowance = max(3 * _MIN_EPISODES, validation_episodes // (1 if is_physics else 8))
    else:
        allowance = 4 * max(_MIN_EPISODES, validation_episodes)
    return min(allowance, max(settings.max_episodes, _USERS_EPISODES))


def is_promising(
    state: SolvedState, champion: Champion, target: float, failure_return: float, allowance: int
) -> bool:
    """Worth an attempt. A champion that has failed waits until the allowance has doubled."""
    expected = champion.score - champion.bias
    if not expected >= target:
        return False
    if len(champion.returns) == 1:
        return not state.tried_with
    requirement = _Requirement.after(state.attempts, target, failure_return)
    needed = requirement.episodes_needed(expected, deviation(champion.returns))
    return needed <= allowance and allowance >= 2 * state.tried_with


def _after_attempt(
    state: SolvedState, seeds_used: int, allowance: int, reached: float | None
) -> SolvedState:
    return SolvedState(
        seeds_used=state.seeds_used + seeds_used,
        attempts=state.attempts + 1,
        tried_with=allowance if reached is None else 0,  # a resumed run may aim higher
        confirmed=state.confirmed if reached is None else reached,
    )


def confirm(
    state: SolvedState,
    champion: Champion,
    sample: Sampler,
    *,
    target: float,
    failure_return: float,
    allowance: int,
) -> Confirmation:
    """If the champion looks good enough, play episodes until it has passed or cannot."""
    requirement = _Requirement.after(state.attempts, target, failure_return)
    returns = np.empty(0)
    if not is_promising(state, champion, target, failure_return, allowance):
        return Confirmation(state, returns)
    more = FIRST_LOOK
    while True:
        returns = np.append(returns, sample(state.seeds_used + len(returns), more))
        count = len(returns)
        mean = float(returns.mean())
        spread = deviation(returns)
        needed = requirement.episodes_needed(mean, spread)
        passed = needed <= count
        with_luck = requirement.episodes_needed(mean + spread / math.sqrt(count), spread)
        if passed or with_luck > 2 * allowance or count >= 2 * allowance:
            state = _after_attempt(state, count, allowance, target if passed else None)
            return Confirmation(state, returns)
        most = max(FIRST_LOOK, count // 3)
        more = math.ceil(min(most, max(needed - count, FIRST_LOOK // 2)))


def confirm_in_one_loop(
    state: SolvedState,
    champion: Champion,
    sample: Sampler,
    *,
    target: float,
    failure_return: float,
    allowance: int,
) -> Confirmation:
    """For episodes that depend on those before them, or that are all one and the same.

    In the second case `sample` gives a single return, and that settles it.
    """
    requirement = _Requirement.after(state.attempts, target, failure_return)
    if not is_promising(state, champion, target, failure_return, allowance):
        return Confirmation(state, np.empty(0))
    count = max(LOOP_EPISODES, allowance)
    returns = sample(state.seeds_used, count)
    mean = float(returns.mean())
    if len(returns) == 1:
        passed = mean >= target
    else:
        passed = requirement.episodes_needed(mean, deviation(returns)) <= len(returns)
    return Confirmation(
        _after_attempt(state, count, allowance, target if passed else None), returns
    )
