"""A comparison's curves and its HTML page."""

import json
import os
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from neatgym.baselines.results import LEGEND, Comparison
from neatgym.policy.names import printable
from neatgym.viz.pages import write_page
from neatgym.viz.style import GREY, SERIES, chart, log_x, styled


@styled()
def plot_curves(comparison: Comparison, ax: Axes, x: str = "steps") -> None:
    """The best policy so far against "steps" or "seconds": the mean over seeds, and their range."""
    for (method, runs), colour in zip(comparison.runs.items(), SERIES):
        times = [np.array([getattr(point, x) for point in run.curve]) for run in runs]
        first, last = max(when[0] for when in times), max(getattr(run, x) for run in runs)
        grid = np.unique(np.concatenate([*times, [last]]).clip(first))
        scores = np.array(
            [
                np.array([point.score for point in run.curve])[
                    np.searchsorted(when, grid, "right") - 1
                ]
                for run, when in zip(runs, times)
            ]
        )
        ax.step(
            grid,
            scores.mean(axis=0),
            "o-",
            markevery=[0],
            ms=4,
            where="post",
            color=colour,
            label=method,
        )
        band = scores.min(axis=0), scores.max(axis=0)
        ax.fill_between(grid, *band, step="post", color=colour, alpha=0.15, lw=0)
    if comparison.terms.threshold is not None:
        ax.axhline(comparison.terms.threshold, color=GREY, ls="--", lw=1)
    log_x(ax, "environment steps" if x == "steps" else "seconds")
    ax.set_ylabel("return")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, fontsize=8.5, columnspacing=1)


def write_comparison(comparison: Comparison, path: str | os.PathLike) -> None:
    write_page(
        path,
        "comparison.html",
        title=printable(comparison.terms.env),
        facts=comparison.facts(),
        table=comparison.table(),
        legend=LEGEND,
        charts={
            f"Against {x}": chart(partial(plot_curves, comparison, x=x))
            for x in ("steps", "seconds")
        },
        settings={
            name: json.dumps(runs[0].settings, indent=2) for name, runs in comparison.runs.items()
        },
    )
