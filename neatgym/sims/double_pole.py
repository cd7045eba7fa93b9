"""Two poles on one cart, with velocities (Wieland, 1991), as in the NEAT paper.

The state is the cart's position and speed, then each pole's angle and spin. Every episode starts
the same way. A step pays 1 unless the cart leaves the track or a pole passes 36 degrees.
"""

import math
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from neatgym.compiler.sim import Sim, box
from neatgym.sims.runge_kutta import runge_kutta

GRAVITY, CART_MASS, MAX_FORCE, HINGE_FRICTION = 9.8, 1.0, 10.0, 2e-6
LONG, SHORT = (0.1, 0.5), (0.01, 0.05)  # mass and half-length
TRACK, MAX_ANGLE = 2.4, math.radians(36)


def reset(rng: Any, params: Any) -> tuple:
    return 0.0, 0.0, params.start_degrees * (math.pi / 180), 0.0, 0.0, 0.0


def observe(state: tuple, params: Any) -> tuple:
    return state


def pole_terms(pole: tuple, angle: float, spin: float) -> tuple:
    """What a pole adds to the force on the cart and to its mass, its tipping, and its cosine."""
    mass, half_length = pole
    sine, cosine = math.sin(angle), math.cos(angle)
    tipping = GRAVITY * sine - spin * (HINGE_FRICTION / (mass * half_length))
    force = mass * (half_length * spin * spin * sine - 0.75 * cosine * tipping)
    return force, mass * (1 - 0.75 * cosine * cosine), tipping, cosine


def rates(state: tuple, force: float) -> tuple:
    _, speed, long_angle, long_spin, short_angle, short_spin = state
    long_force, long_mass, long_tipping, long_cosine = pole_terms(LONG, long_angle, long_spin)
    short_force, short_mass, short_tipping, short_cosine = pole_terms(
        SHORT, short_angle, short_spin
    )
    push = (force + long_force + short_force) / (CART_MASS + long_mass + short_mass)
    long_turning = (long_tipping - push * long_cosine) * (0.75 / LONG[1])
    short_turning = (short_tipping - push * short_cosine) * (0.75 / SHORT[1])
    return speed, push, long_spin, long_turning, short_spin, short_turning


integrate = runge_kutta(rates, 0.01)


def step(state: tuple, action: tuple, rng: Any, params: Any) -> tuple:
    force = np.clip(action[0], -MAX_FORCE, MAX_FORCE)
    state = integrate(integrate(state, force), force)
    fallen = abs(state[0]) > TRACK or abs(state[2]) > MAX_ANGLE or abs(state[4]) > MAX_ANGLE
    return state, 0.0 if fallen else 1.0, fallen


def render(state: tuple, params: Any) -> np.ndarray:
    image = Image.new("RGB", (1200, 480), "white")  # twice the size, to smooth the edges
    pen, scale, floor = ImageDraw.Draw(image), 220, 380
    x = 600 + scale * state[0]
    pen.line([(600 - scale * TRACK, floor + 22), (600 + scale * TRACK, floor + 22)], "#999999", 4)
    pen.rounded_rectangle([x - 56, floor - 20, x + 56, floor + 20], 8, "#333333")
    for offset, pole, angle, colour in (
        (-28, LONG, state[2], "#0072b2"),
        (28, SHORT, state[4], "#d55e00"),
    ):
        length = 2 * pole[1] * scale
        tip = x + offset + length * math.sin(angle), floor - 20 - length * math.cos(angle)
        pen.line([(x + offset, floor - 20), tip], colour, 10)
    return np.asarray(image.reduce(2))


SIM = Sim(
    "DoublePole",
    reset,
    observe,
    step,
    state_size=6,
    observation_space=box([2 * TRACK, math.inf, 4 * MAX_ANGLE, math.inf, 4 * MAX_ANGLE, math.inf]),
    action_space=box([MAX_FORCE]),
    params={"start_degrees": 1.0},
    render=render,
)
