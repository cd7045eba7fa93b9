"""The speed of a Gymnasium loop with no policy, which the engines are compared with."""

import time

import gymnasium as gym
import numpy as np

from neatgym import NeatPolicy

Action = int | np.ndarray
_RANDOM_ACTIONS = 500


def _plain(action: np.ndarray) -> Action:
    """A discrete action as an int, which environments handle fastest."""
    return int(action) if np.ndim(action) == 0 else action


def random_action_rate(env_id: str, seconds: float) -> float:
    """Steps a second on one core. The actions are drawn beforehand."""
    env = gym.make(env_id)
    env.action_space.seed(0)
    actions = [_plain(env.action_space.sample()) for _ in range(_RANDOM_ACTIONS)]
    steps = 0
    env.reset(seed=0)
    started = time.perf_counter()
    while time.perf_counter() - started < seconds:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        steps += len(actions)
    return steps / (time.perf_counter() - started)


def record_actions(policy: NeatPolicy, env_id: str, seed: int) -> list[Action]:
    """What the policy does in one episode."""
    env = gym.make(env_id)
    observation, _ = env.reset(seed=seed)
    actions = []
    done = False
    while not done:
        action, _ = policy.predict(observation)
        actions.append(_plain(action))
        observation, _, terminated, truncated, _ = env.step(action)
        done = terminated or truncated
    return actions


def recorded_action_rate(env_id: str, episodes: list[list[Action]]) -> float:
    """Steps a second on one core, repeating episodes that were recorded on seeds 0, 1, 2..."""
    env = gym.make(env_id)
    started = time.perf_counter()
    for seed, actions in enumerate(episodes):
        env.reset(seed=seed)
        for action in actions:
            env.step(action)
    return sum(map(len, episodes)) / (time.perf_counter() - started)
