"""Opens the compiled engine that fits an environment, or says why there is none."""

from typing import NamedTuple

from neatgym.compiler.translator.stops import NotCompilable
from neatgym.environment.environment import Environment
from neatgym.errors import InputError
from neatgym.physics.vector_sim import VectorSim
from neatgym.rollout.compiled.engine import CompiledEngine
from neatgym.rollout.compiled.models import CompiledModel, NoModel
from neatgym.rollout.compiled.physics_engine import PhysicsEngine
from neatgym.rollout.compiled.sim_engine import SimEngine
from neatgym.rollout.engine import Behaviour
from neatgym.rollout.gymnasium.engine import RealEngine


class Choice(NamedTuple):
    compiled: CompiledEngine | None  # None if the Gymnasium engine has to search
    is_identical: bool  # as in `CompiledModel`
    reason: str


def open_compiled(
    environment: Environment,
    model: CompiledModel | NoModel,
    real: RealEngine,
    workers: int,
    behaviour: Behaviour | None,
) -> CompiledEngine:
    """`behaviour` is the user's function, if rollouts will ask for one. Raises NotCompilable."""
    if isinstance(model, CompiledModel):
        if isinstance(model.sim, VectorSim):
            return PhysicsEngine(model.sim, workers, behaviour)
        return SimEngine(model.sim, model.params, workers)
    if not model.may_translate:
        raise NotCompilable(model.cause)
    if environment.is_vector:
        raise NotCompilable("it is a vector environment. Give one environment to have it compiled")
    from neatgym.rollout.compiled.translated_engine import TranslatedEngine

    return TranslatedEngine(environment, real, workers, behaviour)


def choose_engine(
    environment: Environment,
    model: CompiledModel | NoModel,
    real: RealEngine,
    workers: int,
    behaviour: Behaviour | None,
    is_asked_for: bool,
) -> Choice:
    """Raises an InputError if the compiled engine `is_asked_for` and cannot be had."""
    try:
        compiled = open_compiled(environment, model, real, workers, behaviour)
    except NotCompilable as cause:
        if is_asked_for:
            message = f"{environment.name} cannot run on the compiled engine: {cause}."
            raise InputError(message) from None
        return Choice(None, False, f"Engine: gymnasium, because {cause}.")
    if isinstance(model, CompiledModel) and model.is_identical:
        return Choice(compiled, True, "Engine: compiled.")
    reason = "Engine: compiled. The environment itself checks the result."
    if isinstance(model, NoModel) and model.cause:
        reason += f" It is compiled as a class, which is slower, because {model.cause}."
    return Choice(compiled, False, reason)
