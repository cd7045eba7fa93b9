"""The names of the inputs and outputs of the tasks that ship with Gymnasium and neatgym."""

from typing import NamedTuple

from neatgym.environment.record import EnvRecord
from neatgym.sims.registry import task_id


class KnownNames(NamedTuple):
    """Each is a list of names with spaces between them. Whichever has the right length counts."""

    inputs: str = ""
    outputs: str = ""
    older_inputs: str = ""  # of an earlier version of the task


def _each(pattern: str, parts: str | int) -> str:
    """The pattern filled in with each of some names, or with so many numbers."""
    values = parts.split() if isinstance(parts, str) else range(parts)
    return " ".join(pattern.format(value) for value in values)


def _planar_robot(joints: str) -> KnownNames:
    inputs = f"height angle {joints} vx vz spin {_each('{}_speed', joints)}"
    return KnownNames(inputs, _each("{}_torque", joints))


def _free_robot(joints: str) -> str:
    """The position and the velocity of a body that moves in space, and of its joints."""
    velocity = f"vx vy vz spin_x spin_y spin_z {_each('{}_speed', joints)}"
    return f"height quat_w quat_x quat_y quat_z {joints} {velocity}"


_LANDER = "x y vx vy angle spin right_foot left_foot"
_WALKER = KnownNames(
    f"angle spin vx vy {_each('hip{0} hip{0}_speed knee{0} knee{0}_speed foot{0}', '1 2')} "
    + _each("lidar{}", 10),
    "hip1_motor knee1_motor hip2_motor knee2_motor",
)
_DOUBLE_PENDULUM = "position sin1 sin2 cos1 cos2 speed spin1 spin2 limit_force"
_REACHER = "cos1 cos2 sin1 sin2 target_x target_y spin1 spin2 gap_x gap_y"
_ARM = "shoulder_pan shoulder_lift upper_arm_roll elbow forearm_roll wrist_flex wrist_roll"
_ANT = _free_robot(_each("hip{0} ankle{0}", "1 2 3 4"))
_LEGS = _each("{0}_hip_x {0}_hip_z {0}_hip_y {0}_knee", "right left")
_LIMBS = f"{_LEGS} {_each('{0}_shoulder1 {0}_shoulder2 {0}_elbow', 'right left')}"


def _humanoid_inputs(bodies: int, forces: int) -> str:
    return " ".join(
        (
            _free_robot(f"abdomen_z abdomen_y abdomen_x {_LIMBS}"),
            _each("inertia{}", 10 * bodies),
            _each("body_velocity{}", 6 * bodies),
            _each("motor_force{}", forces),
            _each("contact{}", 6 * bodies),
        )
    )


_HUMANOID = KnownNames(
    _humanoid_inputs(13, 17),
    _each("{}_torque", f"abdomen_y abdomen_z abdomen_x {_LIMBS}"),
    _humanoid_inputs(14, 23),
)
_LAKE = KnownNames(outputs="left down right up")
# By environment id, without its version.
_BY_TASK = {
    "CartPole": KnownNames("position speed angle spin", "push_left push_right"),
    "Pendulum": KnownNames("cos sin spin", "torque"),
    "Acrobot": KnownNames("cos1 sin1 cos2 sin2 spin1 spin2", "torque_minus rest torque_plus"),
    "MountainCar": KnownNames("position speed", "push_left coast push_right"),
    "MountainCarContinuous": KnownNames("position speed", "force"),
    "FrozenLake": _LAKE,
    "FrozenLake8x8": _LAKE,
    "Taxi": KnownNames(outputs="south north east west pick_up drop_off"),
    "LunarLander": KnownNames(_LANDER, "idle left_engine main_engine right_engine"),
    "LunarLanderContinuous": KnownNames(_LANDER, "main_engine side_engines"),
    "BipedalWalker": _WALKER,
    "BipedalWalkerHardcore": _WALKER,
    "InvertedPendulum": KnownNames("position angle speed spin", "force"),
    "InvertedDoublePendulum": KnownNames(
        _DOUBLE_PENDULUM, "force", f"{_DOUBLE_PENDULUM} limit_torque1 limit_torque2"
    ),
    "Swimmer": KnownNames(
        "heading joint1 joint2 vx vy spin joint1_speed joint2_speed", "torque1 torque2"
    ),
    "Reacher": KnownNames(_REACHER, "torque1 torque2", f"{_REACHER} gap_z"),
    "Pusher": KnownNames(
        f"{_ARM} {_each('{}_speed', _ARM)} {_each('{0}_x {0}_y {0}_z', 'hand object goal')}",
        _each("{}_torque", _ARM),
    ),
    "Hopper": _planar_robot("thigh leg foot"),
    "Walker2d": _planar_robot(_each("{0}_thigh {0}_leg {0}_foot", "right left")),
    "HalfCheetah": _planar_robot(_each("{0}_thigh {0}_shin {0}_foot", "back front")),
    "Ant": KnownNames(
        f"{_ANT} {_each('contact{}', 78)}", _each("hip{0}_torque ankle{0}_torque", "4 1 2 3"), _ANT
    ),
    "Humanoid": _HUMANOID,
    "HumanoidStandup": _HUMANOID,
    "neatgym/DoublePole": KnownNames(
        "position speed long_angle long_spin short_angle short_spin", "force"
    ),
    "neatgym/DoublePoleNoVelocity": KnownNames("position long_angle short_angle", "force"),
    "neatgym/MultiPendulum": KnownNames(_each("cos{0} sin{0} spin{0}", 4), _each("torque{}", 4)),
}


def known_names(env: EnvRecord) -> KnownNames:
    if not env.rebuildable:  # a wrapper may have changed what the numbers mean
        return KnownNames()
    task = task_id(env.id, env.kwargs)
    return _BY_TASK.get(task.rpartition("-v")[0], KnownNames())
