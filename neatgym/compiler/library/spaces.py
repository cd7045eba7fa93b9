"""Gymnasium's spaces: membership, samples, and the flattening and stacking that wrappers use."""

import numpy as np
from gymnasium import spaces
from gymnasium.vector import utils as vector_utils
from gymnasium.wrappers.utils import create_zero_array

from neatgym.compiler.library.values import Array, Value, flat, is_scalar
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import shim


def _lies_in(x: Array, low: Array, high: Array) -> bool:
    if x.shape != low.shape:
        return False
    return all(a <= item <= b for a, item, b in zip(flat(low), flat(x), flat(high)))


@shim(spaces.Discrete.contains)
def discrete_contains(space: spaces.Discrete, x: Value) -> bool:
    if isinstance(x, (np.generic, np.ndarray)):
        if x.ndim != 0 or x.dtype.kind not in "iu" or not np.can_cast(x.dtype, space.dtype):
            return False
    elif not isinstance(x, int):
        return False
    return int(space.start) <= int(x) < int(space.start + space.n)


@shim(spaces.Box.contains)
def box_contains(space: spaces.Box, x: Value) -> bool:
    a = x if isinstance(x, np.ndarray) else np.asarray(x, space.dtype)
    return np.can_cast(a.dtype, space.dtype) and _lies_in(a, space.low, space.high)


@shim(spaces.MultiDiscrete.contains)
def multi_discrete_contains(space: spaces.MultiDiscrete, x: Value) -> bool:
    if is_scalar(x):
        return False
    a = np.asarray(x)
    last = space.start + space.nvec - 1
    return np.can_cast(a.dtype, space.dtype) and _lies_in(a, space.start, last)


@shim(spaces.MultiBinary.contains)
def multi_binary_contains(space: spaces.MultiBinary, x: Value) -> bool:
    if is_scalar(x):
        return False
    a = np.asarray(x)
    return a.shape == space.shape and all(item == 0 or item == 1 for item in flat(a))


@shim(spaces.Discrete.sample)
def discrete_sample(space: spaces.Discrete) -> Value:
    return space.start + space.np_random.integers(space.n, dtype=space.dtype.type)


@shim(spaces.MultiDiscrete.sample)
def multi_discrete_sample(space: spaces.MultiDiscrete) -> Array:
    return (space.np_random.random(space.nvec.shape) * space.nvec).astype(space.dtype) + space.start


@shim(spaces.Box.sample)
def box_sample(space: spaces.Box) -> Array:
    if space.dtype.kind != "f" or not (space.bounded_below & space.bounded_above).all():
        unsupported("a sample of a Box of integers or without bounds")
    return space.np_random.uniform(space.low, space.high).astype(space.dtype)


@shim(spaces.flatten)
def flatten(space: Value, x: Value) -> Array:
    if isinstance(space, (spaces.Box, spaces.MultiBinary)):
        return np.asarray(x, space.dtype).flatten()
    if isinstance(space, spaces.Tuple):
        return np.concatenate(tuple(flatten(part, x[i]) for i, part in enumerate(space.spaces)))
    if isinstance(space, spaces.Dict):
        return np.concatenate(tuple(flatten(space.spaces[k], x[k]) for k in tuple(space.spaces)))
    if isinstance(space, spaces.Discrete):
        one_hot = np.zeros(space.n, space.dtype)
        one_hot[x - space.start] = 1
        return one_hot
    sizes = flat(space.nvec)
    one_hot = np.zeros(sizes.sum(), space.dtype)
    one_hot[np.cumsum(sizes) - sizes + flat(x - space.start)] = 1
    return one_hot


@shim(vector_utils.concatenate)
def stack(space: Value, items: Value, out: Value) -> Value:
    if isinstance(space, spaces.Tuple):
        parts = enumerate(space.spaces)
        return tuple(stack(part, [item[i] for item in items], out[i]) for i, part in parts)
    if isinstance(space, spaces.Dict):
        keys = tuple(space.spaces)
        return {k: stack(space.spaces[k], [item[k] for item in items], out[k]) for k in keys}
    for index, item in enumerate(items):
        out[index] = item
    return out


@shim(create_zero_array)
def zero_of(space: Value) -> Value:
    if isinstance(space, spaces.Tuple):
        return tuple(zero_of(part) for part in space.spaces)
    if isinstance(space, spaces.Dict):
        return {key: zero_of(space.spaces[key]) for key in tuple(space.spaces)}
    if isinstance(space, spaces.Box):
        return np.clip(np.zeros(space.shape, space.dtype), space.low, space.high)
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape, space.dtype)
    return space.start + 0
