"""Small environments, well and badly behaved. Workers import them from here."""

import os
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Follow(gym.Env):
    """Pays 1 for naming the sign of the first observation."""

    def __init__(self, inputs=2, length=5, fault=None, marker=None):
        self.observation_space = spaces.Box(-1, 1, (inputs,), np.float32)
        self.action_space = spaces.Discrete(2)
        self.length, self.fault, self.marker, self.episodes = length, fault, marker, 0

    def _observe(self):
        rng = np.random.default_rng(time.time_ns()) if self.fault == "unseeded" else self.np_random
        self.seen = rng.uniform(-1, 1, self.observation_space.shape).astype(np.float32)
        return self.seen

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.episodes = 0, self.episodes + 1
        return self._observe(), {}

    def _misbehave(self):
        """With a marker, only while that file exists. One named "once" is then removed."""
        if self.marker is not None:
            if not Path(self.marker).exists():
                return
            if Path(self.marker).name == "once":
                Path(self.marker).unlink(missing_ok=True)
        if self.fault == "raise":
            raise ZeroDivisionError("the gearbox is stuck")
        if self.fault == "exit":
            os._exit(3)
        if self.fault == "hang":
            Path(f"{self.marker}-hangs.{os.getpid()}").touch()
            time.sleep(3600)
        if self.fault == "slow":
            time.sleep(0.0005)
        if self.fault == "print":
            print("noise")

    def step(self, action):
        self._misbehave()
        reward = float(action == (self.seen[0] > 0))
        if self.fault == "all nan" or (
            self.fault == "some nan" and not reward and self.seen[0] > 0.5
        ):
            reward = np.nan
        if self.fault == "remembers":
            reward += self.episodes
        self.steps += 1
        return self._observe(), reward, self.steps == self.length, False, {}


class Echo(gym.Env):
    """Any pair of spaces. It insists that every action is in its space."""

    def __init__(self, observation_space, action_space):
        self.observation_space, self.action_space = observation_space, action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), f"{action!r} is not in {self.action_space}"
        reward = float(np.tanh(spaces.flatten(self.action_space, action).astype(float)).sum())
        return self.observation_space.sample(), reward, False, self.np_random.random() < 0.4, {}


def all_spaces():
    simple = [
        spaces.Box(-2, 3, (3,), np.float32),
        spaces.Box(-0.1, 0.3, (2, 2), np.float64),
        spaces.Box(-1, 1, (), np.float32),
        spaces.Box(-1, 1, (2,), np.float16),
        spaces.Box(0, 255, (2,), np.uint8),
        spaces.Box(-5, 5, (2,), np.int64),
        spaces.Box(np.float32([-np.inf, 0, -np.inf]), np.float32([np.inf, np.inf, -1])),
        spaces.Discrete(3, start=-1),
        spaces.Discrete(4, dtype=np.int16),
        spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[1, 0], [-2, 5]]),
        spaces.MultiBinary([2, 2]),
    ]
    inner = spaces.Tuple((spaces.Discrete(2), spaces.Box(0, 1, (2,))))
    return [*simple, inner, spaces.Dict([("z'\"", inner), ("a", spaces.MultiBinary(2))])]


def wrapped_cartpole(render_mode=None):
    env = gym.make("CartPole-v1", render_mode=render_mode)
    return gym.wrappers.TransformReward(env, lambda reward: 2 * reward)


gym.register("Follow-v0", Follow, reward_threshold=4.5, max_episode_steps=50)
