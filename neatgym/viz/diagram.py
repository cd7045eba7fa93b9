"""Draws the nodes, connections and legend of a network with matplotlib."""

import math
from collections.abc import Iterable

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch
from matplotlib.textpath import text_to_path

from neatgym.common.formatting import counted
from neatgym.evolution.genome import Genome
from neatgym.policy.names import node_names, printable
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.viz.layout import NODE_RADIUS, lay_out
from neatgym.viz.routes import label_places, route
from neatgym.viz.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, REGIONS, styled
from neatgym.viz.subgraph import Edge, Subgraph

# Lengths are in inches.
_NAME_OFFSET = NODE_RADIUS + 0.08
_MARGIN = 0.15
_MIN_SIDE = 0.8  # for the label of an output's connection to itself
_HEADING_HEIGHT = 0.28
_LEGEND_ROW_HEIGHT = 0.22
_LEGEND_KEY_WIDTH = 0.6
_LABEL_PADDING = 0.05
# Line widths and font sizes are in points.
_MIN_LINE_WIDTH = 0.5
_MIN_DASHED_WIDTH = 1.0  # dashes are as short as their line is thin
_MAX_LINE_WIDTH = 3.6
_TITLE_SIZE = 12
_NAME_SIZE = 10
_LEGEND_SIZE = 9
_WEIGHT_SIZE = 7.5
_NODE_TEXT_SIZE = 7

_TEXT_SLACK = 1.08  # letters grow when they are fitted to pixels, or shown in another font
_DASHES = (0, (2.5, 1.5))
# By whether a connection is recurrent, and whether its weight is positive.
_COLOURS = {(False, True): BLUE, (False, False): ORANGE, (True, True): GREEN, (True, False): PURPLE}
_MAX_OPACITY = 0.9
_MIN_OPACITY = 0.4
_CROWDED_OPACITY = 11.0  # divided by the square root of the connections, so that many stay apart
_WEAKEST_OPACITY = 0.45  # of a weight near 0, as a share of the largest weight's
_MAX_LABELLED_CONNECTIONS = 10
_MAX_NAME_LENGTH = 60
_MAX_REGION_NAME_LENGTH = 28
_SHORT_ACTIVATIONS = {
    "sigmoid": "sigm",
    "leaky_relu": "leaky",
    "gaussian": "gauss",
    "softplus": "soft+",
    "clamped": "clamp",
}
_WEIGHT_BACKGROUND = {"facecolor": "white", "edgecolor": "none", "pad": 0.8, "alpha": 0.9}


class Diagram:
    """A drawing of part or all of a network, whose data coordinates are inches.

    Attributes:
        positions: The (x, y) of each node that is drawn.
        names: Those nodes' names.
        weights: One for each of the graph's edges. These two may be changed between drawings,
            which leaves everything in its place. An edge whose weight is None is not drawn.
    """

    def __init__(self, network: NeatPolicy | Genome, graph: Subgraph, note: str = "") -> None:
        genome = network.genome if isinstance(network, NeatPolicy) else network
        self._genome = genome
        self._edges = graph.edges
        self._layout = lay_out(genome, graph)
        self._routes = [
            route(edge, self._layout.tracks.get(index), self._layout)
            for index, edge in enumerate(graph.edges)
        ]
        self.positions = self._layout.positions
        names = node_names(network)
        self.names = {node: names[node] for node in graph.nodes}
        self.weights: list[float | None] = [edge.weight for edge in graph.edges]
        self._largest_weight = max((abs(edge.weight) for edge in graph.edges), default=0.0) or 1.0
        drawn_regions = {genome.nodes[node].region for node in graph.nodes}
        self._region_colours = {
            name: REGIONS[number % len(REGIONS)]
            for number, name in enumerate(genome.regions)
            if name in drawn_regions
        }
        title = network.env.id if isinstance(network, NeatPolicy) else ""
        headings = [
            (printable(title, _MAX_NAME_LENGTH), _TITLE_SIZE),
            (note or _left_out(genome, graph), _LEGEND_SIZE),
        ]
        self._headings = [(text, size) for text, size in headings if text]
        self._frame()

    @styled()
    def _frame(self) -> None:
        """Find limits that leave room for all text."""
        left = -self._margin_for("input")
        right = self._layout.width + self._margin_for("output")
        labels = [label for _, label in self._legend(1.0)]
        widths = [_width([text], size) for text, size in self._headings]
        widths.append(2 * (_LEGEND_KEY_WIDTH + _width(labels, _LEGEND_SIZE)))
        lacking = max(max(widths) + 2 * _MARGIN - (right - left), 0)
        self._left = left - lacking / 2
        self._right = right + lacking / 2
        self._bottom = -_MARGIN - _LEGEND_ROW_HEIGHT * math.ceil(len(labels) / 2)
        self._top = self._layout.height + _MARGIN + _HEADING_HEIGHT * len(self._headings)

    def _margin_for(self, kind: str) -> float:
        """The room that the names of the inputs, or of the outputs, need."""
        nodes = self._genome.nodes
        names = (_shortened(name) for node, name in self.names.items() if nodes[node].kind == kind)
        return max(_NAME_OFFSET + _width(names, _NAME_SIZE) + _MARGIN, _MIN_SIDE)

    def figure(self) -> Figure:
        """The drawing on a figure of its own size."""
        figure = Figure((self._right - self._left, self._top - self._bottom))
        self.draw(figure.add_axes((0, 0, 1, 1)))
        return figure

    @styled()
    def draw(self, ax: Axes) -> None:
        """Text and lines are scaled to the axis as everything else is, so nothing overprints."""
        ax.set(xlim=(self._left, self._right), ylim=(self._bottom, self._top), aspect="equal")
        ax.set_axis_off()
        ax.apply_aspect()
        scale = ax.bbox.width / ax.figure.dpi / (self._right - self._left)
        self._draw_connections(ax, scale)
        self._draw_nodes(ax, scale)
        keys = self._legend(scale)
        # matplotlib fills a legend by columns, and this one reads by rows.
        handles, labels = zip(*keys[::2], *keys[1::2])
        ax.legend(handles, labels, loc="lower center", ncols=2, fontsize=_LEGEND_SIZE * scale)
        for row, (text, size) in enumerate(self._headings):
            y = self._top - _MARGIN / 2 - _HEADING_HEIGHT * (row + 0.5)
            x = (self._left + self._right) / 2
            ax.text(x, y, text, ha="center", va="center", size=size * scale)

    def _draw_connections(self, ax: Axes, scale: float) -> None:
        weights = {index: weight for index, weight in enumerate(self.weights) if weight is not None}
        order = sorted(weights, key=lambda index: abs(weights[index]))  # the strongest go on top
        edges = [self._edges[index]._replace(weight=weights[index]) for index in order]
        lines = [self._routes[index].line for index in order]
        crowded_opacity = _CROWDED_OPACITY / math.sqrt(max(len(edges), 1))
        full_opacity = min(max(crowded_opacity, _MIN_OPACITY), _MAX_OPACITY)
        colours = []
        widths = []
        arrows = []
        arrow_colours = []
        for index, edge in zip(order, edges):
            strength = abs(edge.weight) / self._largest_weight
            opacity = full_opacity * (_WEAKEST_OPACITY + (1 - _WEAKEST_OPACITY) * strength)
            colour = _COLOURS[edge.recurrent, edge.weight >= 0]
            colours.append(to_rgba(colour, opacity))
            thinnest = _MIN_DASHED_WIDTH if edge.recurrent else _MIN_LINE_WIDTH
            widths.append(thinnest + (_MAX_LINE_WIDTH - thinnest) * strength)
            if (arrow := self._routes[index].arrow) is not None:
                arrows.append(arrow)
                arrow_colours.append(colour)
        strokes = PathCollection(
            lines,
            facecolors="none",
            edgecolors=colours,
            linewidths=[width * scale for width in widths],
            linestyles=[_DASHES if edge.recurrent else "solid" for edge in edges] or "solid",
        )
        ax.add_collection(strokes, autolim=False)
        heads = PolyCollection(arrows, facecolors=arrow_colours, linewidths=0)
        ax.add_collection(heads, autolim=False)
        if len(edges) > _MAX_LABELLED_CONNECTIONS:
            return
        labels = [_weight_label(edge) for edge in edges]
        width = _width(labels, _WEIGHT_SIZE) + _LABEL_PADDING
        style = {"ha": "center", "va": "center", "bbox": _WEIGHT_BACKGROUND}
        for index, (x, y) in label_places(edges, lines, width, self._layout).items():
            ax.text(x, y, labels[index], style, size=_WEIGHT_SIZE * scale)

    def _draw_nodes(self, ax: Axes, scale: float) -> None:
        sources = {edge.source for edge in self._edges}
        for index, (x, y) in self.positions.items():
            node = self._genome.nodes[index]
            name = _shortened(self.names[index])
            colour = GREY if node.kind == "input" and index not in sources else INK
            fill = self._region_colours.get(node.region or "", "white")
            rim = (2.0 if node.kind == "output" else 0.9) * scale
            ax.add_artist(Circle((x, y), NODE_RADIUS, fc=fill, ec=colour, lw=rim, zorder=2))
            style = {"va": "center", "color": colour, "size": _NAME_SIZE * scale}
            if node.kind == "input":
                ax.text(x - _NAME_OFFSET, y, name, style, ha="right")
                continue
            inside = _SHORT_ACTIVATIONS.get(node.activation, node.activation)
            if node.kind == "output":
                ax.text(x + _NAME_OFFSET, y, name, style, ha="left")
            else:
                inside = f"{name}\n{inside}"
            ax.text(x, y, inside, ha="center", va="center", size=_NODE_TEXT_SIZE * scale)

    def _legend(self, scale: float) -> list[tuple[Artist, str]]:
        keys: list[tuple[Artist, str]] = []
        has_memory = any(edge.recurrent for edge in self._edges)
        for (recurrent, positive), colour in _COLOURS.items():
            weight = f"{'+' if positive else '−'}{self._largest_weight:.2g}"
            line = Line2D([], [], color=colour, lw=_MAX_LINE_WIDTH * scale)
            if not recurrent:
                keys.append((line, f"weight {weight}"))
            elif has_memory:
                line.set_linestyle(_DASHES)
                keys.append((line, f"previous step, {weight}"))
        for region, colour in list(self._region_colours.items())[: len(REGIONS)]:
            patch = Patch(facecolor=colour, edgecolor=INK, lw=0.6 * scale)
            keys.append((patch, printable(region, _MAX_REGION_NAME_LENGTH)))
        return keys


def _left_out(genome: Genome, graph: Subgraph) -> str:
    _, n_connections = genome.size
    n_outputs = sum(genome.nodes[node].kind == "output" for node in graph.nodes)
    if len(graph.edges) < n_connections:
        return f"Only {len(graph.edges):,} of {n_connections:,} connections, the strongest first"
    if n_outputs < genome.n_outputs:
        return f"Only {n_outputs:,} of {counted(genome.n_outputs, 'output')}"
    return ""


def _weight_label(edge: Edge) -> str:
    sign = "+" if edge.recurrent else ""  # or a dash of its line could pass for a minus
    digits = ".2f" if 0.01 <= abs(edge.weight) < 100 else ".3g"
    return format(edge.weight, sign + digits)


def _width(texts: Iterable[str], size: float) -> float:
    """That of the widest, in inches."""
    font = FontProperties(size=size)
    measure = text_to_path.get_text_width_height_descent
    points = max((measure(text, font, ismath=False)[0] for text in texts), default=0.0)
    return _TEXT_SLACK * points / 72


def _shortened(name: str) -> str:
    """A long name loses its middle, since its end tells it from its neighbours."""
    kept = _MAX_NAME_LENGTH // 2
    return name if len(name) <= _MAX_NAME_LENGTH else f"{name[: kept - 1]}…{name[-kept:]}"
