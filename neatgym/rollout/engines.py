"""Picks the engine that searches, and the one that has the last word."""

from typing import Any

from gymnasium.vector import VectorEnv

from neatgym.config import EnvSettings
from neatgym.environment.factory import EnvFacts
from neatgym.errors import InputError, suggestion
from neatgym.rollout.compiled.engine import CompiledEngine
from neatgym.rollout.engine import Engine, Poll
from neatgym.rollout.gymnasium.engine import GymnasiumEngine
from neatgym.rollout.gymnasium.vector_engine import VectorEngine
from neatgym.rollout.twins import Twin, find_twin

ENGINES = ("auto", "compiled", "gymnasium")


def choose(facts: EnvFacts, engine: str, cluster: Any) -> tuple[Twin | None, str]:
    """The compiled environment to search on, if any, and a line that says why."""
    if engine not in ENGINES:
        raise InputError(f"There is no engine {engine!r}. {suggestion(str(engine), ENGINES)}")
    if cluster is not None and facts.source.is_live:
        raise InputError("A ready-made or vector environment cannot be sent to a cluster.")
    if engine == "gymnasium":
        return None, "Engine: gymnasium, as asked."
    twin = find_twin(facts) if cluster is None else "a cluster runs Gymnasium episodes"
    if isinstance(twin, Twin):
        return twin, "Engine: compiled." + (
            "" if twin.exact else " Gymnasium's own checks the result."
        )
    if engine == "compiled":
        raise InputError(f"{facts.source.name} cannot run on the compiled engine: {twin}.")
    return None, f"Engine: gymnasium, because {twin}."


def real_engine(
    facts: EnvFacts,
    settings: EnvSettings,
    workers: int,
    cluster: Any,
    poll: Poll,
    isolate: bool = True,
) -> GymnasiumEngine | VectorEngine:
    if isinstance(facts.source.target, VectorEnv):
        return VectorEngine(facts, poll)
    return GymnasiumEngine(facts, settings, workers, cluster, poll, isolate)


def make_engines(
    facts: EnvFacts,
    twin: Twin | None,
    settings: EnvSettings,
    workers: int,
    cluster: Any,
    poll: Poll,
) -> tuple[Engine, Engine]:
    """The engine that searches, and the real environment's. They may be one and the same."""
    if twin is None:
        real = real_engine(facts, settings, workers, cluster, poll)
        return real, real
    compiled = CompiledEngine(twin.sim, twin.params, facts.limit, workers, poll)
    return compiled, compiled if twin.exact else real_engine(facts, settings, workers, None, poll)
