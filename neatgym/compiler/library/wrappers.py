"""The wrappers whose own code does not translate. All others are translated from their source."""

import gymnasium as gym

from neatgym.compiler.library.values import Value
from neatgym.compiler.translator.registry import shim


@shim(gym.wrappers.PassiveEnvChecker.step, gym.wrappers.RecordEpisodeStatistics.step)
def step_unchanged(wrapper: gym.Wrapper, action: Value) -> Value:
    """The one only warns, and the other only adds to `info` and to its own statistics."""
    return wrapper.env.step(action)
