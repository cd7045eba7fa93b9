"""The champion file: one JSON document with all that an agent needs."""

import json
import os
import platform
from typing import Any, NamedTuple

import gymnasium
import numba
import numpy as np
from pydantic import Field

import neatgym
from neatgym.common.files import read_text, write_text
from neatgym.common.schema import Schema
from neatgym.common.scores import Scores
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.storage.formats import Format
from neatgym.storage.genome_format import Number, genes_from_dict
from neatgym.storage.space_format import space_from_data, space_to_data

FORMAT = Format("neatgym-champion")
MAX_BYTES = 64_000_000


class _Test(Schema):
    seed: int = Field(ge=0, le=2**63)
    mean: float | None  # this and the interval are for readers of the file
    ci: list[float | None]
    returns: list[float | None] = Field(min_length=1, fail_fast=True)
    lengths: list[int] = Field(fail_fast=True)


class _Scaling(Schema):
    shift: list[Number] = Field(fail_fast=True)
    scale: list[Number] = Field(fail_fast=True)


class Origin(Schema):
    """How a champion came about. Nothing here affects how it acts."""

    seed: int | None = None
    generation: int | None = None
    engine: str | None = None
    settings: dict[str, Any] = Field(default={})
    versions: dict[str, str] = Field(default={})


class _Document(Origin):
    format: str
    version: int
    env: EnvRecord
    test: _Test | None = None
    observation_space: dict[str, Any]
    action_space: dict[str, Any]
    scaling: _Scaling
    genome: dict[str, Any]


class Champion(NamedTuple):
    genome: Genome
    preprocessor: Preprocessor
    env: EnvRecord
    test: Scores | None
    origin: Origin


def library_versions() -> dict[str, str]:
    libraries = {module.__name__: module.__version__ for module in (neatgym, gymnasium, numba, np)}
    return {**libraries, "python": platform.python_version()}


def preprocessor_to_data(preprocessor: Preprocessor) -> dict[str, Any]:
    return {
        "observation_space": space_to_data(preprocessor.observation_space),
        "action_space": space_to_data(preprocessor.action_space),
        "scaling": {"shift": preprocessor.shift.tolist(), "scale": preprocessor.scale.tolist()},
    }


def preprocessor_from_data(data: Any, n_inputs: int, n_outputs: int, origin: str) -> Preprocessor:
    """The checked preprocessor of a network of this size."""
    scaling = _Scaling.parse(data.get("scaling"), f"{origin}, scaling")
    try:
        spaces = [space_from_data(data[key]) for key in ("observation_space", "action_space")]
        bare = Preprocessor(*spaces[:2])  # type: ignore[arg-type]
    except Exception as error:  # Gymnasium and NumPy refuse nonsense in many ways
        raise InputError(f"{origin} is damaged: its spaces cannot be read ({error!r}).") from None
    if (bare.n_inputs, bare.n_outputs) != (n_inputs, n_outputs):
        raise InputError(
            f"{origin} is damaged: its spaces need {bare.n_inputs} inputs and {bare.n_outputs} "
            f"outputs, but its genome has {n_inputs} and {n_outputs}."
        )
    if not len(scaling.shift) == len(scaling.scale) == n_inputs:
        raise InputError(f"{origin} is damaged: its scaling is not for {n_inputs} inputs.")
    return Preprocessor(spaces[0], spaces[1], np.array(scaling.shift), np.array(scaling.scale))


def _layout(value: Any, indent: str = "") -> str:
    """JSON with one gene to a line, so that a person can read it."""
    inner = indent + " "
    if isinstance(value, dict) and value and len(indent) < 2:
        lines = [f"{inner}{json.dumps(key)}: {_layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + json.dumps(item) for item in value) + f"\n{indent}]"
    return json.dumps(value, allow_nan=False)


def write_champion(path: str | os.PathLike, champion: Champion) -> None:
    document = {
        **FORMAT.header(),
        "env": champion.env.model_dump(),
        "genome": champion.genome.to_dict(),
        **preprocessor_to_data(champion.preprocessor),
        "test": champion.test and champion.test.to_dict(),
        **champion.origin.model_dump(),
    }
    text = _layout(document) + "\n"
    if len(text) > MAX_BYTES:
        raise InputError(f"The champion exceeds the file limit of {MAX_BYTES // 10**6} MB.")
    write_text(path, text)


def read_champion(path: str | os.PathLike) -> Champion:
    name = str(path)
    data = FORMAT.load(read_text(path, MAX_BYTES), name)
    document = _Document.parse(data, name)
    genome = Genome(*genes_from_dict(document.genome, f"{name}, genome"))
    preprocessor = preprocessor_from_data(data, genome.n_inputs, genome.n_outputs, name)
    test = document.test
    scores = (
        None
        if test is None
        else Scores(np.array(test.returns, float), np.array(test.lengths), test.seed)
    )
    origin = Origin(**{field: getattr(document, field) for field in Origin.model_fields})
    return Champion(genome, preprocessor, document.env, scores, origin)
