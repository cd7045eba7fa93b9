"""A population that evolves through `ask` and `tell`."""

import os
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from neatgym.config import Config, Settings, as_config
from neatgym.errors import InputError, RunError, whole_number
from neatgym.evolution.breeding import breed, clones
from neatgym.evolution.genome import Genome, region_names
from neatgym.evolution.innovations import Registry
from neatgym.evolution.operators.params import rules_for
from neatgym.evolution.operators.pooling import NO_POOLS, Pools
from neatgym.evolution.regions import founder
from neatgym.evolution.selection import ranking, select
from neatgym.evolution.snapshot import Snapshot, pack, unpack
from neatgym.evolution.species import Species
from neatgym.network.genes import NO_REGION, UNNUMBERED, Genes
from neatgym.network.networks import Networks
from neatgym.storage.archive import read_archive, write_archive
from neatgym.storage.formats import Document
from neatgym.storage.outputs import require_replaceable
from neatgym.storage.population_file import POPULATION_FORMAT

_FORGET_EVERY = 32  # generations between sweeps of the registry
MAX_INPUTS = 100_000


class _Genomes(Sequence):
    """Makes a `Genome` only of those that are looked at."""

    def __init__(self, genes: Genes, regions: tuple[str, ...]) -> None:
        self._genes, self._regions = genes, regions

    def __len__(self) -> int:
        return self._genes.size

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[at] for at in chosen]
        return Genome(self._genes.one(chosen), self._regions)


class Population:
    """NEAT for any task: `ask` for the networks, score them, and `tell` the scores.

    Args:
        n_inputs: Inputs of every network.
        n_outputs: Outputs of every network.
        config: A `Config`, a dict of settings, or the path of a TOML file.
        seed: Decides every random draw.
        start_from: A genome. The first generation is then it and mutated copies of it.
    """

    def __init__(
        self,
        n_inputs: int,
        n_outputs: int,
        config: Settings = None,
        seed: int = 0,
        start_from: Genome | None = None,
    ) -> None:
        n_inputs = whole_number("n_inputs", n_inputs, 1, MAX_INPUTS)
        n_outputs = whole_number("n_outputs", n_outputs, 1, MAX_INPUTS)
        settings, seed = as_config(config), whole_number("seed", seed, 0)
        rng, size = np.random.default_rng([seed, 0]), settings.population.size
        if start_from is None:
            first = founder(settings, n_inputs, n_outputs)
        else:
            first = _immigrant(start_from, settings, n_inputs, n_outputs)
        registry = Registry.after(first)
        registry.innovations.number_connections(first)
        if start_from is None:
            genes = Genes.repeat(first.nodes, first.connections, n_inputs, n_outputs, size)
            reach = settings.mutation.new_weight_range
            genes.connections["weight"] = rng.uniform(-reach, reach, len(genes.connections))
        else:
            plan = clones(np.zeros(size, np.int64), rng)
            plan["exact"][0] = True
            genes = breed(first, plan, rules_for(settings), registry)
        species = Species.none().divide(genes, genes.take([]), settings.species)
        self._adopt(Snapshot(settings, seed, 0, genes, species, registry, None, np.nan))

    def _adopt(self, state: Snapshot) -> None:
        self._state, self._rules = state, rules_for(state.config)
        self._networks: Networks | None = None

    @property
    def config(self) -> Config:
        return self._state.config

    @property
    def generation(self) -> int:
        """How many times `tell` has been called."""
        return self._state.generation

    @property
    def genes(self) -> Genes:
        return self._state.genes

    @property
    def genomes(self) -> Sequence[Genome]:
        """The current generation, in the order of `ask`."""
        return _Genomes(self._state.genes, region_names(self.config))

    @property
    def species(self) -> np.ndarray:
        """The id of each genome's species."""
        return self._state.species.table["id"][self._state.species.member_of]

    @property
    def best(self) -> Genome:
        """The genome with the highest fitness told so far."""
        if self._state.best is None:
            raise InputError("There is no best genome before the first tell().")
        return Genome(self._state.best, region_names(self.config))

    @property
    def best_fitness(self) -> float:
        return self._state.best_fitness

    def __len__(self) -> int:
        return self._state.genes.size

    def ask(self) -> Networks:
        """The networks of the current generation."""
        if self._networks is None:
            self._networks = Networks.from_genes(self._state.genes)
        return self._networks

    def tell(self, fitness: ArrayLike, stage: ArrayLike | None = None) -> None:
        """Score the current generation, and breed the next.

        Args:
            fitness: One number for each genome; higher is better. NaN and infinity rank last.
            stage: For a race, how far each genome got. A later stage beats any fitness.
        """
        state = self._state
        scores = self._one_each("fitness", fitness, np.float64)
        stages = self._one_each("stage", np.zeros(len(self)) if stage is None else stage, np.int64)
        require_finite(scores, state.generation + 1)
        generation = state.generation + 1
        rng = np.random.default_rng([state.seed, generation])
        order, rank = ranking(scores, stages, rng)
        plan, parents, living, leaders = select(
            state.species, scores, order, rank, state.config, rng
        )
        pools = NO_POOLS
        if state.config.crossover.pooled:
            pools = Pools.of(state.genes.take(parents), state.species.member_of[parents])
        genes = breed(state.genes, plan, self._rules, state.registry, pools)
        species = living.divide(genes, state.genes.take(leaders), state.config.species)
        if generation % _FORGET_EVERY == 0:
            state.registry.forget_dead(genes)
        if state.best is None or scores[order[0]] > state.best_fitness:
            best = state.genes.one(order[0])
            state = state._replace(best=best, best_fitness=float(scores[order[0]]))
        self._state = state._replace(generation=generation, genes=genes, species=species)
        self._networks = None

    def _one_each(self, name: str, values: ArrayLike, dtype: type) -> np.ndarray:
        array: np.ndarray = np.asarray(values, dtype)
        if array.shape != (len(self),):
            raise InputError(
                f"tell() got {name} of shape {array.shape} for {len(self)} genomes; "
                "pass one number each, in ask() order."
            )
        return array

    def to_document(self) -> Document:
        return pack(self._state)

    @classmethod
    def from_document(cls, document: Document, origin: str) -> Self:
        population = cls.__new__(cls)
        population._adopt(unpack(document, origin))
        return population

    def save(self, path: str | os.PathLike) -> None:
        """Write all that `load` needs to go on exactly as this population would."""
        require_replaceable(path)
        write_archive(path, POPULATION_FORMAT, self.to_document())

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        return cls.from_document(read_archive(path, POPULATION_FORMAT), str(path))


def require_finite(fitness: np.ndarray, generation: int) -> None:
    if not np.isfinite(fitness).any():
        raise RunError(
            f"No genome of generation {generation} has a finite fitness: all are NaN or infinite."
        )


def _immigrant(genome: Genome, config: Config, n_inputs: int, n_outputs: int) -> Genes:
    """An outside genome without the numbers that another population gave it."""
    if (genome.n_inputs, genome.n_outputs) != (n_inputs, n_outputs):
        raise InputError(
            f"The starting genome has {genome.n_inputs} inputs and {genome.n_outputs} outputs, "
            f"but this population needs {n_inputs} and {n_outputs}."
        )
    genes = genome.genes_under(config)
    genes.nodes["id"], genes.connections["innovation"] = np.arange(len(genes.nodes)), UNNUMBERED
    if not config.regions:
        genes.nodes["region"] = NO_REGION
    return genes
