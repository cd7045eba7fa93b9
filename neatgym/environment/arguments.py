"""An environment's arguments as JSON data, without losing their types."""

import math
from typing import Any, TypeAlias

import numpy as np

Json: TypeAlias = Any
MAX_VALUES = 100_000  # in one argument; a larger one is a data set, and is asked for again
_MAX_NESTING = 32
_CONTAINERS = {"$tuple": tuple, "$set": set, "$frozenset": frozenset}


class NotStorable(ValueError):
    """An argument has no stored form."""


def encode(value: object, depth: int = 0) -> Json:
    """What JSON cannot tell apart becomes an object with one key, which starts with "$"."""
    if depth > _MAX_NESTING:
        raise NotStorable
    kind = type(value)
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        if isinstance(value, np.floating) and value.dtype != np.float64:
            return {"$scalar": [value.dtype.name, encode(float(value))]}
        return encode(value.item())
    if isinstance(value, float) and kind is float and not math.isfinite(value):
        return {"$float": str(value)}
    if value is None or kind in (bool, int, float, str):
        return value
    if isinstance(value, np.ndarray) and kind is np.ndarray:
        if value.dtype.kind not in "biuf" or value.size > MAX_VALUES:
            raise NotStorable
        return {"$array": [value.dtype.name, value.shape, encode(value.ravel().tolist())]}
    if not isinstance(value, list | tuple | set | frozenset | dict) or len(value) > MAX_VALUES:
        raise NotStorable
    if isinstance(value, dict) and kind is dict:
        if all(type(key) is str and not key.startswith("$") for key in value):
            return {key: encode(item, depth + 1) for key, item in value.items()}
        return {"$dict": [encode(list(pair), depth + 1) for pair in value.items()]}
    items = [encode(item, depth + 1) for item in value]
    if kind is list:
        return items
    if kind not in _CONTAINERS.values():  # a subclass, such as a named tuple
        raise NotStorable
    return {f"${kind.__name__}": items if kind is tuple else sorted(items, key=repr)}


def decode(data: Json) -> object:
    """The value that `encode` was given. Raises ValueError or TypeError on nonsense."""
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    if not any(key.startswith("$") for key in data):
        return {key: decode(item) for key, item in data.items()}
    ((tag, content),) = data.items()
    if tag in _CONTAINERS:
        return _CONTAINERS[tag](decode(item) for item in content)
    if tag == "$float":
        return float(content)
    if tag == "$dict":
        return {decode(key): decode(item) for key, item in content}
    if tag == "$scalar":
        return _number_type(content[0]).type(decode(content[1]))
    if tag == "$array":
        dtype, shape, values = content
        return np.array(decode(values), _number_type(dtype)).reshape(shape)
    raise ValueError(f"there is no type {tag!r}")


def _number_type(name: str) -> np.dtype:
    dtype = np.dtype(str(name))
    if dtype.kind not in "biuf":
        raise ValueError(f"{dtype} is not a number type")
    return dtype


def is_storable(value: object) -> bool:
    try:
        encode(value)
    except NotStorable:
        return False
    return True


def same_value(first: object, second: object) -> bool:
    """Equality that also works for arrays. Values with no stored form must be one object."""
    if first is second:
        return True
    return is_storable(first) and is_storable(second) and encode(first) == encode(second)
