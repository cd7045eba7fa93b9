"""Where a mechanism's links are, how they move with its joints, and its inertia."""

from typing import NamedTuple

from neatgym.physics.geometry import ORIGIN, Point, direction
from neatgym.physics.model import WORLD, Marker, Mechanism
from neatgym.physics.vectors import Number, Numbers, dot, plus, sqrt


class _Frame(NamedTuple):
    anchor: Point  # the point of the reference pose that is now at `origin`
    origin: Point
    angle: Number
    rotation: Point
    axis: Point  # of a slide, as it points now
    joints: tuple[int, ...]  # all that move this link


class Pose:
    """The links at given positions of the joints."""

    def __init__(self, mechanism: Mechanism, position: Numbers) -> None:
        self.mechanism = mechanism
        self._frames = {WORLD: _Frame(ORIGIN, ORIGIN, 0.0, Point(1.0, 0.0), ORIGIN, ())}
        for index, joint in enumerate(mechanism.joints):
            parent = self._frames[joint.parent]
            moved = position[index] - joint.reference
            axis = joint.axis.turned(parent.rotation)
            origin = self.place(Marker(joint.parent, joint.anchor)) + axis * moved
            angle = parent.angle + joint.turn * moved
            rotation = direction(angle) if joint.turn else parent.rotation
            joints = (*parent.joints, index)
            self._frames[index] = _Frame(joint.anchor, origin, angle, rotation, axis, joints)
        self.centres = [self.place(Marker(body.link, body.centre)) for body in mechanism.bodies]

    def place(self, marker: Marker) -> Point:
        frame = self._frames[marker.link]
        return frame.origin + (marker.point - frame.anchor).turned(frame.rotation)

    def rotation(self, link: int) -> Point:
        return self._frames[link].rotation

    def motions(self, link: int, point: Point) -> list[Point]:
        """The velocity of a link at a point of the world, for a unit speed of each joint."""
        motions = [ORIGIN] * len(self.mechanism.joints)
        for index in self._frames[link].joints:
            frame = self._frames[index]
            turn = self.mechanism.joints[index].turn
            motions[index] = frame.axis + (point - frame.origin).left() * turn
        return motions

    def jacobian(self, link: int, point: Point, along: Point) -> list[Number]:
        """The part of `motions` in one direction. It also maps a force to those on the joints."""
        return [motion.dot(along) for motion in self.motions(link, point)]

    def turns(self, link: int) -> list[Number]:
        """The angular velocity of a link, for a unit speed of each joint."""
        moving = self._frames[link].joints
        return [joint.turn * (n in moving) for n, joint in enumerate(self.mechanism.joints)]

    def velocity(self, link: int, point: Point, speeds: Numbers) -> Point:
        motions = self.motions(link, point)
        return sum((motion * speed for motion, speed in zip(motions, speeds)), ORIGIN)

    def joint_forces(self, forces: list[Point], torques: Numbers) -> list[Number]:
        """From a force on the centre of each body, and a torque."""
        result: list[Number] = [0.0] * len(self.mechanism.joints)
        for body, centre, force, torque in zip(
            self.mechanism.bodies, self.centres, forces, torques
        ):
            result = plus(result, 1.0, self.jacobian(body.link, centre, force))
            result = plus(result, torque, self.turns(body.link))
        return result

    def coasting_accelerations(self, speeds: Numbers) -> list[Point]:
        """Of each body's centre, if no joint accelerates: the centripetal and Coriolis terms."""
        spins = {link: dot(self.turns(link), speeds) for link in self._frames}
        at_origin = {WORLD: ORIGIN}

        def at(link: int, point: Point) -> Point:
            arm = point - self._frames[link].origin
            return at_origin[link] - arm * (spins[link] * spins[link])

        for index, joint in enumerate(self.mechanism.joints):
            frame = self._frames[index]
            coriolis = frame.axis.left() * (2.0 * spins[joint.parent] * speeds[index])
            at_origin[index] = at(joint.parent, frame.origin) + coriolis
        return [at(body.link, centre) for body, centre in zip(self.mechanism.bodies, self.centres)]

    def mass_matrix(self) -> list[list[Number]]:
        joints = self.mechanism.joints
        size = len(joints)
        matrix: list[list[Number]] = [[0.0] * size for _ in joints]
        for index, joint in enumerate(joints):
            matrix[index][index] = joint.armature
        for body, centre in zip(self.mechanism.bodies, self.centres):
            motions = self.motions(body.link, centre)
            turns = self.turns(body.link)
            for row in self._frames[body.link].joints:
                momentum = motions[row] * body.mass
                for column in range(row, size):
                    entry = matrix[row][column] + body.inertia * turns[row] * turns[column]
                    entry = entry + momentum.x * motions[column].x + momentum.y * motions[column].y
                    matrix[row][column] = entry
                    matrix[column][row] = entry
        return matrix


class Factor:
    """A mass matrix as U Uᵀ, with U upper triangular.

    It is factored from the last joint to the first, so joints on different limbs keep their
    zeros. In the coordinates Uᵀ·v, called whitened here, the mass matrix is the identity.
    """

    def __init__(self, matrix: list[list[Number]]) -> None:
        size = len(matrix)
        upper = [list(row) for row in matrix]
        self._inverse_diagonal: list[Number] = [0.0] * size
        for last in reversed(range(size)):
            inverse = 1.0 / sqrt(upper[last][last])
            self._inverse_diagonal[last] = inverse
            for row in range(last):
                upper[row][last] = upper[row][last] * inverse
            for row in range(last):
                for column in range(row, last):
                    upper[row][column] = upper[row][column] - upper[row][last] * upper[column][last]
        self._upper = upper

    def whiten(self, forces: Numbers) -> list[Number]:
        """U⁻¹·forces: the whitened acceleration that forces on the joints cause."""
        result = list(forces)
        for last in reversed(range(len(result))):
            result[last] = result[last] * self._inverse_diagonal[last]
            for row in range(last):
                result[row] = result[row] - self._upper[row][last] * result[last]
        return result

    def motion(self, whitened: Numbers) -> list[Number]:
        """U⁻ᵀ·whitened: the same acceleration, velocity or displacement, of the joints."""
        result: list[Number] = []
        for column, rest in enumerate(whitened):
            for row in range(column):
                rest = rest - self._upper[row][column] * result[row]
            result.append(rest * self._inverse_diagonal[column])
        return result
