"""MountainCar (Moore, 1990), with three forces to choose from or with a continuous one.

The state is the car's position and velocity. The constants are Gymnasium's.
"""

import math
from dataclasses import replace

import numpy as np
from gymnasium.spaces import Discrete

from neatgym.compiler.sim import BuiltinSim, box
from neatgym.sims.protocols import Floats, Params, Rng, Transition

LEFT_WALL = -1.2
RIGHT_END = 0.6
MAX_SPEED = 0.07
GRAVITY = 0.0025
DISCRETE_FORCE = 0.001
DISCRETE_GOAL = 0.5
CONTINUOUS_FORCE = 0.0015
CONTINUOUS_GOAL = 0.45


def reset(rng: Rng, params: Params) -> Floats:
    return rng.uniform(-0.6, -0.4), 0.0


def observe(state: Floats, params: Params) -> Floats:
    return state


def move(state: Floats, force: float, goal: float, params: Params) -> tuple[Floats, bool]:
    """The next state, and whether the car has reached the position `goal`."""
    position, velocity = state
    velocity += force - GRAVITY * math.cos(3 * position)
    velocity = np.clip(velocity, -MAX_SPEED, MAX_SPEED)
    position = np.clip(position + velocity, LEFT_WALL, RIGHT_END)
    if position == LEFT_WALL and velocity < 0:
        velocity = 0.0
    arrived = position >= goal and velocity >= params.goal_velocity
    return (position, velocity), arrived


def step(state: Floats, action: int, rng: Rng, params: Params) -> Transition:
    force = DISCRETE_FORCE * (action - 1)
    state, arrived = move(state, force, DISCRETE_GOAL, params)
    return state, -1.0, arrived


def continuous_step(state: Floats, action: Floats, rng: Rng, params: Params) -> Transition:
    (throttle,) = action
    force = CONTINUOUS_FORCE * np.clip(throttle, -1.0, 1.0)
    state, arrived = move(state, force, CONTINUOUS_GOAL, params)
    bonus = 100.0 if arrived else 0.0
    return state, bonus - 0.1 * throttle * throttle, arrived


SIM = BuiltinSim(
    "MountainCar",
    reset,
    observe,
    step,
    state_size=2,
    observation_space=box([RIGHT_END, MAX_SPEED], low=[LEFT_WALL, -MAX_SPEED]),
    action_space=Discrete(3),
    params={"goal_velocity": 0.0},
)
CONTINUOUS = replace(SIM, id="MountainCarContinuous", step=continuous_step, action_space=box([1]))
