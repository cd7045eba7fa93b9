"""Puts the network beside a replay's frames, lit by its live activations."""

import math
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from PIL import Image, ImageDraw

from neatgym.policy.neat_policy import NeatPolicy
from neatgym.viz.drawing import RADIUS, network_figure
from neatgym.viz.layout import positions
from neatgym.viz.style import BLUE, RED, styled

_LEAST_HEIGHT, _MOST_HEIGHT, _MOST_WIDTH = 400, 900, 1400  # pixels
_LEAST_DPI = 12  # below this, letters have no pixels and FreeType refuses them


class NetworkOverlay:
    """matplotlib draws the network once; each frame then only tints the nodes."""

    def __init__(self, policy: NeatPolicy, scene_height: int) -> None:
        figure = network_figure(policy)
        width, height = figure.get_size_inches()
        wanted = max(scene_height, _LEAST_HEIGHT, min(70 * height, _MOST_HEIGHT))
        dpi = min(wanted / height, _MOST_WIDTH / width, 110)
        shrink = math.ceil(_LEAST_DPI / dpi)
        figure.set_dpi(dpi * shrink)
        for disc in figure.axes[0].patches:  # a region's colour moves to the rim
            if disc.get_facecolor() != (1, 1, 1, 1):
                disc.set(edgecolor=disc.get_facecolor(), facecolor="white", linewidth=3.5)
        canvas = FigureCanvasAgg(figure)
        with styled():
            canvas.draw()
        self._policy = policy
        base = Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3]).reduce(shrink)
        places = positions(policy.genome)[0]
        centres = figure.axes[0].transData.transform(list(places.values())) / shrink
        owners = Image.new("I", base.size, -1)
        pen = ImageDraw.Draw(owners)
        for at, (x, y) in zip(places, centres):
            pen.circle((x, base.height - y), max(RADIUS * dpi - 2, 1), int(at))
        self._picture, nodes = np.array(base), np.asarray(owners)
        self._discs = np.nonzero(nodes >= 0)
        self._owners, self._unlit = nodes[self._discs], self._picture[self._discs]

    def beside(self, scene: np.ndarray, observation: Any) -> np.ndarray:
        glow = np.tanh(np.nan_to_num(self._policy.node_values(observation)))[:, None]
        shades = 1 - 0.8 * np.abs(glow) * (1 - np.where(glow > 0, to_rgb(BLUE), to_rgb(RED)))
        self._picture[self._discs] = self._unlit * shades[self._owners]
        height = max(len(scene), len(self._picture))
        whole = np.full((height, scene.shape[1] + self._picture.shape[1], 3), 255, np.uint8)
        for left, part in ((0, scene), (scene.shape[1], self._picture)):
            top = (height - len(part)) // 2
            whole[top : top + len(part), left : left + part.shape[1]] = part
        return whole
