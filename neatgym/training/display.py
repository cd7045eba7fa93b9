"""Shows a run's progress on standard error: live on a terminal, as plain lines elsewhere."""

import sys
import time
from typing import Any

from neatgym.common.formatting import compact, duration, score
from neatgym.storage.metrics import Stats

_LINE_SECONDS = 2.0


def _cells(stats: Stats, seconds_left: float) -> dict[str, str]:
    cells = {
        "generation": f"{stats.generation:,}",
        "best": score(stats.best),
        "mean": score(stats.mean),
        "validation": score(stats.validation),
        "species": str(stats.species),
        "hidden/connections": f"{stats.champion_hidden_nodes}/{stats.champion_connections}",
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
        cells = _cells(*self._latest)
        table = Table(box=None, header_style="dim", padding=(0, 1, 0, 0))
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
