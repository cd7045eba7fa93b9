"""Acrobot (Sutton and Barto, 1998): two links of 1 kg and 1 m, with a motor at the elbow."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from neatgym.compiler.sim import Sim, box
from neatgym.sims.pendulum import wrapped
from neatgym.sims.runge_kutta import runge_kutta

GRAVITY, TIME_STEP = 9.8, 0.2
MAX_SHOULDER_SPIN, MAX_ELBOW_SPIN = 4 * math.pi, 9 * math.pi


def reset(rng: Any, params: Any) -> tuple:
    shoulder, elbow = rng.uniform(-0.1, 0.1), rng.uniform(-0.1, 0.1)
    return shoulder, elbow, rng.uniform(-0.1, 0.1), rng.uniform(-0.1, 0.1)


def observe(state: tuple, params: Any) -> tuple:
    shoulder, elbow = state[0], state[1]
    return (math.cos(shoulder), math.sin(shoulder), math.cos(elbow), math.sin(elbow)) + state[2:]


def rates(state: tuple, torque: float) -> tuple:
    """The equations of motion, with each link's mass halfway along it and an inertia of 1."""
    _, _, shoulder_spin, elbow_spin = state
    cos1, sin1, cos2, sin2, _, _ = observe(state, 0)
    inertia, coupling = 3.5 + cos2, 1.25 + 0.5 * cos2
    on_elbow = 0.5 * GRAVITY * (sin1 * cos2 + cos1 * sin2)
    swirl = sin2 * elbow_spin * (0.5 * elbow_spin + shoulder_spin)
    on_shoulder = 1.5 * GRAVITY * sin1 + on_elbow - swirl
    drive = torque - 0.5 * sin2 * shoulder_spin * shoulder_spin - on_elbow
    inverse = 1 / (1.25 * inertia - coupling * coupling)
    shoulder_turning = -(1.25 * on_shoulder + coupling * drive) * inverse
    elbow_turning = (inertia * drive + coupling * on_shoulder) * inverse
    return shoulder_spin, elbow_spin, shoulder_turning, elbow_turning


integrate = runge_kutta(rates, TIME_STEP)


def step(state: tuple, action: int, rng: Any, params: Any) -> tuple:
    shoulder, elbow, shoulder_spin, elbow_spin = integrate(state, action - 1.0)
    state = (
        wrapped(shoulder),
        wrapped(elbow),
        np.clip(shoulder_spin, -MAX_SHOULDER_SPIN, MAX_SHOULDER_SPIN),
        np.clip(elbow_spin, -MAX_ELBOW_SPIN, MAX_ELBOW_SPIN),
    )
    cos1, sin1, cos2, sin2, _, _ = observe(state, 0)
    raised = sin1 * sin2 - cos1 * cos2 - cos1 > 1.0
    return state, 0.0 if raised else -1.0, raised


SIM = Sim(
    "Acrobot",
    reset,
    observe,
    step,
    state_size=4,
    observation_space=box([1, 1, 1, 1, MAX_SHOULDER_SPIN, MAX_ELBOW_SPIN]),
    action_space=Discrete(3),
)
