"""Pendulum: swing a rod of 1 kg and 1 m upright with too little torque to lift it directly.

The state is the rod's angle from upright, and its angular velocity (spin).
"""

import math

import numpy as np

from neatgym.compiler.sim import BuiltinSim, box
from neatgym.sims.protocols import Floats, Params, Rng, Transition

MAX_SPIN = 8.0
MAX_TORQUE = 2.0
TIME_STEP = 0.05


def wrap_angle(angle: float) -> float:
    """The same direction, within ±π."""
    return angle - math.tau * np.rint(angle * (1 / math.tau))


def reset(rng: Rng, params: Params) -> Floats:
    angle = rng.uniform(-math.pi, math.pi)
    spin = rng.uniform(-1.0, 1.0)
    return angle, spin


def observe(state: Floats, params: Params) -> Floats:
    angle, spin = state
    return math.cos(angle), math.sin(angle), spin


def step(state: Floats, action: Floats, rng: Rng, params: Params) -> Transition:
    angle, spin = state
    torque = np.clip(action[0], -MAX_TORQUE, MAX_TORQUE)
    wrapped = wrap_angle(angle)
    cost = wrapped * wrapped + 0.1 * spin * spin + 0.001 * torque * torque
    spin += TIME_STEP * (1.5 * params.g * math.sin(angle) + 3.0 * torque)
    spin = np.clip(spin, -MAX_SPIN, MAX_SPIN)
    return (wrapped + TIME_STEP * spin, spin), -cost, False


SIM = BuiltinSim(
    "Pendulum",
    reset,
    observe,
    step,
    state_size=2,
    observation_space=box([1, 1, MAX_SPIN]),
    action_space=box([MAX_TORQUE]),
    params={"g": 10.0},
)
