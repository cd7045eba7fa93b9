"""Advances a `RigidModel` in the manner of Box2D, with hard contacts, limits and motors.

Box2D needs 180 passes to find velocities that keep the joints together. Here they are found as
speeds of the joints, so few passes do.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from neatgym.physics.flow import Variables
from neatgym.physics.geometry import Point
from neatgym.physics.kinematics import Factor, Pose
from neatgym.physics.rigid_model import Hinge, Placement, RigidModel, Touch, touches_of
from neatgym.physics.rigid_positions import Motion, Side, correct_positions, has_parted, strike
from neatgym.physics.solver import Constraint, Row, Solver, only_joint, rubbing
from neatgym.physics.terrain import Terrain
from neatgym.physics.vectors import Mask, Number, Numbers, dot, mask, where

_MAX_PASSES = 100
_USUAL_PASSES = 20
_TOLERANCE = 0.001  # of a speed
BODY_NUMBERS = 6  # x, y and angle, and their rates


class Drive(NamedTuple):
    """The speed that a motor tries to reach, and the most torque that it may use."""

    speed: Number
    torque: Number


class State(NamedTuple):
    placements: Sequence[Placement]
    motions: Sequence[Motion]
    impulses: Numbers  # two for each hinge, and for each gap; the next step's first guess

    @classmethod
    def unpacked(cls, model: RigidModel, numbers: Numbers) -> Self:
        end = BODY_NUMBERS * len(model.mechanism.bodies)
        bodies = [numbers[first : first + BODY_NUMBERS] for first in range(0, end, BODY_NUMBERS)]
        placements = [Placement.at(Point(x, y), angle) for x, y, angle, *_ in bodies]
        motions = [Motion(Point(x, y), spin) for *_, x, y, spin in bodies]
        return cls(placements, motions, numbers[end:])

    def packed(self) -> list[Number]:
        numbers: list[Number] = []
        for (centre, angle, _), (linear, spin) in zip(self.placements, self.motions):
            numbers += [centre.x, centre.y, angle, linear.x, linear.y, spin]
        return [*numbers, *self.impulses]


def impulse_count(model: RigidModel) -> int:
    return 2 * (len(model.hinges) + sum(map(model.gap_count, model.shapes)))


def hinge_angle(model: RigidModel, hinge: Hinge, state: State) -> Number:
    turned = state.placements[hinge.child].angle - state.placements[hinge.parent].angle
    return turned + model.mechanism.joints[hinge.joint].reference


class Contacts(NamedTuple):
    """The gaps of one body, at the start of a step, and their sizes if it then struck."""

    touches: list[Touch]
    struck: Numbers


def advance(
    model: RigidModel, state: State, drives: Sequence[Drive], terrain: Terrain, live: Mask
) -> tuple[State, dict[int, Contacts]]:
    """The next state, and what each body that has a shape has met."""
    by_body = {
        shape.body: touches_of(shape, state.placements[shape.body], terrain)
        for shape in model.shapes
    }
    touches = [touch for own in by_body.values() for touch in own]
    sides = []
    for hinge in model.hinges:
        joint = model.mechanism.joints[hinge.joint]
        angle = hinge_angle(model, hinge, state)
        sides.append(Side(mask(angle <= joint.low), mask(angle >= joint.high)))
    is_wide = has_parted(model, state.placements)
    motions, impulses = _solve_velocities(model, state, drives, sides, touches, is_wide, live)

    step = model.time_step
    placements = [
        Placement.at(centre + linear * step, angle + spin * step)
        for (centre, angle, _), (linear, spin) in zip(state.placements, motions)
    ]
    placements = correct_positions(model, placements, sides, touches, is_wide, live)
    contacts = {}
    for index, own in by_body.items():
        body = model.mechanism.bodies[index]
        path = state.placements[index], placements[index]
        placements[index], motions[index], sizes = strike(
            body, path, motions[index], own, step, live
        )
        contacts[index] = Contacts(own, sizes)
    return State(placements, motions, impulses), contacts


def _solve_velocities(
    model: RigidModel,
    state: State,
    drives: Sequence[Drive],
    sides: Sequence[Side],
    touches: Sequence[Touch],
    is_wide: Mask,
    live: Mask,
) -> tuple[list[Motion], Numbers]:
    """Those of the bodies, and the impulses that led to them. Only the bodies' angles matter."""
    bodies = model.mechanism.bodies
    angles = [hinge_angle(model, hinge, state) for hinge in model.hinges]
    pose = Pose(model.mechanism, [0.0, 0.0, state.placements[0].angle, *angles])
    fall = model.mechanism.gravity * model.time_step
    momenta = [(at.linear + fall) * body.mass for body, at in zip(bodies, state.motions)]
    spins = [at.spin * body.inertia for body, at in zip(bodies, state.motions)]
    solver = Solver(Factor(pose.mass_matrix()), pose.joint_forces(momenta, spins), live)
    pairs = zip(state.impulses[0::2], state.impulses[1::2])
    impulses = [Variables(pair, in_memory=True) for pair in pairs]
    for hinge, drive, side, impulse in zip(model.hinges, drives, sides, impulses):
        solver.add(mask(True), impulse, functools.partial(_motor, model, hinge, drive, side))
    for touch, impulse in zip(touches, impulses[len(drives) :], strict=True):
        solver.add(touch.is_closed, impulse, functools.partial(_contact, touch, pose))
    speeds = solver.solve(where(is_wide, _MAX_PASSES, _USUAL_PASSES), _TOLERANCE)
    motions = [
        Motion(pose.velocity(body.link, centre, speeds), dot(pose.turns(body.link), speeds))
        for body, centre in zip(bodies, pose.centres)
    ]
    return motions, [x for impulse in impulses for x in impulse.get()]


def _motor(model: RigidModel, hinge: Hinge, drive: Drive, side: Side) -> Constraint:
    """With the joint's limits, which act only once the joint has reached them."""
    most = drive.torque * model.time_step
    low = where(side.is_high, -math.inf, 0.0)
    high = where(side.is_low, math.inf, 0.0)
    rows = [Row((1.0,), drive.speed, low=-most, high=most), Row((1.0,), low=low, high=high)]
    return Constraint([only_joint(hinge.joint, len(model.mechanism.joints))], rows)


def _contact(touch: Touch, pose: Pose) -> Constraint:
    link = pose.mechanism.bodies[touch.shape.body].link
    point = pose.centres[touch.shape.body] + touch.arm.turned(pose.rotation(link))
    axes = touch.gap.normal, touch.gap.normal.left()
    return rubbing([pose.jacobian(link, point, axis) for axis in axes], touch.shape.friction)
