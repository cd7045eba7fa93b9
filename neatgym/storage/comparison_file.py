"""The file that records one finished run of a comparison."""

import json
from pathlib import Path

from pydantic import Field

from neatgym.common.files import read_text, write_text
from neatgym.common.schema import Schema
from neatgym.storage.formats import Document, Format

_MAX_BYTES = 64_000_000


class EnvIdentity(Schema):
    """What tells a comparison's environment from another of the same name.

    Attributes:
        kwargs: The arguments that are not credentials, encoded with their types.
        withheld: The names of the other arguments.
        spaces: Outlines of the observation space and the action space.
        max_steps: The step limit, its own or neatgym's.
        fingerprint_steps: The steps of each episode in a fingerprint.
        fingerprints: None for a built-in environment, one if episodes repeat, and else several.
        masks: Whether it gave action masks.
    """

    kwargs: Document
    withheld: list[str]
    spaces: list[str]
    max_steps: int
    is_builtin: bool
    fingerprint_steps: int = Field(ge=1, le=10**6)
    fingerprints: list[list[float]]
    masks: bool = False


class StoredRun(Schema):
    """`neatgym.baselines.spec` validates `spec` and `run`.

    Attributes:
        neatgym: The release that wrote the file, or "" if it did not say.
        environment: None in version 1, whose `spec` names the id or function and not the class.
    """

    neatgym: str
    spec: Document
    environment: EnvIdentity | None
    run: Document


def _to_v2(document: Document) -> Document:
    """Version 2 identifies the environment, and counts the test episodes that were distinct."""
    spec = document["terms"]
    return {
        "neatgym": document.get("neatgym", ""),
        "spec": spec,
        "environment": None,
        "run": document["run"] | {"test_episodes": spec["episodes"]},
    }


FORMAT = Format("neatgym-comparison-run", (_to_v2,))


def read_run(path: Path) -> StoredRun:
    """Read a file of any version.

    Raises:
        InputError: It is damaged, of a newer release, or not such a file.
    """
    document = FORMAT.load(read_text(path, _MAX_BYTES), str(path))
    content = {key: value for key, value in document.items() if key not in FORMAT.header()}
    return StoredRun.parse(content, str(path))


def write_run(path: Path, stored: StoredRun) -> None:
    """The header comes first, since `storage.outputs` recognises the file by its start."""
    write_text(path, json.dumps(FORMAT.header() | stored.model_dump()))
