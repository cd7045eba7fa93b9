"""Turns the numbers of a network's action heads into actions that are in the space."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space

from neatgym.environment.spaces import Leaf, check_space, children, choices, leaves
from neatgym.network.control import CHOICE, RANGE, SWITCH, Head

Action: TypeAlias = Any  # a number, an array, or dicts and tuples of them, as the space says
# A range this many of its own half-widths from zero keeps only four digits in float32.
FAR_FROM_ZERO = 1000.0
_LARGEST = float(np.finfo(np.float32).max)


class ActionDecoder:
    """Decodes actions from float32 arrays that have one number for each head.

    Attributes:
        heads: One for each number of an action, in the order of `leaves`.
        offsets: float64 (heads,), added to the heads' numbers. It is the middle of a range that
            is too far from zero for float32, and otherwise 0.
        size: The outputs that a network needs.
        is_vector: Whether the heads' numbers are the action as they stand.
    """

    def __init__(self, space: Space) -> None:
        check_space(space, "action")
        self.space = space
        described = [pair for _, leaf in leaves(space) for pair in _heads(leaf)]
        self.heads = [head for head, _ in described]
        self.offsets = np.array([offset for _, offset in described])
        self.size = sum(head.width for head in self.heads)
        self._is_float32 = isinstance(space, Box) and space.dtype == np.float32
        self.is_vector = self._is_float32 and len(space.shape or ()) == 1

    def batch(self, numbers: np.ndarray) -> Action:
        """Actions with a leading batch axis, from (batch, heads)."""
        if isinstance(self.space, Discrete) and not self.space.start:
            return numbers[:, 0].astype(self.space.dtype)
        if self.is_vector:
            return numbers.copy()
        return _build(self.space, numbers + self.offsets, 0, slice(None))[0]

    def single(self, numbers: np.ndarray) -> Action:
        """One action from (heads,)."""
        return _build(self.space, (numbers + self.offsets)[None], 0, 0)[0]

    def discrete_actions(self) -> list[np.integer] | None:
        """Every action of a Discrete space, of the type that `sample` gives."""
        if not isinstance(self.space, Discrete):
            return None
        return list(np.arange(self.space.n, dtype=self.space.dtype) + self.space.start)

    def reader(self, numbers: np.ndarray, python_ints: bool) -> Callable[[], Sequence[Action]]:
        """A quick function that gives an action for each row of `numbers`, as it is then.

        Gymnasium's own environments check a Python int faster than a NumPy one.
        """
        options: Sequence[Action] | None = self.discrete_actions()
        if options is not None:
            values = [int(option) for option in options] if python_ints else options
            cells = numbers.ravel().data
            return lambda: [values[int(cell)] for cell in cells]
        if self._is_float32 and self.space.shape:
            return numbers.reshape(len(numbers), *self.space.shape).copy  # type: ignore[return-value]
        return lambda: [self.single(row) for row in numbers]


def _heads(leaf: Leaf) -> list[tuple[Head, float]]:
    """Each head of a simple space, with its offset."""
    if isinstance(leaf, Discrete | MultiDiscrete):
        return [(Head(CHOICE, int(size)), 0.0) for size in choices(leaf)[0]]
    if isinstance(leaf, MultiBinary) or leaf.dtype == bool:
        return [(Head(SWITCH), 0.0)] * spaces.flatdim(leaf)
    lows = np.where(leaf.bounded_below, leaf.low, -np.inf).ravel().tolist()
    highs = np.where(leaf.bounded_above, leaf.high, np.inf).ravel().tolist()
    return [_range_head(low, high, leaf.dtype == np.float32) for low, high in zip(lows, highs)]


def _range_head(low: float, high: float, is_float32: bool) -> tuple[Head, float]:
    bounded = math.isfinite(low) and math.isfinite(high)
    low = min(max(low, -_LARGEST), _LARGEST)
    high = min(max(high, -_LARGEST), _LARGEST)
    if not bounded:
        return Head(RANGE, 1, _LARGEST, 0.0, 1.0, low, high), 0.0
    middle = (low + high) / 2
    half = (high - low) / 2
    offset = middle if not is_float32 and abs(middle) > FAR_FROM_ZERO * half else 0.0
    return Head(RANGE, 1, 1.0, middle - offset, half, low - offset, high - offset), offset


def _build(space: Space, numbers: np.ndarray, first: int, rows: int | slice) -> tuple[Action, int]:
    """The action of `space` whose heads start at column `first`, and the column after them."""
    parts = children(space)
    if parts is not None:
        built = {}
        for key, part in parts:
            built[key], first = _build(part, numbers, first, rows)
        return (built if isinstance(space, Dict) else tuple(built.values())), first
    shape = space.shape or ()
    end = first + math.prod(shape)
    values = numbers[:, first:end].reshape(len(numbers), *shape)
    if isinstance(space, Box):
        return _within(space, values)[rows, ...], end
    if isinstance(space, Discrete | MultiDiscrete):
        values = values.astype(np.int64) + space.start
    return values.astype(space.dtype)[rows], end


def _within(space: Box, values: np.ndarray) -> np.ndarray:
    """The nearest values of the space's own type and bounds, which float32 may have rounded."""
    dtype = np.dtype(space.dtype)
    if dtype.kind == "b":
        return np.clip(values.astype(dtype), space.low, space.high)
    if dtype.kind == "f":
        limit = float(np.finfo(dtype.name).max)
        castable = np.clip(values, -limit, limit)
    else:
        integers = np.iinfo(dtype.name)
        castable = np.clip(np.rint(values), integers.min, np.nextafter(float(integers.max) + 1, 0))
    return np.clip(castable.astype(dtype), space.low, space.high)
