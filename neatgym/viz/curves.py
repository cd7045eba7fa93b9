"""Plots over seeds, which a report of several runs and a comparison share.

Each takes its groups by name, and gives them the colours of `SERIES` in that order.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from neatgym.common.statistics import Cost, median, median_rank
from neatgym.viz.style import GREY, GRID_OPACITY, INK, SERIES, legend_above, log_x, styled

X_LABELS = {"steps": "environment steps", "seconds": "seconds"}
_MAX_POINTS = 600  # about one for each pixel of a plot's width
_LEGEND_LETTERS = 60  # in a row
_LEGEND_KEY_LETTERS = 7
_SPREAD = 0.25  # of the dots of one group, in distances between groups

# From scores (runs, n): the line (n,), and the lower and upper edge of its band.
Band = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


class Curve(NamedTuple):
    """A run's best score so far, at rising places. The run ended at `end`."""

    places: np.ndarray
    scores: np.ndarray
    end: float


def mean_and_range(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return scores.mean(axis=0), scores.min(axis=0), scores.max(axis=0)


def median_and_interval(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ordered = np.sort(scores, axis=0)
    beyond, _ = median_rank(len(scores))
    return np.median(ordered, axis=0), ordered[beyond], ordered[-1 - beyond]


def _on_one_grid(curves: Sequence[Curve]) -> tuple[np.ndarray, np.ndarray]:
    """Places (n,) from where all runs have a score, and each run's latest score (runs, n) there."""
    first = max(curve.places[0] for curve in curves)
    last = max(curve.end for curve in curves)
    grid = np.unique(np.concatenate([*(curve.places for curve in curves), [last]]).clip(first))
    if len(grid) > _MAX_POINTS:
        grid = np.geomspace(grid[grid > 0][0], grid[-1], _MAX_POINTS)
    rows = [curve.scores[np.searchsorted(curve.places, grid, side="right") - 1] for curve in curves]
    return grid, np.array(rows)


@styled()
def plot_bands(
    groups: Mapping[str, Sequence[Curve]], ax: Axes, x: str, band: Band, target: float | None
) -> None:
    """A line with a band for each group. A run that has ended keeps its last score."""
    lines: dict[str, Artist] = {}
    for (name, curves), colour in zip(groups.items(), cycle(SERIES)):
        if curves:
            grid, scores = _on_one_grid(curves)
            middle, low, high = band(scores)
            (lines[name],) = ax.step(
                grid, middle, "o-", markevery=[0], ms=4, where="post", color=colour
            )
            ax.fill_between(grid, low, high, step="post", color=colour, alpha=0.15, lw=0)
    if target is not None:
        ax.axhline(target, color=GREY, ls="--", lw=1)
    log_x(ax, X_LABELS[x])
    ax.set_ylabel("return")
    _legend(lines, ax)


@styled()
def plot_solved(groups: Mapping[str, Sequence[Cost]], ax: Axes, x: str) -> None:
    """The share of all of a group's runs that have solved. A cross marks each that gave up."""
    every_cost = [cost.spent for costs in groups.values() for cost in costs if cost.spent > 0]
    start = min(every_cost, default=1.0) / 1.5
    lines: dict[str, Artist] = {}
    for (name, costs), colour in zip(groups.items(), cycle(SERIES)):
        if costs:
            ordered = sorted(costs, key=lambda cost: (cost.spent, not cost.solved))
            spent = np.array([0, *(cost.spent for cost in ordered)]).clip(start)
            solved = np.array([False, *(cost.solved for cost in ordered)])
            shares = np.cumsum(solved) / len(costs)
            (lines[name],) = ax.step(spent, shares, where="post", color=colour)
            ax.plot(spent[~solved][1:], shares[~solved][1:], "x", color=colour, ms=6)
    log_x(ax, X_LABELS[x])
    ax.set(ylabel="seeds solved", ylim=(-0.04, 1.04))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    _legend(lines, ax)


@styled()
def plot_scores(groups: Mapping[str, Sequence[float]], ax: Axes, target: float | None) -> None:
    """A row for each group, with a dot for each seed, and the median with its interval."""
    names: list[str] = []
    for (name, scores), colour in zip(groups.items(), cycle(SERIES)):
        if scores:
            row = len(names)
            offsets = np.linspace(-_SPREAD, _SPREAD, len(scores) + 2)[1:-1]
            ax.plot(scores, row + offsets, "o", color=colour, ms=5, alpha=0.7, mew=0)
            middle = median(np.array(scores))
            ax.fill_betweenx(
                [row - _SPREAD, row + _SPREAD], middle.low, middle.high, fc=colour, alpha=0.15
            )
            ax.plot([middle.value] * 2, [row - _SPREAD, row + _SPREAD], color=INK, lw=1.5)
            names.append(name)
    if target is not None:
        ax.axvline(target, color=GREY, ls="--", lw=1)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="mean test return", ylim=(max(len(names), 1) - 0.5, -0.5))
    ax.ticklabel_format(axis="x", useOffset=False)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="x", alpha=GRID_OPACITY)


def _legend(lines: Mapping[str, Artist], ax: Axes) -> None:
    if lines:
        columns = max(_LEGEND_LETTERS // (max(map(len, lines)) + _LEGEND_KEY_LETTERS), 1)
        legend_above(ax, list(lines.values()), list(lines), columns)
