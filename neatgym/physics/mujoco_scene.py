"""A MuJoCo model in its reference pose, as seen in the plane that it moves in."""

import mujoco
import numpy as np

from neatgym.physics.geometry import Point
from neatgym.physics.model import WORLD, Marker, NotModelled

TOLERANCE = 1e-6
# For each axis of the world that is normal to the plane, the two that become x and y.
_PLANES = {1: (0, 2), 2: (0, 1), 0: (1, 2)}
_DIGITS = 12  # rounding makes exact zeros of those that rotations have blurred


class Scene:
    """Attribute `normal` is the axis about which a positive angle of the plane turns.

    Raises:
        NotModelled: The joints do not keep to a plane of the world's axes.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        self.model = model
        self.data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, self.data)
        self.is_hinge = model.jnt_type == int(mujoco.mjtJoint.mjJNT_HINGE)
        for normal, axes in _PLANES.items():
            along = np.abs(self.data.xaxis[:, normal])
            if np.allclose(along, self.is_hinge, rtol=0, atol=TOLERANCE):
                self.axes = axes
                self.normal = np.cross(*np.eye(3)[list(axes)])
                return
        raise NotModelled("its joints do not all move in the xy, xz or yz plane")

    def point(self, xyz: np.ndarray) -> Point:
        return Point(*(round(float(xyz[axis]), _DIGITS) for axis in self.axes))

    def link(self, body: int) -> int:
        """The last joint that moves a body."""
        welded = self.model.body_weldid[body]
        count = self.model.body_jntnum[welded]
        return int(self.model.body_jntadr[welded] + count - 1) if count else WORLD

    def marker(self, body: int, xyz: np.ndarray) -> Marker:
        return Marker(self.link(body), self.point(xyz))
