"""Scores a generation in stages: all play a few episodes, and the likely parents play more."""

import math
import numbers
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neatgym.config import Config
from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.evolution.population import Population, require_finite
from neatgym.evolution.selection import ranking
from neatgym.rollout.engine import UNCUT, Episodes
from neatgym.training.seeds import TRAINING, EpisodeSeeds
from neatgym.training.standing import Standing

# From a genome's returns, its episodes' lengths and its size, to what selection uses.
Fitness = Callable[[np.ndarray, np.ndarray, int], float]
Play = Callable[..., Episodes]  # an engine's `play`, without its first argument

SCHEDULES = {
    "compiled": [(1.0, 8), (0.2, 16)],
    "gymnasium": [(1.0, 1), (0.25, 1), (0.08, 3)],
}
_EFFORT_RATE, _SPARE_GENES = 0.15, 30


class Race(NamedTuple):
    fitness: np.ndarray
    stage: np.ndarray
    first_means: np.ndarray  # plain mean returns in the stage that all played
    first_lengths: np.ndarray  # likewise
    leaders: np.ndarray  # the finalists, best first
    best: float  # the leader's plain mean return
    episodes: int  # that a finalist played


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
    return 1.0 if noise <= 1e-12 * between else max(1 - noise / max(between, 1e-300), -1.0)


def _shaped(fitness: Fitness, returns: np.ndarray, lengths: np.ndarray, sizes: np.ndarray) -> list:
    values = [fitness(*genome) for genome in zip(returns.copy(), lengths.copy(), sizes.tolist())]
    for value in values:
        if not isinstance(value, numbers.Real):
            raise InputError(f"The fitness function must return a number, but returned {value!r}.")
    return values


def _bloat(population: Population, champion: Genome | None, standing: Standing) -> np.ndarray:
    """A handicap for genomes that have far outgrown the champion without beating it.

    Each unit puts a genome behind all those with one unit less. Mutation adds more genes
    than it removes, so where selection does not care, they pile up.
    """
    genes = population.genes
    counts = np.diff(genes.node_start) + np.diff(genes.connection_start)
    standing.first_genes = standing.first_genes or int(counts.max())
    proven = len(champion.genes.nodes) + len(champion.genes.connections) if champion else 0
    limit = population.config.race.size_slack * max(proven, standing.first_genes) + _SPARE_GENES
    return np.ceil(np.maximum(counts - limit, 0) / _SPARE_GENES).astype(np.int64)


def _schedule(config: Config, engine: str, standing: Standing) -> list[tuple[float, int]]:
    """The stages of this generation, with their episodes scaled by the present effort."""
    if config.env.deterministic:
        return [(1.0, 1)]
    # A schedule that was meant for the compiled engine is far too dear on the real environment.
    own = config.race.schedule
    stages = SCHEDULES[engine] if isinstance(own, str) or standing.switched else own
    return [(share, round(episodes * standing.effort)) for share, episodes in stages]


def run_race(
    population: Population,
    play: Play,
    engine: str,
    fitness: Fitness | None,
    champion: Genome | None,
    seeds: EpisodeSeeds,
    standing: Standing,
) -> Race:
    """Updates `standing`. Genomes are only ever compared on the same episodes."""
    config, networks, size = population.config, population.ask(), len(population)
    schedule, handicap = _schedule(config, engine, standing), _bloat(population, champion, standing)
    rng = np.random.default_rng(seeds.take(TRAINING, standing.training_seeds, 1))
    scores, stage, runners = np.empty(size), -1 - handicap * len(schedule), np.arange(size)
    returns, lengths = Episodes.empty(size, 0)
    for number, (share, count) in enumerate(schedule):
        if number:
            order = ranking(scores[runners], stage[runners], rng)[0][: math.ceil(share * size)]
            runners, returns, lengths = runners[order], returns[order], lengths[order]
        field = networks.take(runners) if number else networks
        fresh = seeds.take(TRAINING, standing.training_seeds, count)
        played = play(field, fresh, config.race.max_steps or UNCUT)
        steps = int(played.lengths.sum())
        standing.training_seeds += count
        standing.training_episodes += played.returns.size
        standing.env_steps += steps
        standing.credit += config.validation.share * steps
        returns = np.hstack((returns, played.returns))
        lengths = np.hstack((lengths, played.lengths))
        with np.errstate(invalid="ignore", over="ignore"):
            means = returns.mean(axis=1)
        if number == 0:
            first_means, first_lengths = means, lengths.mean(axis=1)
        stage[runners] += 1
        scores[runners] = (
            _shaped(fitness, returns, lengths, np.add(*field.sizes())) if fitness else means
        )
    require_finite(scores, population.generation + 1)
    shortfall = config.race.signal - _reliability(returns)
    standing.effort = min(
        max(standing.effort * math.exp(_EFFORT_RATE * shortfall), 1.0), config.race.max_effort
    )
    everyone = ranking(scores, stage, rng)[0]
    leading = means[runners == everyone[0]]
    best = float(leading[0] if len(leading) else first_means[everyone[0]])
    finalists = everyone[: len(runners)]
    return Race(scores, stage, first_means, first_lengths, finalists, best, returns.shape[1])
