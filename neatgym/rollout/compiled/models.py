"""Finds the compiled version of an environment, if one is exactly what the user asked for."""

import numbers
from typing import NamedTuple

import numpy as np

from neatgym.compiler.python_env import PythonEnv, SimEnv
from neatgym.compiler.signatures import NotCompilable
from neatgym.compiler.sim import Sim
from neatgym.compiler.verification import find_disagreement
from neatgym.environment import randomness
from neatgym.environment.environment import Environment
from neatgym.errors import InputError, RunError, users_traceback
from neatgym.sims.registry import find_task

# These are for `gymnasium.make`, and never reach the environment.
_MAKE_ARGUMENTS = ("max_episode_steps", "disable_env_checker")


class CompiledModel(NamedTuple):
    sim: Sim
    params: dict[str, float]
    is_identical: bool  # the real environment runs this very machine code


class NoModel(NamedTuple):
    reason: str  # completes "It cannot run on the compiled engine, because ..."


def find_model(environment: Environment) -> CompiledModel | NoModel:
    """A user's `Sim` is compiled here, and compared with its functions in plain Python."""
    factory = environment.factory
    if environment.wrappers:
        return NoModel(f"it is wrapped in {environment.wrappers[0]}")
    if factory.is_ready:
        return NoModel("it is already made, and stays in this process")
    if issubclass(environment.classes[-1], SimEnv):
        return _model_of_sim(environment)
    if factory.spec is None:
        is_class = isinstance(factory.target, type)
        no_version = "there is no compiled version of its code"
        return NoModel(no_version if is_class else "a function makes it, and may have changed it")
    task = find_task(factory.spec, factory.kwargs)
    if task is None:
        return NoModel("there is no compiled version of its code")
    if environment.is_patched:
        return NoModel("its code has been changed in this program")
    sim = task.load()
    arguments = {**factory.spec.kwargs, **factory.kwargs}
    for name in (*_MAKE_ARGUMENTS, *task.when):
        arguments.pop(name, None)
    if arguments.get("render_mode") in (None, "rgb_array"):  # which draws only when asked to
        arguments.pop("render_mode", None)
    for name, value in arguments.items():
        if name not in sim.params or not isinstance(value, numbers.Real | np.bool_):
            return NoModel(f"the compiled version does not model {name}={value!r}")
    return CompiledModel(sim, sim.settings(arguments), is_identical=False)


def _model_of_sim(environment: Environment) -> CompiledModel | NoModel:
    with randomness.controlled():
        randomness.seed_globals(0)
        core = environment.factory.make().unwrapped
        assert isinstance(core, SimEnv)
        if not isinstance(core, PythonEnv):
            return CompiledModel(core.sim, core.params, is_identical=True)
        try:
            difference = find_disagreement(core.sim, core.params, environment.limit.steps)
        except NotCompilable as error:
            return NoModel(str(error))
        except InputError:
            raise
        except Exception as error:
            raise RunError(
                f"{environment.name} failed in plain Python:\n{users_traceback(error)}"
            ) from None
    if difference is not None:
        return NoModel(f"its compiled code does not agree with plain Python: {difference}")
    return CompiledModel(core.sim, core.params, is_identical=False)
