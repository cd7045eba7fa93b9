"""Shows a run's progress on standard error: live on a terminal, as plain lines elsewhere."""

import functools
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from neatgym.common.formatting import compact, duration, score
from neatgym.storage.metrics import Stats

if TYPE_CHECKING:
    from rich.console import RenderableType

_ACTIVITY_SECONDS = 1.0  # work that takes less than this is not worth a line of its own


def _cells(stats: Stats, seconds_left: float) -> dict[str, str]:
    cells = {
        "generation": f"{stats.generation:,}",
        "best": score(stats.best),
        "mean": score(stats.mean),
        "validation": score(stats.validation),
        "species": str(stats.species),
        "nodes/connections": f"{stats.champion_hidden_nodes}/{stats.champion_connections}",
        "steps/s": compact(stats.env_steps / stats.search_seconds),
        "time left": duration(seconds_left),
    }
    if stats.non_finite:
        cells["not finite"] = str(stats.non_finite)
    return cells


def _line(stats: Stats, seconds_left: float) -> str:
    return "  ".join(f"{name} {value}" for name, value in _cells(stats, seconds_left).items())


class Display:
    """Shows nothing."""

    def __init__(self) -> None:
        self._latest: tuple[Stats, float] | None = None
        self._last_update = time.monotonic()

    def note(self, text: str) -> None:
        """A line that stays."""

    def update(self, stats: Stats, seconds_left: float) -> None:
        """A generation has finished."""
        self._latest = stats, seconds_left
        self._last_update = time.monotonic()

    def activity(self, label: str) -> Callable[[int, int], None]:
        """A function that takes the episodes that are done and their total."""
        return functools.partial(self._count, label)

    def _count(self, label: str, done: int, total: int) -> None:
        if time.monotonic() - self._last_update >= _ACTIVITY_SECONDS:
            self._show_activity(f"{label}: {done:,} of {total:,} episodes")

    def _show_activity(self, text: str) -> None:
        pass

    def close(self) -> None:
        pass


class LineDisplay(Display):
    _line_seconds = 2.0

    def __init__(self) -> None:
        super().__init__()
        self._next_line = 0.0

    def note(self, text: str) -> None:
        self.close()
        print(text, file=sys.stderr, flush=True)

    def update(self, stats: Stats, seconds_left: float) -> None:
        super().update(stats, seconds_left)
        if self._line_is_due():
            self.close()

    def _show_activity(self, text: str) -> None:
        if self._line_is_due():
            self.note(text)

    def _line_is_due(self) -> bool:
        now = time.monotonic()
        if now < self._next_line:
            return False
        self._next_line = now + self._line_seconds
        return True

    def close(self) -> None:
        """Print the latest generation, unless that has been done."""
        if self._latest is not None:
            line = _line(*self._latest)
            self._latest = None
            self.note(line)


class SeedDisplay(LineDisplay):
    """For one of many seeds that share a terminal. A short run shows nothing.

    The notes before the first generation are much the same for all, so only the first shows them.
    """

    _line_seconds = 10.0

    def __init__(self, seed: int, is_first: bool) -> None:
        super().__init__()
        self._seed = seed
        self._is_first = is_first
        self._next_line = time.monotonic() + self._line_seconds

    def note(self, text: str) -> None:
        if self._is_first or self._latest is not None:
            sys.stderr.write(f"Seed {self._seed}: {text}\n")  # in one piece

    def update(self, stats: Stats, seconds_left: float) -> None:
        Display.update(self, stats, seconds_left)
        self._show_activity(_line(stats, seconds_left))

    def close(self) -> None:
        pass


class LiveDisplay(Display):
    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        super().__init__()
        self._activity = ""
        self._live = Live(
            console=Console(stderr=True), get_renderable=self._render, redirect_stdout=False
        )

    def _render(self) -> "RenderableType":
        from rich.console import Group
        from rich.table import Table

        parts: list[RenderableType] = []
        if self._latest is not None:
            cells = _cells(*self._latest)
            table = Table(box=None, header_style="dim", padding=(0, 1, 0, 0))
            for name in cells:
                style = "bold" if name == "validation" else ""
                table.add_column(name, justify="right", style=style)
            table.add_row(*cells.values())
            parts.append(table)
        if self._activity:
            parts.append(self._activity)
        return Group(*parts)

    def note(self, text: str) -> None:
        self._live.console.print(text, markup=False, highlight=False)

    def update(self, stats: Stats, seconds_left: float) -> None:
        super().update(stats, seconds_left)
        self._show_activity("")

    def _show_activity(self, text: str) -> None:
        self._activity = text
        self._live.start()

    def close(self) -> None:
        self._activity = ""
        self._live.stop()


def open_display(wanted: bool | Display) -> Display:
    if isinstance(wanted, Display):
        return wanted
    if not wanted:
        return Display()
    return LiveDisplay() if sys.stderr.isatty() else LineDisplay()
