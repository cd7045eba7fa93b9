"""Reads a `SoftModel` from MuJoCo's `MjModel`."""

import math
from dataclasses import replace

import mujoco
import numpy as np

from neatgym.physics.geometry import ORIGIN
from neatgym.physics.kinematics import Pose
from neatgym.physics.model import WORLD, Body, Joint, Mechanism
from neatgym.physics.mujoco_contacts import read_contacts, read_softness
from neatgym.physics.mujoco_scene import Scene
from neatgym.physics.mujoco_support import require_supported, unsupported
from neatgym.physics.soft_model import Drag, Integrator, Limit, Motor, Range, SoftModel

# The midpoint rule replaces Runge-Kutta if the time step times the fastest rate is below this.
_SHORT_STEP = 0.3


def open_scene(model: mujoco.MjModel) -> Scene:
    require_supported(model)
    return Scene(model)


def read_model(scene: Scene) -> SoftModel:
    """Raises NotModelled if MuJoCo would simulate anything that is left out here."""
    model = scene.model
    moving = [n for n in range(model.nbody) if scene.link(n) != WORLD and model.body_mass[n] > 0]
    mechanism = Mechanism(
        joints=tuple(_joint(scene, index) for index in range(model.njnt)),
        bodies=tuple(_body(scene, body) for body in moving),
        gravity=scene.point(model.opt.gravity),
    )
    has_fluid = model.opt.density > 0 or model.opt.viscosity > 0
    loaded = SoftModel(
        mechanism=mechanism,
        motors=tuple(_motor(model, index) for index in range(model.nu)),
        limits=tuple(_limit(model, int(index)) for index in np.flatnonzero(model.jnt_limited)),
        contacts=read_contacts(scene),
        drags=tuple(_drag(scene, body) for body in moving) if has_fluid else (),
        time_step=float(model.opt.timestep),
        integrator=Integrator.EULER,
    )
    if model.opt.integrator == int(mujoco.mjtIntegrator.mjINT_EULER):
        return loaded
    is_short = not has_fluid and loaded.time_step * _fastest_rate(loaded) < _SHORT_STEP
    return replace(loaded, integrator=Integrator.MIDPOINT if is_short else Integrator.RUNGE_KUTTA)


def _range(is_limited: bool, bounds: np.ndarray) -> Range:
    return (float(bounds[0]), float(bounds[1])) if is_limited else (-math.inf, math.inf)


def _joint(scene: Scene, index: int) -> Joint:
    model = scene.model
    axis = scene.data.xaxis[index]
    low, high = _range(model.jnt_limited[index], model.jnt_range[index])
    return Joint(
        parent=int(model.dof_parentid[index]),
        anchor=scene.point(scene.data.xanchor[index]),
        turn=float(np.rint(axis @ scene.normal)),
        axis=ORIGIN if scene.is_hinge[index] else scene.point(axis),
        reference=float(model.qpos0[index]),
        low=low,
        high=high,
        armature=float(model.dof_armature[index]),
        damping=float(model.dof_damping[index]),
        stiffness=float(model.jnt_stiffness[index]),
        rest=float(model.qpos_spring[index]),
    )


def _principal_axes(scene: Scene, body: int) -> np.ndarray:
    """One in each row."""
    return scene.data.ximat[body].reshape(3, 3).T


def _body(scene: Scene, body: int) -> Body:
    model = scene.model
    inertia = (_principal_axes(scene, body) @ scene.normal) ** 2 @ model.body_inertia[body]
    centre = scene.point(scene.data.xipos[body])
    return Body(scene.link(body), centre, float(model.body_mass[body]), float(inertia))


def _limit(model: mujoco.MjModel, index: int) -> Limit:
    margin = model.jnt_margin[index]
    if 2 * margin >= np.ptp(model.jnt_range[index]):
        raise unsupported("a joint whose two limits act at once")
    solref = model.jnt_solref[index]
    solimp = model.jnt_solimp[index]
    return Limit(index, read_softness(model, solref, solimp, margin, model.dof_invweight0[index]))


def _motor(model: mujoco.MjModel, index: int) -> Motor:
    bias = model.actuator_biasprm[index, :3] if model.actuator_biastype[index] else np.zeros(3)
    return Motor(
        joint=int(model.actuator_trnid[index, 0]),
        gear=float(model.actuator_gear[index, 0]),
        gain=float(model.actuator_gainprm[index, 0]),
        bias=tuple(bias.tolist()),
        control_range=_range(model.actuator_ctrllimited[index], model.actuator_ctrlrange[index]),
        force_range=_range(model.actuator_forcelimited[index], model.actuator_forcerange[index]),
    )


def _drag(scene: Scene, body: int) -> Drag:
    """MuJoCo takes a body for the box that has its inertia, and for viscosity for a sphere."""
    model = scene.model
    density = model.opt.density
    viscosity = model.opt.viscosity
    inertia = model.body_inertia[body]
    sides = np.sqrt(np.maximum(inertia.sum() - 2 * inertia, 0) * 6 / model.body_mass[body])
    next_sides = np.roll(sides, 1)
    last_sides = np.roll(sides, 2)
    axes = _principal_axes(scene, body)
    factors = 0.5 * density * next_sides * last_sides
    spin_factors = density * sides * (next_sides**4 + last_sides**4) / 64
    return Drag(
        linear=float(3 * math.pi * sides.mean() * viscosity),
        axes=tuple(zip(map(scene.point, axes), factors.tolist())),
        angular=float(math.pi * sides.mean() ** 3 * viscosity),
        angular_square=float(spin_factors @ np.abs(axes @ scene.normal) ** 3),
    )


def _fastest_rate(model: SoftModel) -> float:
    """Of any damper, spring, servo, contact or limit, in the reference pose and per second."""
    joints = model.mechanism.joints
    pose = Pose(model.mechanism, [joint.reference for joint in joints])
    mobility = np.diag(np.linalg.inv(np.array(pose.mass_matrix(), float)))
    stiffness = np.array([joint.stiffness for joint in joints])
    damping = np.array([joint.damping for joint in joints])
    for motor in model.motors:
        stiffness[motor.joint] += abs(motor.bias[1]) * motor.gear**2
        damping[motor.joint] += abs(motor.bias[2]) * motor.gear**2
    rates = [*np.abs(mobility * damping), *np.sqrt(np.abs(mobility * stiffness))]
    of_limits = [limit.softness for limit in model.limits]
    for softness in of_limits + [contact.softness for contact in model.contacts]:
        rates += [softness.damping, math.sqrt(abs(softness.stiffness))]
    return max(rates)
