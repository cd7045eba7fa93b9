"""Builds and loads real Stable-Baselines3 models."""

import copy
import inspect
import os
import pickle
import tomllib
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
from gymnasium import spaces, wrappers

from neatgym.common.files import replacing
from neatgym.environment.factory import EnvFacts
from neatgym.errors import InputError, import_extra, suggestion

ALGORITHMS = ("ppo", "a2c", "dqn", "sac", "td3")
MODEL, NORMALIZER = "model.zip", "vecnormalize.pkl"
_OWN_KEYS = "n_envs", "normalize", "noise_std"
_TAKEN = "self", "policy", "env", "seed", "device", "verbose", "_init_setup_model"


def algorithm_class(name: str) -> Any:
    if name not in ALGORITHMS:
        raise InputError(
            f"There is no algorithm {name!r}. {suggestion(name, ('neat', *ALGORITHMS))}"
        )
    return getattr(import_extra("stable_baselines3", "sb3", name.upper()), name.upper())


def settings_for(
    name: str, facts: EnvFacts, overrides: dict[str, Any]
) -> tuple[dict[str, Any], str]:
    """An algorithm's settings, and where they come from."""
    known = [
        key for key in inspect.signature(algorithm_class(name)).parameters if key not in _TAKEN
    ]
    for key in overrides:
        if key not in (*known, *_OWN_KEYS):
            raise InputError(
                f"{name} has no setting {key!r}. {suggestion(key, (*known, *_OWN_KEYS))}"
            )
    family = facts.task.rpartition("-v")[0]
    zoo = tomllib.loads(Path(__file__).with_name("zoo.toml").read_text(encoding="utf-8"))
    tables = [table for envs, table in zoo.get(name, {}).items() if family in envs.split()]
    tuned = {key: value for table in tables for key, value in table.items()}
    origin = ("RL Zoo" if tuned else "SB3 defaults") + ", overridden" * bool(overrides)
    settings: dict[str, Any] = ({"noise_std": 0.1} if name == "td3" else {}) | tuned
    for key, value in overrides.items():  # a table, such as policy_kwargs, changes key by key
        settings[key] = settings.get(key, {}) | value if isinstance(value, dict) else value
    return settings, origin


def build(
    name: str, facts: EnvFacts, settings: dict[str, Any], seed: int, used: Callable[[], float]
) -> Any:
    """A new model whose schedules follow `used`, the share of the budget that is gone."""
    base = algorithm_class(name)
    from stable_baselines3.common.noise import NormalActionNoise
    from stable_baselines3.common.utils import LinearSchedule
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    class Paced(base):  # type: ignore[misc, valid-type]
        def _update_current_progress_remaining(self, *_: Any) -> None:
            self._current_progress_remaining = max(1.0 - used(), 0.0)

    def make() -> Any:
        env = facts.source.make()
        return wrappers.TimeLimit(env, facts.limit) if facts.limit_is_ours else env

    arguments = copy.deepcopy(
        {key: value for key, value in settings.items() if key not in _OWN_KEYS}
    )
    try:
        for key, value in arguments.items():
            if isinstance(value, str) and value.startswith("lin_"):
                arguments[key] = LinearSchedule(float(value[4:]), 0.0, 1.0)
        if settings.get("noise_std") and isinstance(facts.action_space, spaces.Box):
            zeros = np.zeros(facts.action_space.shape)
            arguments["action_noise"] = NormalActionNoise(zeros, zeros + settings["noise_std"])
        envs = DummyVecEnv([make] * settings.get("n_envs", 1))
        if settings.get("normalize"):
            envs = VecNormalize(envs, gamma=settings.get("gamma", 0.99))
        policy = (
            "MultiInputPolicy" if isinstance(facts.observation_space, spaces.Dict) else "MlpPolicy"
        )
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "You have specified a mini-batch size"
            )  # the Zoo's own
            return Paced(policy, envs, seed=seed, device="cpu", **arguments)
    except InputError:
        raise
    except Exception as error:  # the library refuses spaces and settings with all kinds of error
        raise InputError(
            f"{name} cannot train on {facts.source.name}, whose actions are "
            f"{facts.action_space}: {error}"
        ) from None


class Baseline:
    """A Stable-Baselines3 model together with the normalisation that it was trained with."""

    def __init__(self, model: Any, normalizer: Any = None) -> None:
        self.model, self.normalizer = model, normalizer

    @classmethod
    def load(
        cls, path: str | os.PathLike, algo: str, normalizer: str | os.PathLike | None = None
    ) -> Self:
        """Load a model's zip file, or a run's folder from `compare`.

        A vecnormalize.pkl beside the model is used unless another is named. Both files are
        pickles, which can run code: load only those that you trust.
        """
        base, file = algorithm_class(algo), Path(path, MODEL) if os.path.isdir(path) else Path(path)
        if normalizer is None and file.with_name(NORMALIZER).exists():
            normalizer = file.with_name(NORMALIZER)
        try:
            statistics = None if normalizer is None else pickle.loads(Path(normalizer).read_bytes())
            return cls(base.load(file, device="cpu"), statistics)
        except Exception as error:
            raise InputError(f"Cannot load {file} as a {algo} model: {error}") from None

    def save(self, folder: Path) -> None:
        with replacing(folder / MODEL) as scratch:
            self.model.save(scratch)
        if self.normalizer is not None:
            with replacing(folder / NORMALIZER) as scratch:
                self.normalizer.save(scratch)

    def predict(self, observation: Any, **arguments: Any) -> tuple[Any, Any]:
        if self.normalizer is not None:
            observation = self.normalizer.normalize_obs(observation)
        return self.model.predict(observation, **arguments)

    def parameter_count(self) -> int:
        """Of the network that picks actions: no critic, target network or exploration noise."""
        policy = self.model.policy
        acting = getattr(policy, "actor", None) or getattr(policy, "q_net", policy)
        named = acting.named_parameters()
        return sum(
            p.numel() for name, p in named if "value_net" not in name and "log_std" not in name
        )
