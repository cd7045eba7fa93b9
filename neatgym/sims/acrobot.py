"""Acrobot (Sutton and Barto, 1998): two links of 1 kg and 1 m, with a motor at the elbow.

The state is the angles of the shoulder and the elbow, then their angular velocities (spins).
"""

import math

import numpy as np
from gymnasium.spaces import Discrete

from neatgym.compiler.sim import BuiltinSim, box
from neatgym.sims.pendulum import wrap_angle
from neatgym.sims.protocols import Floats, Params, Rng, Transition
from neatgym.sims.runge_kutta import runge_kutta

GRAVITY = 9.8
TIME_STEP = 0.2
MAX_SHOULDER_SPIN = 4 * math.pi
MAX_ELBOW_SPIN = 9 * math.pi
ELBOW_INERTIA = 1.25  # of the outer link about the elbow: 1 + 0.5**2
GOAL_HEIGHT = 1.0  # of the tip above the shoulder


def reset(rng: Rng, params: Params) -> Floats:
    shoulder = rng.uniform(-0.1, 0.1)
    elbow = rng.uniform(-0.1, 0.1)
    shoulder_spin = rng.uniform(-0.1, 0.1)
    elbow_spin = rng.uniform(-0.1, 0.1)
    return shoulder, elbow, shoulder_spin, elbow_spin


def cosines_and_sines(state: Floats) -> Floats:
    """The cosine and sine of the shoulder's angle, then of the elbow's."""
    shoulder, elbow, _, _ = state
    return math.cos(shoulder), math.sin(shoulder), math.cos(elbow), math.sin(elbow)


def observe(state: Floats, params: Params) -> Floats:
    _, _, shoulder_spin, elbow_spin = state
    return cosines_and_sines(state) + (shoulder_spin, elbow_spin)


def derivatives(state: Floats, torque: float) -> Floats:
    """The equations of motion, with each link's mass halfway along it and an inertia of 1."""
    _, _, shoulder_spin, elbow_spin = state
    cos1, sin1, cos2, sin2 = cosines_and_sines(state)
    # The mass matrix is [[shoulder_inertia, coupling], [coupling, ELBOW_INERTIA]].
    shoulder_inertia = 3.5 + cos2
    coupling = ELBOW_INERTIA + 0.5 * cos2
    inverse_determinant = 1 / (ELBOW_INERTIA * shoulder_inertia - coupling * coupling)

    elbow_gravity = 0.5 * GRAVITY * (sin1 * cos2 + cos1 * sin2)
    coriolis = sin2 * elbow_spin * (0.5 * elbow_spin + shoulder_spin)
    shoulder_load = 1.5 * GRAVITY * sin1 + elbow_gravity - coriolis
    elbow_torque = torque - 0.5 * sin2 * shoulder_spin * shoulder_spin - elbow_gravity

    shoulder_acc = -(ELBOW_INERTIA * shoulder_load + coupling * elbow_torque) * inverse_determinant
    elbow_acc = (shoulder_inertia * elbow_torque + coupling * shoulder_load) * inverse_determinant
    return shoulder_spin, elbow_spin, shoulder_acc, elbow_acc


integrate = runge_kutta(derivatives, TIME_STEP)


def step(state: Floats, action: int, rng: Rng, params: Params) -> Transition:
    torque = action - 1.0
    shoulder, elbow, shoulder_spin, elbow_spin = integrate(state, torque)
    state = (
        wrap_angle(shoulder),
        wrap_angle(elbow),
        np.clip(shoulder_spin, -MAX_SHOULDER_SPIN, MAX_SHOULDER_SPIN),
        np.clip(elbow_spin, -MAX_ELBOW_SPIN, MAX_ELBOW_SPIN),
    )
    cos1, sin1, cos2, sin2 = cosines_and_sines(state)
    tip_height = sin1 * sin2 - cos1 * cos2 - cos1
    terminated = tip_height > GOAL_HEIGHT
    reward = 0.0 if terminated else -1.0
    return state, reward, terminated


SIM = BuiltinSim(
    "Acrobot",
    reset,
    observe,
    step,
    state_size=4,
    observation_space=box([1, 1, 1, 1, MAX_SHOULDER_SPIN, MAX_ELBOW_SPIN]),
    action_space=Discrete(3),
)
