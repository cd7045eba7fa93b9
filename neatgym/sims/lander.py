"""A model of Gymnasium's LunarLander, which runs on Box2D. docs/environments.md says how close.

It draws random numbers in the same order as the original, so tests can feed both one stream.
Unless a comment says otherwise, the constants and the reward are the original's.
"""

import math
from dataclasses import replace

import numpy as np
from gymnasium.spaces import Discrete

from neatgym.compiler.sim import BuiltinSim, box
from neatgym.sims.lander_ground import (
    CENTRE,
    INERTIA,
    MASS,
    PAD_HEIGHT,
    TIME_STEP,
    Pose,
    apply_impulse,
    foot_contact,
    ground_near,
    hull_gap,
    random_terrain,
    separation_speed,
    solve_feet,
    touches,
)
from neatgym.sims.protocols import Floats, Params, Rng, Transition

# The parts of the state. The right leg is Gymnasium's first.
BODY = slice(0, 8)  # all that is observed, which is the next three parts:
POSITION = slice(0, 3)  # x and y of the centre of mass, and the angle
VELOCITY = slice(3, 6)  # vx, vy, and the angular velocity (spin)
CONTACT_FLAGS = slice(6, 8)  # right and left: 1 for a foot that is down
FOLDS = slice(8, 10)  # right and left: the angle by which each leg is folded up
RIGHT_IMPULSE = slice(10, 12)  # normal and tangent, on the foot in the last step
LEFT_IMPULSE = slice(12, 14)
STEPS_STILL = 14
LAST_SHAPING = 15
WIND_CLOCKS = slice(16, 18)  # of the wind and of the turbulence
SEGMENTS = slice(18, 20)  # right and left: the segment of terrain that the foot is on
TERRAIN = slice(20, 31)  # the heights of its corners
STATE_SIZE = 31

NO_SEGMENT = -99.0  # for a foot in the air

HALF_WIDTH = 10.0  # of the world, in metres
HALF_HEIGHT = 20 / 3
START_HEIGHT = 13.43  # of the centre of mass
LEG_DOWN = 0.6  # the observed height is 0 with the hull's origin this far above the pad
HULL_CENTRE = 0.1013 - CENTRE  # the hull's own centre of mass, above the craft's
FOLD_LIFT = 0.0122  # how far folding a leg by one radian raises the centre of mass
MAX_START_FORCE = 1e3

MAIN_POWER = 13.0
SIDE_POWER = 0.6
DISPERSION = 1 / 30  # the random offset of an engine's impulse
MAIN_ENGINE_DOWN = 4 / 30
SIDE_ENGINE_OUT = 12 / 30
# The original uses one height of the side engines in x, and another in y.
SIDE_ENGINE_UP_X = 17 / 30
SIDE_ENGINE_UP_Y = 14 / 30
MAIN_FUEL_COST = 0.3
SIDE_FUEL_COST = 0.03

# The craft has landed once Box2D would put it to sleep. Box2D's own limit on speed is 0.01. The
# model's two solver passes halve the jitter of a craft that holds a slope with bursts of an engine,
# so with that limit it would rest where Box2D's does not.
STILL_SPEED = 0.005
STILL_SPIN = math.radians(2)
STEPS_TO_REST = 25

# The discrete actions. 1 and 3 fire the side engines.
NO_ENGINE = 0
MAIN_ENGINE = 2


def reset(rng: Rng, params: Params) -> Floats:
    terrain = random_terrain(rng)
    vx = rng.uniform(-MAX_START_FORCE, MAX_START_FORCE) * (TIME_STEP / MASS)
    vy = rng.uniform(-MAX_START_FORCE, MAX_START_FORCE) * (TIME_STEP / MASS)
    wind_clock = 0.0
    turbulence_clock = 0.0
    if params.enable_wind:
        wind_clock = float(rng.integers(-9999, 9999))
        turbulence_clock = float(rng.integers(-9999, 9999))

    # The original now takes one step with its engines off, which draws their dispersion.
    rng.random()
    rng.random()
    wind, turbulence = wind_forces(wind_clock, turbulence_clock, params)
    vx += wind * (TIME_STEP / MASS)
    vy += params.gravity * TIME_STEP
    # In that step Box2D snaps the legs onto their hinges, which turns and lifts the hull. These
    # factors and START_HEIGHT are fitted to it.
    angle = -0.002 * vx
    spin = -0.1125 * vx + 0.96 * turbulence * (TIME_STEP / INERTIA)
    folds = (0.14, 0.14)

    x = HALF_WIDTH + TIME_STEP * vx
    y = START_HEIGHT + TIME_STEP * vy
    body = (x, y, angle, vx, vy, spin, 0.0, 0.0)
    impulses = (0.0, 0.0, 0.0, 0.0)
    progress = (0.0, shaping(body, params))
    clocks = (wind_clock + 1, turbulence_clock + 1)
    return body + folds + impulses + progress + clocks + (NO_SEGMENT, NO_SEGMENT) + terrain


def observe(state: Floats, params: Params) -> Floats:
    """The original reports the position of the hull's origin, and the velocity of its centre."""
    x, y, angle, vx, vy, spin, right_flag, left_flag = state[BODY]
    sine = math.sin(angle)
    cosine = math.cos(angle)
    return (
        (x + CENTRE * sine - HALF_WIDTH) * (1 / HALF_WIDTH),
        (y - CENTRE * cosine - (PAD_HEIGHT + LEG_DOWN)) * (1 / HALF_HEIGHT),
        (vx - spin * HULL_CENTRE * cosine) * (HALF_WIDTH * TIME_STEP),
        (vy - spin * HULL_CENTRE * sine) * (HALF_HEIGHT * TIME_STEP),
        angle,
        spin * (20 * TIME_STEP),
        right_flag,
        left_flag,
    )


def shaping(body: Floats, params: Params) -> float:
    """The potential whose rise in a step is that step's reward, apart from fuel."""
    x, y, vx, vy, angle, _, right_flag, left_flag = observe(body, params)
    error = math.sqrt(x * x + y * y) + math.sqrt(vx * vx + vy * vy) + abs(angle)
    return 10 * (right_flag + left_flag) - 100 * error


def _gust(clock: float) -> float:
    return math.tanh(math.sin(0.02 * clock) + math.sin(0.01 * math.pi * clock))


def wind_forces(wind_clock: float, turbulence_clock: float, params: Params) -> tuple[float, float]:
    """The wind's force and the turbulence's torque."""
    if params.enable_wind:
        wind = _gust(wind_clock) * params.wind_power
        turbulence = _gust(turbulence_clock) * params.turbulence_power
        return wind, turbulence
    return 0.0, 0.0


def fire_engines(
    velocity: Floats, pose: Pose, centre: float, main: float, side: float, rng: Rng
) -> Floats:
    """(vx, vy, spin) after the engines' impulses. `centre` is the height of the centre of mass."""
    vx, vy, spin = velocity
    _, _, sine, cosine = pose
    along = rng.uniform(-DISPERSION, DISPERSION)
    across = rng.uniform(-DISPERSION, DISPERSION)
    down = MAIN_ENGINE_DOWN + 2 * along
    out = 3 * across + (SIDE_ENGINE_OUT if side > 0 else -SIDE_ENGINE_OUT)
    main_x = sine * down - cosine * across
    main_y = -cosine * down - sine * across
    side_x = sine * along - cosine * out
    side_y = -cosine * along - sine * out
    main_impulse = -MAIN_POWER * main
    side_impulse = -SIDE_POWER * abs(side)
    # Each impulse lies along its own offset, so only the rest of its lever turns the craft.
    torque = main_impulse * centre * (sine * main_y + cosine * main_x)
    torque += side_impulse * (
        (centre - SIDE_ENGINE_UP_X) * sine * side_y + (centre - SIDE_ENGINE_UP_Y) * cosine * side_x
    )
    return (
        vx + (main_impulse * main_x + side_impulse * side_x) * (1 / MASS),
        vy + (main_impulse * main_y + side_impulse * side_y) * (1 / MASS),
        spin + torque * (1 / INERTIA),
    )


def _contact_flag(flag: float, last_segment: float, segment: float) -> float:
    """The original clears a foot's flag when it leaves any segment, even for the next one."""
    return flag if segment == last_segment else (1.0 if last_segment == NO_SEGMENT else 0.0)


def fly(state: Floats, main: float, side: float, rng: Rng, params: Params) -> Transition:
    """One step, with the main throttle from 0 to 1, and the side throttle from -1 to 1."""
    x, y, angle = state[POSITION]
    vx, vy, spin = state[VELOCITY]
    right_flag, left_flag = state[CONTACT_FLAGS]
    right_fold, left_fold = state[FOLDS]
    wind_clock, turbulence_clock = state[WIND_CLOCKS]
    last_right_segment, last_left_segment = state[SEGMENTS]
    sine = math.sin(angle)
    cosine = math.cos(angle)
    pose = (x + CENTRE * sine, y - CENTRE * cosine, sine, cosine)

    # Wind, gravity and engines. The wind blows only while both feet are in the air.
    airborne = 1.0 if right_flag + left_flag == 0 else 0.0
    wind, turbulence = wind_forces(wind_clock, turbulence_clock, params)
    centre_lift = FOLD_LIFT * (right_fold + left_fold)
    wind_torque = turbulence - wind * (HULL_CENTRE - centre_lift) * cosine
    vx += airborne * wind * (TIME_STEP / MASS)
    vy += params.gravity * TIME_STEP
    spin += airborne * wind_torque * (TIME_STEP / INERTIA)
    velocity = fire_engines((vx, vy, spin), pose, CENTRE + centre_lift, main, side, rng)

    # The ground. Starting from the last step's impulses lets two passes bring the craft to rest.
    ground = ground_near(state[TERRAIN], pose)
    right_gap, right_segment, right_fold, right = foot_contact(ground, pose, 1.0, right_fold)
    left_gap, left_segment, left_fold, left = foot_contact(ground, pose, -1.0, left_fold)
    on_right = state[RIGHT_IMPULSE]
    on_left = state[LEFT_IMPULSE]
    velocity = apply_impulse(velocity, right, on_right)
    velocity = apply_impulse(velocity, left, on_left)
    velocity, on_right, on_left = solve_feet(velocity, right, left, on_right, on_left)
    velocity, on_right, on_left = solve_feet(velocity, right, left, on_right, on_left)

    # Move, and see which feet are down.
    vx, vy, spin = velocity
    position = (x + TIME_STEP * vx, y + TIME_STEP * vy, angle + TIME_STEP * spin)
    right_down = touches(right_gap, separation_speed(velocity, right))
    left_down = touches(left_gap, separation_speed(velocity, left))
    right_segment = right_segment if right_down else NO_SEGMENT
    left_segment = left_segment if left_down else NO_SEGMENT
    right_flag = _contact_flag(right_flag, last_right_segment, right_segment)
    left_flag = _contact_flag(left_flag, last_left_segment, left_segment)
    body = position + velocity + (right_flag, left_flag)

    # The reward, and the end of the episode.
    still = vx * vx + vy * vy < STILL_SPEED * STILL_SPEED and abs(spin) < STILL_SPIN
    steps_still = state[STEPS_STILL] + 1 if still else 0.0
    landed = steps_still > STEPS_TO_REST
    off_screen = abs(observe(body, params)[0]) >= 1
    failed = touches(hull_gap(ground, pose), vy) or off_screen
    new_shaping = shaping(body, params)
    reward = new_shaping - state[LAST_SHAPING] - MAIN_FUEL_COST * main - SIDE_FUEL_COST * abs(side)
    reward = -100.0 if failed else reward
    reward = 100.0 if landed else reward

    legs = (right_fold, left_fold) + on_right + on_left
    progress = (steps_still, new_shaping)
    clocks = (wind_clock + airborne, turbulence_clock + airborne)
    segments = (right_segment, left_segment)
    return body + legs + progress + clocks + segments + state[TERRAIN], reward, failed or landed


def step(state: Floats, action: int, rng: Rng, params: Params) -> Transition:
    main = 1.0 if action == MAIN_ENGINE else 0.0
    side = action - 2.0 if action != NO_ENGINE else 0.0  # -1, 0 or 1
    return fly(state, main, side, rng, params)


def continuous_step(state: Floats, action: Floats, rng: Rng, params: Params) -> Transition:
    """An engine is either off, or at half power or more."""
    main_action, side_action = action
    main = 0.5 + 0.5 * min(main_action, 1.0) if main_action > 0 else 0.0
    side = np.clip(side_action, -1.0, 1.0) if abs(side_action) > 0.5 else 0.0
    return fly(state, main, side, rng, params)


_BOUNDS = [2.5, 2.5, 10, 10, math.tau, 10]
SIM = BuiltinSim(
    "LunarLander",
    reset,
    observe,
    step,
    state_size=STATE_SIZE,
    observation_space=box([*_BOUNDS, 1, 1], low=[-bound for bound in _BOUNDS] + [0, 0]),
    action_space=Discrete(4),
    params={"gravity": -10.0, "enable_wind": False, "wind_power": 15.0, "turbulence_power": 1.5},
)
CONTINUOUS = replace(
    SIM, id="LunarLanderContinuous", step=continuous_step, action_space=box([1, 1])
)
