"""The folders that scripts read and write."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
AGENTS = REPOSITORY / "agents"
ENVS = REPOSITORY / "envs"
IMAGES = REPOSITORY / "docs" / "images"


@contextlib.contextmanager
def in_temporary_folder() -> Iterator[None]:
    """Work in an empty folder, which is deleted afterwards."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield
