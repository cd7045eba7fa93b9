"""Scores a generation of the adaptive strategy: one stage, in groups that share their episodes.

Several groups show the search more of the environment for the same steps. Genomes are still only
compared on the same episodes, since each group's scores count from that group's mean.
"""

from dataclasses import replace

import numpy as np

from neatgym.environment.step_limit import StepLimit
from neatgym.evolution.population import Population, require_finite
from neatgym.rollout.engine import Episodes
from neatgym.training.budget import BudgetEnded, Rollout
from neatgym.training.effort import patience_for
from neatgym.training.race import (
    Fitness,
    Leaders,
    RaceResult,
    RaceState,
    RaceUnfinished,
    failure_return_of,
    leaders_so_far,
    mean_behaviours,
    row_means,
    shaped,
)
from neatgym.training.seeds import TRAINING, EpisodeSeeds

_GROUP = 14  # samples
_LARGEST_SCORE = 1e100  # of those that count towards a group's mean


def run_trial(
    state: RaceState,
    population: Population,
    rollout: Rollout,
    episodes: int,
    seeds: EpisodeSeeds,
    *,
    limit: StepLimit,
    deterministic: bool = False,
    fitness: Fitness | None = None,
) -> RaceResult:
    """Every genome plays this many episodes.

    Raises:
        RaceUnfinished: The budget ended.
    """
    adaptive = population.adaptive
    assert adaptive is not None
    networks = population.ask()
    size = len(networks)
    is_one_group = deterministic or adaptive.exploration.is_on
    groups = np.zeros(size, np.int64) if is_one_group else _groups(size, adaptive.n_means)
    n_seeds = episodes * int(groups[-1] + 1)
    grid = seeds.take(TRAINING, state.seeds_used, n_seeds).reshape(-1, episodes)[groups]
    try:
        played = rollout(networks, grid)
    except BudgetEnded as end:
        leaders_now = leaders_so_far(np.arange(size), Episodes.empty(size, 0), end.episodes)
        raise RaceUnfinished(end, leaders_now) from None

    means = row_means(played.returns)
    scores = np.array(shaped(fitness, played, networks), float) if fitness else means
    require_finite(scores, population.generation + 1)
    scores = _with_equal_group_means(scores, groups, adaptive.n_means)
    leaders = np.argsort(np.where(np.isfinite(scores), -scores, np.inf), kind="stable")
    if not deterministic:
        # A species' mean averages many episodes, so it is a better bet than a lucky sample.
        leaders = np.append(np.arange(adaptive.n_means), leaders[leaders >= adaptive.n_means])
    state = replace(
        state,
        seeds_used=state.seeds_used + n_seeds,
        episodes=state.episodes + grid.size,
        leader_steps=played.steps / grid.size,
    )
    if population.generation == 0:
        state = replace(state, failure_return=failure_return_of(played, 0, limit.steps))
    return RaceResult(
        state=state,
        fitness=scores,
        stage=np.zeros(size, np.int64),
        first_means=means,
        leaders=Leaders(leaders, means[leaders], episodes),
        steps=played.steps,
        behaviours=mean_behaviours(played),
        patience=1.0 if deterministic else patience_for(played.lengths, limit),
        credit=_credit(played, groups, adaptive.n_means),
    )


def _groups(size: int, n_means: int) -> np.ndarray:
    """Each genome's group. The means are in the first, and a mirrored pair is never split."""
    n_pairs = (size - n_means + 1) // 2
    n_groups = max(round(2 * n_pairs / _GROUP), 1)
    pairs = np.maximum(np.arange(size) - n_means, 0) // 2
    return pairs * n_groups // n_pairs


def _credit(played: Episodes, groups: np.ndarray, n_means: int) -> np.ndarray | None:
    """A sample's rank in its group on an episode counts for each observation that it met there."""
    if played.visits is None:
        return None
    returns = np.where(np.isfinite(played.returns), played.returns, -np.inf)
    ranks = np.zeros(returns.shape, np.float32)
    for members in np.split(np.arange(len(groups)), np.flatnonzero(np.diff(groups)) + 1):
        samples = members[members >= n_means]
        own = returns[samples]
        wins = (own[:, None] > own).sum(axis=1) - (own[:, None] < own).sum(axis=1)
        ranks[samples] = wins / np.maximum(wins.clip(0).sum(axis=0), 1)
    return (ranks[:, None] @ played.visits)[:, 0]


def _with_equal_group_means(scores: np.ndarray, groups: np.ndarray, n_means: int) -> np.ndarray:
    if not groups[-1]:
        return scores
    counted = np.abs(scores) < _LARGEST_SCORE
    counted[:n_means] = False
    totals = np.bincount(groups, np.where(counted, scores, 0))
    counts = np.bincount(groups, counted)
    luck = totals / np.maximum(counts, 1) - totals.sum() / max(counts.sum(), 1)
    return scores - luck[groups]
