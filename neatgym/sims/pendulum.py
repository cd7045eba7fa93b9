"""Pendulum: swing a rod of 1 kg and 1 m upright with too little torque to lift it directly."""

import math
from typing import Any

import numpy as np

from neatgym.compiler.sim import Sim, box

MAX_SPIN, MAX_TORQUE, TIME_STEP = 8.0, 2.0, 0.05


def wrapped(angle: float) -> float:
    """The same direction, within ±π."""
    return angle - math.tau * np.rint(angle * (1 / math.tau))


def reset(rng: Any, params: Any) -> tuple:
    return rng.uniform(-math.pi, math.pi), rng.uniform(-1.0, 1.0)


def observe(state: tuple, params: Any) -> tuple:
    return math.cos(state[0]), math.sin(state[0]), state[1]


def step(state: tuple, action: tuple, rng: Any, params: Any) -> tuple:
    angle, spin = state
    torque, tilt = np.clip(action[0], -MAX_TORQUE, MAX_TORQUE), wrapped(angle)
    cost = tilt * tilt + 0.1 * spin * spin + 0.001 * torque * torque
    spin += TIME_STEP * (1.5 * params.g * math.sin(angle) + 3.0 * torque)
    spin = np.clip(spin, -MAX_SPIN, MAX_SPIN)
    return (tilt + TIME_STEP * spin, spin), -cost, False


SIM = Sim(
    "Pendulum",
    reset,
    observe,
    step,
    state_size=2,
    observation_space=box([1, 1, MAX_SPIN]),
    action_space=box([MAX_TORQUE]),
    params={"g": 10.0},
)
