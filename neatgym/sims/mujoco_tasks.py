"""The observations, rewards and endings of Gymnasium's planar MuJoCo tasks, in version 5.

A field that is not set by `from_scene` is the constructor argument of the same name.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

from neatgym.physics import soft_step
from neatgym.physics.geometry import Point, direction
from neatgym.physics.kinematics import Pose
from neatgym.physics.model import Marker, NotModelled
from neatgym.physics.mujoco_scene import Scene
from neatgym.physics.soft_model import Range, SoftModel
from neatgym.physics.soft_step import Derived, State
from neatgym.physics.vector_sim import Draws, Outcome
from neatgym.physics.vectors import (
    Condition,
    Mask,
    Number,
    Numbers,
    absolute,
    all_of,
    clip,
    dot,
    mask,
    sqrt,
    where,
)

_MAX_OBSERVED = 10.0  # some tasks clip the speeds and forces that they show
Result = tuple[Number, Condition]  # the reward, and terminated


def _clipped(numbers: Numbers) -> list[Number]:
    return [clip(x, -_MAX_OBSERVED, _MAX_OBSERVED) for x in numbers]


def _within(x: Number, bounds: Range) -> Mask:
    return mask(x > bounds[0]) & (x < bounds[1])


@dataclass(frozen=True)
class MujocoTask:
    model: SoftModel
    frame_skip: int
    joint_counts: ClassVar[range] = range(1, 100)  # that the task's own code works with
    has_normal_speeds: ClassVar[bool] = False  # at the start; otherwise they are uniform
    info_states: ClassVar[dict[str, int]] = {}

    @classmethod
    def from_scene(cls, scene: Scene) -> dict[str, object]:
        """The fields that are read from the model."""
        return {}

    @property
    def reference(self) -> list[float]:
        return [joint.reference for joint in self.model.mechanism.joints]

    @property
    def has_contacts(self) -> bool:
        return bool(self.model.contacts)

    @property
    def state_size(self) -> int:
        return len(State.at(self.model, self.reference, self.reference).packed())

    def reset(self, draws: Draws) -> tuple[Numbers, Numbers]:
        state = State.at(self.model, *self.start(draws))
        return state.packed(), self.observe(state, Derived(state.position, state.acceleration))

    def step(self, state: Numbers, action: Numbers, live: Mask) -> Outcome:
        before = State.unpacked(self.model, state)
        after, derived = soft_step.advance(self.model, before, action, self.frame_skip, live)
        reward, terminated = self.result(before, after, derived, dot(action, action))
        return Outcome(after.packed(), self.observe(after, derived), reward, terminated)

    def start(self, draws: Draws) -> tuple[Numbers, Numbers]:
        """The first position and speeds."""
        raise NotImplementedError

    def observe(self, state: State, derived: Derived) -> Numbers:
        return [*state.position, *state.speeds]

    def result(self, before: State, after: State, derived: Derived, effort: Number) -> Result:
        """`effort` is the sum of the squares of the action."""
        raise NotImplementedError


@dataclass(frozen=True)
class _NoisyStart(MujocoTask):
    reset_noise_scale: float

    def start(self, draws: Draws) -> tuple[Numbers, Numbers]:
        scale = self.reset_noise_scale
        position = [x + draws.uniform(-scale, scale) for x in self.reference]
        if self.has_normal_speeds:
            return position, [scale * draws.normal() for _ in position]
        return position, [draws.uniform(-scale, scale) for _ in position]


@dataclass(frozen=True)
class _Runner(_NoisyStart):
    """It is paid for the speed of its first joint."""

    forward_reward_weight: float
    ctrl_cost_weight: float
    exclude_current_positions_from_observation: bool
    joint_counts = range(3, 100)
    hidden_joints: ClassVar[int] = 1
    info_states: ClassVar[dict[str, int]] = {"x_position": 0}

    def observe(self, state: State, derived: Derived) -> Numbers:
        first = self.hidden_joints if self.exclude_current_positions_from_observation else 0
        return [*state.position[first:], *state.speeds]

    def result(self, before: State, after: State, derived: Derived, effort: Number) -> Result:
        speed = (after.position[0] - before.position[0]) / (self.model.time_step * self.frame_skip)
        return self.forward_reward_weight * speed - self.ctrl_cost_weight * effort, False


class HalfCheetah(_Runner):
    has_normal_speeds = True


class Swimmer(_Runner):
    hidden_joints = 2
    info_states: ClassVar[dict[str, int]] = {"x_position": 0, "y_position": 1}


@dataclass(frozen=True)
class Walker2d(_Runner):
    healthy_reward: float
    terminate_when_unhealthy: bool
    healthy_z_range: Range
    healthy_angle_range: Range

    def observe(self, state: State, derived: Derived) -> Numbers:
        return super().observe(state._replace(speeds=_clipped(state.speeds)), derived)

    def is_healthy(self, state: State) -> Mask:
        _, height, angle, *_ = state.position
        return _within(height, self.healthy_z_range) & _within(angle, self.healthy_angle_range)

    def result(self, before: State, after: State, derived: Derived, effort: Number) -> Result:
        reward, _ = super().result(before, after, derived, effort)
        healthy = self.is_healthy(after)
        terminated = ~healthy & bool(self.terminate_when_unhealthy)
        return reward + where(healthy, self.healthy_reward, 0.0), terminated


@dataclass(frozen=True)
class Hopper(Walker2d):
    healthy_state_range: Range

    def is_healthy(self, state: State) -> Mask:
        numbers = [*state.position[2:], *state.speeds]
        in_range = all_of(_within(x, self.healthy_state_range) for x in numbers)
        return super().is_healthy(state) & in_range


class InvertedPendulum(_NoisyStart):
    joint_counts = range(2, 3)

    def result(self, before: State, after: State, derived: Derived, effort: Number) -> Result:
        upright = mask(absolute(after.position[1]) <= 0.2)
        return where(upright, 1.0, 0.0), ~upright


@dataclass(frozen=True)
class InvertedDoublePendulum(_NoisyStart):
    healthy_reward: float
    tip: Marker
    joint_counts = range(3, 4)
    has_normal_speeds = True

    @classmethod
    def from_scene(cls, scene: Scene) -> dict[str, object]:
        if scene.axes != (0, 2) or not scene.model.nsite:
            raise NotModelled("its model has no site that moves in the xz plane")
        return {"tip": scene.marker(scene.model.site_bodyid[0], scene.data.site_xpos[0])}

    def observe(self, state: State, derived: Derived) -> Numbers:
        cart, *angles = state.position
        poles = [direction(angle) for angle in angles]
        clipped = _clipped([*state.speeds, derived.constraint_forces[0]])
        return [cart, *(pole.y for pole in poles), *(pole.x for pole in poles), *clipped]

    def result(self, before: State, after: State, derived: Derived, effort: Number) -> Result:
        tip = Pose(self.model.mechanism, derived.position).place(self.tip)
        _, lower, upper = after.speeds
        errors = [tip.x, tip.y - 2.0, lower, upper]
        penalty = dot([0.01, 1.0, 0.001, 0.005], [error * error for error in errors])
        fallen = tip.y <= 1.0
        return where(fallen, 0.0, self.healthy_reward) - penalty, fallen


@dataclass(frozen=True)
class Reacher(MujocoTask):
    """The last two joints place the target."""

    reward_dist_weight: float
    reward_control_weight: float
    fingertip: Marker
    target: Marker
    height: float  # of the fingertip above the target
    joint_counts = range(4, 5)

    @classmethod
    def from_scene(cls, scene: Scene) -> dict[str, object]:
        if scene.axes != (0, 1):
            raise NotModelled("its model does not move in the xy plane")
        fingertip = scene.data.body("fingertip")
        target = scene.data.body("target")
        return {
            "fingertip": scene.marker(fingertip.id, fingertip.xpos),
            "target": scene.marker(target.id, target.xpos),
            "height": float(fingertip.xpos[2] - target.xpos[2]),
        }

    def start(self, draws: Draws) -> tuple[Numbers, Numbers]:
        angles = [x + draws.uniform(-0.1, 0.1) for x in self.reference[:2]]
        speeds = [draws.uniform(-0.005, 0.005) for _ in angles]
        goal = direction(draws.uniform(-math.pi, math.pi)) * (0.2 * sqrt(draws.uniform(0, 1)))
        return [*angles, goal.x, goal.y], [*speeds, 0.0, 0.0]

    def _miss(self, derived: Derived) -> Point:
        pose = Pose(self.model.mechanism, derived.position)
        return pose.place(self.fingertip) - pose.place(self.target)

    def observe(self, state: State, derived: Derived) -> Numbers:
        arms = [direction(angle) for angle in state.position[:2]]
        angles = [*(arm.x for arm in arms), *(arm.y for arm in arms)]
        miss = self._miss(derived)
        return [*angles, *state.position[2:], *state.speeds[:2], miss.x, miss.y]

    def result(self, before: State, after: State, derived: Derived, effort: Number) -> Result:
        miss = self._miss(derived)
        distance = sqrt(miss.dot(miss) + self.height**2)
        return -self.reward_dist_weight * distance - self.reward_control_weight * effort, False
