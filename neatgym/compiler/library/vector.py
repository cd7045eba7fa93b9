"""`pygame.Vector2`."""

import math
from collections.abc import Callable, Iterator

import pygame

from neatgym.compiler.library.values import Value, is_scalar
from neatgym.compiler.translator.registry import shim, stand_in

_EPSILON = 1e-6  # pygame's tolerance for equal vectors and for right angles


def _coordinates(value: Value) -> tuple[float, float]:
    if isinstance(value, Vector2):
        return value._x, value._y
    x, y = value
    return float(x), float(y)


def _in_place(method: Callable, is_operator: bool = False) -> Callable:
    def change(vector: "Vector2", *arguments: Value) -> Value:
        vector.xy = method(vector, *arguments)
        return vector if is_operator else None

    return change


@shim(pygame.math.clamp)
def clamp(value: Value, low: Value, high: Value) -> Value:
    return low if value < low else high if value > high else value


@shim(pygame.math.lerp)
def lerp(a: Value, b: Value, weight: Value) -> float:
    share = clamp(float(weight), 0.0, 1.0)
    return float(a) + (float(b) - float(a)) * share


@stand_in(pygame.Vector2)
class Vector2:
    """Two floats, with pygame's order of operations."""

    def __init__(self, x: Value = 0.0, y: Value = None) -> None:
        self.update(x, y)

    @staticmethod
    def of(real: pygame.Vector2) -> "Vector2":
        new = object.__new__(Vector2)
        new._x, new._y = real
        return new

    def update(self, x: Value = 0.0, y: Value = None) -> None:
        if y is not None:
            self.xy = x, y
        else:
            self.xy = (x, x) if is_scalar(x) else x

    @property
    def x(self) -> float:
        return self._x

    @x.setter
    def x(self, value: Value) -> None:
        self._x = float(value)

    @property
    def y(self) -> float:
        return self._y

    @y.setter
    def y(self, value: Value) -> None:
        self._y = float(value)

    @property
    def xy(self) -> Value:
        return self.copy()

    @xy.setter
    def xy(self, value: Value) -> None:
        self._x, self._y = _coordinates(value)

    def copy(self) -> "Vector2":
        return Vector2(self._x, self._y)

    __copy__ = __pos__ = copy

    def __len__(self) -> int:
        return 2

    def __iter__(self) -> Iterator[float]:
        return iter((self._x, self._y))

    def __getitem__(self, index: Value) -> Value:
        numbers: Value = (self._x, self._y)
        return list(numbers[index]) if isinstance(index, slice) else numbers[index]

    def __setitem__(self, index: int, value: Value) -> None:
        if (True, False)[index]:
            self.x = value
        else:
            self.y = value

    def __bool__(self) -> bool:
        return self._x != 0 or self._y != 0

    def __eq__(self, other: Value) -> bool:
        if other is None or is_scalar(other) or len(other) != 2:
            return False
        x, y = _coordinates(other)
        return abs(self._x - x) < _EPSILON and abs(self._y - y) < _EPSILON

    def __neg__(self) -> "Vector2":
        return Vector2(-self._x, -self._y)

    def __add__(self, other: Value) -> "Vector2":
        x, y = _coordinates(other)
        return Vector2(self._x + x, self._y + y)

    def __sub__(self, other: Value) -> "Vector2":
        x, y = _coordinates(other)
        return Vector2(self._x - x, self._y - y)

    def __rsub__(self, other: Value) -> "Vector2":
        return Vector2(other) - self

    def __mul__(self, other: Value) -> Value:
        if is_scalar(other):
            return Vector2(self._x * float(other), self._y * float(other))
        return self.dot(other)

    def __truediv__(self, divisor: Value) -> "Vector2":
        return self * (1 / float(divisor))

    def __floordiv__(self, divisor: Value) -> "Vector2":
        quotient = self / divisor
        return Vector2(quotient._x // 1, quotient._y // 1)

    __radd__ = __add__
    __rmul__ = __mul__
    __iadd__ = _in_place(__add__, True)
    __isub__ = _in_place(__sub__, True)
    __imul__ = _in_place(__mul__, True)
    __itruediv__ = _in_place(__truediv__, True)

    def dot(self, other: Value) -> float:
        x, y = _coordinates(other)
        return self._x * x + self._y * y

    def cross(self, other: Value) -> float:
        x, y = _coordinates(other)
        return self._x * y - self._y * x

    def length_squared(self) -> float:
        return self.dot(self)

    def length(self) -> float:
        return math.sqrt(self.dot(self))

    magnitude = length
    magnitude_squared = length_squared

    def distance_to(self, other: Value) -> float:
        return (self - other).length()

    def distance_squared_to(self, other: Value) -> float:
        return (self - other).length_squared()

    def normalize(self) -> "Vector2":
        length = self.length()
        return Vector2(self._x / length, self._y / length)

    def is_normalized(self) -> bool:
        return abs(self.dot(self) - 1) < _EPSILON

    def scale_to_length(self, length: Value) -> None:
        if self.length() < _EPSILON:
            raise ValueError
        self.xy = self * (float(length) / self.length())

    def clamp_magnitude(self, *limits: Value) -> "Vector2":
        least = float(limits[0]) if len(limits) == 2 else 0.0
        most = float(limits[-1])
        if not 0 <= least <= most:
            raise ValueError
        square = self.dot(self)
        if square > most * most:
            return self * (most / math.sqrt(square))
        return self * (least / math.sqrt(square) if square < least * least else 1.0)

    def lerp(self, other: Value, share: Value) -> "Vector2":
        if not 0 <= share <= 1:
            raise ValueError
        return self * (1 - float(share)) + Vector2(other) * share

    def move_towards(self, target: Value, distance: Value) -> "Vector2":
        way = Vector2(target) - self
        if distance == 0 or not way:
            return self.copy()
        if way.length() <= distance:
            return Vector2(target)
        return self + way * (float(distance) / way.length())

    def project(self, other: Value) -> "Vector2":
        onto = Vector2(other)
        if onto.dot(onto) < _EPSILON:
            raise ValueError
        return onto * (self.dot(onto) / onto.dot(onto))

    def reflect(self, normal: Value) -> "Vector2":
        unit = Vector2(normal)
        if unit.dot(unit) < _EPSILON:
            raise ValueError
        unit.normalize_ip()
        return self - unit * 2 * self.dot(unit)

    def rotate_rad(self, radians: Value) -> "Vector2":
        angle = float(radians) % math.tau
        x, y = self._x, self._y
        if (angle + _EPSILON) % (math.pi / 2) < 2 * _EPSILON:
            quarters = int((angle + _EPSILON) / (math.pi / 2))
            return Vector2(((x, y), (-y, x), (-x, -y), (y, -x))[quarters % 4])
        sin = math.sin(angle)
        cos = math.cos(angle)
        return Vector2(cos * x - sin * y, sin * x + cos * y)

    def rotate(self, degrees: Value) -> "Vector2":
        return self.rotate_rad(math.radians(degrees))

    normalize_ip = _in_place(normalize)
    clamp_magnitude_ip = _in_place(clamp_magnitude)
    move_towards_ip = _in_place(move_towards)
    reflect_ip = _in_place(reflect)
    rotate_ip = _in_place(rotate)
    rotate_rad_ip = _in_place(rotate_rad)

    def angle_to(self, other: Value) -> float:
        x, y = _coordinates(other)
        return math.degrees(math.atan2(y, x) - math.atan2(self._y, self._x))

    def as_polar(self) -> tuple[float, float]:
        return self.length(), math.degrees(math.atan2(self._y, self._x))

    def from_polar(self, polar: Value) -> None:
        length, degrees = _coordinates(polar)
        angle = math.radians(degrees)
        self.xy = length * math.cos(angle), length * math.sin(angle)
