"""Decides whether a compiled environment is exactly what the user asked for."""

import numbers
from importlib import import_module
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import load_env_creator

from neatgym.compiler.compiled_env import SimEnv
from neatgym.compiler.sim import Sim
from neatgym.environment.factory import EnvFacts
from neatgym.sims.registry import OWN_ENVS

_CLASSIC = "gymnasium.envs.classic_control."
_LANDER = "gymnasium.envs.box2d.lunar_lander:LunarLander"
# Gymnasium's class, and its compiled twin under neatgym.sims.
TWINS = {
    _CLASSIC + "cartpole:CartPoleEnv": "cartpole:SIM",
    _CLASSIC + "pendulum:PendulumEnv": "pendulum:SIM",
    _CLASSIC + "acrobot:AcrobotEnv": "acrobot:SIM",
    _CLASSIC + "mountain_car:MountainCarEnv": "mountain_car:SIM",
    _CLASSIC + "continuous_mountain_car:Continuous_MountainCarEnv": "mountain_car:CONTINUOUS",
    _LANDER: "lander:SIM",
}


class Twin(NamedTuple):
    sim: Sim
    params: dict[str, float]
    exact: bool  # the real environment runs this very code


def class_path(env: Any) -> str:
    return f"{type(env).__module__}:{type(env).__qualname__}"


def find_twin(facts: EnvFacts) -> Twin | str:
    """The compiled version of an environment, or the reason why it has none."""
    source, core = facts.source, facts.core
    if facts.wrappers:
        return f"it is wrapped in {facts.wrappers[0]}"
    if source.is_live:
        return "it is already made, and stays in this process"
    if type(core) is SimEnv:
        return Twin(core.sim, core.params, True)
    if source.spec is None:
        return "a function makes it, and may have changed it"
    entry = source.spec.entry_point
    made_by = load_env_creator(entry) if isinstance(entry, str) else entry
    if made_by is not type(core) or class_path(core) not in TWINS:
        return "there is no compiled version of its code"
    arguments = {**source.spec.kwargs, **source.kwargs}
    module, name = TWINS[class_path(core)].split(":")
    if class_path(core) == _LANDER and arguments.pop("continuous", False):
        name = "CONTINUOUS"
    sim = getattr(import_module(f"neatgym.sims.{module}"), name)
    for key in ("max_episode_steps", "disable_env_checker"):
        arguments.pop(key, None)
    if arguments.get("render_mode") in (None, "rgb_array"):  # which draws only when asked to
        arguments.pop("render_mode", None)
    for key, value in arguments.items():
        if key not in sim.params or not isinstance(value, numbers.Real | np.bool_):
            return f"the compiled version does not model {key}={value!r}"
    return Twin(sim, sim.settings(arguments), False)


def compiled_ids() -> list[str]:
    """The registered ids that have a compiled version."""
    return [
        env_id
        for env_id, spec in gym.registry.items()
        if spec.entry_point in TWINS or env_id in OWN_ENVS or isinstance(spec.entry_point, Sim)
    ]


def carries_state(facts: EnvFacts) -> bool:
    """A Box2D world that outlives a reset changes later episodes, too rarely for a probe."""
    is_box2d = type(getattr(facts.core, "world", None)).__name__ == "b2World"
    return is_box2d and class_path(facts.core) != _LANDER
