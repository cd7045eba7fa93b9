"""Watches whether champions of a compiled model score the same on the real environment."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from neatgym.common.statistics import deviation
from neatgym.training.solved import FIRST_LOOK, Sampler

_TOLERANCE = 0.05  # as a share of the way from a failed episode to the champion's score
# Compiled physics is worth far larger errors, and any that underrate a champion.
_TOLERANCE_OF_PHYSICS = 0.25
_FIRST_LOOK_AT_PHYSICS = 4  # episodes; each costs as much as a generation
_MODEL_EPISODES = 128  # fresh ones, since those that chose a champion flatter it
_SURE = 3.0  # standard errors
# Three clear differences in a row, or twice as many failed confirmations, end the use of a model.
_POINTS_FOR_DRIFT = 2
_POINTS_FOR_FAILURE = 1
_POINTS_TO_LEAVE = 6
_GENERATIONS_AFTER_DRIFT = 4
_SPACING = 4  # each clean check multiplies the generation of the next by this
FIRST_CHECK = 64  # generations, for a built-in model
# An early champion may live on an error of the physics that better ones do not need.
FIRST_CHECK_OF_PHYSICS = 256
FIRST_CHECK_OF_USERS_SIM = 4
# Translated code is compared step by step, on episodes that add up to at least the first number
# of steps. None is followed beyond the second.
_COMPARED_STEPS, _LONGEST_COMPARED = 200, 5000
_COMPARED_EPISODES = 16
_CHECKED_SHARE = 0.001  # of the steps so far; a check waits while Python has played more
_LONGEST_GAP = 400  # generations between two such checks
_FIRST_SEED = 2**26  # of the confirmation stream, far past those that confirmation takes


@dataclass(frozen=True)
class DriftState:
    """What the check for drift carries from one generation to the next."""

    next_check: int = FIRST_CHECK
    seeds_used: int = 0
    points: int = 0
    has_left_model: bool = False


class _Difference(NamedTuple):
    is_suspected: bool
    is_sure: bool
    is_overrated: bool  # by more than one standard error, however little that is


def _difference(
    modelled: np.ndarray, real: np.ndarray, failure_return: float, is_physics: bool
) -> _Difference:
    score = modelled.mean()
    progress = abs(score - failure_return)
    error = score - real.mean()
    if is_physics:
        excess = error - _TOLERANCE_OF_PHYSICS * max(progress, abs(score))
    else:
        excess = abs(error) - _TOLERANCE * progress
    model_variance = deviation(modelled) ** 2
    variance = (deviation(real) ** 2 + model_variance) / len(real)
    variance += model_variance / len(modelled)
    # Written with `not`, so that a NaN counts as a difference.
    noise = math.sqrt(variance)
    return _Difference(not excess <= 0, not excess <= _SURE * noise, error > noise)


def check_drift(
    state: DriftState,
    sample_model: Sampler,
    sample: Sampler,
    *,
    generation: int,
    failed_returns: np.ndarray,
    failed_target: float,
    failure_return: float,
    max_episodes: int,
    is_physics: bool = False,
) -> DriftState:
    """Compare the champion's returns in the model with its real ones, from `sample`.

    That happens after a confirmation that gave `failed_returns`, and when a check is due.
    """
    returns = failed_returns
    if (is_physics or not len(returns)) and generation < state.next_check:
        return state
    first_look = _FIRST_LOOK_AT_PHYSICS if is_physics else FIRST_LOOK
    seeds_used = state.seeds_used
    modelled = sample_model(_FIRST_SEED + seeds_used, 1 if max_episodes == 1 else _MODEL_EPISODES)
    while True:
        if len(returns):
            difference = _difference(modelled, returns, failure_return, is_physics)
            if difference.is_sure or not difference.is_suspected or len(returns) >= max_episodes:
                break
        more = min(max(first_look, len(returns) // 3), max_episodes)
        returns = np.append(returns, sample(_FIRST_SEED + seeds_used, more))
        seeds_used += more

    state = replace(state, seeds_used=seeds_used)
    if difference.is_sure:
        next_check = generation + (generation if is_physics else _GENERATIONS_AFTER_DRIFT)
        state = replace(state, points=state.points + _POINTS_FOR_DRIFT, next_check=next_check)
    elif is_physics or not len(failed_returns):
        state = replace(state, points=0, next_check=_SPACING * generation)
    elif difference.is_overrated and returns.mean() < failed_target <= modelled.mean():
        state = replace(state, points=state.points + _POINTS_FOR_FAILURE)
    return replace(state, has_left_model=state.points >= _POINTS_TO_LEAVE)


def check_steps(
    state: DriftState,
    compare: Callable[[int, int], int],
    *,
    generation: int,
    share_checked: float,
    suspect: int | None,
) -> DriftState:
    """Compare translated code with Python on the champion's episodes, when a check is due.

    `compare` takes a place in the confirmation stream and the most steps, returns the steps that
    it took, and raises on a difference. `suspect` is a place at which the returns differed.
    Python's steps count confirmations too, whose returns are all compared.
    """
    if suspect is not None:
        compare(suspect, _LONGEST_COMPARED)
    if generation < state.next_check or share_checked > _CHECKED_SHARE:
        return state
    steps = 0
    for used in range(state.seeds_used, state.seeds_used + _COMPARED_EPISODES):
        steps += compare(_FIRST_SEED + used, _LONGEST_COMPARED)
        if steps >= _COMPARED_STEPS:
            break
    next_check = min(_SPACING * generation, generation + _LONGEST_GAP)
    return replace(state, next_check=next_check, seeds_used=used + 1)
