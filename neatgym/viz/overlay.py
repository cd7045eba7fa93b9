"""Puts the network beside a replay's frames, lit by its live activations."""

import math
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from PIL import Image, ImageChops, ImageDraw

from neatgym.policy import NeatPolicy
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
        self._base = Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3]).reduce(shrink)
        places = positions(policy.genome)[0]
        pixels = figure.axes[0].transData.transform(list(places.values())) / shrink
        self._centres = {at: (x, self._base.height - y) for at, (x, y) in zip(places, pixels)}
        self._radius = max(RADIUS * dpi - 2, 1)

    def beside(self, scene: np.ndarray, observation: Any) -> np.ndarray:
        glow = np.tanh(np.nan_to_num(self._policy.node_values(observation)))
        tint = Image.new("RGB", self._base.size, "white")
        pen = ImageDraw.Draw(tint)
        for at, centre in self._centres.items():
            full = to_rgb(BLUE if glow[at] > 0 else RED)
            shade = (round(255 * (1 - 0.8 * abs(glow[at]) * (1 - part))) for part in full)
            pen.circle(centre, self._radius, tuple(shade))
        parts = Image.fromarray(scene), ImageChops.multiply(self._base, tint)
        height = max(part.height for part in parts)
        whole = Image.new("RGB", (parts[0].width + parts[1].width, height), "white")
        for left, part in zip((0, parts[0].width), parts):
            whole.paste(part, (left, (height - part.height) // 2))
        return np.asarray(whole)
