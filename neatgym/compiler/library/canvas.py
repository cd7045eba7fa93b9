"""A pygame surface that `step` makes, such as a new sprite's image. Only its size is kept."""

import pygame

from neatgym.compiler.library.rect import Rect, whole_pair
from neatgym.compiler.library.values import Value
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import shim


def placed(size: tuple[int, int], places: dict) -> Rect:
    rect = Rect((0, 0), size)
    for name in tuple(places):
        setattr(rect, name, places[name])
    return rect


class Canvas:
    """What is drawn on it cannot be read back."""

    def __init__(self, size: Value) -> None:
        self.size = whole_pair(size)

    def get_rect(self, **places: Value) -> Rect:
        return placed(self.size, places)

    def get_size(self) -> tuple[int, int]:
        return self.size

    def get_width(self) -> int:
        return self.size[0]

    def get_height(self) -> int:
        return self.size[1]

    def convert(self) -> "Canvas":
        return self

    def fill(self, *arguments: Value, **options: Value) -> None:
        pass

    convert_alpha = copy = convert
    blit = set_alpha = set_colorkey = fill

    def __getattr__(self, name: str) -> Value:
        unsupported(f"`{name}` of a surface that step made", advice="Make the surface in __init__.")


@shim(pygame.Surface)
def new_surface(size: Value, flags: int = 0) -> Canvas:
    return Canvas(size)


@shim(*(getattr(pygame.draw, name) for name in ("rect", "circle", "ellipse", "polygon", "line")))
def draw(surface: Value, *arguments: Value, **options: Value) -> None:
    if not isinstance(surface, Canvas):
        unsupported("pygame.draw", advice="Draw in render.")
