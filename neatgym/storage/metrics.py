"""One row of statistics for each generation, kept on disk so that memory stays flat."""

import csv
import functools
import io
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TypeAlias, get_type_hints, overload

from neatgym.common.files import errors_naming, replacing
from neatgym.errors import InputError

_REGION_PREFIX = "region:"  # which also keeps a spreadsheet from reading a name as a formula
_SPECIES_COLUMN = "species_sizes"
_MAX_CELL_LENGTH = 2**27  # the species of a large population outgrow the csv module's default

StatValue: TypeAlias = int | float | str | dict[int, int] | dict[str, float]


@dataclass(frozen=True)
class Stats:
    """The statistics of one generation. `stats["best"]` is the same as `stats.best`.

    Attributes:
        generation: Its number, counted from 1.
        env_steps: Environment steps of the run so far.
        search_seconds: Time of the run's search so far.
        best: The mean training return of the race's winner. Selection biases it upwards.
        mean: The population's mean return in the race's first stage.
        validation: The champion's mean return on the validation episodes.
        species: The number of species.
        hidden_nodes: The population's mean number of hidden nodes that are in use.
        connections: The population's mean number of connections that are in use.
        champion_hidden_nodes: The champion's hidden nodes that are in use.
        champion_connections: The champion's connections that are in use.
        episodes: Episodes played by each finalist of the race.
        non_finite: Genomes whose fitness was NaN or infinite.
        crossing_share: The share of enabled connections that join two different regions.
        engine: The name of the engine that played the episodes.
        species_sizes: The number of genomes in each species, by its id.
        region_sizes: The mean number of hidden nodes in each region, by its name.
    """

    generation: int
    env_steps: int
    search_seconds: float
    best: float
    mean: float
    validation: float
    species: int
    hidden_nodes: float
    connections: float
    champion_hidden_nodes: int
    champion_connections: int
    episodes: int
    non_finite: int
    crossing_share: float
    engine: str
    species_sizes: dict[int, int] = field(repr=False)
    region_sizes: dict[str, float]

    def __getitem__(self, name: str) -> StatValue:
        return getattr(self, name)


# The fields that fill one cell each, with their types.
_SCALAR_COLUMNS = {
    name: kind for name, kind in get_type_hints(Stats).items() if kind in (int, float, str)
}


def _csv_line(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().encode()


def _format_row(stats: Stats) -> bytes:
    species = " ".join(f"{number}={size}" for number, size in stats.species_sizes.items())
    values = [*(stats[name] for name in _SCALAR_COLUMNS), species, *stats.region_sizes.values()]
    return _csv_line(f"{value:.8g}" if isinstance(value, float) else value for value in values)


def _parse_row(row: dict[str, str]) -> Stats:
    species = (pair.split("=") for pair in row[_SPECIES_COLUMN].split())
    return Stats(
        **{name: kind(row[name]) for name, kind in _SCALAR_COLUMNS.items()},
        species_sizes={int(number): int(size) for number, size in species},
        region_sizes={
            column.removeprefix(_REGION_PREFIX): float(value)
            for column, value in row.items()
            if column.startswith(_REGION_PREFIX)
        },
    )


def read_metrics(path: str | os.PathLike) -> Iterator[Stats]:
    """The complete rows. A run that is still going, or was killed, may leave half of one.

    Raises:
        InputError: A complete row cannot be read.
    """
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_LENGTH))
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(line for line in file if line.endswith(("\n", "\r")))
        try:
            for row in rows:
                yield _parse_row(row)
        except (KeyError, ValueError, TypeError, AttributeError, csv.Error) as error:
            raise InputError(f"{path} is damaged at line {rows.line_num}: {error!r}.") from None


class MetricsLog:
    """Appends to a metrics file; without a path, to a temporary one."""

    def __init__(self, path: Path | None, regions: Sequence[str]) -> None:
        if path is None:
            handle, name = tempfile.mkstemp(".csv", "neatgym-")
            os.close(handle)
            path = Path(name)
            weakref.finalize(self, path.unlink, missing_ok=True)
        self.path = path
        self._file: io.FileIO | None = None
        region_columns = [_REGION_PREFIX + name for name in regions]
        self._header = _csv_line([*_SCALAR_COLUMNS, _SPECIES_COLUMN, *region_columns])

    def open(self, generations: int) -> None:
        """Get ready to append, after dropping rows that are newer than the run's state."""
        with replacing(self.path) as scratch, open(scratch, "wb") as kept:
            kept.write(self._header)
            if self.path.exists():
                for stats in islice(read_metrics(self.path), generations):
                    if stats.generation <= generations:
                        kept.write(_format_row(stats))
        self._file = open(self.path, "ab", buffering=0)  # noqa: SIM115

    def append(self, stats: Stats) -> None:
        assert self._file is not None
        with errors_naming(self.path):
            row = _format_row(stats)
            while row:  # a disk that is filling up takes part of a row before it refuses
                row = row[self._file.write(row) :]

    def sync(self) -> None:
        if self._file is not None:
            with errors_naming(self.path):
                os.fsync(self._file.fileno())

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file = None


class History(Sequence[Stats]):
    """The first `count` generations of a log, read when first looked at."""

    def __init__(self, log: MetricsLog, count: int) -> None:
        self._log = log
        self._count = count

    @functools.cached_property
    def _rows(self) -> list[Stats]:
        return list(islice(read_metrics(self._log.path), self._count))

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Stats: ...

    @overload
    def __getitem__(self, index: slice) -> list[Stats]: ...

    def __getitem__(self, index: int | slice) -> Stats | list[Stats]:
        return self._rows[index]

    def __repr__(self) -> str:
        return f"<History of {self._count} generations>"
