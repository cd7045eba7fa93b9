"""Finds the `Sim` of an environment, if one is exactly what the user asked for."""

import contextlib
import numbers
from typing import NamedTuple

import numpy as np

from neatgym.compiler.python_env import PythonEnv, SimEnv
from neatgym.compiler.sim import Sim
from neatgym.compiler.translator.stops import NotCompilable
from neatgym.compiler.verification import find_disagreement
from neatgym.environment import randomness
from neatgym.environment.environment import Environment
from neatgym.environment.factory import Arguments
from neatgym.errors import InputError, RunError, users_traceback
from neatgym.physics.model import NotModelled
from neatgym.sims.registry import BuiltinTask, find_task

# These are for `gymnasium.make`, and never reach the environment.
_MAKE_ARGUMENTS = ("max_episode_steps", "disable_env_checker")


class CompiledModel(NamedTuple):
    sim: Sim
    params: dict[str, float]
    is_identical: bool  # the real environment runs this very machine code


class NoModel(NamedTuple):
    cause: str = ""  # if a user would expect one; it completes "because ..."
    may_translate: bool = True  # false for a simulator that is known not to translate


def find_model(environment: Environment) -> CompiledModel | NoModel:
    """A user's `Sim` is compiled here, and compared with its functions in plain Python.

    One that does not compile to float32 lanes, or differs there, is left to the translator.
    """
    factory = environment.factory
    if environment.wrappers or factory.is_ready:
        return NoModel()
    if issubclass(environment.classes[-1], SimEnv):
        return _model_of_sim(environment)
    if factory.spec is None:
        return NoModel()
    task = find_task(factory.spec, factory.kwargs)
    if task is None or environment.is_patched:
        return NoModel()
    arguments = {**factory.spec.kwargs, **factory.kwargs}
    for name in (*_MAKE_ARGUMENTS, *task.when):
        arguments.pop(name, None)
    if arguments.get("render_mode") in (None, "rgb_array"):  # which draws only when asked to
        arguments.pop("render_mode", None)
    if task.is_physics:
        return _physics_model(environment, task, arguments)
    sim = task.load()
    for name, value in arguments.items():
        if name not in sim.params or not isinstance(value, numbers.Real | np.bool_):
            return NoModel()
    return CompiledModel(sim, sim.settings(arguments), is_identical=False)


def _physics_model(
    environment: Environment, task: BuiltinTask, arguments: Arguments
) -> CompiledModel | NoModel:
    with contextlib.closing(environment.factory.make()) as env:
        try:
            return CompiledModel(task.load()(env.unwrapped, arguments), {}, is_identical=False)
        except NotModelled as reason:
            return NoModel(str(reason), may_translate=False)
        except Exception as error:  # if the environment is at fault, its trial episodes will say so
            cause = f"{type(error).__name__}: {error}".partition("\n")[0]
            return NoModel(f"building its model failed ({cause})", may_translate=False)


def _model_of_sim(environment: Environment) -> CompiledModel | NoModel:
    with randomness.controlled():
        randomness.seed_globals(0)
        core = environment.factory.make().unwrapped
        assert isinstance(core, SimEnv)
        if not isinstance(core, PythonEnv):
            return CompiledModel(core.sim, core.params, is_identical=True)
        try:
            difference = find_disagreement(core.sim, core.params, environment.limit.steps)
        except NotCompilable as cause:
            return NoModel(str(cause))
        except InputError:
            raise
        except Exception as error:
            raise RunError(
                f"{environment.name} failed in plain Python:\n{users_traceback(error)}"
            ) from None
    if difference is not None:
        return NoModel(f"its float32 code differs from Python: {difference}")
    return CompiledModel(core.sim, core.params, is_identical=False)
