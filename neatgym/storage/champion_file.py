"""The champion file: one JSON document with all that an agent needs."""

import os
import platform
from typing import NamedTuple

import gymnasium
import numba
import numpy as np
from pydantic import Field

import neatgym
from neatgym.common.files import read_text
from neatgym.common.schema import Schema
from neatgym.common.scores import Scores
from neatgym.environment.names import require_names_fit
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.network.genes import Genes
from neatgym.storage import env_format
from neatgym.storage.formats import MAX_NETWORK_BYTES, Document, Format, write_network
from neatgym.storage.genome_format import genes_from_dict, genes_to_dict


def _champion_to_v2(document: Document) -> Document:
    return document | {"env": env_format.env_to_v2(document["env"])}


CHAMPION_FORMAT = Format("neatgym-champion", (_champion_to_v2,))


class _Test(Schema):
    seed: int = Field(ge=0, le=2**63)
    mean: float | None  # this and the interval are for readers of the file
    ci: list[float | None]
    returns: list[float | None] = Field(min_length=1, fail_fast=True)
    lengths: list[int] = Field(fail_fast=True)


class Origin(Schema):
    """How a champion came about. Nothing here affects how it acts."""

    seed: int | None = None
    generation: int | None = None
    engine: str | None = None
    settings: Document = Field(default={})
    versions: dict[str, str] = Field(default={})


class _Document(Origin):
    format: str
    version: int
    env: Document
    test: _Test | None = None
    observation_space: Document
    action_space: Document
    scaling: Document
    masked: bool = False
    genome: Document


class StoredChampion(NamedTuple):
    genes: Genes
    regions: tuple[str, ...]
    preprocessor: Preprocessor
    env: EnvRecord
    test: Scores | None
    origin: Origin


def library_versions() -> dict[str, str]:
    libraries = {module.__name__: module.__version__ for module in (neatgym, gymnasium, numba, np)}
    return {**libraries, "python": platform.python_version()}


def write_champion(path: str | os.PathLike, champion: StoredChampion) -> None:
    document = {
        **CHAMPION_FORMAT.header(),
        "env": env_format.record_to_data(champion.env),
        "genome": genes_to_dict(champion.genes, champion.regions),
        **env_format.preprocessor_to_data(champion.preprocessor),
        "test": champion.test and champion.test.to_dict(),
        **champion.origin.model_dump(),
    }
    write_network(path, document)


def read_champion(path: str | os.PathLike) -> StoredChampion:
    name = str(path)
    data = CHAMPION_FORMAT.load(read_text(path, MAX_NETWORK_BYTES), name)
    document = _Document.parse(data, name)
    genes, regions = genes_from_dict(document.genome, f"{name}, genome")
    test = None
    if document.test is not None:
        returns = np.array(document.test.returns, float)
        test = Scores(returns, np.array(document.test.lengths), document.test.seed)
    preprocessor = env_format.preprocessor_from_data(data, genes.n_inputs, genes.n_outputs, name)
    env = env_format.record_from_data(document.env, name)
    require_names_fit(env.input_names, preprocessor.observation_space, f"{name}: env.input_names")
    require_names_fit(env.action_names, preprocessor.action_space, f"{name}: env.action_names")
    return StoredChampion(
        genes=genes,
        regions=regions,
        preprocessor=preprocessor,
        env=env,
        test=test,
        origin=Origin(**{field: getattr(document, field) for field in Origin.model_fields}),
    )
