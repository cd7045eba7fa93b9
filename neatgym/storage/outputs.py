"""Writes to a path that a user chose, without replacing anything that could not be made again."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from neatgym.common.files import replacing, require_writable
from neatgym.errors import InputError
from neatgym.storage.run_folder import CHECKPOINT, RUN_FILES

_SOURCE_SUFFIXES = frozenset(
    [
        ".py",
        ".pyi",
        ".pyw",
        ".pyx",
        ".ipynb",
        ".c",
        ".h",
        ".cc",
        ".cpp",
        ".hpp",
        ".ino",
        ".cu",
        ".js",
        ".mjs",
        ".ts",
        ".html",
        ".htm",
        ".css",
        ".dot",
        ".gv",
        ".sh",
        ".bat",
        ".ps1",
        ".rs",
        ".go",
        ".java",
        ".jl",
        ".r",
        ".m",
        ".toml",
        ".yaml",
        ".yml",
        ".ini",
        ".cfg",
        ".xml",
        ".md",
        ".rst",
        ".tex",
    ]
)
# What the start of every export and HTML page holds.
_OWN_SOURCE = re.compile(
    rb'\A("""|/\* )(Exported|A policy evolved) by neatgym|\Adigraph champion \{'
    rb"|\xc2\xb7 neatgym</title>"
)
_RECORD_OF_RUNS = re.compile(rb'\A\{\s*"format": "neatgym-(?:comparison-run|study)"')
_HEAD_BYTES = 4096


def require_replaceable(path: str | os.PathLike) -> None:
    """Refuse a read-only file, a run's own file, and source code that neatgym did not write."""
    require_writable(path)
    target = Path(os.path.realpath(path))
    head = b""
    if target.exists():
        with open(target, "rb") as file:
            head = file.read(_HEAD_BYTES)
    if _belongs_to_run(target, head):
        raise InputError(f"{path} is one of a run's own files. Choose another name.")
    is_source = target.suffix.lower() in _SOURCE_SUFFIXES or head.startswith(b"#!")
    if head and is_source and not _OWN_SOURCE.search(head):
        raise InputError(
            f"{path} is source code that neatgym did not write. Choose another name, or delete it."
        )


def _belongs_to_run(target: Path, head: bytes) -> bool:
    if target.name in RUN_FILES and target.with_name(CHECKPOINT).exists():
        return not _is_other_archive(target.with_name(CHECKPOINT))
    return _RECORD_OF_RUNS.search(head) is not None


def _is_other_archive(path: Path) -> bool:
    """A user may save a population, or anything else, under the name of a checkpoint."""
    with open(path, "rb") as file:
        return b'"neatgym-checkpoint"' not in file.read(_HEAD_BYTES)


@contextlib.contextmanager
def replacing_output(path: str | os.PathLike) -> Iterator[Path]:
    """As `replacing`, after `require_replaceable`."""
    require_replaceable(path)
    with replacing(path) as scratch:
        yield scratch
