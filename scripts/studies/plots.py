"""The figures of the experiments."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neatgym.viz.style import SERIES, log_x, styled
from studies.arms import Outcomes

DPI = 110
MIN_WIDTH = 7  # inches, like the next two
PANEL_WIDTH = 3.7
SOLVED_HEIGHT = 3.9
CURVE_POINTS = 400
COST_MARGIN = 0.1
# The cost axis has labels at 1, 2, 5, 10 and so on. A range of this ratio holds at least two.
MIN_COST_RATIO = 5
SHARE_LIMITS = (-0.02, 1.02)


def _cost_grid(results: Mapping[str, Outcomes], budget: float) -> np.ndarray:
    """Costs that span those of the solved runs, or lead up to the budget if there are none."""
    costs = np.concatenate([outcomes.costs for outcomes in results.values()])
    solved = costs[np.isfinite(costs)]
    if len(solved) == 0:
        return np.geomspace(budget / MIN_COST_RATIO, budget, CURVE_POINTS)
    high = solved.max() * (1 + COST_MARGIN)
    low = min(solved.min() * (1 - COST_MARGIN), high / MIN_COST_RATIO)
    return np.geomspace(low, high, CURVE_POINTS)


def _draw_solved(ax: Axes, results: Mapping[str, Outcomes], budget: float) -> None:
    grid = _cost_grid(results, budget)
    for (name, outcomes), colour in zip(results.items(), SERIES):
        solved = np.searchsorted(np.sort(outcomes.costs), grid, side="right")
        ax.step(grid, solved / len(outcomes.costs), color=colour, label=name)


@styled()
def plot_solved(
    panels: Mapping[str, Mapping[str, Outcomes]], unit: str, budget: float, path: Path
) -> None:
    """The share of runs solved against their cost: a curve for each arm of each panel."""
    width = max(MIN_WIDTH, PANEL_WIDTH * len(panels))
    figure = Figure((width, SOLVED_HEIGHT), layout="constrained")
    axes = figure.subplots(1, len(panels), squeeze=False, sharey=True)[0]
    for ax, (title, results) in zip(axes, panels.items()):
        _draw_solved(ax, results, budget)
        ax.set(title=title, ylim=SHARE_LIMITS)
        log_x(ax, unit)
    axes[0].set_ylabel("share of runs solved")
    handles, labels = axes[-1].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, fontsize=9)
    figure.savefig(path, dpi=DPI)
