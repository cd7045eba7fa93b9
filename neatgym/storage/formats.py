"""File formats: each has a name, and a migration for every version after the first.

A migration turns the plain data of one version into that of the next, before anything is
validated. To change a format, append a migration to its `Format`, and add a sample file to
tests/storage/released/.
"""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from neatgym.common.files import write_text
from neatgym.errors import InputError

# JSON data. In an archive's document, the key "arrays" holds the NumPy arrays by name.
Document = dict[str, Any]
Migration = Callable[[Document], Document]

MAX_NETWORK_BYTES = 64_000_000  # of a champion file or a genome file
_SPREAD_LEVELS = 2  # of nested objects that get a line for each key
_NEAT_PYTHON = "neat-python"
# What to do with a file that was given in place of another.
_ADVICE = {
    "neatgym-champion": "It holds a champion, whose network is NeatPolicy.load(path).genome.",
    "neatgym-genome": (
        "It holds a genome with no environment. To make an agent of it, use "
        "NeatPolicy.from_genome(Genome.load(path), env)."
    ),
    _NEAT_PYTHON: "It holds a network of neat-python. Convert it with `neatgym import`.",
}


class OtherFormatError(InputError):
    """A JSON file is not of the format that was asked for. `found` is the one that it names."""

    found = ""


@dataclass(frozen=True)
class Format:
    name: str
    migrations: tuple[Migration, ...] = ()  # the first turns version 1 into version 2

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def header(self) -> Document:
        """The keys with which every file of this format starts."""
        return {"format": self.name, "version": self.version}

    def parse(self, text: str, origin: str) -> Document:
        """The JSON object in `text`, as stored. `origin` names the file in errors."""
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{origin} is damaged: it is not valid JSON ({error}).") from None
        if not isinstance(document, dict) or document.get("format") != self.name:
            raise self._refusal(document if isinstance(document, dict) else {}, origin)
        found = document.get("version")
        if type(found) is not int or found < 1:
            raise InputError(f"{origin} is damaged: its format version is {found!r}.")
        if found > self.version:
            raise InputError(
                f"{origin} has format version {found}, newer than this neatgym reads "
                f"({self.version}). Upgrade neatgym."
            )
        return document

    def _refusal(self, document: Document, origin: str) -> OtherFormatError:
        found = _NEAT_PYTHON if "network_type" in document else str(document.get("format"))
        reason = _ADVICE.get(found, f'It lacks "format": "{self.name}".')
        error = OtherFormatError(f"{origin} is not a {self.name} file. {reason}")
        error.found = found
        return error

    def migrate(self, document: Document, origin: str) -> Document:
        """A parsed document in the current version."""
        try:
            for migration in self.migrations[document["version"] - 1 :]:
                document = migration(document)
        except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{origin} is damaged: it is not a whole file of its version ({error!r})."
            ) from None
        return document | self.header()

    def load(self, text: str, origin: str) -> Document:
        """The JSON object in `text`, in the current version."""
        return self.migrate(self.parse(text, origin), origin)


def write_network(path: str | os.PathLike, document: Document) -> None:
    """Write a champion or a genome, unless it would be too large to read back."""
    text = _readable_json(document) + "\n"
    if len(text) > MAX_NETWORK_BYTES:
        raise InputError(f"The network exceeds the file limit of {MAX_NETWORK_BYTES // 10**6} MB.")
    write_text(path, text)


def _readable_json(value: object, depth: int = 0) -> str:
    """JSON with one gene to a line."""
    indent = " " * depth
    if isinstance(value, dict) and value and depth < _SPREAD_LEVELS:
        lines = [
            f"{indent} {json.dumps(key)}: {_readable_json(item, depth + 1)}"
            for key, item in value.items()
        ]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        lines = [f"{indent} {json.dumps(item)}" for item in value]
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    return json.dumps(value, allow_nan=False)
