"""A comparison's curves and its HTML page."""

import json
import os
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from neatgym.baselines.results import LEGEND, Comparison
from neatgym.baselines.spec import Run
from neatgym.errors import InputError
from neatgym.policy.names import printable
from neatgym.viz.pages import write_page
from neatgym.viz.style import GREY, SERIES, chart, log_x, styled

_AXES = {"steps": "environment steps", "seconds": "seconds"}


def _scores_on_one_grid(runs: list[Run], x: str) -> tuple[np.ndarray, np.ndarray]:
    """The places (n,) at which some curve changes, and each run's score (runs, n) there."""
    places = [np.array([getattr(point, x) for point in run.curve]) for run in runs]
    first = max(own[0] for own in places)
    last = max(getattr(run, x) for run in runs)
    grid = np.unique(np.concatenate([*places, [last]]).clip(first))
    rows = []
    for run, own in zip(runs, places):
        scores = np.array([point.score for point in run.curve])
        rows.append(scores[np.searchsorted(own, grid, side="right") - 1])
    return grid, np.array(rows)


@styled()
def plot_curves(comparison: Comparison, ax: Axes, x: str = "steps") -> None:
    """Draw each method's best policy so far: the mean over seeds, and their range.

    Args:
        comparison: What `compare` returned.
        ax: Where to draw.
        x: "steps" or "seconds".

    Raises:
        InputError: `x` is neither.
    """
    if x not in _AXES:
        raise InputError(f"x is 'steps' or 'seconds', not {x!r}.")
    for (method, runs), colour in zip(comparison.runs.items(), SERIES):
        measured = [run for run in runs if run.curve]
        if not measured:
            continue
        grid, scores = _scores_on_one_grid(measured, x)
        mean = scores.mean(axis=0)
        ax.step(grid, mean, "o-", markevery=[0], ms=4, where="post", color=colour, label=method)
        band = scores.min(axis=0), scores.max(axis=0)
        ax.fill_between(grid, *band, step="post", color=colour, alpha=0.15, lw=0)
    if comparison.spec.threshold is not None:
        ax.axhline(comparison.spec.threshold, color=GREY, ls="--", lw=1)
    log_x(ax, _AXES[x])
    ax.set_ylabel("return")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, fontsize=8.5, columnspacing=1)


def write_comparison(comparison: Comparison, path: str | os.PathLike) -> None:
    write_page(
        path,
        "comparison.html",
        title=printable(comparison.spec.env),
        facts=comparison.facts(),
        table=comparison.table(),
        legend=LEGEND,
        charts={f"Against {x}": chart(partial(plot_curves, comparison, x=x)) for x in _AXES},
        settings={
            name: json.dumps(runs[0].settings, indent=2) for name, runs in comparison.runs.items()
        },
    )
