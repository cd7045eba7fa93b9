"""The environments that neatgym knows something about."""

from typing import Any

import gymnasium as gym

from neatgym.environment.factory import extra_for
from neatgym.rollout.twins import compiled_ids
from neatgym.training.recipes import recipe_ids


def environments() -> list[dict[str, Any]]:
    """What `neatgym list` shows: those with a compiled version or a recipe."""
    compiled, recipes = compiled_ids(), recipe_ids()
    return [
        {
            "id": env_id,
            "engine": "compiled" if env_id in compiled else "gymnasium",
            "recipe": env_id in recipes,
            "threshold": gym.registry[env_id].reward_threshold,
            "extra": extra_for(gym.registry[env_id]),
        }
        for env_id in sorted({*compiled, *recipes})
    ]
