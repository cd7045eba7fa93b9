"""Rectangles and vectors, against pygame's."""

import random

import pygame
import pytest
from agreement import agree
from pygame import Rect, Vector2

RNG = random.Random(0)


def rectangle(least):
    return Rect([RNG.randint(-6, 6) for _ in "xy"], [RNG.randint(least, 9) for _ in "wh"])


def vector():
    return Vector2(RNG.uniform(-5, 5), RNG.uniform(-5, 5))


def places(a, b, x):
    seen = (a.right, a.bottom, a.center, a.midtop, a.bottomleft, a.size, a[2], bool(a), a == b)
    a.centerx = x
    a.y += x
    b.midbottom = (x, 3)
    b.width *= 2
    b[0] = 4
    return seen, tuple(a), tuple(b), tuple(pygame.Rect((x, -x), (2.9, 3))), tuple(Rect(b))


def moves(a, b, x):
    made = [a.move(x, 2), a.inflate((x, -3)), a.clamp(b), a.union(b), a.clip(b), a.copy()]
    a.move_ip((1, x))
    a.clamp_ip(0, 0, 12, 7)
    return [tuple(rect) for rect in made], tuple(a)


def collisions(a, b, x):
    return (
        (a.colliderect(b), a.colliderect((x, 0, 3, 3)), a.collidepoint(x, 1), a.contains(b)),
        (a.collidepoint(b.center), a.collidelist([b, a]), a.collidelistall([b, a])),
    )


def lines(a, b, x):
    return a.clipline(b.topleft, (3 * x, 9)), a.clipline(-20, x, 20, b.y)


@pytest.mark.parametrize(
    ("function", "least"), [(places, -3), (moves, 0), (collisions, -3), (lines, 1)]
)
def test_rectangles(function, least):
    agree(function, *[(rectangle(least), rectangle(least), RNG.uniform(-7, 7)) for _ in range(300)])


def arithmetic(a, b, x):
    made = [a + b, (1, 2) - a, x * a, a / x, a // x, -a, Vector2(x), Vector2([1, x])]
    alias = a
    a += b
    a *= x
    a.y = 3
    b[0] = x
    return [tuple(v) for v in made], tuple(alias), a * b, a.cross(b), a == b, b == (x, b.y), a[-1]


def geometry(a, b, x):
    made = [a.normalize(), a.rotate(40 * x), a.rotate(90 * int(x)), a.reflect(b), a.project(b)]
    made += [a.lerp(b, abs(x) / 7), a.move_towards(b, x), a.clamp_magnitude(1, 3)]
    numbers = a.length(), a.distance_to(b), a.angle_to(b), a.as_polar()
    numbers += pygame.math.clamp(x, -1, 2), pygame.math.lerp(2, 5, x / 7)
    a.scale_to_length(x)
    a.rotate_ip(x)
    b.from_polar((2, x))
    return [tuple(v) for v in made], numbers, tuple(a), tuple(b)


@pytest.mark.parametrize("function", [arithmetic, geometry])
def test_vectors(function):
    agree(function, *[(vector(), vector(), RNG.uniform(-7, 7)) for _ in range(100)])


TRACK = pygame.Surface((9, 7))
TRACK.fill("white", (2, 1, 4, 3))
WALLS = pygame.mask.from_threshold(TRACK, "white", (1, 1, 1))
CAR = pygame.Mask((2, 3), fill=True)


def test_a_new_surface_has_its_size():
    def make(width):
        image = pygame.Surface((width, 4))
        image.fill("red")
        pygame.draw.circle(image, "blue", (2, 2), 2)
        return tuple(image.get_rect(midtop=(9, 1))), image.get_width()

    agree(make, (3,), (8,))


def test_surfaces_and_masks():
    def look(x, y):
        colour = TRACK.get_at((x, y))
        return (
            (colour == (255, 255, 255), colour != pygame.Color(0, 0, 0), colour[:3], colour.g),
            (tuple(TRACK.get_rect(center=(x, y))), TRACK.get_width(), WALLS.get_at((x, y))),
            WALLS.overlap(CAR, (x - 2, y - 2)) is None,
        )

    agree(look, *[(x, y) for x in range(9) for y in range(7)])
