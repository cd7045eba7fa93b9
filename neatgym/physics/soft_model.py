"""A mechanism with MuJoCo's forces: motors, springs, drag, and contacts that give way."""

from dataclasses import dataclass
from enum import Enum, auto

from neatgym.physics.geometry import Point
from neatgym.physics.model import Marker, Mechanism

Range = tuple[float, float]


class Integrator(Enum):
    EULER = auto()  # semi-implicit, with implicit damping of the joints
    RUNGE_KUTTA = auto()  # of fourth order
    MIDPOINT = auto()  # of second order, from one evaluation a step


@dataclass(frozen=True)
class Softness:
    """How a contact or a limit gives way. MuJoCo's manual has the terms, under Solver parameters.

    Attributes:
        margin: The gap below which it acts.
        impedance: At the margin, and from `width` past it on.
        midpoint, power: The shape of the curve between those.
        inverse_mass: Scales the softness.
    """

    margin: float
    stiffness: float
    damping: float
    impedance: Range
    width: float
    midpoint: float
    power: int
    inverse_mass: float


@dataclass(frozen=True)
class Limit:
    joint: int
    softness: Softness


@dataclass(frozen=True)
class Capsule:
    """A sphere is one whose ends coincide."""

    ends: tuple[Marker, Marker]
    radius: float


@dataclass(frozen=True)
class Plane:
    point: Point
    normal: Point


@dataclass(frozen=True)
class Contact:
    """Two shapes that can touch at one point. Against a plane, `second` is a sphere."""

    first: Plane | Capsule
    second: Capsule
    friction: float  # 0 for none
    softness: Softness


@dataclass(frozen=True)
class Motor:
    """Its force is gain * control + bias · (1, position, speed), in units before the gear."""

    joint: int
    gear: float
    gain: float
    bias: tuple[float, ...]
    control_range: Range
    force_range: Range


@dataclass(frozen=True)
class Drag:
    """A fluid's resistance to one body, in proportion to the speed and to its square.

    Attributes:
        axes: Directions of the body, each with the factor of the square of the speed along it.
    """

    linear: float
    axes: tuple[tuple[Point, float], ...]
    angular: float
    angular_square: float


@dataclass(frozen=True)
class SoftModel:
    """`drags` has one for each body, or none."""

    mechanism: Mechanism
    motors: tuple[Motor, ...]
    limits: tuple[Limit, ...]
    contacts: tuple[Contact, ...]
    drags: tuple[Drag, ...]
    time_step: float
    integrator: Integrator
