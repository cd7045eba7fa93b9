"""The settings of a Stable-Baselines3 algorithm: the library's, RL Zoo's, then the user's."""

import inspect
import tomllib
from collections.abc import Mapping
from pathlib import Path

from neatgym.errors import InputError, import_extra, suggestion
from neatgym.policy.sb3_adapter import Model
from neatgym.storage.formats import Document

ALGORITHMS = ("ppo", "a2c", "dqn", "sac", "td3")
ZOO_KEYS = (
    "n_envs",
    "normalize",
    "noise_type",
    "noise_std",
    "variant",
)  # no constructor takes these
# Variants of PPO, from sb3-contrib.
MASKABLE = "MaskablePPO"
RECURRENT = "RecurrentPPO"
_SET_BY_NEATGYM = ("self", "policy", "env", "seed", "device", "verbose", "_init_setup_model")
_TD3_NOISE = 0.1  # RL Zoo's default; with the library's, which is none, TD3 hardly explores


def algorithm_class(name: str, variant: object = "") -> type[Model]:
    """Raises an InputError if there is no such algorithm, or the sb3 extra is missing."""
    if name not in ALGORITHMS:
        raise InputError(
            f"There is no algorithm {name!r}. {suggestion(name, ('neat', *ALGORITHMS))}"
        )
    if name == "ppo" and variant in (MASKABLE, RECURRENT):
        return getattr(import_extra("sb3_contrib", "sb3", str(variant)), str(variant))
    if variant not in ("", name.upper()):
        raise InputError(
            f"{name} has no variant {variant!r}. Those of ppo are PPO, {MASKABLE} and {RECURRENT}."
        )
    return getattr(import_extra("stable_baselines3", "sb3", name.upper()), name.upper())


def variant_for(name: str, masks: bool, memory: bool) -> str:
    """The one that gets the help that NEAT gets. None has both masks and memory."""
    if name != "ppo":
        return ""
    return MASKABLE if masks else RECURRENT if memory else ""


def zoo_settings(name: str, task: str) -> Document:
    """RL Zoo's settings for any version of a built-in task; empty if it has none."""
    family = task.rpartition("-v")[0]
    zoo = tomllib.loads(Path(__file__).with_name("zoo.toml").read_text(encoding="utf-8"))
    settings: Document = {}
    for families, table in zoo.get(name, {}).items():
        if family in families.split():
            settings |= table
    return settings


def overridden(settings: Document, overrides: Mapping[str, object]) -> Document:
    """A table, such as policy_kwargs, changes key by key."""
    merged = dict(settings)
    for key, value in overrides.items():
        old = merged.get(key)
        merged[key] = old | value if isinstance(old, dict) and isinstance(value, dict) else value
    return merged


def settings_for(
    name: str, task: str, overrides: Mapping[str, object], variant: str = ""
) -> Document:
    """An algorithm's settings. Raises an InputError for an override that it does not have."""
    algorithm = algorithm_class(name, overrides.get("variant", variant))
    parameters = inspect.signature(algorithm).parameters
    known = [key for key in (*parameters, *ZOO_KEYS) if key not in _SET_BY_NEATGYM]
    for key in overrides:
        if key not in known:
            raise InputError(f"{name} has no setting {key!r}. {suggestion(key, known)}")
    defaults: Document = {"noise_std": _TD3_NOISE} if name == "td3" else {}
    if variant:
        defaults["variant"] = variant
    return overridden(defaults | zoo_settings(name, task), overrides)
