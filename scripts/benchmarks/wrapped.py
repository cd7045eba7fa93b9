"""Classic control under a user's wrapper, in a module that workers can import."""

import gymnasium as gym


class Centring(gym.Wrapper):
    """Shapes the reward, as users' wrappers often do."""

    def step(self, action: object) -> tuple:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward - 0.1 * abs(observation[0]), terminated, truncated, info


def wrapped(env_id: str) -> gym.Env:
    return Centring(gym.make(env_id))
