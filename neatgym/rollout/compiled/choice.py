"""Opens the compiled engine that fits an environment."""

from neatgym.compiler.translator.stops import NotCompilable
from neatgym.environment.environment import Environment
from neatgym.physics.vector_sim import VectorSim
from neatgym.rollout.compiled.engine import CompiledEngine
from neatgym.rollout.compiled.models import CompiledModel, NoModel
from neatgym.rollout.compiled.physics_engine import PhysicsEngine
from neatgym.rollout.compiled.sim_engine import SimEngine
from neatgym.rollout.engine import Behaviour
from neatgym.rollout.gymnasium.engine import RealEngine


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
