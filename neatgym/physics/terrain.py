"""Ground that is given by its heights at evenly spaced vertices, and may have walls at those.

Cell n lies between vertices n and n + 1.
"""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

from neatgym.physics.geometry import Point, choose
from neatgym.physics.table import Table
from neatgym.physics.vectors import (
    Number,
    Numbers,
    absolute,
    at_least,
    at_most,
    clip,
    floor,
    mask,
    rint,
    sqrt,
    where,
)

MARGIN = 16  # vertices that a table must have before and after each terrain
_LOWEST_WALL = 1e-3


class Gap(NamedTuple):
    """Between a body and the ground, at one place.

    Attributes:
        normal: Points away from the ground.
        cells: Those that the body touches, if the gap is closed.
    """

    point: Point
    normal: Point
    size: Number
    cells: Numbers


class Vertex(NamedTuple):
    """The top of a wall, if there is one."""

    number: Number
    point: Point


@dataclass(frozen=True)
class Grid:
    """What all terrains of a table have in common: `count` vertices, `spacing` apart."""

    count: int
    spacing: float
    has_walls: bool

    @property
    def sides(self) -> int:
        """The heights of a vertex. With walls it has two: just left and just right of it."""
        return 1 + self.has_walls

    def vertex_count(self, reach: float) -> int:
        """How many of the nearest vertices include all within reach."""
        return 2 * math.ceil(reach / self.spacing - 0.5) + 1


class Terrain:
    """Each lane's own stretch of a shared table of heights. At the vertex `first`, x is 0."""

    def __init__(self, grid: Grid, heights: Table, first: Number) -> None:
        self._grid = grid
        self._heights = heights
        self._first = first

    def _outline(self, first: Number, count: int) -> list[tuple[Point, Point]]:
        """The points just left and just right of each vertex."""
        each = self._grid.sides
        heights = self._heights.read((self._first + first) * each, count * each)
        return [
            (Point(x, heights[n * each]), Point(x, heights[n * each + each - 1]))
            for n, x in enumerate((first + n) * self._grid.spacing for n in range(count))
        ]

    def _cell(self, x: Number) -> Number:
        return clip(floor(x / self._grid.spacing), 0.0, self._grid.count - 1)

    def _nearest_vertex(self, x: Number) -> Number:
        return clip(rint(x / self._grid.spacing), 0.0, self._grid.count - 1)

    def gaps(self, point: Point) -> list[Gap]:
        """From a point to the floor, and with walls also to the nearest wall."""
        if not self._grid.has_walls:
            cell = self._cell(point.x)
            (_, start), (end, _) = self._outline(cell, 2)
            return [_floor_gap(point, start, end, cell)]
        vertex = self._nearest_vertex(point.x)
        (_, before), (left, right), (after, _) = self._outline(vertex - 1.0, 3)
        rises = mask(left.y < right.y)
        outwards = where(rises, -1.0, 1.0)
        distance = (point.x - left.x) * outwards
        depth = at_least(left.y, right.y) - point.y
        # A point inside the ground belongs to the surface that is nearer.
        at_wall = mask(absolute(left.y - right.y) > _LOWEST_WALL) & (
            depth > at_least(-distance, 0.0)
        )
        on_left = (at_wall & rises) | (~at_wall & (point.x < left.x))
        start = choose(on_left, before, right)
        end = choose(on_left, left, after)
        to_floor = _floor_gap(point, start, end, where(on_left, vertex - 1.0, vertex))
        wall_cell = where(rises, vertex, vertex - 1.0)
        return [
            to_floor,
            Gap(point, Point(outwards, 0.0), where(at_wall, distance, 1.0), [wall_cell]),
        ]

    def vertices_near(self, x: Number, reach: float) -> list[Vertex]:
        """All within reach of x, and maybe others."""
        count = self._grid.vertex_count(reach)
        first = self._nearest_vertex(x) - count // 2
        vertices = []
        for n, (left, right) in enumerate(self._outline(first, count)):
            top = at_least(left.y, right.y) if self._grid.has_walls else left.y
            vertices.append(Vertex(first + n, Point(left.x, top)))
        return vertices

    def ray_lengths(self, origin: Point, angles: list[float], reach: float) -> list[Number]:
        """How far rays go, up to `reach`. Their angles run from 0, straight down, to the right."""
        counts = [math.ceil(reach * math.sin(angle) / self._grid.spacing) + 2 for angle in angles]
        outline = self._outline(self._cell(origin.x), max(counts))
        each = self._grid.sides
        corners = [point - origin for vertex in outline for point in vertex[:each]]
        lengths = []
        for angle, count in zip(angles, counts):
            ray = Point(math.sin(angle), -math.cos(angle))
            within = corners[each - 1 : each * count]
            # The ray ends on the first edge whose far corner is above it.
            near = ray * reach
            far = near + ray.left()
            for start, end in reversed(list(itertools.pairwise(within))):
                is_above = ray.cross(end) >= 0.0
                near = choose(is_above, start, near)
                far = choose(is_above, end, far)
            lengths.append(at_most(near.cross(far) / ray.cross(far - near), reach))
        return lengths


def _floor_gap(point: Point, start: Point, end: Point, cell: Number) -> Gap:
    edge = end - start
    normal = edge.left() * (1.0 / sqrt(edge.dot(edge)))
    return Gap(point, normal, (point - start).dot(normal), [cell])
