"""The colours and the figure settings that all pictures share."""

import base64
import contextlib
import io
from collections.abc import Callable, Iterator, Sequence

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from neatgym.common.formatting import compact

# Okabe and Ito's colours, which people with colour blindness can tell apart.
BLUE = "#0072b2"
ORANGE = "#d55e00"
GREEN = "#009e73"
PURPLE = "#cc79a7"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, "#e69f00", "#56b4e9", "#555555", "#8c6d31")
GREY = "#9aa0a6"
INK = "#222222"
# Pale enough to carry a node's text.
REGIONS = ("#8fd9bf", "#f3d56b", "#e6b3d3", "#b9b4f0", "#a5d8f3", "#d4b996", "#c5e384", "#f5b7a5")
GRID_OPACITY = 0.25
DPI = 150
_CHART_INCHES = (5.4, 3.2)  # two fit side by side on a page


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Apply neatgym's matplotlib settings, in a `with` block or as a decorator."""
    with matplotlib.rc_context(
        {
            "text.parse_math": False,  # names may hold dollar signs
            "text.usetex": False,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.edgecolor": GREY,
            "font.size": 10,
            "legend.frameon": False,
            "svg.hashsalt": "neatgym",  # equal figures give equal files
        }
    ):
        yield


def legend_above(ax: Axes, handles: Sequence[Artist], labels: Sequence[str], columns: int) -> None:
    ax.legend(
        handles,
        labels,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        fontsize=8.5,
        borderaxespad=0.2,
        columnspacing=1.2,
    )


def log_x(ax: Axes, label: str) -> None:
    """Call after plotting. matplotlib's own log labels need the maths parser, which is off."""
    ax.set(xscale="log", xlabel=label)
    low, high = ax.get_xlim()
    spans_two_decades = high >= 100 * low
    ax.xaxis.set_major_locator(LogLocator(subs=(1,) if spans_two_decades else (1, 2, 5)))
    ax.xaxis.set_major_formatter(lambda value, _: compact(value))
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.grid(alpha=GRID_OPACITY)


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def svg_url(figure: Figure) -> str:
    """A figure as a URL that a page can hold."""
    buffer = io.BytesIO()
    with styled():
        figure.savefig(buffer, format="svg", metadata={"Date": None}, dpi=DPI)
    return data_url("image/svg+xml", buffer.getvalue())


def chart(draw: Callable[[Axes], object]) -> str:
    """What `draw` plots on a new axis, as a URL that a page can hold."""
    with styled():
        figure = Figure(_CHART_INCHES, layout="constrained")
        draw(figure.add_subplot())
    return svg_url(figure)
