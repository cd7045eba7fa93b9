"""The plots of a run. Each takes a history (`result.history`, or `load_history`) and an axis."""

import os
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from neatgym.common.scores import Scores
from neatgym.errors import InputError, suggestion
from neatgym.policy.names import printable
from neatgym.storage.metrics import Stats, read_metrics
from neatgym.storage.run_folder import RunFolder
from neatgym.viz.style import BLUE, GREY, INK, RED, SERIES, styled

_MOST_POINTS = 600
_AXES = {
    "steps": ("env_steps", "environment steps"),
    "seconds": ("search_seconds", "seconds of search"),
    "generations": ("generation", "generation"),
}


def load_history(folder: str | os.PathLike) -> list[Stats]:
    """The generations of a run's folder, even if the run is still going."""
    metrics = RunFolder(folder).metrics
    if not metrics.is_file():
        raise InputError(f"{folder} is not a run's folder: it has no {metrics.name}.")
    return list(read_metrics(metrics))


def _thinned(history: Sequence[Stats]) -> list[Stats]:
    chosen = np.linspace(0, len(history) - 1, min(len(history), _MOST_POINTS))
    return [history[at] for at in chosen.round().astype(int)]


def _lines(
    history: Sequence[Stats], ax: Axes, x: str, lines: list[tuple[str, str, str, str]]
) -> None:
    """Each line is (field or region, label, colour, style)."""
    if x not in _AXES:
        raise InputError(f"Cannot plot against {x!r}. {suggestion(x, _AXES)}")
    rows, handles = _thinned(history), []
    for key, _, colour, style in lines:
        region = key.removeprefix("region:")
        values = [row[key] if region == key else row.region_sizes[region] for row in rows]
        marker = "o" if len(rows) < 4 else ""
        along = [row[_AXES[x][0]] for row in rows]
        handles += ax.plot(along, values, color=colour, ls=style, lw=1.5, marker=marker)
    ax.legend(
        handles,
        [line[1] for line in lines],
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=min(len(lines), 2 if len(lines) == 4 else 3),
        fontsize=8.5,
        borderaxespad=0.2,
        columnspacing=1.2,
    )
    ax.set_xlabel(_AXES[x][1])
    ax.grid(alpha=0.25)
    if x == "steps":
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    elif x == "generations":
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))


@styled()
def plot_learning(history: Sequence[Stats], ax: Axes, x: str = "steps") -> None:
    """Training and validation returns against "steps", "seconds" or "generations"."""
    lines = [
        ("mean", "training mean", GREY, "-"),
        ("best", "training best", BLUE, "-"),
        ("validation", "champion's validation", RED, "-"),
    ]
    _lines(history, ax, x, lines)
    ax.set_ylabel("return")


@styled()
def plot_size(history: Sequence[Stats], ax: Axes) -> None:
    """Hidden nodes and connections of the population and of the champion."""
    lines = [
        ("connections", "connections, mean", BLUE, ":"),
        ("champion_connections", "connections, champion", BLUE, "-"),
        ("hidden_nodes", "hidden nodes, mean", RED, ":"),
        ("champion_hidden_nodes", "hidden nodes, champion", RED, "-"),
    ]
    _lines(history, ax, "generations", lines)
    ax.set_ylabel("count")


@styled()
def plot_regions(history: Sequence[Stats], ax: Axes) -> None:
    """The mean number of hidden nodes in each region."""
    lines = [
        (f"region:{name}", printable(name, 20), SERIES[at % len(SERIES)], "-")
        for at, name in enumerate(history[0].region_sizes if history else ())
    ]
    if not lines:
        raise InputError("This run has no regions to plot.")
    _lines(history, ax, "generations", lines[: 3 * len(SERIES)])
    ax.set_ylabel("hidden nodes")


@styled()
def plot_crossing(history: Sequence[Stats], ax: Axes) -> None:
    """The share of connections that run from one region to another."""
    _lines(history, ax, "generations", [("crossing_share", "connections that cross", BLUE, "-")])
    ax.set_ylabel("share")


@styled()
def plot_species(history: Sequence[Stats], ax: Axes) -> None:
    """A band for each species, as tall as its share of the population; the oldest is lowest."""
    rows, levels = _thinned(history), (np.arange(300) + 0.5) / 300
    bands = np.zeros((len(levels), len(rows)), np.int64)
    for column, row in enumerate(rows):
        ids, sizes = np.array(sorted(row.species_sizes.items())).T
        bands[:, column] = ids[np.searchsorted(np.cumsum(sizes) / sizes.sum(), levels)]
    if rows:
        span = rows[0].generation - 0.5, rows[-1].generation + 0.5, 0, 1
        picture = colormaps["tab20"](bands * 7 % 20)
        ax.imshow(picture, origin="lower", aspect="auto", extent=span, interpolation="nearest")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.set(xlabel="generation", ylabel="share of the population")


@styled()
def plot_returns(scores: Scores, ax: Axes) -> None:
    """A histogram of returns, with their mean and its interval."""
    returns = scores.returns[np.isfinite(scores.returns)]
    spread = len(returns) and np.ptp(returns) > 1e-6 * np.abs(returns).max()
    ax.hist(
        returns if spread else np.round(returns, 3),
        bins=30 if spread else 15,
        color=BLUE,
        rwidth=0.9,
    )
    if np.isfinite(scores.mean):
        ax.axvspan(*scores.ci, color=RED, alpha=0.2, lw=0, label="95% interval of the mean")
        ax.axvline(scores.mean, color=INK, lw=1.2, label=f"mean {scores.mean:,.1f}")
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize=8.5)
    ax.set(xlabel="return", ylabel="episodes")
