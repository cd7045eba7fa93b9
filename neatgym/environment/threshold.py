"""Finds the reward threshold of a task. One that was set for another task does not apply."""

import inspect
import numbers

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator

from neatgym.common.credentials import is_credential
from neatgym.environment.arguments import same_value
from neatgym.environment.wrappers import AnyEnv
from neatgym.sims.registry import is_builtin_code

# Arguments that say how to show or run a task, and not what it is.
_NEUTRAL_ARGUMENTS = {
    "camera_id",
    "camera_name",
    "default_camera_config",
    "disable_env_checker",
    "max_episode_steps",  # compared on its own
    "num_envs",
    "vector_kwargs",
    "vectorization_mode",
    "wrappers",
}


def _defaults(spec: EnvSpec) -> dict[str, object]:
    entry = spec.entry_point or spec.vector_entry_point
    maker = load_env_creator(entry) if isinstance(entry, str) else entry
    assert maker is not None
    parameters = inspect.signature(maker).parameters.values()
    signature = {p.name: p.default for p in parameters if p.default is not p.empty}
    declared = getattr(maker, "params", None)  # of a Sim
    return signature | (dict(declared) if isinstance(declared, dict) else {})


def _required(spec: EnvSpec) -> set[str]:
    maker = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else None
    parameters = inspect.signature(maker or spec.entry_point).parameters.values()  # type: ignore[arg-type]
    return {p.name for p in parameters if p.default is p.empty} - set(spec.kwargs)


def _is_task_of(spec: EnvSpec, kwargs: dict[str, object], limit: int | None) -> bool:
    """Whether these arguments and this step limit are the ones that `spec` was registered with."""
    if limit != spec.max_episode_steps:
        return False
    defaults = _defaults(spec)
    registered = defaults | spec.kwargs
    given = defaults | kwargs
    for name in (registered.keys() | given.keys()) - _NEUTRAL_ARGUMENTS - _required(spec):
        neutral = name.startswith("render") or is_credential(name, given.get(name))
        if not neutral and not same_value(registered.get(name), given.get(name)):
            return False
    return True


def registered_task(spec: EnvSpec, kwargs: dict[str, object], limit: int | None) -> EnvSpec | None:
    """The registration of exactly this task, if there is one.

    It may be under another id: LunarLander-v3 with continuous=True is LunarLanderContinuous-v3.
    """
    candidates = [spec]
    if is_builtin_code(spec):
        candidates += [
            other for other in gym.registry.values() if other.entry_point == spec.entry_point
        ]
    return next((other for other in candidates if _is_task_of(other, kwargs, limit)), None)


def has_same_attributes(core: AnyEnv, reference: AnyEnv) -> bool:
    """Whether nothing that a new environment holds, such as its gravity, was changed in `core`."""
    for name, value in vars(reference).items():
        is_constant = isinstance(value, numbers.Real | str | tuple | np.ndarray)
        if is_constant and not name.startswith(("_", "render", "isopen")):
            found = vars(core).get(name)
            if not same_value(value, found) and repr(value) != repr(found):
                return False
    return not any(name in vars(core) for name in ("step", "reset"))
