"""Everything that a run needs in order to go on, and its checkpoint."""

import os
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from neatgym.common.schema import Schema
from neatgym.common.scores import Scores
from neatgym.config import BudgetSettings, Config
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.evolution.population import Population
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.storage.archive import read_archive, write_archive
from neatgym.storage.champion_file import (
    Origin,
    library_versions,
    preprocessor_from_data,
    preprocessor_to_data,
)
from neatgym.storage.formats import Format
from neatgym.storage.genome_format import genes_from_dict
from neatgym.storage.population_file import population_to_v2
from neatgym.training.standing import Standing
from neatgym.training.validation import Holder

FORMAT = Format("neatgym-checkpoint", (population_to_v2,))


class Setup(Schema):
    """What a run was started with, besides its settings."""

    env: EnvRecord
    seed: int = Field(ge=0)
    engine: Literal["compiled", "gymnasium"]
    custom_fitness: bool


class _Header(Schema):
    setup: Setup
    config: Config
    standing: Standing
    interface: dict[str, Any]
    champion: dict[str, Any] | None


@dataclass
class RunState:
    setup: Setup
    config: Config
    preprocessor: Preprocessor
    population: Population
    standing: Standing
    holder: Holder | None = None

    @property
    def engine(self) -> str:
        return "gymnasium" if self.standing.switched else self.setup.engine

    def set_budget(self, budget: BudgetSettings) -> None:
        self.config = self.config.model_copy(update={"budget": budget})

    def champion(self, test: Scores | None = None) -> NeatPolicy:
        if self.holder is None:
            raise InputError("There is no champion before the first generation has run.")
        origin = Origin(
            seed=self.setup.seed,
            generation=self.standing.champion_generation,
            engine=self.engine,
            # Without the budget, a run that was stopped on the way writes the very same file.
            settings=self.config.model_dump(mode="json", exclude={"budget"}),
            versions=library_versions(),
        )
        return NeatPolicy(self.holder.genome, self.preprocessor, self.setup.env, test, origin)

    def save(self, path: str | os.PathLike) -> None:
        header = _Header(
            setup=self.setup,
            config=self.config,
            standing=self.standing,
            interface=preprocessor_to_data(self.preprocessor),
            champion=self.holder.genome.to_dict() if self.holder else None,
        )
        inner = self.population.to_document()
        arrays = inner["arrays"] | {
            "validation": self.holder.returns if self.holder else np.empty(0)
        }
        run = {"run": header.model_dump(mode="json")}
        write_archive(path, FORMAT, inner | run | {"arrays": arrays})

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        name, archive = str(path), read_archive(path, FORMAT)
        header = _Header.parse(archive.get("run"), name)
        population = Population.from_document(archive, name)
        sizes = population.genes.n_inputs, population.genes.n_outputs
        preprocessor = preprocessor_from_data(header.interface, *sizes, name)
        holder = None
        if header.champion is not None:
            genome = Genome(*genes_from_dict(header.champion, name))
            returns = archive["arrays"].get("validation", np.empty(()))
            fits = (genome.n_inputs, genome.n_outputs) == sizes
            if not fits or (returns.ndim, returns.dtype) != (1, float):
                raise InputError(f"{name} is damaged: its champion does not fit its population.")
            holder = Holder(genome, returns)
        return cls(header.setup, header.config, preprocessor, population, header.standing, holder)
