"""Box2D's corrections after the bodies have moved, in its manner and with its constants.

They are not small: the walker starts with its feet deep in the ground, and which way its knees
then fold depends on these very passes.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from neatgym.physics.flow import Variable, Variables, if_any, repeat, while_any
from neatgym.physics.geometry import Point
from neatgym.physics.kinematics import Factor
from neatgym.physics.model import Body
from neatgym.physics.rigid_model import TOUCHING, Hinge, Placement, RigidModel, Touch
from neatgym.physics.solver import Constraint, Solver, only_joint, rubbing
from neatgym.physics.vectors import Mask, Number, Numbers, any_of, at_most, clip, mask, plus, where

_SLOP = 0.005  # by which shapes may overlap, and the parts of a joint lie apart
_ANGULAR_SLOP = math.radians(2)
_MAX_SHIFT = 0.2
_MAX_TURN = math.radians(8)
_SHARE = 0.2  # of an overlap, that one pass removes
_SHARE_AFTER_STRIKE = 0.75
STRIKING = TOUCHING - 3 * _SLOP  # the gap at which a body that arrives is stopped
_STRIKE_TOLERANCE = _SLOP / 4

_MAX_PASSES = 60
# Box2D goes on to its last pass whenever a joint presses on a limit, though little changes then.
_USUAL_PASSES = 6
_WIDE_APART = 0.1
_STRIKE_PASSES = 2


class Motion(NamedTuple):
    linear: Point
    spin: Number


class Side(NamedTuple):
    """The limit that a hinge had reached at the start of the step, if any."""

    is_low: Mask
    is_high: Mask


class _Moving:
    """A body that impulses displace."""

    def __init__(self, body: Body, start: Placement) -> None:
        self.body = body
        centre, angle, rotation = start
        self._numbers = Variables([centre.x, centre.y, angle, rotation.x, rotation.y])

    def get(self) -> Placement:
        x, y, angle, cosine, sine = self._numbers.get()
        return Placement(Point(x, y), angle, Point(cosine, sine))

    def push(self, impulse: Point, torque: Number) -> None:
        centre, angle, rotation = self.get()
        centre += impulse * (1 / self.body.mass)
        turn = torque / self.body.inertia
        square = turn * turn
        rotation = rotation.turned(Point(1.0 - 0.5 * square, turn * (1.0 - square / 6)))
        self._numbers.set([centre.x, centre.y, angle + turn, rotation.x, rotation.y])

    def push_out(self, touch: Touch, share: float, active: Mask) -> Mask:
        """Returns where it lay too deep."""
        placement = self.get()
        size = touch.size_at(placement)
        arm, normal = touch.push_at(placement)
        lever = arm.cross(normal)
        shift = clip(share * (TOUCHING - _SLOP - size), 0.0, _MAX_SHIFT)
        mobility = 1 / self.body.mass + lever * lever / self.body.inertia
        impulse = where(active, shift / mobility, 0.0)
        self.push(normal * impulse, lever * impulse)
        return active & (size < STRIKING)


def _arms(model: RigidModel, hinge: Hinge, pair: Sequence[Placement]) -> list[Point]:
    """From the centres of the parent and the child to the hinge."""
    anchor = model.mechanism.joints[hinge.joint].anchor
    bodies = [model.mechanism.bodies[index] for index in (hinge.parent, hinge.child)]
    return [(anchor - body.centre).turned(at.rotation) for body, at in zip(bodies, pair)]


def _separation(model: RigidModel, hinge: Hinge, pair: Sequence[Placement]) -> Point:
    parent_arm, child_arm = _arms(model, hinge, pair)
    return pair[1].centre - pair[0].centre + (child_arm - parent_arm)


def _restore_limit(
    model: RigidModel, hinge: Hinge, side: Side, parent: _Moving, child: _Moving, going: Mask
) -> Mask:
    joint = model.mechanism.joints[hinge.joint]
    angle = child.get().angle - parent.get().angle + joint.reference
    excess = where(side.is_low, joint.low - angle, angle - joint.high) - _ANGULAR_SLOP
    active = going & (side.is_low | side.is_high)
    turn = where(active, clip(excess, 0.0, _MAX_TURN), 0.0) * where(side.is_low, 1.0, -1.0)
    torque = turn / (1 / parent.body.inertia + 1 / child.body.inertia)
    parent.push(Point(0.0, 0.0), -torque)
    child.push(Point(0.0, 0.0), torque)
    return active & (excess > 0.0)


def _rejoin(model: RigidModel, hinge: Hinge, parent: _Moving, child: _Moving, going: Mask) -> Mask:
    pair = parent.get(), child.get()
    arms = _arms(model, hinge, pair)
    error = _separation(model, hinge, pair)
    xx: Number = 1 / parent.body.mass + 1 / child.body.mass
    yy = xx
    xy: Number = 0.0
    for arm, moving in zip(arms, (parent, child)):
        scaled = arm * (1 / moving.body.inertia)
        xx += scaled.y * arm.y
        yy += scaled.x * arm.x
        xy -= scaled.x * arm.y
    scale = where(going, 1.0 / (xx * yy - xy * xy), 0.0)
    impulse = Point(yy * error.x - xy * error.y, xx * error.y - xy * error.x) * scale
    parent.push(impulse, arms[0].cross(impulse))
    child.push(impulse * -1.0, impulse.cross(arms[1]))
    return mask(error.dot(error) > _SLOP**2)


def has_parted(model: RigidModel, placements: Sequence[Placement]) -> Mask:
    """Where some joint is wide apart, as at the start. Such a step needs all of Box2D's passes."""
    errors = [
        _separation(model, hinge, (placements[hinge.parent], placements[hinge.child]))
        for hinge in model.hinges
    ]
    return any_of(error.dot(error) > _WIDE_APART**2 for error in errors)


def correct_positions(
    model: RigidModel,
    placements: Sequence[Placement],
    sides: Sequence[Side],
    touches: Sequence[Touch],
    is_wide: Mask,
    live: Mask,
) -> list[Placement]:
    """Push bodies out of the ground, back within their limits, and together at their hinges."""
    bodies = [_Moving(*pair) for pair in zip(model.mechanism.bodies, placements)]
    passes_left = Variable(where(live, where(is_wide, _MAX_PASSES, _USUAL_PASSES), 0.0))
    closed = [touch.is_closed & live for touch in touches]
    with while_any(lambda: passes_left.get() > 0.0) as going:
        is_deep = Variable(0.0)
        for touch, is_closed in zip(touches, closed):
            with if_any(is_closed):
                found = bodies[touch.shape.body].push_out(touch, _SHARE, is_closed & going)
                is_deep.set(where(found, 1.0, is_deep.get()))
        is_off = is_deep.get() > 0.0
        for hinge, side in reversed(list(zip(model.hinges, sides))):
            parent = bodies[hinge.parent]
            child = bodies[hinge.child]
            is_off |= _restore_limit(model, hinge, side, parent, child, going)
            is_off |= _rejoin(model, hinge, parent, child, going)
        passes_left.set(where(is_off, passes_left.get() - 1.0, 0.0))
    return [body.get() for body in bodies]


class Strike(NamedTuple):
    placement: Placement
    motion: Motion
    sizes: Numbers  # of the body's gaps when it struck; where it did not, they are wide


def strike(
    body: Body,
    path: tuple[Placement, Placement],
    motion: Motion,
    touches: Sequence[Touch],
    time_step: float,
    live: Mask,
) -> Strike:
    """If a body has run into the ground, stop it there as if no joint held it, and move it on."""
    start, end = path
    arrival: Number = 1.0  # as a share of the step
    for touch in touches:
        before = touch.gap.size
        after = touch.size_at(end)
        is_there = before < STRIKING + _STRIKE_TOLERANCE
        share = where(is_there, 0.0, (before - STRIKING) / (before - after))
        arrives = mask(after < STRIKING - _STRIKE_TOLERANCE) | is_there
        counts = arrives & (before > 0.0) & touch.can_push
        arrival = at_most(arrival, where(counts, share, 1.0))
    is_struck = live & (arrival < 1.0)

    linear, spin = motion
    result = Variables([end.centre.x, end.centre.y, end.angle, linear.x, linear.y, spin])
    sizes = Variables([1.0] * len(touches), in_memory=True)
    with if_any(is_struck):
        centre = start.centre + (end.centre - start.centre) * arrival
        moving = _Moving(
            body, Placement.at(centre, start.angle + (end.angle - start.angle) * arrival)
        )
        sizes.set([where(is_struck, touch.size_at(moving.get()), 1.0) for touch in touches])
        closed = [mask(x < TOUCHING) & at.can_push for at, x in zip(touches, sizes.get())]
        with repeat(_STRIKE_PASSES):
            for touch, is_closed in zip(touches, closed):
                with if_any(is_closed):
                    moving.push_out(touch, _SHARE_AFTER_STRIKE, is_closed)
        there = moving.get()
        velocity = _stopped(body, there, motion, list(zip(touches, closed)))
        rest = (1.0 - arrival) * time_step
        place = plus([there.centre.x, there.centre.y, there.angle], rest, velocity)
        pairs = zip([*place, *velocity], result.get())
        result.set([where(is_struck, new, old) for new, old in pairs])
    x, y, angle, vx, vy, spin = result.get()
    return Strike(Placement.at(Point(x, y), angle), Motion(Point(vx, vy), spin), sizes.get())


def _stopped(
    body: Body, placement: Placement, motion: Motion, contacts: list[tuple[Touch, Mask]]
) -> Numbers:
    """The velocity in x, y and angle of a body that is alone with the ground."""

    def contact(touch: Touch) -> Constraint:
        arm, normal = touch.push_at(placement)
        axes = normal, normal.left()
        return rubbing([[axis.x, axis.y, arm.cross(axis)] for axis in axes], touch.shape.friction)

    masses = [body.mass, body.mass, body.inertia]
    factor = Factor([only_joint(axis, 3, mass) for axis, mass in enumerate(masses)])
    velocity = [motion.linear.x, motion.linear.y, motion.spin]
    solver = Solver(factor, [mass * speed for mass, speed in zip(masses, velocity)], mask(True))
    for touch, is_closed in contacts:
        impulses = Variables([0.0, 0.0], in_memory=True)
        solver.add(is_closed, impulses, functools.partial(contact, touch))
    return solver.solve(_STRIKE_PASSES + 1, tolerance=0.0)
