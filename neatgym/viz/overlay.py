"""Puts the network beside a replay's frames, with nodes coloured by their current values."""

import functools

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete, Space, flatdim
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from neatgym.environment.spaces import choices, leaves
from neatgym.policy.names import node_names
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.viz.diagram import Diagram
from neatgym.viz.layout import NODE_RADIUS
from neatgym.viz.style import BLUE, ORANGE, styled
from neatgym.viz.subgraph import Edge, Subgraph, strongest, whole_network

# Sizes of the network's picture, in pixels.
_MIN_HEIGHT = 400
_MAX_HEIGHT = 900
_MAX_WIDTH = 1400
_RIM_WIDTH = 2  # of a node, which is not tinted
# What can be read at that size.
_MAX_CONNECTIONS = 300
_MAX_NODES = {"input": 24, "hidden": 20, "output": 24}

_READABLE_DPI = 70
_MAX_DPI = 110
_KEPT_PICTURES = 16
_MAX_TINT = 0.8  # a full colour would hide the node's text
_NO_NODE = -1
_WHITE = 255


class NetworkOverlay:
    """matplotlib draws the network once, and each frame only tints the nodes.

    If there are too many inputs to read, those that are one choice of the observation share a
    node. It takes the name and the connections of the one that is 1, in a new drawing.
    """

    def __init__(self, policy: NeatPolicy, scene_height: int) -> None:
        genome = policy.genome
        graph = whole_network(genome)
        self._names = node_names(policy)
        self._weights = {(e.source, e.target, e.recurrent): e.weight for e in graph.edges}
        is_crowded = genome.n_inputs > _MAX_NODES["input"]
        groups = _one_hot_groups(policy.observation_space) if is_crowded else []
        # The input with the longest name stands for its group, so that all names have room.
        self._groups = {max(group, key=lambda n: len(self._names[n])): group for group in groups}
        merged = _merged(graph, self._groups, genome.n_inputs)
        shown = strongest(genome, merged, _MAX_CONNECTIONS, _MAX_NODES)
        note = ""
        if groups:
            note = "Only the observation's current value"
            note += "" if shown == merged else ", and the strongest connections"
        self._edges = shown.edges
        self._diagram = Diagram(policy, shown, note)
        self._picture = functools.lru_cache(_KEPT_PICTURES)(self._draw)

        figure = self._diagram.figure()
        self._dpi = _fitting_dpi(figure, scene_height)
        figure.set_dpi(self._dpi)
        width, height = FigureCanvasAgg(figure).get_width_height()
        positions = self._diagram.positions
        centres = figure.axes[0].transData.transform(list(positions.values()))
        node_map = Image.new("I", (width, height), _NO_NODE)
        pen = ImageDraw.Draw(node_map)
        for node, (x, y) in zip(positions, centres):
            pen.circle((x, height - y), max(NODE_RADIUS * self._dpi - _RIM_WIDTH, 1), int(node))
        node_of_pixel = np.asarray(node_map)
        self._node_pixels = np.nonzero(node_of_pixel != _NO_NODE)
        self._pixel_nodes = node_of_pixel[self._node_pixels]

    def beside(
        self, scene: np.ndarray, values: np.ndarray, previous: np.ndarray | None
    ) -> np.ndarray:
        """An RGB frame with the scene on the left, and the network beside it.

        `values` are its nodes' values now, and `previous` those of the step before, if any.
        """
        now = self._active(values)
        before = dict.fromkeys(now, _NO_NODE) if previous is None else self._active(previous)
        weights = tuple(
            self._weights.get(
                ((before if recurrent else now).get(source, source), target, recurrent)
            )
            for source, target, _, recurrent in self._edges
        )
        picture = self._picture(tuple(now.items()), weights).copy()
        levels = np.tanh(np.nan_to_num(values))[:, None]
        levels[list(now)] = levels[list(now.values())]
        colours = np.where(levels > 0, to_rgb(BLUE), to_rgb(ORANGE))
        tints = 1 - _MAX_TINT * np.abs(levels) * (1 - colours)
        picture[self._node_pixels] = picture[self._node_pixels] * tints[self._pixel_nodes]
        return _side_by_side(scene, picture)

    def _active(self, values: np.ndarray) -> dict[int, int]:
        """For each node that stands for a group, the input that is 1."""
        return {node: group[values[group].argmax()] for node, group in self._groups.items()}

    def _draw(
        self, active: tuple[tuple[int, int], ...], weights: tuple[float | None, ...]
    ) -> np.ndarray:
        self._diagram.names |= {node: self._names[current] for node, current in active}
        self._diagram.weights = list(weights)
        figure = self._diagram.figure()
        _move_region_colours_to_rims(figure)
        figure.set_dpi(self._dpi)
        canvas = FigureCanvasAgg(figure)
        with styled():
            canvas.draw()
        return np.asarray(canvas.buffer_rgba())[..., :3].copy()


def _one_hot_groups(space: Space) -> list[range]:
    """The inputs of each choice in an observation."""
    groups = []
    start = 0
    for _, leaf in leaves(space):
        if isinstance(leaf, Discrete | MultiDiscrete):
            for size in choices(leaf)[0].tolist():
                groups.append(range(start, start + size))
                start += size
        else:
            start += flatdim(leaf)
    return groups


def _merged(graph: Subgraph, groups: dict[int, range], n_inputs: int) -> Subgraph:
    """With one node for each group, whose connection to a target is the group's strongest."""
    shared = {member: node for node, group in groups.items() for member in group}
    merged: dict[tuple[int, int, bool], Edge] = {}
    for edge in graph.edges:
        source = shared.get(edge.source, edge.source)
        key = source, edge.target, edge.recurrent
        if key not in merged or abs(edge.weight) > abs(merged[key].weight):
            merged[key] = edge._replace(source=source)
    inputs = {shared.get(node, node) for node in graph.nodes if node < n_inputs}
    others = [node for node in graph.nodes if node >= n_inputs]
    return Subgraph(sorted(inputs) + others, list(merged.values()))


def _move_region_colours_to_rims(figure: Figure) -> None:
    for node in figure.axes[0].patches:
        if node.get_facecolor() != to_rgba("white"):
            node.set(edgecolor=node.get_facecolor(), facecolor="white", linewidth=3.5)


def _fitting_dpi(figure: Figure, scene_height: int) -> float:
    width, height = figure.get_size_inches()
    wanted_height = max(scene_height, _MIN_HEIGHT, min(_READABLE_DPI * height, _MAX_HEIGHT))
    return min(wanted_height / height, _MAX_WIDTH / width, _MAX_DPI)


def _side_by_side(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    height = max(len(left), len(right))
    frame = np.full((height, left.shape[1] + right.shape[1], 3), _WHITE, np.uint8)
    for x, picture in ((0, left), (left.shape[1], right)):
        y = (height - len(picture)) // 2
        frame[y : y + len(picture), x : x + picture.shape[1]] = picture
    return frame
