"""Gymnasium spaces as a network sees them: flat inputs, and heads that give valid actions."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple

from neatgym.errors import InputError
from neatgym.network.control import CHOICE, RANGE, SWITCH, Head

MAX_FLAT, MAX_IMAGE, MAX_NESTING = 100_000, 4096, 16
_LARGEST = float(np.finfo(np.float32).max)


def children(space: Space) -> list[tuple[Any, Space]] | None:
    """The keys and parts of a Dict or Tuple, in the order in which they flatten."""
    if isinstance(space, Dict):
        return list(space.spaces.items())
    return list(enumerate(space.spaces)) if isinstance(space, Tuple) else None


def leaves(space: Space, path: tuple = ()) -> Iterator[tuple[tuple, Any]]:
    """Each simple space within `space`, with the keys that lead to it."""
    if len(path) > MAX_NESTING:
        raise InputError(f"Spaces may nest at most {MAX_NESTING} deep.")
    parts = children(space)
    if parts is None:
        yield path, space
    for key, part in parts or ():
        yield from leaves(part, (*path, key))


def check_space(space: Space, role: str) -> None:
    for _, leaf in leaves(space):
        if not isinstance(leaf, Box | Discrete | MultiDiscrete | MultiBinary):
            wrapper = "TransformObservation" if role == "observation" else "TransformAction"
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
    if not 0 < (size := spaces.flatdim(space)) <= MAX_FLAT:
        raise InputError(
            f"The {role} space flattens to {size:,} values, and must have 1 to {MAX_FLAT:,}. "
            "Change it with a wrapper."
        )


def choices(leaf: Discrete | MultiDiscrete) -> tuple[np.ndarray, np.ndarray]:
    """The flat sizes and starts of a space that is made of choices."""
    return np.ravel(leaf.n if isinstance(leaf, Discrete) else leaf.nvec), np.ravel(leaf.start)


def outline(space: Space, bounds: bool) -> str:
    """A description that is equal for two spaces if one network can serve both."""
    parts = children(space)
    if parts is not None:
        named = (f"{key}: {outline(part, bounds)}" for key, part in parts)
        return f"{type(space).__name__}({', '.join(sorted(named))})"
    if isinstance(space, Box):
        ends = [np.ravel(end).astype(np.float32).tolist() for end in (space.low, space.high)]
        limits = " from {} to {}".format(*(e[0] if len(set(e)) == 1 else e for e in ends))
        return f"Box of shape {space.shape}{limits if bounds else ''}"
    if isinstance(space, Discrete | MultiDiscrete):
        sizes, starts = choices(space)
        start = f", start={starts.tolist()}" if starts.any() else ""
        return f"{type(space).__name__}({str(sizes.tolist())[1:-1]}{start})"
    return f"{type(space).__name__} of shape {space.shape}"


class Encoder:
    """Flattens observations as `gymnasium.spaces.flatten` does, but checked, and in batches."""

    def __init__(self, space: Space) -> None:
        check_space(space, "observation")
        self.space, self.size, self._leaves = space, spaces.flatdim(space), list(leaves(space))
        # The shape of a plain vector, which takes short cuts: checks cost more than a network.
        self.vector = space.shape if isinstance(space, Box) and len(space.shape) == 1 else None

    def flatten(self, observation: Any) -> tuple[np.ndarray, bool]:
        """float32 (batch, size), and whether the observation came as a batch."""
        if type(observation) is np.ndarray and observation.shape[1:] == self.vector:
            return observation.astype(np.float32, order="C"), True
        blocks, batches = [], set()
        for path, leaf in self._leaves:
            try:
                part = observation
                for key in path:
                    part = part[key]
                values = np.asarray(part)
                batch = values.shape[: values.ndim - len(leaf.shape)]
                if values.shape != batch + leaf.shape or len(batch) > 1:
                    raise ValueError(f"it has shape {values.shape}")
                batches.add(batch)
                if len(batches) > 1:
                    raise ValueError("its parts differ in batch size")
                blocks.append(_flat_leaf(leaf, values))
            except (KeyError, IndexError, TypeError, ValueError) as error:
                raise InputError(
                    f"The observation does not fit {outline(self.space, False)}, "
                    f"alone or as a batch: {error}."
                ) from None
        flat = blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1)
        return np.require(flat, np.float32, ["C", "W"]), batches != {()}

    def writers(self, rows: np.ndarray) -> list[Callable[[Any], None]]:
        """For each row, a quick function that flattens one observation into it."""
        return [self._writer(self.space, row) for row in rows]

    def _writer(self, space: Any, row: np.ndarray) -> Callable[[Any], None]:
        if isinstance(space, Discrete):
            start, count, cells = int(space.start), len(row), row.data

            def one_hot(value: Any) -> None:
                if not 0 <= value - start < count:
                    raise ValueError(f"the observation {value} is outside {space}")
                row.fill(0)
                cells[value - start] = 1

            return one_hot
        if isinstance(space, MultiDiscrete):
            return lambda value: np.copyto(row, _flat_leaf(space, np.asarray(value))[0])
        parts = children(space)
        if parts is None:
            return functools.partial(row.reshape(space.shape).__setitem__, Ellipsis)
        pieces = np.split(row, np.cumsum([spaces.flatdim(part) for _, part in parts])[:-1])
        writers = [(key, self._writer(part, piece)) for (key, part), piece in zip(parts, pieces)]

        def each_part(value: Any) -> None:
            for key, write in writers:
                write(value[key])

        return each_part

    def bounds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each input's low and high, and whether it is a quantity as opposed to a 0-or-1 flag."""
        flat: Any = spaces.flatten_space(self.space)
        boxed = [np.full(spaces.flatdim(leaf), isinstance(leaf, Box)) for _, leaf in self._leaves]
        return flat.low.astype(float), flat.high.astype(float), np.concatenate(boxed)


def _flat_leaf(leaf: Any, values: np.ndarray) -> np.ndarray:
    if not isinstance(leaf, Discrete | MultiDiscrete):
        return values.reshape(-1, spaces.flatdim(leaf)).astype(np.float32, copy=False)
    sizes, starts = choices(leaf)
    index = values.reshape(-1, len(sizes)) - starts.astype(np.int64)
    if not ((index >= 0) & (index < sizes) & (index % 1 == 0)).all():
        raise ValueError(f"a value is outside {leaf}")
    hot = np.zeros((len(index), sizes.sum()), np.float32)
    np.put_along_axis(hot, index.astype(np.int64) + np.cumsum(sizes, dtype=int) - sizes, 1, axis=1)
    return hot


def _range_head(low: float, high: float) -> Head:
    bounded = np.isfinite(low) and np.isfinite(high)
    low, high = max(low, -_LARGEST), min(high, _LARGEST)
    if bounded:
        return Head(RANGE, 1, 1.0, (low + high) / 2, (high - low) / 2, low, high)
    return Head(RANGE, 1, _LARGEST, 0.0, 1.0, low, high)


def _heads(leaf: Any) -> list[Head]:
    if isinstance(leaf, Discrete | MultiDiscrete):
        return [Head(CHOICE, int(size)) for size in choices(leaf)[0]]
    if isinstance(leaf, MultiBinary) or leaf.dtype == bool:
        return [Head(SWITCH)] * spaces.flatdim(leaf)
    low = np.where(leaf.bounded_below, leaf.low, -np.inf).ravel().tolist()
    high = np.where(leaf.bounded_above, leaf.high, np.inf).ravel().tolist()
    return [_range_head(*ends) for ends in zip(low, high)]


class Decoder:
    """Turns the numbers of a network's heads into actions that are in the space."""

    def __init__(self, space: Space) -> None:
        check_space(space, "action")
        self.space = space
        self.heads = [head for _, leaf in leaves(space) for head in _heads(leaf)]
        self.size = sum(head.width for head in self.heads)
        # Whether the heads' numbers are the action as they stand
        self.plain = isinstance(space, Box) and space.dtype == np.float32 and len(space.shape) == 1

    def batch(self, numbers: np.ndarray) -> Any:
        """Actions with a leading batch axis, from float32 (batch, heads)."""
        if isinstance(self.space, Discrete) and not self.space.start:
            return numbers[:, 0].astype(self.space.dtype)
        return numbers.copy() if self.plain else _built(self.space, numbers, 0, slice(None))[0]

    def single(self, numbers: np.ndarray) -> Any:
        """One action from float32 (heads,)."""
        return _built(self.space, numbers[None], 0, 0)[0]

    def splitter(self, numbers: np.ndarray) -> Callable[[], Any]:
        """A quick function that gives one action for each row of `numbers`, as it is then."""
        space = self.space
        if isinstance(space, Discrete) and space.dtype == np.int64:
            # Environments check a Python int fastest.
            values, cells = range(space.start, space.start + space.n), numbers.ravel().data
            return lambda: [values[int(cell)] for cell in cells]
        if isinstance(space, Box) and space.dtype == np.float32 and space.shape:
            return numbers.reshape(len(numbers), *space.shape).copy
        return lambda: [self.single(row) for row in numbers]


def _built(space: Any, numbers: np.ndarray, at: int, pick: Any) -> tuple[Any, int]:
    """The action of `space` whose heads start at column `at`, and the column after them."""
    parts = children(space)
    if parts is not None:
        built = {}
        for key, part in parts:
            built[key], at = _built(part, numbers, at, pick)
        return (built if isinstance(space, Dict) else tuple(built.values())), at
    end = at + math.prod(space.shape)
    values = numbers[:, at:end].reshape(len(numbers), *space.shape)
    if isinstance(space, Discrete | MultiDiscrete):
        values = values.astype(np.int64) + space.start
    elif isinstance(space, Box) and space.dtype.kind in "iu":
        top = np.nextafter(float(np.iinfo(space.dtype).max) + 1, 0)  # the last float that casts
        rounded = np.clip(np.rint(values.astype(float)), np.iinfo(space.dtype).min, top)
        values = np.clip(rounded.astype(space.dtype), space.low, space.high)
    elif isinstance(space, Box) and space.dtype not in (np.float32, bool):
        values = np.clip(values, space.low, space.high)  # float32 may have rounded the bounds
    typed = values.astype(space.dtype)
    return (typed[pick, ...] if isinstance(space, Box) else typed[pick]), end
