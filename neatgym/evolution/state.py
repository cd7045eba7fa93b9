"""A population's whole state, and its conversion to and from the stored form."""

from typing import NamedTuple, Self

import numpy as np

from neatgym.config import Config
from neatgym.evolution.innovations import InnovationTracker, Numbering
from neatgym.evolution.species import SPECIES, Species
from neatgym.network.genes import Genes
from neatgym.storage.population_file import StoredNumbering, StoredPopulation, StoredSpecies


class PopulationState(NamedTuple):
    """It holds no random state: each generation's stream follows from `seed` and `generation`."""

    config: Config
    seed: int
    generation: int
    genes: Genes
    species: Species
    tracker: InnovationTracker
    best: Genes | None  # None before the first `tell`
    best_fitness: float  # NaN before the first `tell`

    def to_stored(self) -> StoredPopulation:
        innovations = self.tracker.innovations
        splits = self.tracker.splits
        return StoredPopulation(
            config=self.config,
            seed=self.seed,
            generation=self.generation,
            genes=self.genes,
            species=_species_to_stored(self.species),
            innovations=StoredNumbering(innovations.next_number, innovations.entries()),
            splits=StoredNumbering(splits.next_number, splits.entries()),
            best=self.best,
            best_fitness=self.best_fitness,
        )

    @classmethod
    def from_stored(cls, stored: StoredPopulation) -> Self:
        tracker = InnovationTracker(
            innovations=Numbering(stored.innovations.next_number, stored.innovations.entries),
            splits=Numbering(stored.splits.next_number, stored.splits.entries),
        )
        return cls(
            config=stored.config,
            seed=stored.seed,
            generation=stored.generation,
            genes=stored.genes,
            species=_species_from_stored(stored.species),
            tracker=tracker,
            best=stored.best,
            best_fitness=stored.best_fitness,
        )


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
