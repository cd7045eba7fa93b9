"""Gymnasium spaces as plain data."""

import math
from collections.abc import Hashable

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple

from neatgym.environment.spaces import MAX_FLAT, MAX_NESTING, children
from neatgym.storage.formats import Document


def _bound_to_data(values: np.ndarray) -> list[float | str]:
    """JSON has no infinity, so it is spelt out."""
    return [value if math.isfinite(value) else str(value) for value in values.ravel().tolist()]


def _key_from_data(key: list | str | int) -> Hashable:
    return tuple(_key_from_data(part) for part in key) if isinstance(key, list) else key


def space_to_data(space: Space) -> Document:
    parts = children(space) or []
    if isinstance(space, Dict):  # a list, because the order of the keys is that of the inputs
        return {"type": "Dict", "spaces": [[key, space_to_data(part)] for key, part in parts]}
    if isinstance(space, Tuple):
        return {"type": "Tuple", "spaces": [space_to_data(part) for _, part in parts]}
    if isinstance(space, MultiBinary):
        return {"type": "MultiBinary", "n": np.asarray(space.n).tolist()}
    dtype = np.dtype(space.dtype).name
    if isinstance(space, Box):
        return {
            "type": "Box",
            "dtype": dtype,
            "shape": list(space.shape),
            "low": _bound_to_data(space.low),
            "high": _bound_to_data(space.high),
        }
    if isinstance(space, Discrete):
        return {"type": "Discrete", "dtype": dtype, "n": int(space.n), "start": int(space.start)}
    assert isinstance(space, MultiDiscrete)
    return {
        "type": "MultiDiscrete",
        "dtype": dtype,
        "n": space.nvec.tolist(),
        "start": space.start.tolist(),
    }


@np.errstate(over="raise")
def space_from_data(data: Document, depth: int = 0) -> Space:
    """Raises whatever Gymnasium or NumPy does on nonsense."""
    if depth > MAX_NESTING:
        raise ValueError(f"spaces nest more than {MAX_NESTING} deep")
    kind = data["type"]
    if kind == "Dict":
        pairs = [
            (_key_from_data(key), space_from_data(part, depth + 1)) for key, part in data["spaces"]
        ]
        return Dict(pairs)  # type: ignore[arg-type]
    if kind == "Tuple":
        return Tuple([space_from_data(part, depth + 1) for part in data["spaces"]])
    if kind == "MultiBinary":
        if np.prod(data["n"], dtype=float) > MAX_FLAT:
            raise ValueError("a space is too large")
        return MultiBinary(data["n"])
    dtype = np.dtype(str(data["dtype"]))
    if dtype.kind not in "biuf":
        raise ValueError(f"{dtype} is not a number type")
    if kind == "Box":
        low = np.array(data["low"], dtype).reshape(data["shape"])
        high = np.array(data["high"], dtype).reshape(data["shape"])
        return Box(low, high, dtype=dtype.type)
    if kind == "Discrete":
        return Discrete(data["n"], start=data["start"], dtype=dtype.type)
    if kind == "MultiDiscrete":
        return MultiDiscrete(data["n"], dtype.type, start=data["start"])
    raise ValueError(f"there is no space {kind!r}")
