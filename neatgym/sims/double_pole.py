"""Two poles on one cart (Wieland, 1991), with and without velocities, as in the NEAT paper.

The state is the cart's position and velocity, then each pole's angle and angular velocity (spin).
Every episode starts the same way. The reward is 1 until the cart leaves the track or a pole
passes 36 degrees.
"""

import dataclasses
import math

import numpy as np
from PIL import Image, ImageDraw

from neatgym.compiler.sim import BuiltinSim, box
from neatgym.sims.protocols import Floats, Params, Rng, Transition
from neatgym.sims.runge_kutta import runge_kutta

GRAVITY = 9.8
CART_MASS = 1.0
MAX_FORCE = 10.0
HINGE_FRICTION = 2e-6
LONG_MASS = 0.1
LONG_HALF_LENGTH = 0.5
SHORT_MASS = 0.01
SHORT_HALF_LENGTH = 0.05
MAX_X = 2.4
MAX_ANGLE = math.radians(36)
INTEGRATION_STEP = 0.01  # an action lasts for two


def reset(rng: Rng, params: Params) -> Floats:
    long_angle = params.start_degrees * (math.pi / 180)
    long_spin = params.start_spin * (math.pi / 180)
    return params.start_x, params.start_velocity, long_angle, long_spin, 0.0, 0.0


def observe(state: Floats, params: Params) -> Floats:
    return state


def observe_positions(state: Floats, params: Params) -> Floats:
    x, _, long_angle, _, short_angle, _ = state
    return x, long_angle, short_angle


def pole_effects(mass: float, half_length: float, angle: float, spin: float) -> Floats:
    """What one pole adds to the equations of motion.

    Returns:
        Its effective force on the cart, its effective mass, the acceleration with which gravity
        and friction tip it, and the cosine of its angle.
    """
    sine = math.sin(angle)
    cosine = math.cos(angle)
    tipping = GRAVITY * sine - spin * (HINGE_FRICTION / (mass * half_length))
    effective_force = mass * (half_length * spin * spin * sine - 0.75 * cosine * tipping)
    effective_mass = mass * (1 - 0.75 * cosine * cosine)
    return effective_force, effective_mass, tipping, cosine


def derivatives(state: Floats, force: float) -> Floats:
    _, velocity, long_angle, long_spin, short_angle, short_spin = state
    long_force, long_mass, long_tipping, long_cosine = pole_effects(
        LONG_MASS, LONG_HALF_LENGTH, long_angle, long_spin
    )
    short_force, short_mass, short_tipping, short_cosine = pole_effects(
        SHORT_MASS, SHORT_HALF_LENGTH, short_angle, short_spin
    )
    cart_acc = (force + long_force + short_force) / (CART_MASS + long_mass + short_mass)
    long_acc = (long_tipping - cart_acc * long_cosine) * (0.75 / LONG_HALF_LENGTH)
    short_acc = (short_tipping - cart_acc * short_cosine) * (0.75 / SHORT_HALF_LENGTH)
    return velocity, cart_acc, long_spin, long_acc, short_spin, short_acc


integrate = runge_kutta(derivatives, INTEGRATION_STEP)


def step(state: Floats, action: Floats, rng: Rng, params: Params) -> Transition:
    force = np.clip(action[0], -MAX_FORCE, MAX_FORCE)
    state = integrate(integrate(state, force), force)
    x, _, long_angle, _, short_angle, _ = state
    terminated = abs(x) > MAX_X or abs(long_angle) > MAX_ANGLE or abs(short_angle) > MAX_ANGLE
    reward = 0.0 if terminated else 1.0
    return state, reward, terminated


def render(state: Floats, params: Params) -> np.ndarray:
    x, _, long_angle, _, short_angle, _ = state
    image = Image.new("RGB", (1200, 480), "white")  # twice the size, to smooth the edges
    pen = ImageDraw.Draw(image)
    scale = 220  # pixels per metre
    middle = image.width // 2
    cart_x = middle + scale * x
    cart_top = 360
    cart_bottom = 400
    track_y = cart_bottom + 2
    pen.line([(middle - scale * MAX_X, track_y), (middle + scale * MAX_X, track_y)], "#999999", 4)
    pen.rounded_rectangle([cart_x - 56, cart_top, cart_x + 56, cart_bottom], 8, "#333333")
    for hinge_x, half_length, angle, colour in (
        (cart_x - 28, LONG_HALF_LENGTH, long_angle, "#0072b2"),
        (cart_x + 28, SHORT_HALF_LENGTH, short_angle, "#d55e00"),
    ):
        length = 2 * half_length * scale
        tip = (hinge_x + length * math.sin(angle), cart_top - length * math.cos(angle))
        pen.line([(hinge_x, cart_top), tip], colour, 10)
    return np.asarray(image.reduce(2))


SIM = BuiltinSim(
    "DoublePole",
    reset,
    observe,
    step,
    state_size=6,
    observation_space=box([2 * MAX_X, math.inf, 4 * MAX_ANGLE, math.inf, 4 * MAX_ANGLE, math.inf]),
    action_space=box([MAX_FORCE]),
    params={"start_degrees": 1.0, "start_spin": 0.0, "start_x": 0.0, "start_velocity": 0.0},
    render=render,
)
NO_VELOCITY = dataclasses.replace(
    SIM,
    id="DoublePoleNoVelocity",
    observe=observe_positions,
    observation_space=box(SIM.observation_space.high[::2]),
    params={**SIM.params, "start_degrees": 4.0},
)
