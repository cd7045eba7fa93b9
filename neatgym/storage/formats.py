"""File formats: each has a name, and a migration for every version after the first.

A migration turns the plain data of one version into that of the next, before anything is
validated. To change a format, append a migration to its `Format`, and add a sample file to
tests/storage/released/.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from neatgym.errors import InputError

# JSON data. In an archive's document, the key "arrays" holds the NumPy arrays by name.
Document = dict[str, Any]
Migration = Callable[[Document], Document]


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
            raise InputError(
                f'{origin} is not a {self.name} file: it lacks "format": "{self.name}".'
            )
        found = document.get("version")
        if type(found) is not int or found < 1:
            raise InputError(f"{origin} is damaged: its format version is {found!r}.")
        if found > self.version:
            raise InputError(
                f"{origin} has format version {found}, newer than this neatgym reads "
                f"({self.version}). Upgrade neatgym."
            )
        return document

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
