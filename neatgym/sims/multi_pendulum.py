"""Four independent pendulums with one summed reward: a task whose true modules are known.

Pendulum n has observations 3n to 3n + 2, and action n.
"""

import math
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from neatgym.compiler.sim import Sim, box
from neatgym.sims import pendulum
from neatgym.sims.pendulum import MAX_SPIN, MAX_TORQUE


def reset(rng: Any, params: Any) -> tuple:
    pair = pendulum.reset(rng, params) + pendulum.reset(rng, params)
    return pair + pendulum.reset(rng, params) + pendulum.reset(rng, params)


def observe(state: tuple, params: Any) -> tuple:
    pair = pendulum.observe(state[0:2], params) + pendulum.observe(state[2:4], params)
    return pair + pendulum.observe(state[4:6], params) + pendulum.observe(state[6:8], params)


def step(state: tuple, action: tuple, rng: Any, params: Any) -> tuple:
    a = pendulum.step(state[0:2], action[0:1], rng, params)
    b = pendulum.step(state[2:4], action[1:2], rng, params)
    c = pendulum.step(state[4:6], action[2:3], rng, params)
    d = pendulum.step(state[6:8], action[3:4], rng, params)
    return a[0] + b[0] + c[0] + d[0], a[1] + b[1] + c[1] + d[1], False


def render(state: tuple, params: Any) -> np.ndarray:
    image = Image.new("RGB", (1280, 352), "white")  # twice the size, to smooth the edges
    pen = ImageDraw.Draw(image)
    for index, colour in enumerate(("#0072b2", "#e69f00", "#009e73", "#cc79a7")):
        hub, angle = (160 + 320 * index, 176), state[2 * index]
        tip = hub[0] - 130 * math.sin(angle), hub[1] - 130 * math.cos(angle)
        pen.line([hub, tip], colour, 20)
        pen.circle(tip, 10, colour)
        pen.circle(hub, 14, "#333333")
    return np.asarray(image.reduce(2))


SIM = Sim(
    "MultiPendulum",
    reset,
    observe,
    step,
    state_size=8,
    observation_space=box([1, 1, MAX_SPIN] * 4),
    action_space=box([MAX_TORQUE] * 4),
    params=pendulum.SIM.params,
    render=render,
    render_fps=20,
)
