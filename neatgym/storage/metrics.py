"""One row of statistics for each generation, kept on disk so that memory stays flat."""

import csv
import functools
import io
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from itertools import islice
from pathlib import Path
from typing import Any

from neatgym.common.files import errors_naming, replacing
from neatgym.errors import InputError

_REGION = "region:"  # the prefix also keeps a spreadsheet from reading a name as a formula


@dataclass(frozen=True)
class Stats:
    """One generation. docs/files.md explains each field. `stats["best"]` works too."""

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

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)


_PLAIN: dict[str, Any] = {f.name: f.type for f in fields(Stats) if f.type in (int, float, str)}


def _line(cells: Iterable) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().encode()


def _row(stats: Stats) -> bytes:
    species = " ".join(f"{number}={size}" for number, size in stats.species_sizes.items())
    values = [*(stats[name] for name in _PLAIN), species, *stats.region_sizes.values()]
    return _line(f"{value:.8g}" if isinstance(value, float) else value for value in values)


def read_metrics(path: str | os.PathLike) -> Iterator[Stats]:
    """The complete rows. A run that is still going, or was killed, may leave half of one."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**27))
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(line for line in file if line.endswith(("\n", "\r")))
        try:
            for row in rows:
                pairs = (pair.split("=") for pair in row["species_sizes"].split())
                yield Stats(
                    **{name: kind(row[name]) for name, kind in _PLAIN.items()},
                    species_sizes={int(number): int(size) for number, size in pairs},
                    region_sizes={
                        key.removeprefix(_REGION): float(value)
                        for key, value in row.items()
                        if key.startswith(_REGION)
                    },
                )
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
        self._header = _line([*_PLAIN, "species_sizes", *(_REGION + name for name in regions)])

    def open(self, generations: int) -> None:
        """Get ready to append, after dropping rows that are newer than the run's state."""
        with replacing(self.path) as scratch, open(scratch, "wb") as kept:
            kept.write(self._header)
            if self.path.exists():
                rows = islice(read_metrics(self.path), generations)
                kept.writelines(_row(stats) for stats in rows if stats.generation <= generations)
        self._file = open(self.path, "ab", buffering=0)  # noqa: SIM115

    def append(self, stats: Stats) -> None:
        assert self._file is not None
        with errors_naming(self.path):
            row = _row(stats)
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
        self._log, self._count = log, count

    @functools.cached_property
    def _rows(self) -> list[Stats]:
        return list(islice(read_metrics(self._log.path), self._count))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return self._rows[index]

    def __repr__(self) -> str:
        return f"<History of {self._count} generations>"
