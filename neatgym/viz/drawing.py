"""A network as a picture: on an axis, as a figure, in a file or in a notebook."""

import io
import math
import os
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.policy.loading import PolicyOrGenomeLike, as_policy_or_genome
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.storage.outputs import replacing_output
from neatgym.viz.diagram import Diagram
from neatgym.viz.style import DPI, styled
from neatgym.viz.subgraph import page_subgraph, whole_network

_MAX_PIXELS = 40e6  # 160 MB while a PNG is drawn
_MAX_SIDE_PIXELS = 60_000  # matplotlib 3.9 refuses 65,536


def draw_network(policy: PolicyOrGenomeLike, ax: Axes) -> None:
    """Draw a network on an axis. `network_figure` makes one of the right size.

    Args:
        policy: A NeatPolicy or a Genome, the file of either, or a run's folder.
        ax: Where to draw. Its limits are set, its frame is hidden, and text shrinks to fit it.

    Raises:
        InputError: The policy cannot be read.
    """
    _diagram(policy).draw(ax)


def network_figure(policy: PolicyOrGenomeLike) -> Figure:
    """Draw a network on a new figure.

    Args:
        policy: A NeatPolicy or a Genome, the file of either, or a run's folder.

    Returns:
        A figure that grows with the network, so that labels keep their size.

    Raises:
        InputError: The policy cannot be read.
    """
    return _diagram(policy).figure()


def save_drawing(policy: PolicyOrGenomeLike, path: str | os.PathLike) -> None:
    """Draw a network into a file.

    Args:
        policy: A NeatPolicy or a Genome, the file of either, or a run's folder.
        path: The file to write. Its suffix, .svg or .png, chooses the format.

    Raises:
        InputError: The suffix is unknown, the policy cannot be read, or `path` is read-only, a
            run's own file or source code.
        OSError: The file cannot be written.
    """
    image_format = Path(path).suffix.lower().removeprefix(".")
    if image_format not in ("svg", "png"):
        raise InputError(f"A drawing is saved as .svg or .png, not as {Path(path).name!r}.")
    diagram = _diagram(policy)
    with replacing_output(path) as scratch:
        figure = diagram.figure()
        width, height = figure.get_size_inches()
        dpi = min(
            DPI, math.sqrt(_MAX_PIXELS / (width * height)), _MAX_SIDE_PIXELS / max(width, height)
        )
        _save(figure, scratch, image_format, dpi)


def notebook_svg(network: NeatPolicy | Genome) -> str:
    """The drawing that a notebook shows, which holds as much as a report's."""
    figure = Diagram(network, page_subgraph(_genome(network))).figure()
    buffer = io.BytesIO()
    _save(figure, buffer, "svg", DPI)
    return buffer.getvalue().decode()


def _save(figure: Figure, file: Path | io.BytesIO, image_format: str, dpi: float) -> None:
    """An SVG keeps its text as text, and has no date, so that equal drawings are equal files."""
    metadata = {"Date": None} if image_format == "svg" else {}
    with styled(), matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format=image_format, dpi=dpi, metadata=metadata)


def _diagram(policy: PolicyOrGenomeLike) -> Diagram:
    network = as_policy_or_genome(policy)
    return Diagram(network, whole_network(_genome(network)))


def _genome(network: NeatPolicy | Genome) -> Genome:
    return network if isinstance(network, Genome) else network.genome
