"""A model of Gymnasium's LunarLander, which runs on Box2D. docs/environments.md says how close.

It draws random numbers in the same order as the original, so tests can feed both one stream.
The state is, by index: 0-2 the centre of mass and the angle; 3-5 their speeds; 6-7 each foot's
contact flag; 8-9 each leg's fold; 10-13 the feet's last impulses; 14 steps at rest; 15 the last
shaping value; 16-17 the clocks of wind and turbulence; 18-19 the piece of terrain under each
foot that is down; 20-30 the terrain.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from neatgym.compiler.sim import Sim, box
from neatgym.sims.lander_ground import (
    CAUGHT,
    CENTRE,
    INERTIA,
    MASS,
    PAD,
    TIME_STEP,
    TOUCHING,
    both_feet,
    hull_gap,
    lifting,
    meet,
    nearby,
    pushed,
    terrain,
)

HALF_WIDTH, HALF_HEIGHT = 10.0, 20 / 3
HULL_CENTRE = 0.1013 - CENTRE  # the hull's own centre of mass, above the craft's
FOLD_LIFT = 0.0122  # how far folding a leg by one radian raises the centre of mass
MAIN_POWER, SIDE_POWER = 13.0, 0.6
ALOFT = -99.0  # in place of a piece of terrain
# Box2D's own limit on speed is 0.01. The model's two solver passes halve the jitter of a craft that
# holds a slope with bursts of an engine, so with that limit it would rest where Box2D's does not.
STILL_SPEED, STILL_SPIN, STEPS_TO_REST = 0.005, math.radians(2), 25


def reset(rng: Any, params: Any) -> tuple:
    heights = terrain(rng)
    vx, vy = (
        rng.uniform(-1e3, 1e3) * (TIME_STEP / MASS),
        rng.uniform(-1e3, 1e3) * (TIME_STEP / MASS),
    )
    clocks = 0.0, 0.0
    if params.enable_wind:
        clocks = 1.0 * rng.integers(-9999, 9999), 1.0 * rng.integers(-9999, 9999)
    wind, turbulence = gusts(clocks, params)
    _ = rng.random(), rng.random()  # the original takes one idle step
    vx, vy = vx + wind * (TIME_STEP / MASS), vy + params.gravity * TIME_STEP
    # In that step Box2D snaps the legs onto their hinges, which turns and lifts the hull.
    # These factors are fitted to it.
    spin = -0.1125 * vx + 0.96 * turbulence * (TIME_STEP / INERTIA)
    body = (
        HALF_WIDTH + TIME_STEP * vx,
        13.4300 + TIME_STEP * vy,
        -0.002 * vx,
        vx,
        vy,
        spin,
        0.0,
        0.0,
    )
    legs = 0.14, 0.14, 0.0, 0.0, 0.0, 0.0
    return (
        body
        + legs
        + (0.0, shaping(body, params), clocks[0] + 1, clocks[1] + 1, ALOFT, ALOFT)
        + heights
    )


def observe(state: tuple, params: Any) -> tuple:
    x, y, angle, vx, vy, spin = state[:6]
    sine, cosine = math.sin(angle), math.cos(angle)
    return (
        (x + CENTRE * sine - HALF_WIDTH) * (1 / HALF_WIDTH),
        (y - CENTRE * cosine - (PAD + 0.6)) * (1 / HALF_HEIGHT),
        (vx - spin * HULL_CENTRE * cosine) * (HALF_WIDTH * TIME_STEP),
        (vy - spin * HULL_CENTRE * sine) * (HALF_HEIGHT * TIME_STEP),
        angle,
        spin * (20 * TIME_STEP),
        state[6],
        state[7],
    )


def shaping(body: tuple, params: Any) -> float:
    x, y, vx, vy, angle, _, right, left = observe(body, params)
    away = math.sqrt(x * x + y * y) + math.sqrt(vx * vx + vy * vy) + abs(angle)
    return 10 * (right + left) - 100 * away


def _gust(clock: float) -> float:
    return math.tanh(math.sin(0.02 * clock) + math.sin(0.01 * math.pi * clock))


def gusts(clocks: tuple, params: Any) -> tuple:
    """The wind's force and the turbulence's torque."""
    if params.enable_wind:
        return _gust(clocks[0]) * params.wind_power, _gust(clocks[1]) * params.turbulence_power
    return 0.0, 0.0


def fired(motion: tuple, attitude: tuple, main: float, side: float, rng: Any) -> tuple:
    """(vx, vy, spin) after the engines' impulses. `side` has the sign of its direction."""
    sine, cosine, centre = attitude
    along, across = rng.uniform(-1 / 30, 1 / 30), rng.uniform(-1 / 30, 1 / 30)
    drop, reach = 4 / 30 + 2 * along, 3 * across + (12 / 30 if side > 0 else -12 / 30)
    main_x, main_y = sine * drop - cosine * across, -cosine * drop - sine * across
    side_x, side_y = sine * along - cosine * reach, -cosine * along - sine * reach
    main, side = -MAIN_POWER * main, -SIDE_POWER * abs(side)
    # Each impulse lies along its own offset, so only the rest of its lever turns the craft.
    turning = main * centre * (sine * main_y + cosine * main_x)
    turning += side * ((centre - 17 / 30) * sine * side_y + (centre - 14 / 30) * cosine * side_x)
    return (
        motion[0] + (main * main_x + side * side_x) * (1 / MASS),
        motion[1] + (main * main_y + side * side_y) * (1 / MASS),
        motion[2] + turning * (1 / INERTIA),
    )


def fly(state: tuple, main: float, side: float, rng: Any, params: Any) -> tuple:
    x, y, angle, vx, vy, spin = state[:6]
    sine, cosine = math.sin(angle), math.cos(angle)
    aloft = 1.0 if state[6] + state[7] == 0 else 0.0
    wind, turbulence = gusts(state[16:18], params)
    vx += aloft * wind * (TIME_STEP / MASS)
    raised = FOLD_LIFT * (state[8] + state[9])
    spin += aloft * (turbulence - wind * (HULL_CENTRE - raised) * cosine) * (TIME_STEP / INERTIA)
    motion = vx, vy + params.gravity * TIME_STEP, spin
    motion = fired(motion, (sine, cosine, CENTRE + raised), main, side, rng)

    pose = x + CENTRE * sine, y - CENTRE * cosine, sine, cosine
    ground = nearby(state[20:], pose[0])
    right_gap, right_piece, right_fold, right = meet(ground, pose, 1.0, state[8])
    left_gap, left_piece, left_fold, left = meet(ground, pose, -1.0, state[9])
    # Starting from the last step's impulses lets two passes bring the craft to a true rest.
    on_right, on_left = state[10:12], state[12:14]
    motion = pushed(pushed(motion, right, on_right[0], on_right[1]), left, on_left[0], on_left[1])
    guess = both_feet(right, left, (motion, on_right, on_left))
    motion, on_right, on_left = both_feet(right, left, guess)

    vx, vy, spin = motion
    body = (x + TIME_STEP * vx, y + TIME_STEP * vy, angle + TIME_STEP * spin) + motion
    right_piece = right_piece if _touches(right_gap, lifting(motion, right)) else ALOFT
    left_piece = left_piece if _touches(left_gap, lifting(motion, left)) else ALOFT
    body += _flag(state[6], state[18], right_piece), _flag(state[7], state[19], left_piece)
    still = vx * vx + vy * vy < STILL_SPEED * STILL_SPEED and abs(spin) < STILL_SPIN
    rested, shaped = state[14] + 1 if still else 0.0, shaping(body, params)
    lost = _touches(hull_gap(ground, pose), vy) or abs(observe(body, params)[0]) >= 1
    reward = -100.0 if lost else shaped - state[15] - 0.3 * main - 0.03 * abs(side)
    legs = (right_fold, left_fold) + on_right + on_left
    clocks = state[16] + aloft, state[17] + aloft
    state = body + legs + (rested, shaped) + clocks + (right_piece, left_piece) + state[20:]
    return state, 100.0 if rested > STEPS_TO_REST else reward, lost or rested > STEPS_TO_REST


def _touches(gap: float, speed: float) -> bool:
    return gap < TOUCHING or gap + TIME_STEP * speed < CAUGHT


def _flag(flag: float, last_piece: float, piece: float) -> float:
    """The original clears a foot's flag when it leaves any piece of terrain, even for the next."""
    return flag if piece == last_piece else (1.0 if last_piece == ALOFT else 0.0)


def step(state: tuple, action: int, rng: Any, params: Any) -> tuple:
    side = action - 2.0 if action != 0 else 0.0
    return fly(state, 1.0 if action == 2 else 0.0, side, rng, params)


def continuous_step(state: tuple, action: tuple, rng: Any, params: Any) -> tuple:
    main = 0.5 + 0.5 * min(action[0], 1.0) if action[0] > 0 else 0.0
    side = np.clip(action[1], -1.0, 1.0) if abs(action[1]) > 0.5 else 0.0
    return fly(state, main, side, rng, params)


_BOUNDS = [2.5, 2.5, 10, 10, math.tau, 10]
SIM = Sim(
    "LunarLander",
    reset,
    observe,
    step,
    state_size=31,
    observation_space=box([*_BOUNDS, 1, 1], low=[-bound for bound in _BOUNDS] + [0, 0]),
    action_space=Discrete(4),
    params={"gravity": -10.0, "enable_wind": False, "wind_power": 15.0, "turbulence_power": 1.5},
)
CONTINUOUS = replace(
    SIM, id="LunarLanderContinuous", step=continuous_step, action_space=box([1, 1])
)
