"""A model of Gymnasium's BipedalWalker, which runs on Box2D. docs/physics.md says how close.

Its terrains and first states are those of the original's own `reset`. They are read once, when
the model is compiled, and an episode draws one of each.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from gymnasium.envs.box2d import bipedal_walker as original

from neatgym.physics import rigid_step
from neatgym.physics.box2d_loader import Assembly
from neatgym.physics.geometry import Point
from neatgym.physics.model import refuse_unknown
from neatgym.physics.rigid_model import TOUCHING, Polygon, RigidModel, Touch, touches_of
from neatgym.physics.rigid_positions import STRIKING
from neatgym.physics.rigid_step import (
    BODY_NUMBERS,
    Contacts,
    Drive,
    State,
    hinge_angle,
    impulse_count,
)
from neatgym.physics.table import Table
from neatgym.physics.terrain import MARGIN, Grid, Terrain
from neatgym.physics.vector_sim import Draws, Outcome, VectorSim
from neatgym.physics.vectors import (
    Mask,
    Number,
    Numbers,
    absolute,
    any_of,
    at_most,
    equal,
    floor,
    mask,
    total,
    where,
)

N_TERRAINS = 1024
FIRST_SEED = 2**29  # of the resets that are read; no run validates or tests on these
_FINISH = (original.TERRAIN_LENGTH - original.TERRAIN_GRASS) * original.TERRAIN_STEP
_RAY_ANGLES = [0.15 * index for index in range(10)]
_SPEEDS = [original.SPEED_HIP, original.SPEED_KNEE] * 2
_CELLS = 4  # the most that a leg can touch at once


class Foot(NamedTuple):
    flag: Number  # 1 if the observation says that it is down
    cells: Numbers  # 1 for each that its lower leg touches, by its number modulo _CELLS


_STANDING = Foot(1.0, [0.0] * _CELLS)


def _assembly_of(env: original.BipedalWalker) -> Assembly:
    return Assembly(env.hull, env.joints)


def state_of(env: original.BipedalWalker) -> np.ndarray:
    """The first numbers of the model's state, in an episode whose terrain the model has."""
    return np.array([env.np_random_seed - FIRST_SEED, *_assembly_of(env).numbers()])


def _heights(env: original.BipedalWalker) -> np.ndarray:
    """(vertices, Grid.sides), with the margins that a table needs."""
    heights = np.repeat(np.array(env.terrain_y)[:, None], 1 + bool(env.hardcore), axis=1)
    for obstacle in env.terrain[original.TERRAIN_LENGTH - 1 :]:
        x, y = np.transpose(obstacle.fixtures[0].shape.vertices)
        first, last = np.rint(np.array([x.min(), x.max()]) / original.TERRAIN_STEP).astype(int)
        for covered in (heights[first + 1 : last + 1, 0], heights[first:last, 1]):
            np.maximum(covered, y.max(), out=covered)
    return np.pad(heights, ((MARGIN, MARGIN), (0, 0)), "edge")


@functools.cache
def _resets(hardcore: bool) -> tuple[np.ndarray, np.ndarray]:
    """The heights of each terrain, and the bodies at each start."""
    env = original.BipedalWalker(hardcore=hardcore)
    heights = []
    starts = []
    for seed in range(FIRST_SEED, FIRST_SEED + N_TERRAINS):
        env.reset(seed=seed)
        heights.append(_heights(env))
        starts.append(_assembly_of(env).numbers())
    return np.array(heights), np.array(starts)


@dataclass(frozen=True)
class Walker:
    """Its state is the number of its terrain, the physics, and the two feet."""

    model: RigidModel
    hull: Polygon
    hull_origin: Point  # from its centre
    lower_legs: tuple[int, ...]  # their bodies
    has_contacts = True
    info_states = None

    @property
    def state_size(self) -> int:
        bodies = BODY_NUMBERS * len(self.model.mechanism.bodies)
        return 1 + bodies + impulse_count(self.model) + 2 * (1 + _CELLS)

    def reset(self, draws: Draws) -> tuple[Numbers, Numbers]:
        _, starts = _resets(self.model.ground.has_walls)
        number = floor(draws.uniform(0, N_TERRAINS))
        size = starts.shape[1]
        start = Table(starts).read(floor(draws.uniform(0, N_TERRAINS)) * size, size)
        state = State.unpacked(self.model, [*start, *[0.0] * impulse_count(self.model)])
        feet = [_STANDING] * 2
        return _packed(number, state, feet), self._observe(state, feet, self._terrain(number))

    def step(self, state: Numbers, action: Numbers, live: Mask) -> Outcome:
        size = 1 + _CELLS
        number = state[0]
        before = State.unpacked(self.model, state[1 : -2 * size])
        feet = [Foot(part[0], part[1:]) for part in (state[-2 * size : -size], state[-size:])]
        terrain = self._terrain(number)
        torques = [original.MOTORS_TORQUE * at_most(absolute(x), 1.0) for x in action]
        speeds = [where(x > 0.0, speed, -speed) for x, speed in zip(action, _SPEEDS)]
        drives = [Drive(*pair) for pair in zip(speeds, torques)]
        after, contacts = rigid_step.advance(self.model, before, drives, terrain, live)
        feet = [_next_foot(foot, contacts[body]) for foot, body in zip(feet, self.lower_legs)]

        near_hull = touches_of(self.hull, after.placements[0], terrain)
        x = self._hull_position(after).x
        failed = any_of(touch.gap.size < STRIKING for touch in near_hull) | (x < 0.0)
        reward = self._shaping(after) - self._shaping(before) - 0.00035 * total(torques)
        return Outcome(
            _packed(number, after, feet),
            self._observe(after, feet, terrain),
            where(failed, -100.0, reward),
            failed | (x > _FINISH),
        )

    def _terrain(self, number: Number) -> Terrain:
        grid = self.model.ground
        heights, _ = _resets(grid.has_walls)
        return Terrain(grid, Table(heights), number * heights.shape[1] + MARGIN)

    def _hull_position(self, state: State) -> Point:
        return state.placements[0].in_world(self.hull_origin)

    def _shaping(self, state: State) -> Number:
        tilt = absolute(state.placements[0].angle)
        return 130 / original.SCALE * self._hull_position(state).x - 5 * tilt

    def _observe(self, state: State, feet: list[Foot], terrain: Terrain) -> Numbers:
        velocity, spin = state.motions[0]
        velocity *= 0.3 / original.SCALE / original.FPS
        observation = [state.placements[0].angle, 2 / original.FPS * spin]
        observation += [original.VIEWPORT_W * velocity.x, original.VIEWPORT_H * velocity.y]
        joints = []
        for hinge, top_speed in zip(self.model.hinges, _SPEEDS):
            speed = state.motions[hinge.child].spin - state.motions[hinge.parent].spin
            joints.append((hinge_angle(self.model, hinge, state), speed / top_speed))
        for hip, (knee, knee_speed), foot in zip(joints[0::2], joints[1::2], feet):
            observation += [*hip, knee + 1.0, knee_speed, foot.flag]
        lengths = terrain.ray_lengths(self._hull_position(state), _RAY_ANGLES, original.LIDAR_RANGE)
        return observation + [length / original.LIDAR_RANGE for length in lengths]


def _packed(terrain: Number, state: State, feet: list[Foot]) -> Numbers:
    return [terrain, *state.packed(), *(x for foot in feet for x in (foot.flag, *foot.cells))]


def _cells_touched(touches: list[Touch], sizes: Numbers) -> list[Mask]:
    remainders = [
        where(size < TOUCHING, cell - _CELLS * floor(cell / _CELLS), -1.0)
        for touch, size in zip(touches, sizes)
        for cell in touch.gap.cells
    ]
    return [any_of(equal(rest, n) for rest in remainders) for n in range(_CELLS)]


def _next_foot(foot: Foot, contacts: Contacts) -> Foot:
    """The original clears a flag when the leg leaves any cell, even if it stays on another."""
    touches, struck_sizes = contacts
    earlier = [mask(cell > 0.0) for cell in foot.cells]
    resting = _cells_touched(touches, [touch.gap.size for touch in touches])
    pushed = [where(at.can_push, size, 1.0) for at, size in zip(touches, struck_sizes)]
    struck = _cells_touched(touches, pushed)
    flag = foot.flag
    for gained, lost, value in ((resting, earlier, 1), (earlier, resting, 0), (struck, resting, 1)):
        flag = where(any_of(new & ~old for new, old in zip(gained, lost)), value, flag)
    return Foot(flag, [where(a | b, 1.0, 0.0) for a, b in zip(resting, struck)])


def build(env: original.BipedalWalker, arguments: Mapping[str, object]) -> VectorSim:
    """The model of an environment. `hardcore` is read from it, and need not be among these."""
    refuse_unknown(arguments, ())
    env.reset(seed=0)
    assert env.hull is not None
    assembly = _assembly_of(env)
    model = RigidModel(
        mechanism=assembly.mechanism(),
        hinges=assembly.hinges,
        shapes=tuple(assembly.polygon(leg, original.FRICTION) for leg in env.legs),
        ground=Grid(original.TERRAIN_LENGTH, original.TERRAIN_STEP, has_walls=bool(env.hardcore)),
        time_step=1 / original.FPS,
    )
    walker = Walker(
        model,
        hull=assembly.polygon(env.hull, original.FRICTION),
        hull_origin=Point(*env.hull.localCenter) * -1.0,
        lower_legs=tuple(assembly.index(leg) for leg in env.legs[1::2]),
    )
    return VectorSim.of(walker, env)
