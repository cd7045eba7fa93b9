"""The plots of a run. Each draws on an axis that the caller gives."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from neatgym.common.scores import Scores
from neatgym.errors import InputError, suggestion
from neatgym.evolution.strategies.adaptive import NOVELTY_SPECIES
from neatgym.policy.names import printable
from neatgym.storage.metrics import Stats, read_metrics
from neatgym.storage.run_folder import RunFolder
from neatgym.viz.style import (
    BLUE,
    GREY,
    GRID_OPACITY,
    INK,
    ORANGE,
    REGIONS,
    SERIES,
    legend_above,
    styled,
)

MAX_PLOTTED_REGIONS = 3 * len(SERIES)  # a longer legend leaves no room for the plot
_MAX_POINTS = 600  # about one for each pixel of a plot's width
_MAX_MARKED_POINTS = 3  # a line of so few points is hard to see without markers
_SPECIES_ROWS = 300  # pixels
_NAMED_SPECIES = 4
_MIN_RELATIVE_SPREAD = 1e-6  # returns that differ by less are equal but for rounding


class _XAxis(NamedTuple):
    field: str
    label: str


_X_AXES = {
    "steps": _XAxis("env_steps", "environment steps"),
    "seconds": _XAxis("search_seconds", "seconds of search"),
    "generations": _XAxis("generation", "generation"),
}


class _Line(NamedTuple):
    values: list[float]
    label: str
    colour: str
    style: str = "-"


def load_history(folder: str | os.PathLike) -> list[Stats]:
    """Read the statistics of a run, even one that is still going.

    Args:
        folder: The run's folder.

    Returns:
        One `Stats` for each finished generation. There may be none.

    Raises:
        InputError: The folder is not a run's, or its metrics are damaged.
    """
    run = RunFolder(folder)
    if run.metrics.is_file():
        return list(read_metrics(run.metrics))
    if run.checkpoint.is_file():
        return []
    raise InputError(f"{folder} is not a run's folder: it has no {run.metrics.name}.")


@styled()
def plot_learning(history: Sequence[Stats], ax: Axes, x: str = "steps") -> None:
    """Plot the training returns and the champion's validation return.

    Args:
        history: From `result.history` or `load_history`.
        ax: Where to draw.
        x: What to plot against: "steps", "seconds" or "generations".

    Raises:
        InputError: `x` is none of those.
    """
    if x not in _X_AXES:
        raise InputError(f"Cannot plot against {x!r}. {suggestion(x, _X_AXES)}")
    rows = _thinned(history)
    lines = [
        _Line([row.mean for row in rows], "training mean", GREY),
        _Line([row.best for row in rows], "training best", BLUE),
        _Line([row.validation for row in rows], "champion's validation", ORANGE),
    ]
    _plot_lines(rows, lines, ax, x=x)
    ax.set_ylabel("return")


@styled()
def plot_size(history: Sequence[Stats], ax: Axes) -> None:
    """Plot the hidden nodes and connections of the population and of the champion.

    Args:
        history: From `result.history` or `load_history`.
        ax: Where to draw.
    """
    rows = _thinned(history)
    lines = [
        _Line([row.connections for row in rows], "connections, mean", BLUE, ":"),
        _Line([row.champion_connections for row in rows], "connections, champion", BLUE),
        _Line([row.hidden_nodes for row in rows], "hidden nodes, mean", ORANGE, ":"),
        _Line([row.champion_hidden_nodes for row in rows], "hidden nodes, champion", ORANGE),
    ]
    _plot_lines(rows, lines, ax, legend_columns=2)
    ax.set_ylabel("count")


@styled()
def plot_regions(history: Sequence[Stats], ax: Axes) -> None:
    """Plot the mean number of hidden nodes in each of the first 24 regions.

    Args:
        history: From `result.history` or `load_history`.
        ax: Where to draw.

    Raises:
        InputError: The history shows that the run has no regions.
    """
    rows = _thinned(history)
    regions = list(rows[0].region_sizes) if rows else []
    if rows and not regions:
        raise InputError("This run has no regions to plot.")
    lines = []
    for number, region in enumerate(regions[:MAX_PLOTTED_REGIONS]):
        sizes = [row.region_sizes[region] for row in rows]
        lines.append(_Line(sizes, printable(region, max_length=20), SERIES[number % len(SERIES)]))
    _plot_lines(rows, lines, ax)
    ax.set_ylabel("hidden nodes")


@styled()
def plot_crossing(history: Sequence[Stats], ax: Axes) -> None:
    """Plot the share of connections that run from one region to another.

    Args:
        history: From `result.history` or `load_history`.
        ax: Where to draw.
    """
    rows = _thinned(history)
    shares = [row.crossing_share for row in rows]
    _plot_lines(rows, [_Line(shares, "connections that cross", BLUE)], ax)
    ax.set_ylabel("share")


@styled()
def plot_species(history: Sequence[Stats], ax: Axes) -> None:
    """Plot a band for each species, as tall as its share of the population. The oldest is lowest.

    If there has only ever been one species, plot its size.

    Args:
        history: From `result.history` or `load_history`.
        ax: Where to draw.
    """
    rows = _thinned(history)
    every_id = {key for row in rows for key in row.species_sizes}
    if len(every_id) <= 1:
        label = "novelty search" if NOVELTY_SPECIES in every_id else "one species"
        totals: list[float] = [sum(row.species_sizes.values()) for row in rows]
        _plot_lines(rows, [_Line(totals, f"{label} throughout", BLUE)], ax)
        ax.set(ylabel="genomes", ylim=(0, 1.15 * max(totals, default=1)))
        return
    heights = (np.arange(_SPECIES_ROWS) + 0.5) / _SPECIES_ROWS
    species_at = np.zeros((_SPECIES_ROWS, len(rows)), np.int64)
    for column, row in enumerate(rows):
        ids, sizes = np.array(sorted(row.species_sizes.items())).T
        species_at[:, column] = ids[np.searchsorted(np.cumsum(sizes) / sizes.sum(), heights)]
    # Novelty search and the largest species get colours of their own. The rest share pale ones.
    ids, index, areas = np.unique(species_at, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.lexsort((-areas, ids != NOVELTY_SPECIES)))
    named = ranks < _NAMED_SPECIES
    colours = np.where(
        named[:, None],
        to_rgba_array(SERIES)[ranks % len(SERIES)],
        to_rgba_array(REGIONS)[np.arange(len(ids)) % len(REGIONS)],
    )
    picture = colours[index.reshape(species_at.shape)]
    extent = (rows[0].generation - 0.5, rows[-1].generation + 0.5, 0, 1)
    ax.imshow(picture, origin="lower", aspect="auto", extent=extent, interpolation="nearest")
    ax.set(xlabel="generation", ylabel="share of the population")
    _use_whole_x_ticks(ax)
    patches = [Patch(color=colour) for colour in colours[named]]
    labels = ["novelty" if key == NOVELTY_SPECIES else f"species {key}" for key in ids[named]]
    legend_above(ax, patches, labels, _NAMED_SPECIES)


@styled()
def plot_returns(scores: Scores, ax: Axes) -> None:
    """Plot a histogram of the finite returns, with the mean and its interval.

    Args:
        scores: From `evaluate`, or a champion's `test`.
        ax: Where to draw.
    """
    returns = scores.returns[np.isfinite(scores.returns)]
    if len(returns) and np.ptp(returns) > _MIN_RELATIVE_SPREAD * np.abs(returns).max():
        ax.hist(returns, bins=30, color=BLUE, rwidth=0.9)
    else:  # an odd number of bins centres the one bar on its value
        ax.hist(np.round(returns, 3), bins=15, color=BLUE, rwidth=0.9)
    if np.isfinite(scores.mean):
        ax.axvspan(*scores.ci, color=ORANGE, alpha=0.2, lw=0, label="95% interval of the mean")
        ax.axvline(scores.mean, color=INK, lw=1.2, label=f"mean {scores.mean:,.1f}")
        legend_above(ax, *ax.get_legend_handles_labels(), columns=2)
    ax.set(xlabel="return", ylabel="episodes")


def _thinned(history: Sequence[Stats]) -> list[Stats]:
    """Evenly spaced generations, with the first and the last."""
    chosen = np.linspace(0, len(history) - 1, min(len(history), _MAX_POINTS))
    return [history[index] for index in chosen.round().astype(int)]


def _plot_lines(
    rows: list[Stats], lines: list[_Line], ax: Axes, x: str = "generations", legend_columns: int = 3
) -> None:
    ax.set_xlabel(_X_AXES[x].label)
    if not rows:
        _show_no_generations(ax)
        return
    x_values = [getattr(row, _X_AXES[x].field) for row in rows]
    marker = "o" if len(rows) <= _MAX_MARKED_POINTS else ""
    handles = []
    for line in lines:
        handles += ax.plot(
            x_values, line.values, color=line.colour, ls=line.style, lw=1.5, marker=marker
        )
    legend_above(ax, handles, [line.label for line in lines], legend_columns)
    ax.grid(alpha=GRID_OPACITY)
    if x == "steps":
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    elif x == "generations":
        _use_whole_x_ticks(ax)


def _use_whole_x_ticks(ax: Axes) -> None:
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))


def _show_no_generations(ax: Axes) -> None:
    ax.text(0.5, 0.5, "No generation has finished.", ha="center", transform=ax.transAxes)
