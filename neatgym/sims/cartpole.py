"""CartPole: a pole on a cart (Barto, Sutton and Anderson, 1983), with Gymnasium's constants.

The state is the cart's position and velocity, then the pole's angle and angular velocity (spin).
"""

import math

from gymnasium.spaces import Discrete

from neatgym.compiler.sim import BuiltinSim, box
from neatgym.sims.protocols import Floats, Params, Rng, Transition

GRAVITY = 9.8
FORCE = 10.0
TIME_STEP = 0.02
HALF_LENGTH = 0.5  # of the pole
POLE_MASS = 0.1
TOTAL_MASS = 1.1
POLE_SHARE = POLE_MASS / TOTAL_MASS
MAX_X = 2.4
MAX_ANGLE = math.radians(12)


def reset(rng: Rng, params: Params) -> Floats:
    x = rng.uniform(-0.05, 0.05)
    velocity = rng.uniform(-0.05, 0.05)
    angle = rng.uniform(-0.05, 0.05)
    spin = rng.uniform(-0.05, 0.05)
    return x, velocity, angle, spin


def observe(state: Floats, params: Params) -> Floats:
    return state


def step(state: Floats, action: int, rng: Rng, params: Params) -> Transition:
    x, velocity, angle, spin = state
    sine = math.sin(angle)
    cosine = math.cos(angle)
    force_per_mass = FORCE / TOTAL_MASS if action == 1 else -FORCE / TOTAL_MASS
    force_per_mass += POLE_SHARE * HALF_LENGTH * spin * spin * sine
    effective_length = HALF_LENGTH * (4 / 3 - POLE_SHARE * cosine * cosine)
    pole_acc = (GRAVITY * sine - cosine * force_per_mass) / effective_length
    cart_acc = force_per_mass - POLE_SHARE * HALF_LENGTH * pole_acc * cosine

    x += TIME_STEP * velocity
    velocity += TIME_STEP * cart_acc
    angle += TIME_STEP * spin
    spin += TIME_STEP * pole_acc

    terminated = abs(x) > MAX_X or abs(angle) > MAX_ANGLE
    penalty = -1.0 if terminated else 0.0
    reward = penalty if params.sutton_barto_reward else 1.0
    return (x, velocity, angle, spin), reward, terminated


SIM = BuiltinSim(
    "CartPole",
    reset,
    observe,
    step,
    state_size=4,
    observation_space=box([2 * MAX_X, math.inf, 2 * MAX_ANGLE, math.inf]),
    action_space=Discrete(2),
    params={"sutton_barto_reward": False},
)
