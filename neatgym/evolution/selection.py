"""From fitness to a breeding plan: ranks, stagnation, shared fitness and the choice of parents.

In this module a species is a row of `Species.table`, and its leader is its best member.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neatgym.config import Config, CrossoverSettings, SelectionSettings
from neatgym.evolution.breeding import asexual_plan
from neatgym.evolution.species import Species

# The weight of the latest generation in a species' smoothed fitness. Averaging over about three
# keeps one lucky generation from setting a best fitness that later progress cannot pass.
_SMOOTHING = 0.3


class Selection(NamedTuple):
    """What `select` decided. Genomes are named by their index in the scored generation."""

    plan: np.ndarray  # breeding.PLAN (size,)
    parents: np.ndarray  # the genomes that may breed, species by species
    survivors: Species  # the species that have offspring
    leaders: np.ndarray  # the leader of each of those


class _Members(NamedTuple):
    """The genomes grouped by species. All arrays but `genomes` have an item for each species."""

    genomes: np.ndarray  # species by species, and best first within each
    start: np.ndarray  # where each species starts in `genomes`
    sizes: np.ndarray
    n_finite: np.ndarray  # members with a finite fitness
    n_parents: np.ndarray  # this many of its best members may breed
    leaders: np.ndarray


class _Offspring(NamedTuple):
    """The places in the next generation, species by species. Each array is (size,)."""

    species: np.ndarray
    position: np.ndarray  # among the children of its species, from 0
    is_elite: np.ndarray  # an unchanged copy of the member at that position
    is_first_new: np.ndarray  # the first child after its species' elites, if more follow it


def ranking(
    fitness: np.ndarray, stage: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rank genomes by stage and then by fitness. A fitness that is not finite comes last.

    Args:
        fitness: float (size,); higher is better.
        stage: int (size,): how far each genome got in a race. A later stage beats any fitness.
        rng: Orders tied genomes.

    Returns:
        The genomes' indices from best to worst, and each genome's rank in (0, 1), where higher is
        better and tied genomes have the same rank.
    """
    size = len(fitness)
    finite = np.isfinite(fitness)
    fitness = np.where(finite, fitness, 0.0)
    stage = np.where(finite, stage, stage.min() - 1)
    shuffled = rng.permutation(size)
    order = shuffled[np.lexsort((-fitness[shuffled], -stage[shuffled]))]

    fitness = fitness[order]
    stage = stage[order]
    differs_from_next = (fitness[1:] != fitness[:-1]) | (stage[1:] != stage[:-1])
    tie_edges = np.concatenate(((True,), differs_from_next, (True,))).nonzero()[0]
    tie_ranks = 1 - (tie_edges[:-1] + tie_edges[1:]) / (2 * size)  # at the middle of each tie
    rank = np.empty(size)
    rank[order] = tie_ranks.repeat(tie_edges[1:] - tie_edges[:-1])
    return order, rank


def select(
    species: Species,
    fitness: np.ndarray,
    order: np.ndarray,
    rank: np.ndarray,
    config: Config,
    rng: np.random.Generator,
) -> Selection:
    """Decide how many children each species has, and the parents of each child.

    Args:
        species: Of the scored generation.
        fitness: float (size,). At least one must be finite.
        order: From `ranking`.
        rank: From `ranking`.
        config: The settings.
        rng: For every random choice, and for the children's seeds.
    """
    size = len(fitness)
    finite = np.isfinite(fitness)
    best_species = species.member_of[order[0]]
    members = _group_by_species(species.member_of, order, finite, config.selection.survival)
    table = _update_stagnation(species.table, fitness[members.leaders])

    # Fitness sharing: a species earns the mean of its members' scores, not their sum.
    scores = np.where(finite, rank**config.selection.pressure, 0.0)
    shares = np.bincount(species.member_of, scores) / members.sizes
    stagnant = table["stagnation"] >= config.species.stagnation
    _drop_weakest_stagnant(shares, stagnant, rank[members.leaders])
    n_children = _apportion(shares, size - 1)
    n_children[best_species] += 1  # so that rounding never ends the best species

    offspring = _lay_out_offspring(members, n_children, best_species, config.selection)
    plan = _choose_parents(members, offspring, rank, config.crossover, rng)
    if config.crossover.pooled:
        _assign_pools(plan, members, offspring, config.crossover.pooled, rng)

    is_parent = np.arange(size) < np.repeat(members.start + members.n_parents, members.sizes)
    survives = n_children > 0
    return Selection(
        plan=plan,
        parents=members.genomes[is_parent],
        survivors=replace(species, table=table[survives]),
        leaders=members.leaders[survives],
    )


def _group_by_species(
    member_of: np.ndarray, order: np.ndarray, finite: np.ndarray, survival: float
) -> _Members:
    genomes = order[np.argsort(member_of[order], kind="stable")]
    sizes = np.bincount(member_of)
    start = np.cumsum(sizes) - sizes
    n_finite = np.bincount(member_of[finite], minlength=len(sizes))
    n_parents = np.minimum(np.ceil(survival * sizes).astype(np.int64), n_finite)
    return _Members(genomes, start, sizes, n_finite, n_parents, leaders=genomes[start])


def _update_stagnation(table: np.ndarray, leader_fitness: np.ndarray) -> np.ndarray:
    """The species' table after a generation in which their leaders had this fitness."""
    previous = table["smoothed_fitness"]
    best = table["best_fitness"]
    latest = np.where(np.isfinite(leader_fitness), leader_fitness, previous)
    with np.errstate(over="ignore", invalid="ignore"):
        averaged = previous + _SMOOTHING * (latest - previous)
        smoothed = np.where(np.isfinite(previous), averaged, latest)
        # A moving average keeps rising towards a constant fitness, which is not progress. So the
        # latest fitness has to pass the best too.
        improved = np.isnan(best) | (np.minimum(smoothed, latest) > best)
    updated = table.copy()
    updated["smoothed_fitness"] = smoothed
    updated["best_fitness"] = np.where(improved, smoothed, best)
    updated["stagnation"] = np.where(improved, 0, table["stagnation"] + 1)
    return updated


def _drop_weakest_stagnant(
    shares: np.ndarray, stagnant: np.ndarray, leader_ranks: np.ndarray
) -> None:
    """Set one stagnant species' share to 0, unless its leader is as good as the best genome.

    The NEAT paper drops all stagnant species. A spell of flat fitness would then remove all
    diversity at once.
    """
    candidates = stagnant & (leader_ranks < leader_ranks.max())
    if candidates.any():
        shares[np.where(candidates, leader_ranks, np.inf).argmin()] = 0


def _apportion(shares: np.ndarray, total: int) -> np.ndarray:
    """Whole numbers in proportion to the shares, with exactly this total."""
    edges = np.rint(np.cumsum(shares) / shares.sum() * total).astype(np.int64)
    return np.diff(edges, prepend=0)


def _lay_out_offspring(
    members: _Members, n_children: np.ndarray, best_species: int, settings: SelectionSettings
) -> _Offspring:
    size = len(members.genomes)
    n_elites = np.where(members.sizes >= settings.elite_min_size, settings.elites, 0)
    n_elites[best_species] = settings.elites
    n_elites = np.minimum(n_elites, members.n_finite)
    n_elites = np.minimum(n_elites, size - 1)  # a generation always has a new genome

    species = np.repeat(np.arange(len(n_children)), n_children)
    first_child = np.cumsum(n_children) - n_children
    position = np.arange(size) - first_child[species]
    elites_end = n_elites[species]
    has_several_new = n_children > n_elites + 1
    return _Offspring(
        species=species,
        position=position,
        is_elite=position < elites_end,
        is_first_new=(position == elites_end) & has_several_new[species],
    )


def _choose_parents(
    members: _Members,
    offspring: _Offspring,
    rank: np.ndarray,
    settings: CrossoverSettings,
    rng: np.random.Generator,
) -> np.ndarray:
    """A breeding plan. Parents are drawn uniformly from the best members of a species."""
    species = offspring.species
    parent_draw, interspecies_draw, mate_draw, crossover_draw = rng.random((4, len(species)))

    drawn_position = (parent_draw * members.n_parents[species]).astype(np.int64)
    parent_position = np.where(offspring.is_elite, offspring.position, drawn_position)
    parent = members.genomes[members.start[species] + parent_position]

    interspecies = interspecies_draw < settings.interspecies
    mate_species = np.where(interspecies, rng.permutation(species), species)
    mate_position = (mate_draw * members.n_parents[mate_species]).astype(np.int64)
    mate = members.genomes[members.start[mate_species] + mate_position]
    asexual = offspring.is_elite | (crossover_draw >= settings.rate)
    mate = np.where(asexual, parent, mate)

    mate_is_fitter = rank[mate] > rank[parent]
    plan = asexual_plan(np.where(mate_is_fitter, mate, parent), rng)
    plan["mate"] = np.where(mate_is_fitter, parent, mate)
    plan["tied"] = rank[mate] == rank[parent]
    plan["unmutated"] = offspring.is_elite
    return plan


def _assign_pools(
    plan: np.ndarray,
    members: _Members,
    offspring: _Offspring,
    rate: float,
    rng: np.random.Generator,
) -> None:
    """Edit the plan, so that some children get their weights by pooled crossover."""
    # The first new child of a species has its leader's structure, and its parents' mean weights.
    takes_mean = offspring.is_first_new
    leaders = members.leaders[offspring.species[takes_mean]]
    plan["fitter"][takes_mean] = leaders
    plan["mate"][takes_mean] = leaders
    plan["unmutated"][takes_mean] = True

    takes_draw = ~offspring.is_elite & (rng.random(len(plan)) < rate)
    pooled = takes_mean | takes_draw
    plan["pool"][pooled] = offspring.species[pooled]
