"""What describes a known task, such as its modules, as settings in one TOML file each."""

from pathlib import Path

from neatgym.config import Config


def _paths() -> dict[str, Path]:
    """By environment id. A file cannot have a slash in its name, so it has a dot."""
    return {path.stem.replace(".", "/"): path for path in Path(__file__).parent.glob("*.toml")}


def recipe_ids() -> list[str]:
    return sorted(_paths())


def recipe_for(env_id: str) -> Config:
    """The environment's recipe, or the defaults if it has none."""
    path = _paths().get(env_id)
    return Config.load(path) if path else Config()
