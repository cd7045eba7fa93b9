"""The file that makes a folder a study: what all its seeds share, and which have finished."""

import json
import os
from pathlib import Path
from typing import Annotated

from pydantic import Field

from neatgym.common.files import read_text, write_text
from neatgym.common.schema import Schema
from neatgym.environment.record import EnvRecord
from neatgym.storage.env_format import record_from_data
from neatgym.storage.formats import Document, Format
from neatgym.storage.run_folder import STUDY

STUDY_FORMAT = Format("neatgym-study")
ANCESTOR = "ancestor.json"  # the champion that the seeds start from, if any
_MAX_BYTES = 64_000_000

Seed = Annotated[int, Field(ge=0, lt=2**63)]


class StoredStudy(Schema):
    env: Document
    settings: Document  # the user's own, with the whole budget
    recipe: bool
    engine: str
    has_ancestor: bool
    functions: list[str]  # the arguments that were given a function of the user's
    target: float | None
    workers: int = Field(ge=1)  # of each seed
    seeds: list[Seed] = Field(min_length=1, fail_fast=True)
    finished: list[Seed] = Field(fail_fast=True)  # under these settings

    def record(self, folder: Path) -> EnvRecord:
        return record_from_data(self.env, str(folder / STUDY))


def seed_folder(folder: Path, seed: int) -> Path:
    return folder / f"seed{seed}"


def write_study(folder: Path, study: StoredStudy) -> None:
    document = STUDY_FORMAT.header() | {"study": study.model_dump(mode="json")}
    write_text(folder / STUDY, json.dumps(document, indent=1) + "\n")


def read_study(folder: Path) -> StoredStudy | None:
    """None if the folder has no such file."""
    path = folder / STUDY
    if not os.path.exists(path):
        return None
    document = STUDY_FORMAT.load(read_text(path, _MAX_BYTES), str(path))
    return StoredStudy.parse(document.get("study"), str(path))
