"""The classic strategy: NEAT as in the paper, with fixed rates of mutation and crossover."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neatgym.config import Config
from neatgym.evolution.breeding import breed
from neatgym.evolution.genome import Genome
from neatgym.evolution.initial import generation_from, random_generation
from neatgym.evolution.innovations import InnovationTracker
from neatgym.evolution.novelty import Archive
from neatgym.evolution.operators.params import MutationParams
from neatgym.evolution.operators.pooling import NO_POOLS, Pools
from neatgym.evolution.selection import ranking, select
from neatgym.evolution.species import Species
from neatgym.evolution.strategies.exploration import is_tied
from neatgym.evolution.strategies.feedback import Feedback
from neatgym.network.genes import Genes

DEFAULT_SIZE = 150
# Generations between sweeps for extinct innovations. A sweep bounds the tracker's memory, but
# reads every gene.
_SWEEP_INTERVAL = 32
_STALL = 5  # generations in which no species has improved, before novelty counts


@dataclass(frozen=True)
class Classic:
    """The state between two generations."""

    config: Config
    params: MutationParams
    tracker: InnovationTracker
    genes: Genes
    species: Species
    archive: Archive

    @classmethod
    def first(
        cls,
        config: Config,
        n_inputs: int,
        n_outputs: int,
        ancestor: Genome | None,
        rng: np.random.Generator,
    ) -> Self:
        size = config.population.size
        size = DEFAULT_SIZE if size == "auto" else size
        if ancestor is None:
            genes, tracker = random_generation(config, n_inputs, n_outputs, size, rng)
        else:
            genes, tracker = generation_from(ancestor, config, size, rng)
        no_representatives = genes.take([])
        species = Species.empty().speciate(genes, no_representatives, config.species)
        params = MutationParams.from_config(config)
        return cls(config, params, tracker, genes, species, Archive.empty(genes))

    @property
    def size(self) -> int:
        return self.genes.size

    @property
    def species_ids(self) -> np.ndarray:
        return self.species.table["id"][self.species.member_of]

    def after(self, feedback: Feedback, generation: int, rng: np.random.Generator) -> Self:
        """The next generation. After a stall, a genome ranks by its fitness or by its novelty."""
        fitness, order, rank, behaviours, *_ = feedback
        config = self.config
        archive = self.archive
        has_stalled = self.species.table["stagnation"].min() >= _STALL
        if behaviours is not None and (has_stalled or is_tied(fitness)):
            archive = archive.with_generation(self.genes, fitness, behaviours)
            if len(archive):
                one_stage = np.zeros(self.size, np.int64)
                _, by_novelty = ranking(archive.novelty_of(behaviours), one_stage, rng)
                better = np.maximum(rank, by_novelty)
                better[order[0]] = 1  # the fittest stays first
                order, rank = ranking(
                    np.where(np.isfinite(fitness), better, np.nan), one_stage, rng
                )
        selection = select(self.species, fitness, order, rank, config, rng)
        pools = NO_POOLS
        if config.crossover.pooled:
            parents = selection.parents
            pools = Pools.from_parents(self.genes.take(parents), self.species.member_of[parents])
        children = breed(self.genes, selection.plan, self.params, self.tracker, pools)
        representatives = self.genes.take(selection.leaders)
        species = selection.survivors.speciate(children, representatives, config.species)
        if generation % _SWEEP_INTERVAL == 0:
            self.tracker.forget_extinct(children)
        return replace(self, genes=children, species=species, archive=archive)
