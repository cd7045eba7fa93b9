"""Builds the compiled version of one of Gymnasium's MuJoCo environments, and checks it."""

import dataclasses
import inspect
import numbers
from collections.abc import Mapping

import numpy as np
from gymnasium.envs.mujoco import MujocoEnv

from neatgym.physics.comparison import require_agreement, step_errors
from neatgym.physics.model import NotModelled, refuse_unknown
from neatgym.physics.mujoco_loader import open_scene, read_model
from neatgym.physics.vector_sim import VectorSim
from neatgym.sims import mujoco_tasks

_TRIAL_STEPS = 300
# These choose the model, which is read from the environment, or only affect drawing.
_NOT_FOR_THE_TASK = {
    "xml_file",
    "default_camera_config",
    "width",
    "height",
    "camera_id",
    "camera_name",
    "max_geom",
    "visual_options",
}


def build(env: MujocoEnv, arguments: Mapping[str, object]) -> VectorSim:
    """The model of an environment that was made with these arguments.

    Raises:
        NotModelled: With the reason.
    """
    kind = getattr(mujoco_tasks, type(env).__name__.removesuffix("Env"))
    scene = open_scene(env.model)
    if env.model.njnt not in kind.joint_counts:
        raise NotModelled(f"its task is not meant for a model with {env.model.njnt} joints")
    fields = {"model": read_model(scene), **kind.from_scene(scene)}
    names = [field.name for field in dataclasses.fields(kind) if field.name not in fields]
    refuse_unknown(arguments, {*names, *_NOT_FOR_THE_TASK})
    defaults = inspect.signature(type(env)).parameters
    for name in names:
        fields[name] = _plain(name, arguments.get(name, defaults[name].default))
    sim = VectorSim.of(kind(**fields), env)
    require_agreement(step_errors(env, sim, state_of, _TRIAL_STEPS))
    return sim


def state_of(env: MujocoEnv) -> np.ndarray:
    """The first numbers of the model's state."""
    return env.state_vector()


def _plain(name: str, value: object) -> object:
    """A Python number or a tuple of them, whose repr says all about it."""
    if isinstance(value, numbers.Real | np.bool_):
        return np.asarray(value).item()
    if isinstance(value, tuple | list | np.ndarray):
        return tuple(_plain(name, item) for item in value)
    raise NotModelled(f"the compiled version does not model {name}={value!r}")
