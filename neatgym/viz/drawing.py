"""Draws a policy's network with matplotlib."""

import os
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch

from neatgym.common.files import replacing
from neatgym.errors import InputError
from neatgym.policy.names import node_names, printable
from neatgym.policy.neat_policy import NeatPolicy, PolicyLike, as_policy
from neatgym.viz.layout import positions
from neatgym.viz.style import BLUE, GREY, INK, RED, REGIONS, styled

RADIUS = 0.21  # inches, like all lengths here
_SHORT = {"sigmoid": "sigm", "leaky_relu": "leaky", "gaussian": "gauss", "softplus": "soft+"}
_FEW_CONNECTIONS = 10  # up to this many are labelled with their weight
_MOST_PIXELS = 40e6


def _frame(policy: NeatPolicy) -> tuple[dict[int, tuple[float, float]], tuple[float, ...]]:
    """Node positions, and the (left, right, bottom, top) that hold them with labels and legend."""
    places, width, height = positions(policy.genome)
    names, genome = node_names(policy), policy.genome
    sides = names[: genome.n_inputs], names[genome.n_inputs : genome.n_inputs + genome.n_outputs]
    left, right = (0.45 + 0.085 * max(map(len, side)) for side in sides)
    legend_rows = 1 + -(-min(len(genome.regions), len(REGIONS)) // 2)
    return places, (-left, width + right, -0.25 - 0.22 * legend_rows, height + 0.45)


def draw_network(policy: PolicyLike, ax: Axes) -> None:
    """Draw the network on an axis. `network_figure` makes one of the right size."""
    champion = as_policy(policy)
    places, bounds = _frame(champion)
    with styled():
        ax.set(xlim=bounds[:2], ylim=bounds[2:], aspect="equal")
        ax.set_axis_off()
        heaviest = _draw_connections(champion, places, ax)
        colours = _draw_nodes(champion, places, ax)
        title = printable(champion.env.id, 60)
        ax.text(sum(bounds[:2]) / 2, bounds[3] - 0.2, title, ha="center", va="center", size=12)
        handles = [Line2D([], [], color=colour, lw=3.6) for colour in (BLUE, RED)]
        labels = [f"weight +{heaviest:.2g}", f"weight −{heaviest:.2g}"]
        for region, colour in list(colours.items())[: len(REGIONS)]:
            handles.append(Patch(facecolor=colour, edgecolor=INK, lw=0.6))  # type: ignore[arg-type]
            labels.append(printable(region, 28))
        order = [*range(0, len(labels), 2), *range(1, len(labels), 2)]  # to read row by row
        ax.legend(
            [handles[at] for at in order],
            [labels[at] for at in order],
            loc="lower center",
            ncols=2,
            fontsize=9,
        )


def _draw_connections(policy: NeatPolicy, places: dict, ax: Axes) -> float:
    """Returns the size of the weight that has the thickest line."""
    units = policy.genome.network.units(0)
    connections = [
        (abs(w), w, s, unit.node) for unit in units for s, w in zip(unit.sources, unit.weights)
    ]
    heaviest = max((connection[0] for connection in connections), default=1.0) or 1.0
    t = np.linspace(0, 1, 24)
    ease, faint = t * t * (3 - 2 * t), min(0.9, 7 / max(len(connections), 1) ** 0.5)
    curves, colours, widths = [], [], []
    for size, weight, source, target in sorted(connections):
        (x0, y0), (x1, y1) = places[source], places[target]
        curve = np.column_stack((x0 + RADIUS + (x1 - x0 - 2 * RADIUS) * t, y0 + (y1 - y0) * ease))
        curves.append(curve)
        colours.append(
            to_rgba(BLUE if weight >= 0 else RED, faint * (0.45 + 0.55 * size / heaviest))
        )
        widths.append(0.4 + 3.2 * size / heaviest)
    ax.add_collection(LineCollection(curves, colors=colours, linewidths=widths, zorder=1))
    if len(connections) <= _FEW_CONNECTIONS:
        _label_connections(curves, [connection[1] for connection in sorted(connections)], ax)
    return heaviest


def _label_connections(curves: list[np.ndarray], weights: list[float], ax: Axes) -> None:
    """Each weight goes where its connection is farthest from all the others."""
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.8, "alpha": 0.9}
    for at, (curve, weight) in enumerate(zip(curves, weights)):
        others = np.concatenate([curve[[0, -1]], *curves[:at], *curves[at + 1 :]])
        x, y = curve[np.linalg.norm(curve[:, None] - others, axis=2).min(axis=1).argmax()]
        ax.text(x, y, f"{weight:.2f}", size=7.5, ha="center", va="center", bbox=backing)


def _draw_nodes(policy: NeatPolicy, places: dict, ax: Axes) -> dict[str, str]:
    """Returns the colour of each region that is drawn."""
    genome, names = policy.genome, node_names(policy)
    drawn = {genome.nodes[at].region for at in places}
    colours = {
        name: REGIONS[n % len(REGIONS)] for n, name in enumerate(genome.regions) if name in drawn
    }
    read = {source for unit in genome.network.units(0) for source in unit.sources}
    for at, (x, y) in places.items():
        node = genome.nodes[at]
        ink = GREY if node.kind == "input" and at not in read else INK
        face, edge = colours.get(node.region or "", "white"), 2.0 if node.kind == "output" else 0.9
        ax.add_patch(Circle((x, y), RADIUS, facecolor=face, edgecolor=ink, lw=edge, zorder=2))
        if node.kind == "input":
            ax.text(x - RADIUS - 0.07, y, names[at], ha="right", va="center", color=ink)
            continue
        ax.text(
            x, y, _SHORT.get(node.activation, node.activation), ha="center", va="center", size=7.5
        )
        if at not in read:
            ax.text(x + RADIUS + 0.08, y, names[at], ha="left", va="center")
        elif node.kind == "output" or len(places) < 40:
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.85}
            size = 10 if node.kind == "output" else 8
            ax.text(
                x, y + RADIUS + 0.04, names[at], ha="center", va="bottom", size=size, bbox=backing
            )
    return colours


def network_figure(policy: PolicyLike) -> Figure:
    """A figure that grows with the network, so that labels keep their size."""
    champion = as_policy(policy)
    left, right, bottom, top = _frame(champion)[1]
    figure = Figure((right - left, top - bottom))
    draw_network(champion, figure.add_axes((0, 0, 1, 1)))
    return figure


def save_drawing(policy: PolicyLike, path: str | os.PathLike) -> None:
    """Write the drawing as SVG or PNG, by the file's ending."""
    kind = Path(path).suffix.lower()[1:]
    if kind not in ("svg", "png"):
        raise InputError(f"A drawing is saved as .svg or .png, not as {Path(path).name!r}.")
    figure = network_figure(policy)
    width, height = figure.get_size_inches()
    dpi = min(150, (_MOST_PIXELS / (width * height)) ** 0.5, 60_000 / max(width, height))
    with replacing(path) as scratch, styled(), matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(
            scratch, format=kind, dpi=dpi, metadata={"Date": None} if kind == "svg" else {}
        )
