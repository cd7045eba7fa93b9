"""A mechanism with Box2D's shapes and motors, and the places at which it can touch terrain."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from neatgym.physics.geometry import Point, choose, direction, unit
from neatgym.physics.model import Mechanism
from neatgym.physics.terrain import Gap, Grid, Terrain, Vertex
from neatgym.physics.vectors import Condition, Mask, Number, at_least, mask, where

TOUCHING = 0.02  # the gap below which Box2D has a contact
_STEP_REACH = 0.1  # about the most that a shape moves in a step


@dataclass(frozen=True)
class Polygon:
    """A convex shape, with its corners anticlockwise and measured from its body's centre.

    `friction` is that against the ground, and `radius` the distance of the farthest corner.
    """

    body: int
    corners: tuple[Point, ...]
    friction: float
    radius: float


class Hinge(NamedTuple):
    """A joint with a motor and limits, and the bodies that it joins."""

    joint: int
    parent: int
    child: int


@dataclass(frozen=True)
class RigidModel:
    """A free body, and a hinge for each other body. No body is turned in the reference pose."""

    mechanism: Mechanism
    hinges: tuple[Hinge, ...]
    shapes: tuple[Polygon, ...]
    ground: Grid
    time_step: float

    def gap_count(self, shape: Polygon) -> int:
        """The length of what `touches_of` returns."""
        vertices = self.ground.vertex_count(shape.radius + _STEP_REACH)
        return len(shape.corners) * self.ground.sides + vertices


class Placement(NamedTuple):
    """Where a body is. A joint that has been pulled apart does not show in any joint's angle."""

    centre: Point
    angle: Number
    rotation: Point

    @classmethod
    def at(cls, centre: Point, angle: Number) -> Self:
        return cls(centre, angle, direction(angle))

    def in_body(self, point: Point) -> Point:
        return (point - self.centre).turned(Point(self.rotation.x, -self.rotation.y))

    def in_world(self, point: Point) -> Point:
        return self.centre + point.turned(self.rotation)


class Touch(NamedTuple):
    """A gap at the start of a step. During the step, it lies between a point and a plane.

    Attributes:
        arm: The gap's point, in the body.
        face: The gap's normal, in the body, if the plane is a face of the shape. Otherwise the
            plane is the ground, and the point a corner of the shape.
        can_push: False for a vertex that lies beside the face.
    """

    shape: Polygon
    gap: Gap
    arm: Point
    face: Point | None = None
    can_push: Condition = True

    @property
    def is_closed(self) -> Mask:
        return mask(self.gap.size < TOUCHING) & self.can_push

    def size_at(self, placement: Placement) -> Number:
        if self.face is None:
            moved = (placement.in_world(self.arm) - self.gap.point).dot(self.gap.normal)
        else:
            moved = (self.arm - placement.in_body(self.gap.point)).dot(self.face)
        return self.gap.size + moved

    def push_at(self, placement: Placement) -> tuple[Point, Point]:
        """From the body's centre to the point, and the normal."""
        if self.face is None:
            return self.arm.turned(placement.rotation), self.gap.normal
        return self.gap.point - placement.centre, self.face.turned(placement.rotation)


def touches_of(shape: Polygon, placement: Placement, terrain: Terrain) -> list[Touch]:
    """From each corner to the ground, and from each vertex of the ground in reach to the shape."""
    touches = [
        Touch(shape, gap, corner)
        for corner in shape.corners
        for gap in terrain.gaps(placement.in_world(corner))
    ]
    vertices = terrain.vertices_near(placement.centre.x, shape.radius + _STEP_REACH)
    return touches + [_vertex_touch(shape, placement, vertex) for vertex in vertices]


def _vertex_touch(shape: Polygon, placement: Placement, vertex: Vertex) -> Touch:
    """With the face that the vertex lies farthest outside of."""
    arm = placement.in_body(vertex.point)
    ends = shape.corners[1:] + shape.corners[:1]
    inwards = [unit(end - start)[0].left() for start, end in zip(shape.corners, ends)]
    sizes = [(start - arm).dot(normal) for start, normal in zip(shape.corners, inwards)]
    normal = inwards[0]
    size = sizes[0]
    second: Number = -math.inf
    for other_normal, other_size in zip(inwards[1:], sizes[1:]):
        is_farther = other_size > size
        normal = choose(is_farther, other_normal, normal)
        second = where(is_farther, size, at_least(other_size, second))
        size = at_least(other_size, size)
    cells = [vertex.number - 1.0, vertex.number]
    gap = Gap(vertex.point, normal.turned(placement.rotation), size, cells)
    return Touch(shape, gap, arm, normal, can_push=second < 0.0)
