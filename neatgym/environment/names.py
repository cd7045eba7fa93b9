"""The names that a user gives to inputs and actions, on an environment or in the settings."""

import math
import reprlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Space
from gymnasium.vector import VectorActionWrapper, VectorObservationWrapper

from neatgym.common.formatting import counted
from neatgym.environment.spaces import leaves
from neatgym.environment.wrappers import AnyEnv, AnyWrapper, layers
from neatgym.errors import InputError

MAX_LENGTH = 200
# Names, or else a description of the value that stood in their place.
Found = tuple[str, ...] | str
_ADAPTERS = {
    "observation": (gym.ObservationWrapper, VectorObservationWrapper),
    "action": (gym.ActionWrapper, VectorActionWrapper),
}
# Gymnasium's adapters that leave each number in its place, with its meaning.
_KEEP_NAMES = {
    "ClipAction",
    "DelayObservation",
    "DtypeObservation",
    "FlattenObservation",
    "RescaleAction",
    "RescaleObservation",
    "ReshapeObservation",
    "StickyAction",
}


class OwnNames(NamedTuple):
    """An environment's `observation_names` and `action_names`, not yet checked."""

    observation: Found = ()
    action: Found = ()


def _found(value: object) -> Found:
    if value is None or callable(value):
        return ()
    items = value
    if isinstance(value, Mapping) and all(isinstance(key, int | np.integer) for key in value):
        items = [value[key] for key in sorted(value)]
    elif hasattr(value, "tolist"):  # an array, or the columns of a table
        items = value.tolist()
    if isinstance(items, list | tuple) and all(isinstance(item, str) for item in items):
        return tuple(map(str.__str__, items))
    return reprlib.repr(value)


def _in_metadata(layer: AnyEnv, key: str) -> Found:
    return _found(layer.metadata.get(key)) if isinstance(layer.metadata, Mapping) else ()


def _keeps_names(wrapper: AnyWrapper, role: str) -> bool:
    kind = type(wrapper)
    if kind.__module__.startswith("gymnasium.") and kind.__name__ in _KEEP_NAMES:
        return True
    same_space = getattr(wrapper, f"{role}_space") == getattr(wrapper.env, f"{role}_space", None)
    return same_space and not isinstance(wrapper, _ADAPTERS[role])


def own_names(env: AnyEnv, of_copies: OwnNames | None = None) -> OwnNames:
    """From attributes or `metadata`. A wrapper that may change the numbers needs names of its own.

    `of_copies` are those of the copies that a vector environment is made of.
    """
    result = []
    for role in OwnNames._fields:
        key = f"{role}_names"
        core = env.unwrapped
        names = _found(getattr(core, key, None))
        names = names or (getattr(of_copies, role) if of_copies else _in_metadata(core, key))
        for wrapper in reversed(list(layers(env))):
            own = _found(getattr(wrapper, key, None))
            # A wrapper shows the metadata of what it wraps, unless it has its own.
            if not own and _in_metadata(wrapper, key) != _in_metadata(wrapper.env, key):
                own = _in_metadata(wrapper, key)
            names = own or (names if names and _keeps_names(wrapper, role) else ())
        result.append(names)
    return OwnNames(*result)


def n_numbers(space: Space) -> int:
    """The numbers in a value of the space. A choice is one, though it takes several nodes."""
    return sum(math.prod(leaf.shape or ()) for _, leaf in leaves(space))


def require_names_fit(names: Sequence[str], space: Space, origin: str, advice: str = "") -> None:
    """Refuse a wrong count, repeats and empty names. No names at all are fine."""
    counts = sorted({n_numbers(space), spaces.flatdim(space)})
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if isinstance(names, str):
        problem = f"is {names}, and must be a list of texts"
    elif names and len(names) not in counts:
        problem = f"has {counted(len(names), 'name')}, but needs {' or '.join(map(str, counts))}"
    elif not all(name.strip() and len(name) <= MAX_LENGTH for name in names):
        problem = f"has a name that is empty, or longer than {MAX_LENGTH} characters"
    elif repeated:
        problem = f"has the name {repeated[0]!r} more than once"
    else:
        return
    raise InputError(f"{origin} {problem}.{advice}")
