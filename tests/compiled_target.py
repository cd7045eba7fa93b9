"""A Sim in a file of its own: push a puck onto a target against the wind."""

import math

import gymnasium as gym
import numpy as np

from neatgym import Sim

TIME_STEP, DRAG = 0.1, 0.5


def reset(rng, params):
    return rng.uniform(-1, 1), rng.uniform(-1, 1), 0.0, 0.0


def observe(state, params):
    return state


def step(state, action, rng, params):
    x, y, vx, vy = state
    vx += TIME_STEP * (action[0] + rng.normal(0, params.wind) - DRAG * vx)
    vy += TIME_STEP * (action[1] - DRAG * vy)
    x, y = x + TIME_STEP * vx, y + TIME_STEP * vy
    distance = math.sqrt(x * x + y * y)
    lost = distance > 3
    return (x, y, vx, vy), -100.0 if lost else -distance, lost


def render(state, params):
    """Optional, and not compiled."""
    y, x = np.mgrid[1.5:-1.5:200j, -1.5:1.5:200j]
    frame = np.full((200, 200, 3), 255, np.uint8)
    frame[np.hypot(x, y) < 0.15] = 200, 230, 200
    frame[np.hypot(x - state[0], y - state[1]) < 0.08] = 0, 114, 178
    return frame


Sim(
    "CompiledTarget-v0",
    reset,
    observe,
    step,
    state_size=4,
    observation_space=gym.spaces.Box(-np.inf, np.inf, (4,), np.float32),
    action_space=gym.spaces.Box(-1, 1, (2,), np.float32),
    params={"wind": 0.2},
    max_episode_steps=50,
    reward_threshold=-12,
    render=render,
    render_fps=10,
).register()
