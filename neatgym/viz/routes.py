"""The line of each connection, and the place of its label. Lengths are in inches.

A line bends only between columns. Within a column's width it runs level, to its own node or along
its track.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from matplotlib.path import Path

from neatgym.viz.layout import NODE_RADIUS, Layout
from neatgym.viz.subgraph import Edge

_HALF_COLUMN = NODE_RADIUS + 0.06
# A connection with an arrowhead leaves this far below its node's middle and arrives as far above
# it, so that it coincides with no other connection between the same nodes.
_RECURRENT_OFFSET = 0.165
_BACKWARD_OFFSET = 0.08
_ARROW_LENGTH = 0.11
_ARROW_HALF_WIDTH = 0.05
# The Bézier points of a connection from a node to itself, and its label, from the node's centre.
_LOOP = np.array([(-0.13, 0.19), (-0.36, 0.5), (0.3, 0.54), (0.13, 0.19)])
_LOOP_LABEL_CORNER = np.array([0.22, 0.28])
# Within one column, a connection swings out by a share of the free gap that grows with its length.
_MIN_SWING = 0.25
_MAX_SWING = 0.7
_RECURRENT_SWING = 1.3  # times as far
_LABEL_HALF_HEIGHT = 0.075
_POINTS_A_PIECE = 25


class Route(NamedTuple):
    """A line, and the corners (3, 2) of its arrowhead unless it is a plain one to the right."""

    line: Path
    arrow: np.ndarray | None


def route(edge: Edge, track: float | None, layout: Layout) -> Route:
    start_x, start_y = layout.positions[edge.source]
    end_x, end_y = layout.positions[edge.target]
    if edge.source == edge.target:
        return _with_arrow(_LOOP + (start_x, start_y), [Path.MOVETO, *[Path.CURVE4] * 3])
    is_plain = end_x > start_x and not edge.recurrent
    offset = 0 if is_plain else _RECURRENT_OFFSET if edge.recurrent else _BACKWARD_OFFSET
    rim = math.sqrt(NODE_RADIUS**2 - offset**2)
    start_y -= offset
    end_y += offset
    start_side = 1 if end_x > start_x else -1
    end_side = 1 if end_x < start_x else -1
    leaves_at = start_x + start_side * _HALF_COLUMN
    arrives_at = end_x + end_side * _HALF_COLUMN
    free_gap = layout.gap - 2 * _HALF_COLUMN
    if start_x == end_x:
        share = _MIN_SWING + (_MAX_SWING - _MIN_SWING) * abs(end_y - start_y) / layout.height
        turn = leaves_at - free_gap * share * (_RECURRENT_SWING if edge.recurrent else 1)
        bends = [[(leaves_at, start_y), (turn, start_y), (turn, end_y), (arrives_at, end_y)]]
    elif track is None:
        bends = [_bend(leaves_at, start_y, arrives_at, end_y)]
    else:
        bends = [
            _bend(leaves_at, start_y, leaves_at + start_side * free_gap, track),
            _bend(arrives_at + end_side * free_gap, track, arrives_at, end_y),
        ]
    first = start_x + start_side * rim, start_y
    last = end_x + end_side * rim, end_y
    points = np.array([first, *(point for bend in bends for point in bend), last])
    codes = [Path.MOVETO, *[Path.LINETO, *[Path.CURVE4] * 3] * len(bends), Path.LINETO]
    return Route(Path(points, codes), None) if is_plain else _with_arrow(points, codes)


def _bend(x0: float, y0: float, x1: float, y1: float) -> list[tuple[float, float]]:
    """The Bézier points of an S that is level at both ends."""
    middle = (x0 + x1) / 2
    return [(x0, y0), (middle, y0), (middle, y1), (x1, y1)]


def _with_arrow(points: np.ndarray, codes: list) -> Route:
    """The arrowhead takes the place of the line's end, which would blunt its tip."""
    tip = points[-1]
    along = (tip - points[-2]) / math.dist(tip, points[-2])
    across = np.array([-along[1], along[0]]) * _ARROW_HALF_WIDTH
    base = tip - along * _ARROW_LENGTH
    line = Path(np.vstack([points[:-1], base]), codes)
    return Route(line, np.array([tip, base + across, base - across]))


def points_along(line: Path) -> np.ndarray:
    """(n, 2), from its start to its end."""
    steps = np.linspace(0, 1, _POINTS_A_PIECE)
    pieces: Iterable = line.iter_bezier()
    return np.concatenate([piece(steps) for piece, _ in pieces])


def label_places(
    edges: list[Edge], lines: list[Path], width: float, layout: Layout
) -> dict[int, np.ndarray]:
    """The centres of labels this wide, by the index of their connection.

    Each goes on its own line, clear of nodes and labels, where it is farthest from other lines.
    A connection that has no such place gets none.
    """
    half = np.array([width / 2, _LABEL_HALF_HEIGHT])
    curves = [points_along(line) for line in lines]
    nodes = np.array(list(layout.positions.values()))
    places: dict[int, np.ndarray] = {}
    for index, (edge, curve) in enumerate(zip(edges, curves)):
        if edge.source == edge.target:
            spots = (layout.positions[edge.source] + _LOOP_LABEL_CORNER + half)[None]
        else:
            spots = curve[(curve[:, 0] > 0) & (curve[:, 0] < layout.width)]
        labels = np.reshape(list(places.values()), (-1, 2))
        spots = spots[_distance(spots, nodes, half + NODE_RADIUS) > 1]
        spots = spots[_distance(spots, labels, 2 * half) > 1]
        if len(spots):
            others = np.concatenate([curve[[0, -1]], *curves[:index], *curves[index + 1 :]])
            places[index] = spots[_distance(spots, others, half).argmax()]
    return places


def _distance(spots: np.ndarray, others: np.ndarray, half: np.ndarray) -> np.ndarray:
    """For each spot, how many times a box of this half size must grow to reach another point."""
    return (np.abs(spots[:, None] - others) / half).max(axis=2).min(axis=1, initial=np.inf)
