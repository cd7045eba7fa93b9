"""A comparison's curves and its HTML page."""

import json
import os
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from neatgym.baselines.results import LEGEND, Comparison
from neatgym.baselines.spec import Run
from neatgym.common.statistics import Cost
from neatgym.errors import InputError
from neatgym.policy.names import printable
from neatgym.viz.curves import X_LABELS, Curve, mean_and_range, plot_bands, plot_solved
from neatgym.viz.pages import write_page
from neatgym.viz.style import chart


def _curve(run: Run, x: str) -> Curve:
    places = np.array([getattr(point, x) for point in run.curve])
    return Curve(places, np.array([point.score for point in run.curve]), getattr(run, x))


def _cost(comparison: Comparison, run: Run, x: str) -> Cost:
    point = comparison.reached(run)
    return Cost(getattr(point or run, x), point is not None)


def plot_curves(comparison: Comparison, ax: Axes, x: str = "steps") -> None:
    """Draw each method's best policy so far: the mean over seeds, and their range.

    Args:
        comparison: What `compare` returned.
        ax: Where to draw.
        x: "steps" or "seconds".

    Raises:
        InputError: `x` is neither.
    """
    if x not in X_LABELS:
        raise InputError(f"x is 'steps' or 'seconds', not {x!r}.")
    curves = {
        method: [_curve(run, x) for run in runs if run.curve]
        for method, runs in comparison.runs.items()
    }
    plot_bands(curves, ax, x, mean_and_range, comparison.spec.threshold)


def _charts(comparison: Comparison) -> dict[str, str]:
    charts = {f"Against {x}": chart(partial(plot_curves, comparison, x=x)) for x in X_LABELS}
    if comparison.spec.threshold is not None:
        for x in X_LABELS:
            costs = {
                method: [_cost(comparison, run, x) for run in runs]
                for method, runs in comparison.runs.items()
            }
            charts[f"{x.capitalize()} to the threshold"] = chart(partial(plot_solved, costs, x=x))
    return charts


def write_comparison(comparison: Comparison, path: str | os.PathLike) -> None:
    write_page(
        path,
        "comparison.html",
        title=printable(comparison.spec.env),
        facts=comparison.facts(),
        table=comparison.table(),
        legend=LEGEND,
        verdicts=comparison.verdicts(),
        charts=_charts(comparison),
        settings={
            name: json.dumps(runs[0].settings, indent=2) for name, runs in comparison.runs.items()
        },
    )
