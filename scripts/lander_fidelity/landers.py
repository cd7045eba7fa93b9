"""The compiled lander and Box2D's, and a policy's score on both."""

from typing import NamedTuple

import gymnasium as gym

from neatgym import NeatPolicy, evaluate
from neatgym.environment.factory import Arguments
from neatgym.sims import lander

BOX2D_LANDER = "LunarLander-v3"
EPISODE_STEPS = 1000
WIND = {"enable_wind": True}


class Means(NamedTuple):
    compiled: float
    box2d: float


def compiled_lander(**kwargs: object) -> gym.Env:
    """The model as an environment of its own, so that training never checks it on Box2D."""
    return gym.wrappers.TimeLimit(lander.SIM(**kwargs), EPISODE_STEPS)


def mean_returns(policy: NeatPolicy, episodes: int, kwargs: Arguments) -> Means:
    return Means(
        compiled=evaluate(policy, compiled_lander, episodes, env_kwargs=kwargs).mean,
        box2d=evaluate(policy, BOX2D_LANDER, episodes, env_kwargs=kwargs).mean,
    )
