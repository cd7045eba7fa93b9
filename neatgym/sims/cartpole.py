"""CartPole: a pole on a cart (Barto, Sutton and Anderson, 1983), with Gymnasium's constants."""

import math
from typing import Any

from gymnasium.spaces import Discrete

from neatgym.compiler.sim import Sim, box

GRAVITY, FORCE, TIME_STEP = 9.8, 10.0, 0.02
HALF_LENGTH, POLE_MASS, TOTAL_MASS = 0.5, 0.1, 1.1
POLE_SHARE = POLE_MASS / TOTAL_MASS
TRACK, MAX_ANGLE = 2.4, math.radians(12)


def reset(rng: Any, params: Any) -> tuple:
    x, speed = rng.uniform(-0.05, 0.05), rng.uniform(-0.05, 0.05)
    return x, speed, rng.uniform(-0.05, 0.05), rng.uniform(-0.05, 0.05)


def observe(state: tuple, params: Any) -> tuple:
    return state


def step(state: tuple, action: int, rng: Any, params: Any) -> tuple:
    x, speed, angle, spin = state
    sine, cosine = math.sin(angle), math.cos(angle)
    push = FORCE / TOTAL_MASS if action == 1 else -FORCE / TOTAL_MASS
    push += POLE_SHARE * HALF_LENGTH * spin * spin * sine
    turning = (GRAVITY * sine - cosine * push) / (
        HALF_LENGTH * (4 / 3 - POLE_SHARE * cosine * cosine)
    )
    x, angle = x + TIME_STEP * speed, angle + TIME_STEP * spin
    speed += TIME_STEP * (push - POLE_SHARE * HALF_LENGTH * turning * cosine)
    fallen = abs(x) > TRACK or abs(angle) > MAX_ANGLE
    reward = (-1.0 if fallen else 0.0) if params.sutton_barto_reward else 1.0
    return (x, speed, angle, spin + TIME_STEP * turning), reward, fallen


SIM = Sim(
    "CartPole",
    reset,
    observe,
    step,
    state_size=4,
    observation_space=box([2 * TRACK, math.inf, 2 * MAX_ANGLE, math.inf]),
    action_space=Discrete(2),
    params={"sutton_barto_reward": False},
)
