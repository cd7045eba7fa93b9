"""A policy's network as a picture: on an axis, as a figure, or in a file."""

import math
import os
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neatgym.errors import InputError
from neatgym.policy.neat_policy import PolicyLike, as_policy
from neatgym.storage.outputs import replacing_output
from neatgym.viz.diagram import Diagram
from neatgym.viz.style import DPI, styled
from neatgym.viz.subgraph import whole_network

_MAX_PIXELS = 40e6  # 160 MB while a PNG is drawn
_MAX_SIDE_PIXELS = 60_000  # matplotlib 3.9 refuses 65,536


def draw_network(policy: PolicyLike, ax: Axes) -> None:
    """Draw a network on an axis. `network_figure` makes one of the right size.

    Args:
        policy: A NeatPolicy, a champion file or a run's folder.
        ax: Where to draw. Its limits are set and its frame is hidden.

    Raises:
        InputError: The policy cannot be read.
    """
    _diagram(policy).draw(ax)


def network_figure(policy: PolicyLike) -> Figure:
    """Draw a network on a new figure.

    Args:
        policy: A NeatPolicy, a champion file or a run's folder.

    Returns:
        A figure that grows with the network, so that labels keep their size.

    Raises:
        InputError: The policy cannot be read.
    """
    return _diagram(policy).figure()


def save_drawing(policy: PolicyLike, path: str | os.PathLike) -> None:
    """Draw a network into a file.

    Args:
        policy: A NeatPolicy, a champion file or a run's folder.
        path: The file to write. Its suffix, .svg or .png, chooses the format.

    Raises:
        InputError: The suffix is unknown, the policy cannot be read, or `path` is read-only, a
            run's own file or source code.
        OSError: The file cannot be written.
    """
    image_format = Path(path).suffix.lower().removeprefix(".")
    if image_format not in ("svg", "png"):
        raise InputError(f"A drawing is saved as .svg or .png, not as {Path(path).name!r}.")
    champion = as_policy(policy)
    with replacing_output(path) as scratch:
        figure = network_figure(champion)
        width, height = figure.get_size_inches()
        dpi = min(
            DPI, math.sqrt(_MAX_PIXELS / (width * height)), _MAX_SIDE_PIXELS / max(width, height)
        )
        # An SVG keeps its text as text, and has no date, so that equal drawings are equal files.
        metadata = {"Date": None} if image_format == "svg" else {}
        with styled(), matplotlib.rc_context({"svg.fonttype": "none"}):
            figure.savefig(scratch, format=image_format, dpi=dpi, metadata=metadata)


def _diagram(policy: PolicyLike) -> Diagram:
    champion = as_policy(policy)
    return Diagram(champion, whole_network(champion.genome))
