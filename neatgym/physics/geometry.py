"""Points, rotations and distances in the plane."""

import math
from dataclasses import dataclass

from neatgym.physics.vectors import (
    Condition,
    Number,
    Vector,
    at_least,
    clip,
    floor,
    rint,
    sqrt,
    where,
)

_TINY = 1e-12
_SINE_TERMS = 6  # enough for float32 within a quarter turn
_COSINE_TERMS = 7


@dataclass(frozen=True)
class Point:
    """A position or a direction."""

    x: Number
    y: Number

    def __add__(self, other: "Point") -> "Point":
        return Point(self.x + other.x, self.y + other.y)

    def __sub__(self, other: "Point") -> "Point":
        return Point(self.x - other.x, self.y - other.y)

    def __mul__(self, scale: Number) -> "Point":
        return Point(self.x * scale, self.y * scale)

    def dot(self, other: "Point") -> Number:
        return self.x * other.x + self.y * other.y

    def cross(self, other: "Point") -> Number:
        return self.x * other.y - self.y * other.x

    def length(self) -> Number:
        return sqrt(self.dot(self))

    def left(self) -> "Point":
        """Turned anticlockwise by a right angle."""
        return Point(-self.y, self.x)

    def turned(self, rotation: "Point") -> "Point":
        """Turned by the angle of a unit vector."""
        return Point(
            rotation.x * self.x - rotation.y * self.y, rotation.y * self.x + rotation.x * self.y
        )


ORIGIN = Point(0.0, 0.0)


def choose(condition: Condition, a: Point, b: Point) -> Point:
    return Point(where(condition, a.x, b.x), where(condition, a.y, b.y))


def direction(angle: Number) -> Point:
    """(cos, sin)."""
    if not isinstance(angle, Vector):
        return Point(math.cos(angle), math.sin(angle))
    half_turns = rint(angle * (1 / math.pi))
    sign = 1.0 - 2.0 * (half_turns - 2.0 * floor(0.5 * half_turns))
    rest = angle - half_turns * math.pi
    square = rest * rest
    cosine = _alternating_series(square, range(0, 2 * _COSINE_TERMS, 2))
    sine = rest * _alternating_series(square, range(1, 2 * _SINE_TERMS, 2))
    return Point(cosine, sine) * sign


def _alternating_series(x: Number, orders: range) -> Number:
    """1 / orders[0]! - x / orders[1]! + x**2 / orders[2]! and so on."""
    result: Number = 0.0
    for order in reversed(orders):
        result = 1 / math.factorial(order) - x * result
    return result


def unit(point: Point) -> tuple[Point, Number]:
    """Its direction and its length. Both are finite at the origin too."""
    length = sqrt(at_least(point.dot(point), _TINY))
    return point * (1.0 / length), length


def nearest_points(first: tuple[Point, Point], second: tuple[Point, Point]) -> tuple[Point, Point]:
    """One point of each segment, as near to each other as can be. A segment may be a point."""
    a = first[1] - first[0]
    b = second[1] - second[0]
    between = second[0] - first[0]
    area = a.cross(b)
    along_a = clip(between.cross(b) * area / at_least(area * area, _TINY), 0.0, 1.0)
    along_b = clip((a * along_a - between).dot(b) / at_least(b.dot(b), _TINY), 0.0, 1.0)
    along_a = clip((b * along_b + between).dot(a) / at_least(a.dot(a), _TINY), 0.0, 1.0)
    return first[0] + a * along_a, second[0] + b * along_b
