"""From fitness to a breeding plan: ranks, stagnation, shared fitness and the choice of parents."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neatgym.config import Config
from neatgym.evolution.breeding import clones
from neatgym.evolution.species import Species

_SMOOTHING = 0.3  # of a species' level, so that one lucky generation sets no lasting record


class Selection(NamedTuple):
    plan: np.ndarray  # of the next generation
    parents: np.ndarray  # the genomes that may breed, species by species
    living: Species  # those that go on
    leaders: np.ndarray  # one of each of those


def ranking(
    fitness: np.ndarray, stage: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The genomes from best to worst, with ties in random order, and each one's rank in (0, 1).

    A later stage beats any fitness, a fitness that is not finite comes last, and tied genomes
    share a rank.
    """
    finite = np.isfinite(fitness)
    score, level = np.where(finite, fitness, 0.0), np.where(finite, stage, stage.min() - 1)
    order = rng.permutation(len(fitness))
    order = order[np.lexsort((-score[order], -level[order]))]
    score, level = score[order], level[order]
    changes = np.flatnonzero((score[1:] != score[:-1]) | (level[1:] != level[:-1])) + 1
    edges = np.concatenate(([0], changes, [len(order)]))
    rank = np.empty(len(order))
    rank[order] = np.repeat(1 - (edges[:-1] + edges[1:]) / (2 * len(order)), np.diff(edges))
    return order, rank


def _aged(table: np.ndarray, leading: np.ndarray) -> np.ndarray:
    """The species after a generation in which their leaders had this fitness."""
    table = table.copy()
    level = table["level"]
    leading = np.where(np.isfinite(leading), leading, level)
    with np.errstate(over="ignore", invalid="ignore"):
        level[:] = np.where(np.isfinite(level), level + _SMOOTHING * (leading - level), leading)
        # A running mean nears a steady fitness for ever. That is not progress.
        improved = np.isnan(table["record"]) | (np.minimum(level, leading) > table["record"])
    table["record"] = np.where(improved, level, table["record"])
    table["stagnant"] = np.where(improved, 0, table["stagnant"] + 1)
    return table


def _apportion(shares: np.ndarray, total: int) -> np.ndarray:
    """Whole numbers in proportion to the shares, with exactly this total."""
    edges = np.rint(np.cumsum(shares) / shares.sum() * total).astype(np.int64)
    return np.diff(edges, prepend=0)


def select(
    species: Species,
    fitness: np.ndarray,
    order: np.ndarray,
    rank: np.ndarray,
    config: Config,
    rng: np.random.Generator,
) -> Selection:
    size, selection = len(fitness), config.selection
    members = order[np.argsort(species.member_of[order], kind="stable")]  # by species, best first
    counts = np.bincount(species.member_of)
    first = np.cumsum(counts) - counts
    leaders, best = members[first], species.member_of[order[0]]
    table = _aged(species.table, fitness[leaders])

    finite = np.isfinite(fitness)
    shares = np.bincount(species.member_of, rank**selection.pressure * finite) / counts
    # Only the weakest stagnant species goes, and a tie with the best protects it. Otherwise a
    # spell of flat fitness would wipe out all variety at once.
    stagnant = (table["stagnant"] >= config.species.stagnation) & (rank[leaders] < rank[order[0]])
    if stagnant.any():
        shares[np.where(stagnant, rank[leaders], 2).argmin()] = 0
    offspring = _apportion(shares, size - 1)
    offspring[best] += 1

    home = np.repeat(np.arange(len(counts)), offspring)
    birth_order = np.arange(size) - np.repeat(np.cumsum(offspring) - offspring, offspring)
    sound = np.bincount(species.member_of, finite).astype(np.int64)
    pool = np.minimum(np.ceil(selection.survival * counts).astype(np.int64), sound)
    elites = np.where(counts >= selection.elite_min_size, selection.elites, 0)
    elites[best] = selection.elites
    n_elites = np.minimum(elites, np.minimum(sound, size - 1))
    elite = birth_order < n_elites[home]

    draws = rng.random((4, size))
    place = np.where(elite, birth_order, (draws[0] * pool[home]).astype(np.int64))
    parent = members[first[home] + place]
    away = np.where(draws[1] < config.crossover.interspecies, rng.permutation(home), home)
    mate = members[first[away] + (draws[2] * pool[away]).astype(np.int64)]
    mate = np.where(elite | (draws[3] >= config.crossover.rate), parent, mate)
    swap = rank[mate] > rank[parent]
    plan = clones(np.where(swap, mate, parent), rng)
    plan["mate"] = np.where(swap, parent, mate)
    plan["tied"], plan["exact"] = rank[mate] == rank[parent], elite
    if config.crossover.pooled:
        # The first new child of a species has its leader's structure, and its parents' mean.
        mean = (birth_order == n_elites[home]) & (offspring > n_elites + 1)[home]
        drawn = mean | (~elite & (rng.random(size) < config.crossover.pooled))
        plan["fitter"][mean] = plan["mate"][mean] = leaders[home[mean]]
        plan["pool"][drawn], plan["exact"][mean] = home[drawn], True
    parents = members[np.arange(size) < np.repeat(first + pool, counts)]
    lives = offspring > 0
    return Selection(plan, parents, replace(species, table=table[lives]), leaders[lives])
