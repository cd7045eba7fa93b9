"""Shows a run's progress on standard error: live on a terminal, as plain lines elsewhere."""

import math
import sys
import time
from typing import Any

from neatgym.storage.metrics import Stats

_LINE_SECONDS = 2.0


def compact(number: float) -> str:
    """1234567 as 1.23M."""
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{unit}"
    return f"{number:.3g}"


def duration(seconds: float) -> str:
    if not math.isfinite(seconds):
        return "no limit"
    if seconds < 99.5:
        return f"{seconds:.2g} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _cells(stats: Stats, seconds_left: float) -> dict[str, str]:
    cells = {
        "generation": f"{stats.generation:,}",
        "best": f"{stats.best:,.1f}" if abs(stats.best) >= 10 else f"{stats.best:.3f}",
        "mean": f"{stats.mean:,.1f}" if abs(stats.mean) >= 10 else f"{stats.mean:.3f}",
        "validation": f"{stats.validation:,.{1 if abs(stats.validation) >= 10 else 3}f}",
        "species": str(stats.species),
        "hidden/links": f"{stats.champion_hidden_nodes}/{stats.champion_connections}",
        "steps/s": compact(stats.env_steps / stats.search_seconds),
        "time left": duration(seconds_left),
    }
    return cells | ({"not finite": str(stats.non_finite)} if stats.non_finite else {})


class Silent:
    def note(self, text: str) -> None:
        pass

    def update(self, stats: Stats, seconds_left: float) -> None:
        pass

    def close(self) -> None:
        pass


class Lines(Silent):
    def __init__(self) -> None:
        self._due = 0.0
        self._unshown: tuple[Stats, float] | None = None

    def note(self, text: str) -> None:
        self.close()
        print(text, file=sys.stderr, flush=True)

    def update(self, stats: Stats, seconds_left: float) -> None:
        self._unshown = stats, seconds_left
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _LINE_SECONDS
            self.close()

    def close(self) -> None:
        if self._unshown is not None:
            cells, self._unshown = _cells(*self._unshown), None
            self.note("  ".join(f"{name} {value}" for name, value in cells.items()))


class Panel(Silent):
    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        self._latest: tuple[Stats, float] | None = None
        self._live = Live(
            console=Console(stderr=True), get_renderable=self._table, redirect_stdout=False
        )

    def _table(self) -> Any:
        from rich.table import Table

        if self._latest is None:
            return ""
        cells, table = (
            _cells(*self._latest),
            Table(box=None, header_style="dim", padding=(0, 1, 0, 0)),
        )
        for name in cells:
            table.add_column(name, justify="right", style="bold" if name == "validation" else "")
        table.add_row(*cells.values())
        return table

    def note(self, text: str) -> None:
        self._live.console.print(text, markup=False, highlight=False)

    def update(self, stats: Stats, seconds_left: float) -> None:
        self._latest = stats, seconds_left
        self._live.start()

    def close(self) -> None:
        self._live.stop()


def open_display(wanted: bool) -> Silent:
    return (Panel() if sys.stderr.isatty() else Lines()) if wanted else Silent()
