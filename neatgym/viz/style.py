"""The colours and the figure settings that all pictures share."""

import base64
import contextlib
import io
from collections.abc import Callable, Iterator
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from neatgym.common.formatting import compact

# Okabe and Ito's colours, which people with colour blindness can tell apart.
BLUE, RED, GREY, INK = "#0072b2", "#d55e00", "#9aa0a6", "#222222"
SERIES = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#8c6d31")
REGIONS = ("#8fd9bf", "#f3d56b", "#e6b3d3", "#b9b4f0", "#a5d8f3", "#d4b996", "#c5e384", "#f5b7a5")
_SETTINGS: Any = {
    "text.parse_math": False,  # names may hold dollar signs
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "font.size": 10,
    "legend.frameon": False,
    "svg.hashsalt": "neatgym",
}


@contextlib.contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS):
        yield


def log_x(ax: Axes, label: str) -> None:
    """Call after plotting. matplotlib's own log labels need the maths parser, which is off."""
    ax.set(xscale="log", xlabel=label)
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    ax.xaxis.set_major_formatter(lambda value, _: compact(value))
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.grid(alpha=0.25)


def data_url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def svg_url(figure: Figure) -> str:
    buffer = io.BytesIO()
    with styled():
        figure.savefig(buffer, format="svg", metadata={"Date": None}, dpi=150)
    return data_url("image/svg+xml", buffer.getvalue())


def chart(draw: Callable[[Axes], object]) -> str:
    """A plot as a URL that a page can hold."""
    with styled():
        figure = Figure((5.4, 3.2), layout="constrained")
        draw(figure.add_subplot())
    return svg_url(figure)
