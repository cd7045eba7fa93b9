"""What an environment holds at one moment, to tell whether two moments or copies differ."""

import hashlib
import io
import pickle
import types

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from neatgym.environment.randomness import Generator
from neatgym.environment.wrappers import added_wrappers

_NOT_STATE = (
    Generator
    | np.random.Generator
    | gym.Env
    | gym.Space
    | EnvSpec
    | type
    | types.FunctionType
    | types.ModuleType
)


class _StatePickler(pickle.Pickler):
    def persistent_id(self, value: object) -> str | None:
        return "skipped" if isinstance(value, _NOT_STATE) else None


def snapshot(env: gym.Env, seed: int) -> bytes | None:
    """A hash of the attributes of an environment and its wrappers; None if some cannot be read.

    Generators are left out, and so is any attribute that merely holds the episode's `seed`.
    """
    stream = io.BytesIO()
    pickler = _StatePickler(stream)
    for layer in (*added_wrappers(env), env.unwrapped):
        for name, value in sorted(vars(layer).items()):
            if "seed" in name and isinstance(value, int) and value == seed:
                continue
            try:
                pickler.dump((name, value))
            except Exception:  # such as a window, or a simulator that is written in C
                return None
    return hashlib.blake2b(stream.getvalue()).digest()
