"""Plots where the behaviours in a run's archive lie."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from neatgym.policy.names import printable
from neatgym.viz.style import BLUE, GRID_OPACITY, styled

_MAX_NAME_LENGTH = 16
_NAMES_ON_AN_AXIS = 2
_DOT_AREA = 24  # square points


@styled()
def plot_behaviours(
    behaviours: np.ndarray, fitness: np.ndarray, ax: Axes, names: Sequence[str] = ()
) -> None:
    """Plot a dot for each behaviour, coloured by its fitness.

    Only numbers that vary count. One is plotted against fitness, two against each other, and more
    by their first two principal components.

    Args:
        behaviours: (n, k), such as `population.archive.behaviours`.
        fitness: (n,).
        ax: Where to draw.
        names: Of the k numbers.
    """
    n_numbers = behaviours.shape[1]
    names = names or [f"behaviour[{index}]" for index in range(n_numbers)]
    order = np.argsort(np.nan_to_num(fitness, nan=-np.inf))  # the fittest go on top
    points = behaviours[order].astype(float)
    fitness = np.ma.masked_invalid(fitness[order])
    varying = np.flatnonzero((points != points[:1]).any(axis=0)).tolist() or [0]
    points = points[:, varying]
    labels = [printable(names[index], _MAX_NAME_LENGTH) for index in varying]
    ax.grid(alpha=GRID_OPACITY)
    ax.set_axisbelow(True)
    if len(varying) == 1:
        ax.scatter(points[:, 0], fitness, _DOT_AREA, BLUE, alpha=0.6, lw=0)
        labels.append("fitness")
    else:
        if len(varying) > 2:
            points, labels = _principal_components(points, labels)
        dots = ax.scatter(points[:, 0], points[:, 1], _DOT_AREA, fitness, cmap="viridis", lw=0)
        ax.figure.colorbar(dots, ax=ax, label="fitness")
    # The caller's axis made its labels before `styled` applied.
    ax.set_xlabel(labels[0], parse_math=False)
    ax.set_ylabel(labels[1], parse_math=False)


def _principal_components(points: np.ndarray, names: list[str]) -> tuple[np.ndarray, list[str]]:
    """The first two (n, 2), each number counting alike, and labels with their heaviest names."""
    standard = (points - points.mean(axis=0)) / points.std(axis=0)
    _, sizes, directions = np.linalg.svd(standard, full_matrices=False)
    labels = []
    for number, (size, direction) in enumerate(zip(sizes[:2], directions), start=1):
        heaviest = np.argsort(-np.abs(direction))[:_NAMES_ON_AN_AXIS]
        share = size**2 / standard.size
        led_by = ", ".join(names[index] for index in heaviest)
        labels.append(f"component {number} ({share:.0%} of variance)\nled by {led_by}")
    return standard @ directions[:2].T, labels
