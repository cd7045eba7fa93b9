"""Environments that need masks or memory, and a slow, obvious way to play them."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from reference import slow_step

FORMS = {
    "bool": np.concatenate,
    "int8": lambda parts: np.concatenate(parts).astype(np.int8),
    "float": lambda parts: np.concatenate(parts).astype(float),
    "list": lambda parts: np.concatenate(parts).tolist(),
    "parts": lambda parts: tuple(part.astype(np.int8) for part in parts),
}


class Picky(gym.Env):
    """Allows a random few of its actions, and raises on any other. Its masks are in `info`."""

    def __init__(self, multi=False, form="bool"):
        self.observation_space = spaces.Box(-1, 1, (3,), np.float32)
        self.action_space = spaces.Discrete(5, start=-2)
        self.sizes = [5]
        if multi:
            self.action_space = spaces.MultiDiscrete([2, 3], start=[4, -1])
            self.sizes = [2, 3]
        self.form = form

    def draw(self):
        rng = self.np_random
        self.allowed = [
            (rng.random(n) < 0.3) | (np.arange(n) == rng.integers(n)) for n in self.sizes
        ]
        return rng.uniform(-1, 1, 3).astype(np.float32)

    def mask(self):
        return FORMS[self.form](self.allowed)

    def info(self):
        return {"action_mask": self.mask(), "steps": self.steps}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        self.ended = False
        return self.draw(), self.info()

    def step(self, action):
        indices = np.ravel(action - self.action_space.start)
        assert all(part[index] for part, index in zip(self.allowed, indices)), "a masked action"
        self.steps += 1
        self.ended = bool(self.np_random.random() < 0.25)
        observation = self.draw()
        if self.ended:
            self.allowed = [np.zeros(n, bool) for n in self.sizes]
        return observation, float(indices.sum()), self.ended, False, self.info()


class Silent(Picky):
    """Its masks have to be asked for."""

    def info(self):
        return {"steps": self.steps}


class Asked(Silent):
    def action_masks(self):
        assert not self.ended, "asked after the end"
        return self.mask()


class Masker(gym.Wrapper):
    def action_masks(self):
        return self.env.unwrapped.mask()


def slow_episode(genome, env, seed, masked=True, max_steps=1000):
    """The return, the last observation and the last info, with no code of neatgym's."""
    observation, _ = env.reset(seed=seed)
    previous = {}
    total = 0.0
    for _ in range(max_steps):
        previous = slow_step(genome, observation, previous)
        outputs = [previous[node.id] for node in genome.nodes if node.kind == "output"]
        if masked:
            outputs = np.where(np.concatenate(env.unwrapped.allowed), outputs, -np.inf)
        space = env.action_space
        sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
        chosen = [part.argmax() for part in np.split(np.array(outputs), np.cumsum(sizes)[:-1])]
        action = np.reshape(chosen, space.shape) + space.start
        observation, reward, terminated, truncated, info = env.step(action)
        total += reward
        if terminated or truncated:
            break
    return total, observation, info


def steps_and_first_input(observation, info):
    return info["steps"], observation[0]
