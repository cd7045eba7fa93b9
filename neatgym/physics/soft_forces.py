"""The accelerations of a `SoftModel`."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from neatgym.physics.flow import Variables
from neatgym.physics.geometry import Point, nearest_points, unit
from neatgym.physics.kinematics import Factor, Pose
from neatgym.physics.model import WORLD
from neatgym.physics.soft_model import Contact, Limit, Plane, SoftModel, Softness
from neatgym.physics.solver import Constraint, Row, Solver, only_joint
from neatgym.physics.vectors import (
    Mask,
    Number,
    Numbers,
    absolute,
    at_most,
    clip,
    dot,
    mask,
    plus,
    where,
)

_MAX_PASSES = 16
_TOLERANCE = 0.002  # of a speed, after one time step


class Dynamics(NamedTuple):
    acceleration: list[Number]
    mass_matrix: list[list[Number]]
    free_forces: list[Number]  # on the joints, from all but contacts and limits

    def total_forces(self) -> list[Number]:
        return [dot(line, self.acceleration) for line in self.mass_matrix]


def row_counts(model: SoftModel) -> list[int]:
    """The number of forces of each limit, and then of each contact."""
    return [1] * len(model.limits) + [3 if contact.friction else 1 for contact in model.contacts]


def dynamics(
    model: SoftModel,
    position: Numbers,
    speeds: Numbers,
    controls: Numbers,
    forces: Sequence[Variables],
    live: Mask,
) -> Dynamics:
    """`forces`, in the sizes of `row_counts`, holds the last ones found, and is updated."""
    pose = Pose(model.mechanism, position)
    free = plus(_body_forces(model, pose, speeds), 1.0, _drives(model, position, speeds, controls))
    mass_matrix = pose.mass_matrix()
    solver = Solver(Factor(mass_matrix), free, live)
    for limit, force in zip(model.limits, forces):
        joint = model.mechanism.joints[limit.joint]
        here = position[limit.joint]
        side = where(here < (joint.low + joint.high) / 2, 1.0, -1.0)
        gap = at_most(here - joint.low, joint.high - here)
        build = functools.partial(_limit_constraint, limit, side, gap, speeds)
        solver.add(mask(gap < limit.softness.margin), force, build)
    for contact, force in zip(model.contacts, forces[len(model.limits) :], strict=True):
        touch = _touch(contact, pose)
        build = functools.partial(_contact_constraint, contact, touch, pose, speeds)
        solver.add(mask(touch.gap < contact.softness.margin), force, build)
    return Dynamics(solver.solve(_MAX_PASSES, _TOLERANCE / model.time_step), mass_matrix, free)


def _drives(model: SoftModel, position: Numbers, speeds: Numbers, controls: Numbers) -> Numbers:
    """The forces of the joints' springs, dampers and motors."""
    forces = [
        joint.stiffness * (joint.rest - here) - joint.damping * speed
        for joint, here, speed in zip(model.mechanism.joints, position, speeds)
    ]
    for motor, control in zip(model.motors, controls, strict=True):
        state = (1.0, motor.gear * position[motor.joint], motor.gear * speeds[motor.joint])
        force = motor.gain * clip(control, *motor.control_range) + dot(motor.bias, state)
        forces[motor.joint] += motor.gear * clip(force, *motor.force_range)
    return forces


def _body_forces(model: SoftModel, pose: Pose, speeds: Numbers) -> Numbers:
    """Those of gravity, inertia and drag, on the joints."""
    mechanism = model.mechanism
    coasting = pose.coasting_accelerations(speeds)
    forces = [(mechanism.gravity - a) * body.mass for body, a in zip(mechanism.bodies, coasting)]
    torques: list[Number] = [0.0] * len(forces)
    for index, (body, drag) in enumerate(zip(mechanism.bodies, model.drags)):
        velocity = pose.velocity(body.link, pose.centres[index], speeds)
        forces[index] -= velocity * drag.linear
        for axis, factor in drag.axes:
            turned = axis.turned(pose.rotation(body.link))
            speed = velocity.dot(turned)
            forces[index] -= turned * (factor * speed * absolute(speed))
        spin = dot(pose.turns(body.link), speeds)
        torques[index] = -spin * (drag.angular + drag.angular_square * absolute(spin))
    return pose.joint_forces(forces, torques)


class _Touch(NamedTuple):
    centre: Point  # of the sphere of the second shape that is nearest to the first
    normal: Point  # from the first shape to the second
    gap: Number


def _touch(contact: Contact, pose: Pose) -> _Touch:
    first = contact.first
    second = contact.second
    start, end = map(pose.place, second.ends)
    if isinstance(first, Plane):
        return _Touch(start, first.normal, (start - first.point).dot(first.normal) - second.radius)
    first_start, first_end = map(pose.place, first.ends)
    on_first, on_second = nearest_points((first_start, first_end), (start, end))
    normal, distance = unit(on_second - on_first)
    return _Touch(on_second, normal, distance - (first.radius + second.radius))


def _power(x: Number, exponent: int) -> Number:
    return x if exponent == 1 else x * _power(x, exponent - 1)


def _give(softness: Softness, gap: Number) -> tuple[Number, Number]:
    """The acceleration that the spring asks for at this gap, and the softness of its row."""
    depth = softness.margin - gap
    least, most = softness.impedance
    impedance: Number = least
    if most != least:
        share = clip(depth / softness.width, 0.0, 1.0)
        middle = softness.midpoint
        rising = middle * _power(share / middle, softness.power)
        falling = (1 - middle) * _power((1.0 - share) / (1 - middle), softness.power)
        impedance = least + (most - least) * where(share < middle, rising, 1.0 - falling)
    return softness.stiffness * impedance * depth, (1.0 / impedance - 1.0) * softness.inverse_mass


def _limit_constraint(limit: Limit, side: Number, gap: Number, speeds: Numbers) -> Constraint:
    push, softness = _give(limit.softness, gap)
    target = push - limit.softness.damping * side * speeds[limit.joint]
    return Constraint([only_joint(limit.joint, len(speeds), side)], [Row((1.0,), target, softness)])


def _contact_constraint(contact: Contact, touch: _Touch, pose: Pose, speeds: Numbers) -> Constraint:
    """Friction is a pyramid of four edges. The two that leave the plane act as one, on its axis."""
    point = touch.centre - touch.normal * (contact.second.radius + 0.5 * touch.gap)
    first_link = WORLD if isinstance(contact.first, Plane) else contact.first.ends[0].link
    second_link = contact.second.ends[0].link
    pairs = zip(pose.motions(first_link, point), pose.motions(second_link, point))
    motions = [second - first for first, second in pairs]
    push, softness = _give(contact.softness, touch.gap)
    normal = [motion.dot(touch.normal) for motion in motions]
    target = push - contact.softness.damping * dot(normal, speeds)
    if not contact.friction:
        return Constraint([normal], [Row((1.0,), target, softness)])
    tangent = [motion.cross(touch.normal) * contact.friction for motion in motions]
    slip = contact.softness.damping * dot(tangent, speeds)
    rows = [
        Row((1.0, 0.0), target, 0.5 * softness),
        Row((1.0, 1.0), target - slip, softness),
        Row((1.0, -1.0), target + slip, softness),
    ]
    return Constraint([normal, tangent], rows)
