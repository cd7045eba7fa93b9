"""`pygame.Rect`."""

from collections.abc import Callable, Iterator

import pygame

from neatgym.compiler.library.values import Value
from neatgym.compiler.translator.registry import outlined, stand_in

_LEFT, _RIGHT, _ABOVE, _BELOW = 1, 2, 4, 8


def _divide(a: int, b: int) -> int:
    """As C does, towards zero."""
    quotient = abs(a) // abs(b)
    return quotient if (a < 0) == (b < 0) else -quotient


def _half(length: int) -> int:
    return (length + (length < 0)) >> 1


def whole_pair(arguments: tuple) -> tuple[int, int]:
    """From (x, y) or ((x, y),)."""
    x, y = arguments[0] if len(arguments) == 1 else arguments
    return int(x), int(y)


def _numbers(arguments: Value) -> tuple[int, int, int, int]:
    """x, y, width and height, from any of the forms in which pygame takes a rectangle."""
    if isinstance(arguments, Rect):
        return arguments._x, arguments._y, arguments._w, arguments._h
    if hasattr(arguments, "rect"):
        return _numbers(arguments.rect)
    if len(arguments) == 1:
        return _numbers(arguments[0])
    if len(arguments) == 2:
        return whole_pair(arguments[0]) + whole_pair(arguments[1])
    x, y, w, h = arguments
    return int(x), int(y), int(w), int(h)


@outlined
def _overlap(start: int, length: int, other: int, other_length: int) -> bool:
    """Of two ranges, either of which may run backwards."""
    low = max(min(start, start + length), min(other, other + other_length))
    return low < min(max(start, start + length), max(other, other + other_length))


def _clamped(start: int, length: int, low: int, room: int) -> int:
    if length >= room:
        return low + _half(room) - _half(length)
    return min(max(start, low), low + room - length)


def _field(name: str) -> property:
    return property(
        lambda rect: getattr(rect, name), lambda rect, value: setattr(rect, name, int(value))
    )


def _offset(start: str, length: str, part: Callable[[int], int]) -> property:
    """A place that lies `part(length)` after the start. Setting it moves the rectangle."""

    def move(rect: "Rect", value: Value) -> None:
        setattr(rect, start, int(value) - part(getattr(rect, length)))

    return property(lambda rect: getattr(rect, start) + part(getattr(rect, length)), move)


def _both(first: str, second: str) -> property:
    def assign(rect: "Rect", value: Value) -> None:
        a, b = value
        setattr(rect, first, a)
        setattr(rect, second, b)

    return property(lambda rect: (getattr(rect, first), getattr(rect, second)), assign)


def _in_place(method: Callable) -> Callable:
    def change(rect: "Rect", *arguments: Value) -> None:
        rect.update(method(rect, *arguments))

    return change


@stand_in(pygame.Rect)
class Rect:
    """Four integers. Every other number that it is given is cut towards zero."""

    x = left = _field("_x")
    y = top = _field("_y")
    w = width = _field("_w")
    h = height = _field("_h")
    right = _offset("_x", "_w", int)
    bottom = _offset("_y", "_h", int)
    centerx = _offset("_x", "_w", _half)
    centery = _offset("_y", "_h", _half)
    size = _both("w", "h")
    center = _both("centerx", "centery")
    topleft = _both("left", "top")
    topright = _both("right", "top")
    bottomleft = _both("left", "bottom")
    bottomright = _both("right", "bottom")
    midtop = _both("centerx", "top")
    midbottom = _both("centerx", "bottom")
    midleft = _both("left", "centery")
    midright = _both("right", "centery")

    def __init__(self, *arguments: Value) -> None:
        self._x, self._y, self._w, self._h = _numbers(arguments)

    @staticmethod
    def of(real: pygame.Rect) -> "Rect":
        new = object.__new__(Rect)
        new._x, new._y, new._w, new._h = real
        return new

    def update(self, *arguments: Value) -> None:
        self._x, self._y, self._w, self._h = _numbers(arguments)

    def copy(self) -> "Rect":
        return Rect(self)

    __copy__ = copy

    def __len__(self) -> int:
        return 4

    def __iter__(self) -> Iterator[int]:
        return iter(_numbers(self))

    def __getitem__(self, index: Value) -> Value:
        numbers: Value = _numbers(self)
        return list(numbers[index]) if isinstance(index, slice) else numbers[index]

    def __setitem__(self, index: int, value: Value) -> None:
        numbers = list(_numbers(self))
        numbers[index] = int(value)
        self._x, self._y, self._w, self._h = numbers

    def __bool__(self) -> bool:
        return self._w != 0 and self._h != 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (Rect, tuple, list)) and _numbers(self) == _numbers(other)

    def move(self, *offset: Value) -> "Rect":
        dx, dy = whole_pair(offset)
        return Rect(self._x + dx, self._y + dy, self._w, self._h)

    def inflate(self, *growth: Value) -> "Rect":
        dw, dh = whole_pair(growth)
        return Rect(self._x - _half(dw), self._y - _half(dh), self._w + dw, self._h + dh)

    def clamp(self, *other: Value) -> "Rect":
        x, y, w, h = _numbers(other)
        left = _clamped(self._x, self._w, x, w)
        return Rect(left, _clamped(self._y, self._h, y, h), self._w, self._h)

    def union(self, *other: Value) -> "Rect":
        x, y, w, h = _numbers(other)
        left = min(self._x, x)
        top = min(self._y, y)
        return Rect(left, top, max(self.right, x + w) - left, max(self.bottom, y + h) - top)

    move_ip = _in_place(move)
    inflate_ip = _in_place(inflate)
    clamp_ip = _in_place(clamp)
    union_ip = _in_place(union)

    def clip(self, *other: Value) -> "Rect":
        x, y, w, h = _numbers(other)
        left = max(self._x, x)
        top = max(self._y, y)
        width = min(self.right, x + w) - left
        height = min(self.bottom, y + h) - top
        if width <= 0 or height <= 0:
            return Rect(self._x, self._y, 0, 0)
        return Rect(left, top, width, height)

    def contains(self, *other: Value) -> bool:
        x, y, w, h = _numbers(other)
        return self.collidepoint(x, y) and x + w <= self.right and y + h <= self.bottom

    def collidepoint(self, *point: Value) -> bool:
        x, y = whole_pair(point)
        return self._x <= x < self.right and self._y <= y < self.bottom

    def colliderect(self, *other: Value) -> bool:
        x, y, w, h = _numbers(other)
        return _overlap(self._x, self._w, x, w) and _overlap(self._y, self._h, y, h)

    def collidelist(self, others: Value) -> int:
        for index, other in enumerate(others):
            if self.colliderect(other):
                return index
        return -1

    def collidelistall(self, others: Value) -> list[int]:
        return [index for index, other in enumerate(others) if self.colliderect(other)]

    def _sides_beyond(self, x: int, y: int) -> int:
        across = _LEFT * (x < self._x) + _RIGHT * (x >= self.right)
        return across + _ABOVE * (y < self._y) + _BELOW * (y >= self.bottom)

    def clipline(self, *line: Value) -> tuple:
        """Cohen and Sutherland's method, in integers."""
        x1, y1, x2, y2 = _numbers(line)
        if self._w <= 0 or self._h <= 0:
            raise ValueError
        while True:
            first = self._sides_beyond(x1, y1)
            second = self._sides_beyond(x2, y2)
            if first & second:
                return ()
            sides = first or second
            if not sides:
                return (x1, y1), (x2, y2)
            if sides & (_ABOVE | _BELOW):
                y = self._y if sides & _ABOVE else self.bottom - 1
                x = x1 + _divide((x2 - x1) * (y - y1), y2 - y1)
            else:
                x = self._x if sides & _LEFT else self.right - 1
                y = y1 + _divide((y2 - y1) * (x - x1), x2 - x1)
            if first:
                x1, y1 = x, y
            else:
                x2, y2 = x, y
