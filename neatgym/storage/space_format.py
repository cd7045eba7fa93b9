"""Gymnasium spaces as plain data."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple

from neatgym.environment.spaces import MAX_FLAT, MAX_NESTING, children


def _bound(values: np.ndarray) -> list:
    """JSON has no infinity, so it is spelt out."""
    return [value if math.isfinite(value) else str(value) for value in values.ravel().tolist()]


def space_to_data(space: Any) -> dict[str, Any]:
    parts = children(space)
    if isinstance(space, Dict):  # a list, because the order of the keys is that of the inputs
        return {"type": "Dict", "spaces": [[key, space_to_data(part)] for key, part in parts or ()]}
    if parts is not None:
        return {"type": "Tuple", "spaces": [space_to_data(part) for _, part in parts]}
    if isinstance(space, MultiBinary):
        return {"type": "MultiBinary", "n": np.asarray(space.n).tolist()}
    if isinstance(space, Box):
        ends = {"shape": list(space.shape), "low": _bound(space.low), "high": _bound(space.high)}
        return {"type": "Box", "dtype": space.dtype.name, **ends}
    kind, sizes = (
        ("Discrete", space.n) if isinstance(space, Discrete) else ("MultiDiscrete", space.nvec)
    )
    return {
        "type": kind,
        "dtype": space.dtype.name,
        "n": sizes.tolist(),
        "start": space.start.tolist(),
    }


@np.errstate(over="raise")
def space_from_data(data: Any, depth: int = 0) -> Space:
    """Raises whatever Gymnasium or NumPy does on nonsense."""
    if depth > MAX_NESTING:
        raise ValueError(f"spaces nest more than {MAX_NESTING} deep")
    kind = data["type"]
    if kind == "Dict":
        return Dict([(key, space_from_data(part, depth + 1)) for key, part in data["spaces"]])
    if kind == "Tuple":
        return Tuple([space_from_data(part, depth + 1) for part in data["spaces"]])
    if kind == "MultiBinary":
        if np.prod(data["n"], dtype=float) > MAX_FLAT:
            raise ValueError("a space is too large")
        return MultiBinary(data["n"])
    dtype: Any = np.dtype(str(data["dtype"]))
    if dtype.kind not in "biuf":
        raise ValueError(f"{dtype} is not a number type")
    if kind == "Box":
        low, high = (np.array(data[end], dtype).reshape(data["shape"]) for end in ("low", "high"))
        return Box(low, high, dtype=dtype.type)
    if kind == "Discrete":
        return Discrete(data["n"], start=data["start"], dtype=dtype)
    if kind == "MultiDiscrete":
        return MultiDiscrete(data["n"], dtype, start=data["start"])
    raise ValueError(f"there is no space {kind!r}")
