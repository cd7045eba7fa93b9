"""Puts the network beside a replay's frames, with nodes coloured by their current values."""

import math

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from neatgym.environment.observations import Observation
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.viz.diagram import NODE_RADIUS, Diagram
from neatgym.viz.style import BLUE, ORANGE, styled
from neatgym.viz.subgraph import whole_network

# Sizes of the network's picture, in pixels.
_MIN_HEIGHT = 400
_MAX_HEIGHT = 900
_MAX_WIDTH = 1400
_RIM_WIDTH = 2  # of a node, which is not tinted

_READABLE_DPI = 70
_MAX_DPI = 110
_MIN_DRAWING_DPI = 12  # below this, letters have no pixels and FreeType refuses them
_MAX_TINT = 0.8  # a full colour would hide the node's text
_NO_NODE = -1
_WHITE = 255


class NetworkOverlay:
    """matplotlib draws the network once; each frame then only tints the nodes."""

    def __init__(self, policy: NeatPolicy, scene_height: int) -> None:
        self._policy = policy
        diagram = Diagram(policy, whole_network(policy.genome))
        figure = diagram.figure()
        _move_region_colours_to_rims(figure)
        dpi = _fitting_dpi(figure, scene_height)
        oversampling = math.ceil(_MIN_DRAWING_DPI / dpi)
        figure.set_dpi(dpi * oversampling)
        image = _render(figure).reduce(oversampling)

        centres = figure.axes[0].transData.transform(list(diagram.positions.values()))
        radius = max(NODE_RADIUS * dpi - _RIM_WIDTH, 1)
        node_map = Image.new("I", image.size, _NO_NODE)
        pen = ImageDraw.Draw(node_map)
        for node, (x, y) in zip(diagram.positions, centres / oversampling):
            pen.circle((x, image.height - y), radius, int(node))
        node_of_pixel = np.asarray(node_map)

        self._picture = np.array(image)
        self._node_pixels = np.nonzero(node_of_pixel != _NO_NODE)
        self._pixel_nodes = node_of_pixel[self._node_pixels]
        self._untinted = self._picture[self._node_pixels]

    def beside(self, scene: np.ndarray, observation: Observation) -> np.ndarray:
        """An RGB frame with the scene on the left, and the network at `observation` beside it."""
        levels = np.tanh(np.nan_to_num(self._policy.node_values(observation)))[:, None]
        colours = np.where(levels > 0, to_rgb(BLUE), to_rgb(ORANGE))
        tints = 1 - _MAX_TINT * np.abs(levels) * (1 - colours)
        self._picture[self._node_pixels] = self._untinted * tints[self._pixel_nodes]
        return _side_by_side(scene, self._picture)


def _move_region_colours_to_rims(figure: Figure) -> None:
    for node in figure.axes[0].patches:
        if node.get_facecolor() != to_rgba("white"):
            node.set(edgecolor=node.get_facecolor(), facecolor="white", linewidth=3.5)


def _fitting_dpi(figure: Figure, scene_height: int) -> float:
    width, height = figure.get_size_inches()
    wanted_height = max(scene_height, _MIN_HEIGHT, min(_READABLE_DPI * height, _MAX_HEIGHT))
    return min(wanted_height / height, _MAX_WIDTH / width, _MAX_DPI)


def _render(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    with styled():
        canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3])


def _side_by_side(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    height = max(len(left), len(right))
    frame = np.full((height, left.shape[1] + right.shape[1], 3), _WHITE, np.uint8)
    for x, picture in ((0, left), (left.shape[1], right)):
        y = (height - len(picture)) // 2
        frame[y : y + len(picture), x : x + picture.shape[1]] = picture
    return frame
