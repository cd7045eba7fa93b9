"""A population's whole state, and its conversion to and from the stored form."""

from typing import NamedTuple, Self

import numpy as np

from neatgym.evolution.innovations import InnovationTracker, Numbering
from neatgym.evolution.novelty import Archive
from neatgym.evolution.operators.params import MutationParams
from neatgym.evolution.species import SPECIES, Species
from neatgym.evolution.strategies.adaptive import Adaptive
from neatgym.evolution.strategies.adaptive_species import AdaptiveSpecies
from neatgym.evolution.strategies.classic import Classic
from neatgym.evolution.strategies.distribution import Distribution
from neatgym.evolution.strategies.exploration import Exploration
from neatgym.evolution.strategies.structure import Layout
from neatgym.network.genes import Genes
from neatgym.storage.population_parts import (
    AdaptiveHeader,
    ExplorationHeader,
    SpeciesArrays,
    SpeciesHeader,
    StoredAdaptive,
    StoredArchive,
    StoredNumbering,
    StoredPopulation,
    StoredSpecies,
)


class PopulationState(NamedTuple):
    """It holds no random state: each generation's stream follows from `seed` and `generation`."""

    seed: int
    generation: int
    strategy: Adaptive | Classic
    best: Genes | None  # None before the first `tell`
    best_fitness: float  # NaN before the first `tell`

    def to_stored(self) -> StoredPopulation:
        strategy = self.strategy
        innovations = strategy.tracker.innovations
        splits = strategy.tracker.splits
        species: StoredAdaptive | StoredSpecies
        if isinstance(strategy, Adaptive):
            genes = Genes.joined([one.mean_genome for one in strategy.all_species])
            species = _adaptive_to_stored(strategy)
        else:
            genes = strategy.genes
            species = _species_to_stored(strategy.species)
        return StoredPopulation(
            config=strategy.config,
            seed=self.seed,
            generation=self.generation,
            genes=genes,
            species=species,
            innovations=StoredNumbering(innovations.next_number, innovations.entries()),
            splits=StoredNumbering(splits.next_number, splits.entries()),
            best=self.best,
            best_fitness=self.best_fitness,
            archive=StoredArchive(**vars(strategy.archive)) if len(strategy.archive) else None,
        )

    @classmethod
    def from_stored(cls, stored: StoredPopulation) -> Self:
        config = stored.config
        tracker = InnovationTracker(
            innovations=Numbering(stored.innovations.next_number, stored.innovations.entries),
            splits=Numbering(stored.splits.next_number, stored.splits.entries),
        )
        archive = Archive(*stored.archive) if stored.archive else Archive.empty(stored.genes)
        strategy: Adaptive | Classic
        if isinstance(stored.species, StoredAdaptive):
            header = stored.species.header
            all_species = _adaptive_species_from_stored(stored.species, stored.genes)
            strategy = Adaptive(
                config=config,
                tracker=tracker,
                species=all_species[:1] if header.challenger_waits else all_species,
                waiting=all_species[1] if header.challenger_waits else None,
                inputs=stored.species.inputs,
                archive=archive,
                exploration=Exploration(**dict(header.exploration)),
                size=header.size,
                entropy=header.entropy,
                next_id=header.next_id,
                allowance=header.allowance,
                leads=header.leads,
                mean_level=header.mean_level,
            )
        else:
            species = _species_from_stored(stored.species)
            params = MutationParams.from_config(config)
            strategy = Classic(config, params, tracker, stored.genes, species, archive)
        return cls(stored.seed, stored.generation, strategy, stored.best, stored.best_fitness)


def _adaptive_to_stored(adaptive: Adaptive) -> StoredAdaptive:
    species = [
        SpeciesHeader(
            id=one.id,
            age=one.age,
            stalls=one.stalls,
            levels=one.levels,
            first_level=one.first_level,
            stall_level=one.stall_level,
            cost=one.cost,
            step=one.distribution.step,
        )
        for one in adaptive.all_species
    ]
    header = AdaptiveHeader(
        species=species,
        challenger_waits=adaptive.waiting is not None,
        size=adaptive.size,
        entropy=adaptive.entropy,
        next_id=adaptive.next_id,
        allowance=adaptive.allowance,
        leads=adaptive.leads,
        mean_level=adaptive.mean_level,
        exploration=ExplorationHeader(**vars(adaptive.exploration)),
    )
    arrays = []
    for one in adaptive.all_species:
        drawn = one.distribution
        arrays.append(SpeciesArrays(drawn.factor, drawn.path, drawn.whitening, one.average))
    return StoredAdaptive(header, arrays, adaptive.inputs)


def _adaptive_species_from_stored(
    stored: StoredAdaptive, means: Genes
) -> tuple[AdaptiveSpecies, ...]:
    species = []
    for index, (header, arrays) in enumerate(zip(stored.header.species, stored.arrays)):
        layout = Layout(means.one(index))
        distribution = Distribution(
            layout.values(), header.step, arrays.factor, arrays.path, arrays.whitening
        )
        species.append(
            AdaptiveSpecies(
                id=header.id,
                layout=layout,
                distribution=distribution,
                average=arrays.average,
                age=header.age,
                stalls=header.stalls,
                levels=header.levels,
                first_level=header.first_level,
                stall_level=header.stall_level,
                cost=header.cost,
            )
        )
    return tuple(species)


def _species_to_stored(species: Species) -> StoredSpecies:
    return StoredSpecies(
        ids=species.table["id"],
        stagnation=species.table["stagnation"],
        smoothed_fitness=species.table["smoothed_fitness"],
        best_fitness=species.table["best_fitness"],
        member_of=species.member_of,
        threshold=species.threshold,
        next_id=species.next_id,
    )


def _species_from_stored(stored: StoredSpecies) -> Species:
    table = np.zeros(len(stored.ids), SPECIES)
    table["id"] = stored.ids
    table["stagnation"] = stored.stagnation
    table["smoothed_fitness"] = stored.smoothed_fitness
    table["best_fitness"] = stored.best_fitness
    return Species(table, stored.member_of, stored.threshold, stored.next_id)
