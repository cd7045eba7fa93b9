"""Writes the source of small random environments, from a seed."""

import random
import textwrap

# {f} is any number, {i} an integer, {b} a condition and {v} an array of three floats.
EXPRESSIONS = {
    "f": [
        *("({f} + {f})", "({f} - {i})", "({f} * {f})", "({f} / (1 + abs({f})))", "(-{f})"),
        *("({f} % 1.5)", "({f} // 0.7)", "({f} if {b} else {i})", "min({f}, {f})", "max({i}, {f})"),
        *("math.sin({f})", "math.hypot({f}, {f})", "math.atan2({f}, {i})", "np.tanh({f})"),
        *("np.clip({f}, -1, 2)", "np.float32({f})", "float({b})", "round(float({f}))"),
        *("{v}[{i} % 3]", "{v}[-1]", "{v}.sum()", "np.max({v})", "np.mean({v})", "np.std({v})"),
        *("self.body.energy({f})", "self.stock[NAMES[{i} % 3]]", "self.stock.get('fuel', {f})"),
        *("sum(x * {f} for x in self.trail)", "self.trail[-1]", "TABLE[{i} % 4, {i} % 2]"),
        *("self.np_random.normal({f}, 0.5)", "np.random.uniform(-1, 1)", "random.gauss(0, 1)"),
    ],
    "i": [
        *("({i} + {i})", "({i} - {i})", "({i} * 3 // 2)", "({i} % -4)", "abs({i})", "int({b})"),
        *("int(np.clip({f}, -9, 9))", "math.floor(math.sin({f}) * 4)", "np.argmin({v})"),
        *("len(self.seen)", "len([x for x in self.trail if x > {f}])", "self.mode.value"),
        *("self.grid[{i} % 3, {i} % 3].item()", "np.count_nonzero(self.grid)", "self.box.centerx"),
        *("self.np_random.integers(5)", "np.random.randint(-2, 3)", "random.choice([1, -1, 4])"),
    ],
    "b": [
        *("({f} < {f})", "({i} == {i})", "(0 < {i} <= 3)", "(not {b})", "({b} and {b})"),
        *("({b} or {b})", "(({i}, 1) in self.seen)", "(self.mode is Mode.FAST)", "np.any({v} > 1)"),
        *("any(x < {f} for x in self.trail)", "self.box.collidepoint({i}, 2)"),
        *("(self.target is None)", "(self.phase == 'up')", "(self.np_random.random() < 0.4)"),
    ],
    "v": [
        *("({v} + {v})", "({v} * {f})", "({f} - {v})", "np.array([{f}, {i}, 0.5])", "{v}[::-1]"),
        *("np.clip({v}, -1, 1)", "np.where({v} > 0, {v}, {f})", "np.roll({v}, {i})", "np.abs({v})"),
        *("np.sort({v})", "{v}.astype(np.float32)", "np.append({v}[1:], {f})", "{v}[[2, 0, 0]]"),
        *("np.cumsum({v})", "(self.grid[{i} % 3] / 2)", "self.np_random.uniform(-1, 1, 3)"),
    ],
}
LEAVES = {
    "f": ["self.level", "self.body.x", "push[0]", "gain", "0.25", "self.rate"],
    "i": ["self.count", "choice", "2", "-1"],
    "b": ["(choice == 1)", "self.flag"],
    "v": ["self.position", "push"],
}
STATEMENTS = [
    "self.level = limit({f})",
    "gain = limit({f})",
    "gain += math.cos({f})",
    "self.count = {i} % 7",
    "self.flag = {b}",
    "self.position = np.clip({v}, -5, 5)",
    "self.position[{i} % 3] = limit({f})",
    "self.position *= 0.9",
    "self.grid[{i} % 3, -1] = {i} % 5",
    "self.grid = np.rot90(self.grid)",
    "self.trail.append(limit({f}))",
    "self.seen.add(({i} % 5, 1))",
    "self.stock[NAMES[{i} % 3]] = limit({f})",
    "self.body.move(limit({f}))",
    "self.body = Body(limit({f}))",
    "self.box.x = float(limit({f}))",
    "self.mode = Mode({i} % 2)",
    "self.phase = 'up' if {b} else 'down'",
    "self.target = None if {b} else ({i}, {f})",
    "self.level, gain = gain, self.level",
]
BLOCKS = [
    "if {b}:\n{s}",
    "if {b}:\n{s}\nelif {b}:\n{s}\nelse:\n{s}",
    "for _ in range({i} % 3):\n{s}\n    if {b}:\n        break",
    "if self.target is not None:\n    gain = limit(self.target[1])\n{s}",
    "while abs(gain) > 1:\n    gain /= 2",
]
SOURCE = """\
import math, random
from collections import deque
from dataclasses import dataclass
from enum import Enum

import gymnasium as gym
import numpy as np
import pygame

NAMES = ("wood", "stone", "gold")
TABLE = np.arange(8.0).reshape(4, 2) / 3

class Mode(Enum):
    SLOW = 0
    FAST = 1

@dataclass
class Body:
    x: float

    def move(self, by):
        self.x = self.x / 2 + by

    def energy(self, mass):
        return mass * self.x**2

def limit(x):
    return max(-5, min(x, 5))

class Generated(gym.Env):
    observation_space = gym.spaces.Box(-np.inf, np.inf, (24,), np.float64)
    action_space = gym.spaces.Tuple([gym.spaces.Discrete(3), gym.spaces.Box(-1, 1, (3,))])
    rate = 0.3

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.level = self.count = self.steps = 0
        self.flag, self.target, self.phase, self.mode = False, None, "up", Mode.SLOW
        self.position = self.np_random.normal(size=3)
        self.grid = np.eye(3, dtype=np.int32)
        self.trail, self.seen = deque([0.5], maxlen=4), set()
        self.stock = dict.fromkeys(NAMES, 1)
        self.body, self.box = Body(1.0), pygame.Rect(0, 0, 3, 5)
        return self.observe(), {{}}

    def observe(self):
        numbers = [self.level, self.count, self.body.x, self.box.x, self.trail[0], len(self.seen)]
        flags = [self.flag, self.phase == "up", self.mode.value, *(self.target or (0, 0))]
        stock = sum(self.stock.values())
        return np.array([*numbers, *flags, stock, *self.position, *self.grid.flatten()], float)

    def step(self, action):
        choice, push = action
        gain = 0
{body}
        self.steps += 1
        return self.observe(), gain + {reward}, False, self.steps == 25, {{"gain": gain}}
"""


class Writer:
    """Fills in a template's fields, each with new random code of its kind."""

    def __init__(self, rng, depth):
        self.rng = rng
        self.depth = depth

    def fill(self, templates):
        return self.rng.choice(templates).format_map(Writer(self.rng, self.depth - 1))

    def __getitem__(self, kind):
        if kind == "s":
            return textwrap.indent(Writer(self.rng, 3).fill(STATEMENTS), "    ")
        is_leaf = self.depth <= 0 or self.rng.random() < 0.2
        return self.fill(LEAVES[kind] if is_leaf else EXPRESSIONS[kind])


def source(seed, statements=12):
    writer = Writer(random.Random(seed), 3)
    body = [writer.fill(STATEMENTS + 2 * BLOCKS) for _ in range(statements)]
    return SOURCE.format(body=textwrap.indent("\n".join(body), 8 * " "), reward=writer["f"])
