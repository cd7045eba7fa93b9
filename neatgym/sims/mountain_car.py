"""MountainCar (Moore, 1990), with three pushes to choose from or with a continuous one."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from neatgym.compiler.sim import Sim, box

LEFT_WALL, RIGHT_END, MAX_SPEED, GRAVITY = -1.2, 0.6, 0.07, 0.0025


def reset(rng: Any, params: Any) -> tuple:
    return rng.uniform(-0.6, -0.4), 0.0


def observe(state: tuple, params: Any) -> tuple:
    return state


def drive(state: tuple, push: float, goal: float, params: Any) -> tuple:
    """The next state, and whether the car has arrived."""
    position, speed = state
    speed = np.clip(speed + (push - GRAVITY * math.cos(3 * position)), -MAX_SPEED, MAX_SPEED)
    position = np.clip(position + speed, LEFT_WALL, RIGHT_END)
    if position == LEFT_WALL and speed < 0:
        speed = 0.0
    return (position, speed), position >= goal and speed >= params.goal_velocity


def step(state: tuple, action: int, rng: Any, params: Any) -> tuple:
    state, arrived = drive(state, 0.001 * (action - 1), 0.5, params)
    return state, -1.0, arrived


def continuous_step(state: tuple, action: tuple, rng: Any, params: Any) -> tuple:
    state, arrived = drive(state, 0.0015 * np.clip(action[0], -1.0, 1.0), 0.45, params)
    return state, (100.0 if arrived else 0.0) - 0.1 * action[0] * action[0], arrived


SIM = Sim(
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
