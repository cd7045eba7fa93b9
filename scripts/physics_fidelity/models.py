"""The tasks of the compiled physics, and a policy's returns in their models."""

import contextlib

import numpy as np

from neatgym import NeatPolicy
from neatgym.environment.environment import Environment
from neatgym.rollout.engine import RolloutOptions
from neatgym.rollout.engines import open_engines
from neatgym.sims.registry import TASKS

PHYSICS_TASKS = [task for task in TASKS if task.is_physics]
MODEL_EPISODES = 1000


def mean_in_model(policy: NeatPolicy) -> float:
    """On episodes that no run trains or validates on."""
    environment = Environment.open(policy.env.id)
    with contextlib.closing(open_engines(environment, engine="compiled")) as engines:
        options = RolloutOptions(engines.limit.steps)
        played = engines.search.rollout(policy.to_agents(), np.arange(MODEL_EPISODES), options)
    return float(played.returns.mean())
