"""A population that evolves through `ask` and `tell`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Self, overload

import numpy as np
from numpy.typing import ArrayLike

from neatgym.config import MAX_POPULATION, Config, Settings, as_config
from neatgym.errors import InputError, RunError, whole_number
from neatgym.evolution.genome import Genome, region_names
from neatgym.evolution.novelty import Archive
from neatgym.evolution.selection import ranking
from neatgym.evolution.state import PopulationState
from neatgym.evolution.strategies.adaptive import Adaptive
from neatgym.evolution.strategies.classic import Classic
from neatgym.evolution.strategies.feedback import Feedback
from neatgym.evolution.tell_arguments import (
    checked_behaviours,
    checked_credit,
    checked_inputs,
    one_per_genome,
)
from neatgym.network.genes import Genes
from neatgym.network.networks import Networks
from neatgym.storage.archive import read_archive, write_archive
from neatgym.storage.formats import Document
from neatgym.storage.outputs import require_replaceable
from neatgym.storage.population_file import (
    POPULATION_FORMAT,
    population_from_document,
    population_to_document,
)

MAX_INPUTS = 100_000  # and outputs
_MAX_PATIENCE = 100


def _genome(genes: Genes, config: Config) -> Genome:
    names = config.names
    return Genome(genes, region_names(config), tuple(names.inputs), tuple(names.actions))


class _Genomes(Sequence[Genome]):
    """A generation as a sequence, which makes a `Genome` only when one is asked for."""

    def __init__(self, genes: Genes, config: Config) -> None:
        self._genes = genes
        self._config = config

    def __len__(self) -> int:
        return self._genes.size

    @overload
    def __getitem__(self, index: int) -> Genome: ...

    @overload
    def __getitem__(self, index: slice) -> list[Genome]: ...

    def __getitem__(self, index: int | slice) -> Genome | list[Genome]:
        indices = range(len(self))  # resolves negative indices, and raises IndexError
        if isinstance(index, slice):
            return [self[chosen] for chosen in indices[index]]
        return _genome(self._genes.one(indices[index]), self._config)


class Population:
    """NEAT for any task: `ask` for the networks, score them, and `tell` the scores.

    `len()` gives the number of genomes, called `size` below.

    Args:
        n_inputs: Inputs of every network.
        n_outputs: Outputs of every network.
        config: A `Config`, a dict of settings, the path of a TOML file, or None for defaults.
        seed: Decides every random draw.
        start_from: A genome. The first generation is then it and variations of it.

    Raises:
        InputError: If an argument or setting is wrong, or `start_from` does not fit them.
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
        settings = as_config(config)
        seed = whole_number("seed", seed, 0)
        rng = _generation_rng(seed, 0)
        if start_from is not None:
            _require_same_shape(start_from, n_inputs, n_outputs)
            settings = _with_memory_allowed(settings) if start_from.recurrent else settings
        first = Adaptive.first if settings.is_adaptive else Classic.first
        strategy = first(settings, n_inputs, n_outputs, start_from, rng)
        self._start(PopulationState(seed, 0, strategy, best=None, best_fitness=np.nan))
        if settings.names.inputs or settings.names.actions:  # this refuses names that do not fit
            self.genomes[0].named(settings.names.inputs, settings.names.actions)

    def _start(self, state: PopulationState) -> None:
        self._state = state
        self._networks: Networks | None = None

    @property
    def config(self) -> Config:
        """The settings, with all defaults filled in."""
        return self._state.strategy.config

    @property
    def generation(self) -> int:
        """How many times `tell` has been called."""
        return self._state.generation

    @property
    def genes(self) -> Genes:
        """The current generation as flat arrays. They are not a copy."""
        return self._state.strategy.genes

    @property
    def genomes(self) -> Sequence[Genome]:
        """The current generation, in the order of `ask`."""
        return _Genomes(self.genes, self.config)

    @property
    def species(self) -> np.ndarray:
        """int64 (size,): the id of each genome's species."""
        return self._state.strategy.species_ids

    @property
    def adaptive(self) -> Adaptive | None:
        """The state of the adaptive strategy, for the trainer. None for the classic one."""
        strategy = self._state.strategy
        return strategy if isinstance(strategy, Adaptive) else None

    @property
    def archive(self) -> Archive:
        """Genomes of different `behaviours`, with their `fitness`. Empty before a stall."""
        return self._state.strategy.archive

    @property
    def best(self) -> Genome:
        """Of the genomes that ranked first in their generation, the one with the highest fitness.

        Raises:
            InputError: Before the first `tell`.
        """
        if self._state.best is None:
            raise InputError("There is no best genome before the first tell().")
        return _genome(self._state.best, self.config)

    @property
    def best_fitness(self) -> float:
        """The fitness that `best` was told, or NaN before the first `tell`."""
        return self._state.best_fitness

    def __len__(self) -> int:
        return self._state.strategy.size

    def ask(self) -> Networks:
        """Get the current generation to score.

        Returns:
            One network for each genome. Until the next `tell`, every call returns the same.
        """
        if self._networks is None:
            self._networks = Networks.from_genes(self.genes)
        return self._networks

    def resize(self, size: int) -> None:
        """Draw the current generation again with another number of genomes.

        Args:
            size: It holds for later generations too.

        Raises:
            InputError: If the size is below 4, or the strategy is classic.
        """
        if self.adaptive is None:
            raise InputError("Only a population of the adaptive strategy can change its size.")
        if size != len(self):
            strategy = replace(self.adaptive, size=whole_number("size", size, 4, MAX_POPULATION))
            self._start(self._state._replace(strategy=strategy))

    def remind(self, genome: Genome, fitness: float) -> None:
        """For the trainer: an adaptive search that has missed this genome takes it up again."""
        if self.adaptive is None:
            return
        strategy = self.adaptive.reminded_of(genome, fitness)
        if strategy is not self.adaptive:
            self._start(self._state._replace(strategy=strategy))

    def tell(
        self,
        fitness: ArrayLike,
        behaviour: ArrayLike | None = None,
        *,
        stage: ArrayLike | None = None,
        cost: int | None = None,
        patience: float = 1.0,
        noisy: bool = False,
        inputs: ArrayLike | None = None,
        credit: ArrayLike | None = None,
    ) -> None:
        """Score the current generation, and breed the next.

        Args:
            fitness: (size,), in the order of `ask`. Higher is better. NaN and infinity rank last.
            behaviour: (size, k): a few numbers that say what each genome did, such as where it
                ended. When fitness stops rising, the search then looks for new behaviours.
            stage: int (size,): for a race, how far each genome got. A later stage beats any
                fitness.
            cost: Of scoring the generation, such as its steps. The adaptive strategy divides the
                cost between species. The default is the number of genomes.
            patience: From 1 to 100. The adaptive strategy waits this many times as long before
                it takes a species to have stalled.
            noisy: Whether a genome's fitness differs from one scoring to the next. The adaptive
                strategy then pulls weights towards 0 more strongly.
            inputs: (rows, n_inputs): some of what the networks were given. The adaptive strategy
                finds weights sooner if it knows how inputs move together. With `network.recurrent`,
                these are the steps of one sequence, or (sequences, steps, n_inputs) with NaN after
                the end of each.
            credit: (size, n_inputs), for one-hot inputs: how much better than the others each
                genome did when that input was on. The adaptive strategy then moves only the
                weights of those inputs.

        Raises:
            InputError: If an argument has another shape, or is out of range.
            RunError: If no fitness is finite.
        """
        state = self._state
        generation = state.generation + 1
        size = len(self)
        n_inputs = self.genes.n_inputs
        is_recurrent = self.config.network.recurrent
        if stage is None:
            stage = np.zeros(size, np.int64)
        scores = one_per_genome("fitness", fitness, np.float64, size)
        stages = one_per_genome("stage", stage, np.int64, size)
        require_finite(scores, generation)
        cost = size if cost is None else whole_number("cost", cost, 0)
        if not 1 <= patience <= _MAX_PATIENCE:
            raise InputError(f"patience must be from 1 to {_MAX_PATIENCE}, not {patience!r}.")
        samples = None if inputs is None else checked_inputs(inputs, n_inputs, is_recurrent)
        behaviours = None if behaviour is None else checked_behaviours(behaviour, size)
        credits = None if credit is None else checked_credit(credit, size, n_inputs)

        rng = _generation_rng(state.seed, generation)
        order, rank = ranking(scores, stages, rng)
        feedback = Feedback(
            scores, order, rank, behaviours, credits, samples, cost, patience, noisy
        )
        strategy = state.strategy
        if isinstance(strategy, Adaptive):
            strategy = strategy.after(feedback, rng)
        else:
            strategy = strategy.after(feedback, generation, rng)

        winner = order[0]
        if state.best is None or scores[winner] > state.best_fitness:
            state = state._replace(best=self.genes.one(winner), best_fitness=float(scores[winner]))
        self._start(state._replace(generation=generation, strategy=strategy))

    def to_document(self) -> Document:
        """The whole state, for storing inside a larger archive such as a checkpoint.

        Returns:
            JSON data under "population", and NumPy arrays by name under "arrays".
        """
        return population_to_document(self._state.to_stored())

    @classmethod
    def from_document(cls, document: Document, origin: str) -> Self:
        """Restore a population.

        Args:
            document: As `to_document` returns. Other keys and arrays are ignored.
            origin: Names the file in errors.

        Raises:
            InputError: If the document is damaged.
        """
        population = cls.__new__(cls)
        population._start(PopulationState.from_stored(population_from_document(document, origin)))
        return population

    def save(self, path: str | os.PathLike) -> None:
        """Write all that `load` needs to go on exactly as this population would.

        Args:
            path: The file to write, a zip archive without pickles.

        Raises:
            InputError: If the path is read-only, one of a run's own files, or source code.
        """
        require_replaceable(path)
        write_archive(path, POPULATION_FORMAT, self.to_document())

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """Read a population.

        Args:
            path: A file that `save` wrote, in this or an earlier version of neatgym.

        Raises:
            InputError: If the file is missing, damaged, or from a newer version.
        """
        return cls.from_document(read_archive(path, POPULATION_FORMAT), str(path))


def require_finite(fitness: np.ndarray, generation: int) -> None:
    """Raise a RunError that names the generation, unless some fitness is finite."""
    if not np.isfinite(fitness).any():
        raise RunError(
            f"No genome of generation {generation} has a finite fitness: all are NaN or infinite."
        )


def warm_up(config: Config) -> None:
    """Compile, or load from the disk cache, every kernel that a population will need.

    That covers creating one, `ask`, `tell`, saving it and loading it again. Call this before
    timing a run, or before taking over Ctrl-C.

    Args:
        config: The population's settings.
    """
    smallest = config.updated(
        {"population": {"size": 4}, "regions": [], "names": {"inputs": [], "actions": []}}
    )
    population = Population(1, 1, smallest)
    population = Population.from_document(population.to_document(), "warm-up")
    population.ask()
    population.tell(np.arange(4), inputs=[[0.0]])


def _generation_rng(seed: int, generation: int) -> np.random.Generator:
    """Each generation has a stream of its own, so a saved population needs no random state."""
    return np.random.default_rng([seed, generation])


def _with_memory_allowed(config: Config) -> Config:
    if "recurrent" in config.network.model_fields_set and not config.network.recurrent:
        raise InputError("The starting genome has memory, but network.recurrent is false.")
    return config.updated({"network": {"recurrent": True}})


def _require_same_shape(genome: Genome, n_inputs: int, n_outputs: int) -> None:
    if (genome.n_inputs, genome.n_outputs) != (n_inputs, n_outputs):
        raise InputError(
            f"The starting genome has {genome.n_inputs} inputs and {genome.n_outputs} outputs, "
            f"but this population needs {n_inputs} and {n_outputs}."
        )
