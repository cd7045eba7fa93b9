"""Reading files within a size limit, and replacing them whole or not at all."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from neatgym.errors import InputError


def read_text(path: str | os.PathLike, limit: int) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = "" if os.path.getsize(path) > limit else file.read(limit + 1)
            if file.read(1):
                raise InputError(f"{path} is larger than the limit of {limit // 10**6} MB.")
            return text
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def parse_document(text: str, origin: str, kind: str, version: int) -> dict[str, Any]:
    """The JSON object in `text`, if it is of this kind and no newer than `version`."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is damaged: it is not valid JSON ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != kind:
        raise InputError(f'{origin} is not a {kind} file: it lacks "format": "{kind}".')
    found = document.get("version")
    if type(found) is not int or found < 1:
        raise InputError(f"{origin} is damaged: its format version is {found!r}.")
    if found > version:
        raise InputError(
            f"{origin} has format version {found}, newer than this neatgym reads ({version}). "
            "Upgrade neatgym."
        )
    return document


@contextlib.contextmanager
def naming(path: str | os.PathLike) -> Iterator[None]:
    """Put the file's name into an OSError. A failed write, as on a full disk, has none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


@contextlib.contextmanager
def replacing(path: str | os.PathLike) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` once the block has written it."""
    target = Path(path)
    scratch = target.with_name(f".{target.stem}.{os.getpid()}.partial{target.suffix}")
    try:
        with naming(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            with open(scratch, "r+b") as file:
                os.fsync(file.fileno())
            os.replace(scratch, target)
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


def write_text(path: str | os.PathLike, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
