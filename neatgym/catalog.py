"""The environments that neatgym knows something about."""

from typing import TypedDict

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from neatgym.compiler.sim import Sim
from neatgym.environment.factory import extra_for
from neatgym.sims.registry import find_task
from neatgym.training.recipes import recipe_ids


class CatalogRow(TypedDict):
    id: str
    engine: str  # "compiled" or "gymnasium"
    recipe: bool
    threshold: float | None
    extra: str | None  # that has to be installed


def _is_compiled(spec: EnvSpec) -> bool:
    return isinstance(spec.entry_point, Sim) or find_task(spec, {}) is not None


def environments() -> list[CatalogRow]:
    """What `neatgym list` shows: the registered ids with a compiled version or a recipe."""
    recipes = recipe_ids()
    return [
        CatalogRow(
            id=env_id,
            engine="compiled" if _is_compiled(spec) else "gymnasium",
            recipe=env_id in recipes,
            threshold=spec.reward_threshold,
            extra=extra_for(spec),
        )
        for env_id, spec in sorted(gym.registry.items())
        if _is_compiled(spec) or env_id in recipes
    ]
