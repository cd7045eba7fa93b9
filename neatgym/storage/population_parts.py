"""The parts of a stored population: its header, and its arrays once they have been checked."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from neatgym.common.schema import Schema
from neatgym.config import MAX_POPULATION, Activation, Config
from neatgym.network.genes import Genes

MAX_SCALE = 1e7  # of a distribution's numbers and of inputs; a search stays below it
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Level = Annotated[float, Field(ge=-1e101, le=1e101)]


class SpeciesHeader(Schema):
    id: _Count
    age: _Count
    stalls: _Count
    levels: tuple[_Level, ...]
    first_level: _Level | None
    stall_level: _Level | None
    cost: float
    step: float = Field(gt=0, le=MAX_SCALE)


class ExplorationHeader(Schema):
    generation: _Count
    first_level: _Level
    level: _Level
    record: _Level
    record_generation: _Count
    peak: _Level
    usual_cost: float
    credit: float
    is_due: bool
    is_on: bool


class AdaptiveHeader(Schema):
    species: list[SpeciesHeader] = Field(min_length=1, max_length=2)
    challenger_waits: bool
    size: int = Field(ge=2, le=MAX_POPULATION)
    entropy: int = Field(ge=0)
    next_id: _Count
    allowance: float
    leads: tuple[_Level, ...]
    mean_level: _Level
    exploration: ExplorationHeader


class ClassicHeader(Schema):
    threshold: float
    next_species: _Count


class PopulationHeader(Schema):
    config: Config
    seed: int = Field(ge=0)
    generation: _Count
    n_inputs: _Count = Field(ge=1)
    n_outputs: _Count = Field(ge=1)
    adaptive: AdaptiveHeader | None = None
    classic: ClassicHeader | None = None
    next_innovation: _Count
    next_node: _Count
    best_fitness: float | None
    activations: list[Activation]


class SpeciesArrays(NamedTuple):
    factor: np.ndarray
    path: np.ndarray
    whitening: np.ndarray
    average: np.ndarray


class StoredAdaptive(NamedTuple):
    header: AdaptiveHeader
    arrays: list[SpeciesArrays]  # for each species
    inputs: np.ndarray


class StoredSpecies(NamedTuple):
    """The first four arrays have an item for each species."""

    ids: np.ndarray
    stagnation: np.ndarray
    smoothed_fitness: np.ndarray
    best_fitness: np.ndarray
    member_of: np.ndarray  # int64 (size,): each genome's index into those arrays
    threshold: float
    next_id: int


class StoredArchive(NamedTuple):
    genes: Genes
    behaviours: np.ndarray
    fitness: np.ndarray
    visits: np.ndarray


class StoredNumbering(NamedTuple):
    next_number: int
    entries: np.ndarray  # int64 (n, 2): a pair of node ids, and its number


class StoredPopulation(NamedTuple):
    """All that a file says about a population."""

    config: Config
    seed: int
    generation: int
    genes: Genes
    species: StoredAdaptive | StoredSpecies
    innovations: StoredNumbering
    splits: StoredNumbering
    best: Genes | None
    best_fitness: float  # NaN if there is no best genome
    archive: StoredArchive | None  # None if it is empty
