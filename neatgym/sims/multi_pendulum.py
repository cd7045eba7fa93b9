"""Four independent pendulums with one summed reward: a task whose true modules are known.

Pendulum n has items 2n and 2n + 1 of the state, observations 3n to 3n + 2, and action n.
"""

import math

import numpy as np
from PIL import Image, ImageDraw

from neatgym.compiler.sim import BuiltinSim, box
from neatgym.sims import pendulum
from neatgym.sims.pendulum import MAX_SPIN, MAX_TORQUE
from neatgym.sims.protocols import Floats, Params, Rng, Transition


def reset(rng: Rng, params: Params) -> Floats:
    a = pendulum.reset(rng, params)
    b = pendulum.reset(rng, params)
    c = pendulum.reset(rng, params)
    d = pendulum.reset(rng, params)
    return a + b + c + d


def observe(state: Floats, params: Params) -> Floats:
    a = pendulum.observe(state[0:2], params)
    b = pendulum.observe(state[2:4], params)
    c = pendulum.observe(state[4:6], params)
    d = pendulum.observe(state[6:8], params)
    return a + b + c + d


def step(state: Floats, action: Floats, rng: Rng, params: Params) -> Transition:
    a, reward_a, _ = pendulum.step(state[0:2], action[0:1], rng, params)
    b, reward_b, _ = pendulum.step(state[2:4], action[1:2], rng, params)
    c, reward_c, _ = pendulum.step(state[4:6], action[2:3], rng, params)
    d, reward_d, _ = pendulum.step(state[6:8], action[3:4], rng, params)
    return a + b + c + d, reward_a + reward_b + reward_c + reward_d, False


def render(state: Floats, params: Params) -> np.ndarray:
    image = Image.new("RGB", (1280, 352), "white")  # twice the size, to smooth the edges
    pen = ImageDraw.Draw(image)
    spacing = image.width // 4
    pivot_y = image.height // 2
    length = 130
    for index, colour in enumerate(("#0072b2", "#e69f00", "#009e73", "#cc79a7")):
        angle = state[2 * index]
        pivot_x = spacing // 2 + spacing * index
        tip = (pivot_x - length * math.sin(angle), pivot_y - length * math.cos(angle))
        pen.line([(pivot_x, pivot_y), tip], colour, 20)
        pen.circle(tip, 10, colour)
        pen.circle((pivot_x, pivot_y), 14, "#333333")
    return np.asarray(image.reduce(2))


SIM = BuiltinSim(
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
