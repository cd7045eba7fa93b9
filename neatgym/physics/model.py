"""What a planar mechanism is made of.

Every point and direction is given in the world's frame, with each joint at its `reference`.
A link is all that one joint moves, and has that joint's index.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from neatgym.physics.geometry import Point

WORLD = -1  # the link that does not move


class NotModelled(Exception):
    """The compiled physics cannot stand in for a simulator.

    The message completes "It cannot run on the compiled engine, because ...".
    """


def refuse_unknown(arguments: Mapping[str, object], known: Collection[str]) -> None:
    for name, value in arguments.items():
        if name not in known:
            raise NotModelled(f"the compiled version does not model {name}={value!r}")


@dataclass(frozen=True)
class Joint:
    """A hinge at `anchor` or a slide along `axis`. Its parent comes before it in the model.

    Attributes:
        turn: 1 for a hinge that turns anticlockwise, -1 for clockwise, and 0 for a slide.
        axis: The origin, for a hinge.
        armature: Inertia that only this joint's own motion meets.
        rest: Where its spring pulls it to.
    """

    parent: int
    anchor: Point
    turn: float
    axis: Point
    reference: float = 0.0
    low: float = -math.inf
    high: float = math.inf
    armature: float = 0.0
    damping: float = 0.0
    stiffness: float = 0.0
    rest: float = 0.0


@dataclass(frozen=True)
class Body:
    """`inertia` is about the centre of mass."""

    link: int
    centre: Point
    mass: float
    inertia: float


@dataclass(frozen=True)
class Marker:
    """A point that moves with a link."""

    link: int
    point: Point


@dataclass(frozen=True)
class Mechanism:
    joints: tuple[Joint, ...]
    bodies: tuple[Body, ...]
    gravity: Point
