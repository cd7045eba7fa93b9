"""Reads a `RigidModel` and its state from Box2D's bodies and revolute joints."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from neatgym.physics.geometry import ORIGIN, Point
from neatgym.physics.model import WORLD, Body, Joint, Marker, Mechanism
from neatgym.physics.rigid_model import Hinge, Polygon

# Box2D has no type annotations.
Box2dBody: TypeAlias = Any
Box2dJoint: TypeAlias = Any

_ROOT_JOINTS = 3


class Assembly:
    """A free body, and joints that each add their second body to one that came before.

    The model's joints are the x, y and angle of the root's centre, and then the given ones. In
    its reference pose no body is turned.
    """

    def __init__(self, root: Box2dBody, hinges: Sequence[Box2dJoint]) -> None:
        self._hinges = hinges
        self._bodies = [root, *(hinge.bodyB for hinge in hinges)]
        self._origins = [ORIGIN - Point(*root.localCenter)]
        self._joints = [
            Joint(WORLD, ORIGIN, 0.0, Point(1.0, 0.0)),
            Joint(0, ORIGIN, 0.0, Point(0.0, 1.0)),
            Joint(1, ORIGIN, 1.0, ORIGIN),
        ]
        for hinge in hinges:
            parent = self._marker(hinge.bodyA, hinge.GetLocalAnchorA())
            self._origins.append(parent.point - Point(*hinge.GetLocalAnchorB()))
            reference = -hinge.GetReferenceAngle()
            joint = Joint(parent.link, parent.point, 1.0, ORIGIN, reference, *hinge.limits)
            self._joints.append(joint)

    @property
    def hinges(self) -> tuple[Hinge, ...]:
        return tuple(
            Hinge(joint, self.index(hinge.bodyA), self.index(hinge.bodyB))
            for joint, hinge in enumerate(self._hinges, _ROOT_JOINTS)
        )

    def index(self, body: Box2dBody) -> int:
        return self._bodies.index(body)

    def _marker(self, body: Box2dBody, local: Sequence[float]) -> Marker:
        index = self.index(body)
        return Marker(_ROOT_JOINTS - 1 + index, self._origins[index] + Point(*local))

    def mechanism(self) -> Mechanism:
        bodies = []
        for body in self._bodies:
            centre = self._marker(body, body.localCenter)
            inertia = body.inertia - body.mass * body.localCenter.lengthSquared
            bodies.append(Body(centre.link, centre.point, body.mass, inertia))
        return Mechanism(tuple(self._joints), tuple(bodies), Point(*self._bodies[0].world.gravity))

    def polygon(self, body: Box2dBody, ground_friction: float) -> Polygon:
        """Of a body that has one fixture."""
        (fixture,) = body.fixtures
        centre = Point(*body.localCenter)
        corners = [Point(*vertex) - centre for vertex in fixture.shape.vertices]
        radius = max(math.dist(vertex, body.localCenter) for vertex in fixture.shape.vertices)
        friction = math.sqrt(fixture.friction * ground_friction)
        return Polygon(self.index(body), tuple(corners), friction, radius)

    def numbers(self) -> list[float]:
        """The bodies' part of a packed `State`."""
        return [
            number
            for body in self._bodies
            for number in (
                *body.worldCenter,
                body.angle,
                *body.linearVelocity,
                body.angularVelocity,
            )
        ]
