"""A plain Gymnasium environment: push a puck onto a target against the wind.

neatgym train envs/plain_target.py:PlainTarget-v0
"""

import gymnasium as gym
import numpy as np

TIME_STEP, DRAG = 0.1, 0.5


class Target(gym.Env):
    """The observation is the puck's offset from the target, and its velocity."""

    def __init__(self, wind=0.2):
        self.wind = wind
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (4,), np.float32)
        self.action_space = gym.spaces.Box(-1, 1, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)  # all chance must come from self.np_random
        self.position, self.velocity = self.np_random.uniform(-1, 1, 2), np.zeros(2)
        return self._observe(), {}

    def step(self, action):
        gust = np.array([self.np_random.normal(0, self.wind), 0])
        self.velocity += TIME_STEP * (action + gust - DRAG * self.velocity)
        self.position += TIME_STEP * self.velocity
        distance = float(np.hypot(*self.position))
        lost = distance > 3
        return self._observe(), -100.0 if lost else -distance, lost, False, {}

    def _observe(self):
        return np.concatenate((self.position, self.velocity)).astype(np.float32)


gym.register("PlainTarget-v0", Target, reward_threshold=-12, max_episode_steps=50)
