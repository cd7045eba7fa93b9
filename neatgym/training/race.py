"""Scores a classic generation in stages: all play a few episodes, and likely parents more."""

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from neatgym.config import Config
from neatgym.environment.step_limit import UNLIMITED
from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.evolution.population import Population, require_finite
from neatgym.evolution.selection import ranking
from neatgym.network.networks import Networks
from neatgym.rollout.engine import Episodes
from neatgym.training.budget import BudgetEnded, Rollout
from neatgym.training.seeds import TRAINING, EpisodeSeeds

# From a genome's returns, its episodes' lengths and its size, to what selection uses.
Fitness = Callable[[np.ndarray, np.ndarray, int], float]
Schedule = list[tuple[float, int]]  # each stage's share of the population, and further episodes

DEFAULT_SCHEDULES: dict[str, Schedule] = {
    "compiled": [(1.0, 8), (0.2, 16)],
    "gymnasium": [(1.0, 1), (0.25, 1), (0.08, 3)],
}
_EFFORT_RATE = 0.15  # the most by which the logarithm of the effort follows one generation
_SPARE_GENES = 30  # as in the description of `race.size_slack`


@dataclass(frozen=True)
class RaceState:
    """What the race carries from one generation to the next."""

    seeds_used: int = 0
    episodes: int = 0  # played on the present engine
    first_genes: int = 0  # in the largest genome of the first generation
    effort: float = 1.0  # multiplies the episodes of each stage
    failure_return: float = 0.0  # what an episode that goes wrong returns
    leader_steps: float = 0.0  # the mean length of the latest finalists' episodes

    def on_new_engine(self) -> "RaceState":
        return replace(self, episodes=0, effort=1.0)


class Leaders(NamedTuple):
    """The genomes that got furthest, the most promising first, and their plain mean returns."""

    indices: np.ndarray
    means: np.ndarray
    episodes: int  # that each of them played


class RaceResult(NamedTuple):
    state: RaceState
    fitness: np.ndarray
    stage: np.ndarray  # for `Population.tell`
    first_means: np.ndarray  # plain mean returns in the stage that all played
    leaders: Leaders
    steps: int
    # For `Population.tell`
    behaviours: np.ndarray | None = None
    patience: float = 1.0
    credit: np.ndarray | None = None


class RaceUnfinished(BudgetEnded):
    """The budget ended during the race. `leaders` are the best of those that have played."""

    def __init__(self, end: BudgetEnded, leaders: Leaders) -> None:
        super().__init__(end.limit, end.episodes)
        self.leaders = leaders


def schedule_for(config: Config, engine: str, own_applies: bool, deterministic: bool) -> Schedule:
    """A schedule that was set for the compiled engine is far too costly on the real environment."""
    if deterministic:
        return [(1.0, 1)]
    own = config.race.schedule
    return own if own_applies and not isinstance(own, str) else DEFAULT_SCHEDULES[engine]


def run_race(
    state: RaceState,
    population: Population,
    rollout: Rollout,
    schedule: Schedule,
    seeds: EpisodeSeeds,
    *,
    step_limit: int,
    champion: Genome | None = None,
    fitness: Fitness | None = None,
) -> RaceResult:
    """Rank the population. Genomes are only ever compared on the same episodes.

    Raises:
        RaceUnfinished: The budget ended.
    """
    settings = population.config.race
    networks = population.ask()
    size = len(population)
    genes = np.diff(population.genes.node_start) + np.diff(population.genes.connection_start)
    first_genes = state.first_genes or int(genes.max())
    handicap = _size_handicap(genes, first_genes, champion, settings.size_slack)
    rng = np.random.default_rng(seeds.take(TRAINING, state.seeds_used, 1))

    scores = np.empty(size)
    means = np.empty(size)
    stage = -1 - handicap * len(schedule)
    runners = np.arange(size)
    played = Episodes.empty(size, 0)
    stages: list[Episodes] = []
    seeds_used = state.seeds_used
    for share, base_count in schedule:
        if stages:
            order, _ = ranking(scores[runners], stage[runners], rng)
            kept = order[: math.ceil(share * size)]
            runners = runners[kept]
            played = played.take(kept)
        field = networks.take(runners) if stages else networks
        count = round(base_count * state.effort)
        stage_seeds = seeds.take(TRAINING, seeds_used, count)
        try:
            latest = rollout(field, stage_seeds, settings.max_steps or UNLIMITED)
        except BudgetEnded as end:
            raise RaceUnfinished(end, leaders_so_far(runners, played, end.episodes)) from None
        seeds_used += count
        stages.append(latest)
        played = played.followed_by(latest)
        means[runners] = row_means(played.returns)
        scores[runners] = shaped(fitness, played, field) if fitness else means[runners]
        stage[runners] += 1
    require_finite(scores, population.generation + 1)

    effort = state.effort * math.exp(
        _EFFORT_RATE * (settings.signal - _reliability(played.returns))
    )
    failure_return = state.failure_return
    if population.generation == 0:
        failure_return = failure_return_of(stages[0], settings.max_steps, step_limit)
    leaders = ranking(scores, stage, rng)[0][: len(runners)]
    return RaceResult(
        state=RaceState(
            seeds_used=seeds_used,
            episodes=state.episodes + sum(episodes.returns.size for episodes in stages),
            first_genes=first_genes,
            effort=min(max(effort, 1.0), settings.max_effort),
            failure_return=failure_return,
            leader_steps=float(played.lengths.mean()),
        ),
        fitness=scores,
        stage=stage,
        first_means=row_means(stages[0].returns),
        leaders=Leaders(leaders, means[leaders], played.returns.shape[1]),
        steps=sum(episodes.steps for episodes in stages),
        behaviours=mean_behaviours(stages[0]),
    )


def row_means(returns: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):
        return returns.sum(axis=1) / returns.shape[1]


def mean_behaviours(played: Episodes) -> np.ndarray | None:
    if played.behaviours is None:
        return None
    with np.errstate(invalid="ignore"):
        return played.behaviours.mean(axis=1, dtype=float)


def leaders_so_far(runners: np.ndarray, played: Episodes, unfinished: Episodes) -> Leaders:
    """By the episodes that all have played or, if there are none, by the first that some have."""
    shared = unfinished.lengths.all(axis=0)
    returns = np.hstack((played.returns, unfinished.returns[:, shared]))
    if not returns.size:
        has_played = unfinished.lengths[:, 0] > 0
        runners = runners[has_played]
        returns = unfinished.returns[has_played, :1]
    means = row_means(returns)
    order = np.argsort(-means, kind="stable")  # NaN comes last
    return Leaders(runners[order], means[order], returns.shape[1])


def _size_handicap(
    genes: np.ndarray, first_genes: int, champion: Genome | None, slack: float
) -> np.ndarray:
    """For genomes that have far outgrown the champion without beating it.

    Each unit puts a genome behind all those with one unit less. Mutation adds more genes than it
    removes, so where selection does not care, they pile up.
    """
    proven = len(champion.genes.nodes) + len(champion.genes.connections) if champion else 0
    limit = slack * max(proven, first_genes) + _SPARE_GENES
    return np.ceil(np.maximum(genes - limit, 0) / _SPARE_GENES).astype(np.int64)


def shaped(fitness: Fitness, played: Episodes, networks: Networks) -> list[float]:
    hidden, connections = networks.sizes()
    sizes = (hidden + connections).tolist()
    values = [fitness(*row) for row in zip(played.returns.copy(), played.lengths.copy(), sizes)]
    for value in values:
        if not isinstance(value, numbers.Real):
            raise InputError(f"The fitness function must return a number, but returned {value!r}.")
    return values


def _reliability(returns: np.ndarray) -> float:
    """The share of the spread between rows' means that is not noise (Cronbach's alpha)."""
    returns = returns[np.isfinite(returns).all(axis=1)]
    genomes, episodes = returns.shape
    if genomes < 3 or episodes < 2:
        return 1.0
    centred = returns - returns.mean(axis=0)
    means = centred.mean(axis=1)
    between = float(means @ means)
    noise = (float(np.vdot(centred, centred)) / episodes - between) / (episodes - 1)
    if noise <= 1e-12 * between:  # only rounding
        return 1.0
    return max(1 - noise / between, -1.0) if between else -1.0


def failure_return_of(first_stage: Episodes, max_steps: int, step_limit: int) -> float:
    """The median of the first generation.

    Where `race.max_steps` cut all of a genome's episodes short, its losses would have gone on.
    """
    means = np.nan_to_num(row_means(first_stage.returns), posinf=0, neginf=0)
    was_losing = (first_stage.lengths.mean(axis=1) == max_steps) & (means < 0)
    whole = means * (step_limit / max(max_steps, 1))
    return float(np.median(np.where(was_losing, whole, means)))
