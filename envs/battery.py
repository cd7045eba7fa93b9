"""A home battery over a table of hourly data. The score is what it saves in a week, in euros.

neatgym train envs/battery.py
"""

import math

import gymnasium as gym
import numpy as np
from PIL import Image, ImageDraw

HOURS = 7 * 24  # of an episode
EFFICIENCY = 0.95  # of charging, and again of discharging
FEED_IN_PRICE = 0.05  # what the grid pays for a kWh


def made_up_year():
    """A row for each hour: the price of a kWh, and the kWh from the roof and used in the house."""
    rng = np.random.default_rng(0)
    hour = np.arange(365 * 24) % 24

    def peak(at, width):
        return np.exp(-(((hour - at) / width) ** 2))

    def daily(low, high):
        return rng.uniform(low, high, 365).repeat(24)

    price = daily(0.12, 0.2) + 0.12 * peak(8, 2) + daily(0.1, 0.35) * peak(19, 2.5)
    solar = daily(0.2, 3.5) * peak(13, 3)
    load = (0.3 + peak(7, 1.5) + 1.8 * peak(19, 2.5)) * rng.uniform(0.7, 1.3, len(hour))
    return {"price": price, "solar": solar, "load": load}


class HomeBattery(gym.Env):
    """The agent charges or discharges. It sees the charge, this hour's row and the time of day.

    `table` starts at midnight, and has the columns of `made_up_year`. A DataFrame will do.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 24}

    def __init__(self, table=None, capacity=10.0, power=3.0, render_mode=None):
        self.table = made_up_year() if table is None else table
        self.capacity = capacity
        self.power = power
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (5,), np.float32)
        self.action_space = gym.spaces.Box(-1, 1, (1,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        days = (len(self.table["price"]) - HOURS) // 24
        self.start = self.hour = 24 * int(self.np_random.integers(days))
        self.charge = 0.0
        self.history = [self.charge]
        return self._observe(), {}

    def step(self, action):
        wanted = self.power * float(action[0])
        stored = min(max(wanted, -self.charge), self.capacity - self.charge)
        drawn = stored / EFFICIENCY if stored > 0 else stored * EFFICIENCY
        saved = self._bill(self._demand()) - self._bill(self._demand() + drawn)
        self.charge += stored
        self.history.append(self.charge)
        self.hour += 1
        return self._observe(), saved, False, self.hour - self.start == HOURS, {}

    def _demand(self):
        return self.table["load"][self.hour] - self.table["solar"][self.hour]

    def _bill(self, bought):
        return bought * (self.table["price"][self.hour] if bought > 0 else FEED_IN_PRICE)

    def _observe(self):
        clock = 2 * math.pi * (self.hour % 24) / 24
        row = [self.table["price"][self.hour], self._demand()]
        return np.array([self.charge, *row, math.sin(clock), math.cos(clock)], np.float32)

    def render(self):
        week = slice(self.start, self.start + HOURS + 1)
        charts = [
            ("Price", self.table["price"][week], 0.6, "#d55e00"),
            ("Solar", self.table["solar"][week], 3.5, "#e69f00"),
            ("Charge", self.history, self.capacity, "#0072b2"),
        ]
        image = Image.new("RGB", (3 * HOURS + 72, 264), "white")
        draw = ImageDraw.Draw(image)
        for row, (label, values, top, colour) in enumerate(charts):
            base = 84 * (row + 1)
            curve = [(60 + 3 * hour, base - 72 * value / top) for hour, value in enumerate(values)]
            draw.polygon([(60, base), *curve, (curve[-1][0], base)], colour)
            draw.text((8, base - 40), label, "black", font_size=13)
        now = 60 + 3 * (self.hour - self.start)
        draw.line([(now, 8), (now, 256)], "black")
        return np.asarray(image)


gym.register("HomeBattery-v0", HomeBattery, max_episode_steps=HOURS, reward_threshold=11.5)
