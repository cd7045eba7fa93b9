"""The Gymnasium spaces that a network can serve, and how to walk through and describe them."""

import numbers
from collections.abc import Hashable, Iterator

import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple

from neatgym.errors import InputError

MAX_FLAT = 100_000  # values in a flattened space
MAX_IMAGE = 4096  # values in a Box of two or more axes
MAX_NESTING = 16

Leaf = Box | Discrete | MultiDiscrete | MultiBinary
KeyPath = tuple[Hashable, ...]  # the keys and indices that lead to a part of a space


def _plain_key(key: object) -> Hashable:
    """An equal key made of text, whole numbers and tuples, which files and exports can hold."""
    plain: Hashable = None
    if isinstance(key, str):
        plain = str.__str__(key)
    elif isinstance(key, numbers.Integral):
        plain = int(key)
    elif isinstance(key, tuple):
        plain = tuple(_plain_key(part) for part in key)
    if plain is None or plain != key or hash(plain) != hash(key):
        raise InputError(
            f"A Dict space has the key {key!r}, which cannot be saved. "
            "Use text, whole numbers or tuples of them."
        )
    return plain


def children(space: Space) -> list[tuple[Hashable, Space]] | None:
    """The keys and parts of a Dict or Tuple, in the order in which they flatten."""
    if isinstance(space, Dict):
        return [(_plain_key(key), part) for key, part in space.spaces.items()]
    if isinstance(space, Tuple):
        return list(enumerate(space.spaces))
    return None


def leaves(space: Space, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Leaf]]:
    """Each simple space within `space`, with the keys that lead to it."""
    if len(path) > MAX_NESTING:
        raise InputError(f"Spaces may nest at most {MAX_NESTING} deep.")
    parts = children(space)
    if parts is None:
        yield path, space  # type: ignore[misc]
        return
    for key, part in parts:
        yield from leaves(part, (*path, key))


def check_space(space: Space, role: str) -> None:
    """Refuse a space that no network can serve. `role` is "observation" or "action"."""
    for _, leaf in leaves(space):
        if not isinstance(leaf, Leaf):
            wrapper = f"Transform{role.capitalize()}"
            raise InputError(
                f"A network cannot use an {role} space that is or holds a {type(leaf).__name__}. "
                f"Turn it into a fixed number of values with gymnasium.wrappers.{wrapper}."
            )
        if isinstance(leaf, Box) and len(leaf.shape) > 1 and leaf.low.size > MAX_IMAGE:
            raise InputError(
                f"The {role} is an image of shape {leaf.shape}; the limit is {MAX_IMAGE:,} values, "
                "and NEAT does best with under 100. Extract features or shrink it with a wrapper "
                "such as ResizeObservation, or use a convolutional policy from Stable-Baselines3."
            )
    size = spaces.flatdim(space)
    if not 0 < size <= MAX_FLAT:
        raise InputError(
            f"The {role} space flattens to {size:,} values, and must have 1 to {MAX_FLAT:,}. "
            "Change it with a wrapper."
        )


def choices(leaf: Discrete | MultiDiscrete) -> tuple[np.ndarray, np.ndarray]:
    """The flat sizes and starts of a space that is made of choices."""
    sizes = leaf.n if isinstance(leaf, Discrete) else leaf.nvec
    return np.ravel(sizes), np.ravel(leaf.start)


def outline(space: Space, bounds: bool) -> str:
    """A description that is equal for two spaces if one network can serve both."""
    parts = children(space)
    if parts is not None:
        named = sorted(f"{key}: {outline(part, bounds)}" for key, part in parts)
        return f"{type(space).__name__}({', '.join(named)})"
    if isinstance(space, Box):
        limits = f" from {_bound(space.low)} to {_bound(space.high)}" if bounds else ""
        return f"Box of shape {space.shape}{limits}"
    if isinstance(space, Discrete | MultiDiscrete):
        sizes, starts = choices(space)
        start = f", start={starts.tolist()}" if starts.any() else ""
        return f"{type(space).__name__}({', '.join(map(str, sizes))}{start})"
    return f"{type(space).__name__} of shape {space.shape}"


def _bound(values: np.ndarray) -> float | list[float]:
    """Rounded to float32, so that a bound reads the same in either float type."""
    with np.errstate(over="ignore"):
        ends = values.astype(np.float32).ravel().tolist()
    return ends[0] if len(set(ends)) == 1 else ends
