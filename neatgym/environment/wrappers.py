"""What the wrappers around an environment say about it."""

from collections.abc import Iterator

import gymnasium as gym
from gymnasium import wrappers
from gymnasium.vector import VectorActionWrapper, VectorEnv, VectorObservationWrapper, VectorWrapper

AnyEnv = gym.Env | VectorEnv
AnyWrapper = gym.Wrapper | VectorWrapper
# gymnasium.make adds these by itself.
_STANDARD = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)
_ADAPTERS = (
    gym.ObservationWrapper,
    gym.ActionWrapper,
    VectorObservationWrapper,
    VectorActionWrapper,
)
# Wrappers of Gymnasium and Stable-Baselines3 that override `step`, but leave returns alone.
_NEUTRAL_WRAPPERS = {
    "DelayObservation",
    "DictInfoToList",
    "FrameStackObservation",
    "HumanRendering",
    "Monitor",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "TimeAwareObservation",
}


def layers(env: AnyEnv) -> Iterator[AnyWrapper]:
    """The wrappers around an environment, from the outside in."""
    while isinstance(env, AnyWrapper):
        yield env
        env = env.env


def added_wrappers(env: AnyEnv) -> list[AnyWrapper]:
    """The wrappers other than those that `gymnasium.make` always adds."""
    return [layer for layer in layers(env) if type(layer) not in _STANDARD]


def keeps_returns(wrapper: AnyWrapper) -> bool:
    """Whether a wrapper is known to leave the rewards and the ends of episodes alone."""
    kind = type(wrapper)
    if kind.__module__.startswith(("gymnasium.", "stable_baselines3.")):
        return kind.__name__ in _NEUTRAL_WRAPPERS or isinstance(wrapper, _ADAPTERS)
    return any(kind.step is base.step for base in (*_ADAPTERS, gym.Wrapper))


def time_limit(env: AnyEnv) -> int | None:
    """The most steps that its TimeLimit wrappers allow.

    One that lies inside another wrapper does not count if that wrapper may play on past it.
    """
    limits = []
    for layer in layers(env):
        if type(layer) is wrappers.TimeLimit:
            limits.append(layer._max_episode_steps)
        elif type(layer) not in _STANDARD and not keeps_returns(layer):
            break
    return min(limits, default=None)
