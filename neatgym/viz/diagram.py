"""Draws the nodes, connections and legend of a network with matplotlib."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch

from neatgym.policy.names import node_names, printable
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.viz.layout import lay_out
from neatgym.viz.style import BLUE, GREY, INK, ORANGE, REGIONS, styled
from neatgym.viz.subgraph import Subgraph

# Lengths are in inches.
NODE_RADIUS = 0.21
_SIDE_MARGIN = 0.45
_LETTER_WIDTH = 0.085
_TITLE_HEIGHT = 0.45
_BOTTOM_MARGIN = 0.25
_LEGEND_ROW_HEIGHT = 0.22
# Line widths are in points.
_MIN_LINE_WIDTH = 0.4
_MAX_LINE_WIDTH = 3.6

_CURVE_POINTS = 24
_MAX_OPACITY = 0.9
_CROWDED_OPACITY = 7.0  # divided by the square root of the connections, so that many stay apart
_WEAKEST_OPACITY = 0.45  # of a weight near 0, as a share of the largest weight's
_MAX_LABELLED_CONNECTIONS = 10
_MAX_NODES_WITH_HIDDEN_NAMES = 39
_MAX_NAME_LENGTH = 60
_MAX_REGION_NAME_LENGTH = 28  # two must fit side by side in the legend
_SHORT_ACTIVATIONS = {
    "sigmoid": "sigm",
    "leaky_relu": "leaky",
    "gaussian": "gauss",
    "softplus": "soft+",
}
_WEIGHT_BACKGROUND = {"facecolor": "white", "edgecolor": "none", "pad": 0.8, "alpha": 0.9}
_NAME_BACKGROUND = {"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.85}


class Diagram:
    """A drawing of part or all of a policy's network, whose data coordinates are inches.

    Attributes:
        positions: The (x, y) of each node that is drawn.
    """

    def __init__(self, policy: NeatPolicy, graph: Subgraph) -> None:
        self._policy = policy
        self._graph = graph
        genome = policy.genome
        layout = lay_out(genome, graph)
        self.positions = layout.positions
        names = node_names(policy)
        self._names = {node: _shortened(names[node]) for node in self.positions}
        legend_rows = 1 + math.ceil(min(len(genome.regions), len(REGIONS)) / 2)
        self._left = -self._margin_for("input")
        self._right = layout.width + self._margin_for("output")
        self._bottom = -_BOTTOM_MARGIN - _LEGEND_ROW_HEIGHT * legend_rows
        self._top = layout.height + _TITLE_HEIGHT
        drawn_regions = {genome.nodes[node].region for node in self.positions}
        self._region_colours = {
            name: REGIONS[number % len(REGIONS)]
            for number, name in enumerate(genome.regions)
            if name in drawn_regions
        }
        sizes = (abs(weight) for unit in graph.units for weight in unit.weights)
        self._largest_weight = max(sizes, default=0.0) or 1.0

    def figure(self) -> Figure:
        """The drawing on a figure of its own size."""
        figure = Figure((self._right - self._left, self._top - self._bottom))
        self.draw(figure.add_axes((0, 0, 1, 1)))
        return figure

    @styled()
    def draw(self, ax: Axes) -> None:
        ax.set(xlim=(self._left, self._right), ylim=(self._bottom, self._top), aspect="equal")
        ax.set_axis_off()
        self._draw_connections(ax)
        self._draw_nodes(ax)
        self._draw_legend(ax)
        title = printable(self._policy.env.id, _MAX_NAME_LENGTH)
        centre = (self._left + self._right) / 2
        ax.text(centre, self._top - 0.2, title, ha="center", va="center", size=12)

    def _margin_for(self, kind: str) -> float:
        """The room that the names of the inputs, or of the outputs, need."""
        nodes = self._policy.genome.nodes
        lengths = (len(name) for node, name in self._names.items() if nodes[node].kind == kind)
        return _SIDE_MARGIN + _LETTER_WIDTH * max(lengths, default=0)

    def _draw_connections(self, ax: Axes) -> None:
        # The strongest are drawn last, on top.
        connections = sorted(
            (abs(weight), weight, source, unit.node)
            for unit in self._graph.units
            for source, weight in zip(unit.sources, unit.weights)
        )
        full_opacity = min(_MAX_OPACITY, _CROWDED_OPACITY / math.sqrt(max(len(connections), 1)))
        curves = []
        colours = []
        widths = []
        for size, weight, source, target in connections:
            strength = size / self._largest_weight
            opacity = full_opacity * (_WEAKEST_OPACITY + (1 - _WEAKEST_OPACITY) * strength)
            curves.append(_curve(self.positions[source], self.positions[target]))
            colours.append(to_rgba(BLUE if weight >= 0 else ORANGE, opacity))
            widths.append(_MIN_LINE_WIDTH + (_MAX_LINE_WIDTH - _MIN_LINE_WIDTH) * strength)
        ax.add_collection(LineCollection(curves, colors=colours, linewidths=widths, zorder=1))
        if len(connections) <= _MAX_LABELLED_CONNECTIONS:
            _label_connections(curves, [weight for _, weight, _, _ in connections], ax)

    def _draw_nodes(self, ax: Axes) -> None:
        sources = self._graph.sources
        for index, (x, y) in self.positions.items():
            node = self._policy.genome.nodes[index]
            name = self._names[index]
            is_output = node.kind == "output"
            colour = GREY if node.kind == "input" and index not in sources else INK
            fill = self._region_colours.get(node.region or "", "white")
            rim = 2.0 if is_output else 0.9
            ax.add_patch(Circle((x, y), NODE_RADIUS, fc=fill, ec=colour, lw=rim, zorder=2))
            if node.kind == "input":
                ax.text(x - NODE_RADIUS - 0.07, y, name, ha="right", va="center", color=colour)
                continue
            activation = _SHORT_ACTIVATIONS.get(node.activation, node.activation)
            ax.text(x, y, activation, ha="center", va="center", size=7.5)
            if is_output and index not in sources:
                ax.text(x + NODE_RADIUS + 0.08, y, name, ha="left", va="center")
            elif is_output or len(self.positions) <= _MAX_NODES_WITH_HIDDEN_NAMES:
                above = y + NODE_RADIUS + 0.04
                size = 10 if is_output else 8
                ax.text(x, above, name, ha="center", va="bottom", size=size, bbox=_NAME_BACKGROUND)

    def _draw_legend(self, ax: Axes) -> None:
        largest = f"{self._largest_weight:.2g}"
        handles: list[Artist] = [
            Line2D([], [], color=BLUE, lw=_MAX_LINE_WIDTH),
            Line2D([], [], color=ORANGE, lw=_MAX_LINE_WIDTH),
        ]
        labels = [f"weight +{largest}", f"weight −{largest}"]
        for region, colour in list(self._region_colours.items())[: len(REGIONS)]:
            handles.append(Patch(facecolor=colour, edgecolor=INK, lw=0.6))
            labels.append(printable(region, _MAX_REGION_NAME_LENGTH))
        # matplotlib fills a legend by columns, and this one reads by rows.
        handles = handles[::2] + handles[1::2]
        labels = labels[::2] + labels[1::2]
        ax.legend(handles, labels, loc="lower center", ncols=2, fontsize=9)


def _shortened(name: str) -> str:
    """A long name loses its middle, since its end tells it from its neighbours."""
    kept = _MAX_NAME_LENGTH // 2
    return name if len(name) <= _MAX_NAME_LENGTH else f"{name[: kept - 1]}…{name[-kept:]}"


def _curve(source: tuple[float, float], target: tuple[float, float]) -> np.ndarray:
    """(points, 2) along an S from the right edge of one node to the left edge of another."""
    progress = np.linspace(0, 1, _CURVE_POINTS)
    smoothstep = progress * progress * (3 - 2 * progress)
    start_x, start_y = source
    end_x, end_y = target
    x = start_x + NODE_RADIUS + (end_x - start_x - 2 * NODE_RADIUS) * progress
    y = start_y + (end_y - start_y) * smoothstep
    return np.column_stack((x, y))


def _label_connections(curves: list[np.ndarray], weights: list[float], ax: Axes) -> None:
    """Each weight goes where its connection is farthest from its ends and from all the others."""
    for index, (curve, weight) in enumerate(zip(curves, weights)):
        obstacles = np.concatenate([curve[[0, -1]], *curves[:index], *curves[index + 1 :]])
        clearance = np.linalg.norm(curve[:, None] - obstacles, axis=2).min(axis=1)
        x, y = curve[clearance.argmax()]
        ax.text(x, y, f"{weight:.2f}", size=7.5, ha="center", va="center", bbox=_WEIGHT_BACKGROUND)
