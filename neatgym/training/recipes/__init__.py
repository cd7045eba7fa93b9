"""Tuned settings for known environments, one TOML file each.

A recipe holds settings for every engine, and tables [compiled] and [gymnasium] with those for one.
"""

import tomllib
from pathlib import Path

from neatgym.config import Config

# For an environment without a recipe. Where every step costs, five species spread them too thin.
_GENERAL = {"gymnasium": {"species": {"target": 2}, "crossover": {"pooled": 0.4}}}


def _paths() -> dict[str, Path]:
    """By environment id. A file cannot have a slash in its name, so it has a dot."""
    return {path.stem.replace(".", "/"): path for path in Path(__file__).parent.glob("*.toml")}


def recipe_ids() -> list[str]:
    return sorted(_paths())


def recipe_for(env_id: str, engine: str) -> Config:
    """The environment's recipe; the engine's general settings if it has none."""
    path = _paths().get(env_id)
    tables = tomllib.loads(path.read_text(encoding="utf-8")) if path else dict(_GENERAL)
    by_engine = {name: tables.pop(name, {}) for name in ("compiled", "gymnasium")}
    return Config.from_dict(tables).updated(by_engine[engine])
