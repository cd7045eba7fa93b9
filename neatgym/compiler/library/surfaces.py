"""Reading from constant pygame surfaces and masks, such as the picture of a track."""

from collections.abc import Iterator

import numpy as np
import pygame

from neatgym.compiler.library.canvas import placed
from neatgym.compiler.library.rect import Rect, whole_pair
from neatgym.compiler.library.values import Array, Value
from neatgym.compiler.translator.registry import folded, shim, stand_in

_OPAQUE = 255


@stand_in(pygame.Color)
class Color:
    """It equals a tuple of its four channels, and of three if it is opaque."""

    def __init__(self, r: int, g: int, b: int, a: int = _OPAQUE) -> None:
        self.r, self.g, self.b, self.a = int(r), int(g), int(b), int(a)

    @staticmethod
    def of(real: pygame.Color) -> "Color":
        return Color(*real)

    def __len__(self) -> int:
        return 4

    def __iter__(self) -> Iterator[int]:
        return iter(self[:])

    def __getitem__(self, index: Value) -> Value:
        return (self.r, self.g, self.b, self.a)[index]

    def __eq__(self, other: Value) -> bool:
        return isinstance(other, (tuple, list, Color)) and self[:] == Color(*other)[:]


@folded
def _pixels(surface: pygame.Surface) -> Array:
    """uint8 (width, height, 4)."""
    has_alpha = surface.get_masks()[3] != 0
    alpha = pygame.surfarray.array_alpha(surface) if has_alpha else _OPAQUE
    return np.dstack((pygame.surfarray.array3d(surface), np.full(surface.get_size(), alpha, "u1")))


@folded
def _bits(mask: pygame.Mask) -> Array:
    """bool (width, height)."""
    return pygame.surfarray.array_red(mask.to_surface()) > 0


@shim(pygame.Surface.get_size, pygame.Mask.get_size)
@folded
def size_of(picture: Value) -> tuple[int, int]:
    return picture.get_size()


shim(pygame.Surface.get_width)(lambda surface: size_of(surface)[0])
shim(pygame.Surface.get_height)(lambda surface: size_of(surface)[1])
shim(pygame.mask.from_surface)(folded(lambda surface: pygame.mask.from_surface(surface)))


@shim(pygame.Surface.get_rect, pygame.Mask.get_rect)
def bounds(picture: Value, **places: Value) -> Rect:
    return placed(size_of(picture), places)


def _at(picture: Array, place: Value) -> Value:
    x, y = whole_pair(place)
    if x < 0 or y < 0:
        raise IndexError
    return picture[x, y]


@shim(pygame.Surface.get_at)
def colour_at(surface: pygame.Surface, place: Value) -> Color:
    return Color(*_at(_pixels(surface), place))


@shim(pygame.Mask.get_at)
def bit_at(mask: pygame.Mask, pos: Value) -> int:
    return int(_at(_bits(mask), pos))


@shim(pygame.Mask.overlap)
def overlap(mask: pygame.Mask, other: pygame.Mask, offset: Value) -> tuple[int, int] | None:
    """Of several common points, pygame may give another one."""
    own = _bits(mask)
    moved = _bits(other)
    dx, dy = whole_pair(offset)
    for y in range(max(dy, 0), min(own.shape[1], dy + moved.shape[1])):
        for x in range(max(dx, 0), min(own.shape[0], dx + moved.shape[0])):
            if own[x, y] and moved[x - dx, y - dy]:
                return x, y
    return None
