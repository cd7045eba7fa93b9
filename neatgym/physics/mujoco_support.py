"""Refuses the parts of MuJoCo that the compiled physics does not have."""

import mujoco
import numpy as np

from neatgym.physics.model import NotModelled

MAX_JOINTS = 16

# Fields of MjModel that must be zero. One that an older MuJoCo lacks counts as zero.
_ABSENT = {
    "neq": "equality constraints",
    "ntendon": "tendons",
    "nflex": "flexible bodies",
    "nplugin": "plugins",
    "npair": "explicit contact pairs",
    "nmocap": "motion capture bodies",
    "nplastic": "plastic springs",
    "na": "actuators with a state",
    "body_gravcomp": "gravity compensation",
    "dof_frictionloss": "dry friction in a joint",
    "dof_dampingpoly": "nonlinear damping",
    "jnt_stiffnesspoly": "nonlinear springs",
    "jnt_actfrclimited": "a limit on the actuators' force on a joint",
    "geom_fluid": "the ellipsoid model of a fluid",
    "geom_gap": "a contact gap",
    "geom_adhesion": "adhesion",
    "geom_surfacevel": "moving surfaces",
    "actuator_trntype": "an actuator that does not act on a joint",
    "actuator_gaintype": "an actuator whose gain is not fixed",
    "actuator_armature": "an actuator with armature",
    "actuator_damping": "an actuator with damping",
    "actuator_dampingpoly": "an actuator with damping",
    "actuator_delay": "an actuator with a delay",
}
# The same for its options.
_ABSENT_OPTIONS = {
    "cone": "elliptic friction cones",
    "wind": "wind",
    "noslip_iterations": "the no-slip solver",
    "disableflags": "an option flag",
    "enableflags": "an option flag",
    "disableactuator": "disabled actuators",
    "solmix": "another rule for mixing contact parameters",
    "fricmix": "another rule for mixing friction",
}
_INTEGRATORS = (mujoco.mjtIntegrator.mjINT_EULER, mujoco.mjtIntegrator.mjINT_RK4)
_JOINTS = (mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE)


def unsupported(what: str) -> NotModelled:
    return NotModelled(f"its model has {what}, which the compiled physics does not have")


def require_supported(model: mujoco.MjModel) -> None:
    """Checks all but the geometry: that the motion is planar, and which shapes can touch."""
    for owner, fields in ((model, _ABSENT), (model.opt, _ABSENT_OPTIONS)):
        for name, what in fields.items():
            if np.any(getattr(owner, name, 0)):
                raise unsupported(what)
    if not np.isin(model.jnt_type, _JOINTS).all():
        raise unsupported("a free or ball joint")
    if not 0 < model.njnt <= MAX_JOINTS:
        raise NotModelled(f"the compiled physics takes 1 to {MAX_JOINTS} joints, not {model.njnt}")
    if model.opt.integrator not in map(int, _INTEGRATORS):
        raise unsupported("an implicit integrator")
    if np.any(model.actuator_biastype > int(mujoco.mjtBias.mjBIAS_AFFINE)):
        raise unsupported("an actuator whose bias is not affine")
    if model.opt.impratio != 1:
        raise unsupported("an impratio other than 1")
