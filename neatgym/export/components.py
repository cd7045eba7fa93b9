"""The constants of each number of an action, rounded as `predict` rounds them."""

import math
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from neatgym.environment.actions import ActionDecoder
from neatgym.environment.spaces import Leaf, choices, leaves
from neatgym.network.control import Head

# `predict` limits the argument of exp, so a sigmoid or a gaussian is never exactly 0. An export
# must do the same, because a step or a binary action tells 0 from a tiny positive number.
SIGMOID_MAX_EXPONENT = 80.0
GAUSSIAN_MIN_EXPONENT = -87.0
LOWEST = float(np.finfo(np.float32).min)  # a legal action's output counts as at least this


class Component(NamedTuple):
    """One number of an action: the head's result plus `offset`, clipped to the space's bounds.

    Attributes:
        head: Its head, with constants that are exact in float32.
        outputs: The network's outputs that the head reads, counted from 0.
        offset: The first value of a discrete space, or what a Box adds in float64.
        low: The smallest legal value. It is finite, and an int unless the space holds floats.
        high: The largest legal value, likewise.
        dtype: Of its part of the action space.
    """

    head: Head
    outputs: range
    offset: float
    low: float
    high: float
    dtype: np.dtype


def action_components(decoder: ActionDecoder) -> Iterator[Component]:
    """Each number of an action, in the order of `leaves`."""
    heads = zip(decoder.heads, decoder.offsets.tolist())
    first_output = 0
    for _, leaf in leaves(decoder.space):
        for low, high in _bounds(leaf):
            head, offset = next(heads)
            if isinstance(leaf, Discrete | MultiDiscrete):
                offset = low
            outputs = range(first_output, first_output + head.width)
            yield Component(_in_float32(head), outputs, offset, low, high, np.dtype(leaf.dtype))
            first_output = outputs.stop


def _in_float32(head: Head) -> Head:
    with np.errstate(over="ignore"):
        return head._replace(
            reach=float(np.float32(head.reach)),
            middle=float(np.float32(head.middle)),
            half=float(np.float32(head.half)),
            low=float(np.float32(head.low)),
            high=float(np.float32(head.high)),
        )


def _bounds(leaf: Leaf) -> list[tuple[float, float]]:
    """The smallest and largest legal value of each number of a simple space."""
    if isinstance(leaf, Discrete | MultiDiscrete):
        sizes, starts = choices(leaf)
        return [(start, start + size - 1) for size, start in zip(sizes.tolist(), starts.tolist())]
    if not isinstance(leaf, Box):
        return [(0, 1)] * math.prod(leaf.shape)
    if leaf.low.dtype.kind != "f":
        return list(zip(leaf.low.ravel().tolist(), leaf.high.ravel().tolist()))
    own_type = cast(type[np.floating], leaf.low.dtype.type)
    largest = min(np.finfo(own_type).max, np.finfo(np.float64).max)
    low = np.clip(leaf.low, -largest, largest).astype(np.float64)
    high = np.clip(leaf.high, -largest, largest).astype(np.float64)
    # float64 may round the bounds of a longdouble space outwards.
    low = np.where(low < leaf.low, np.nextafter(low, high), low)
    high = np.where(high > leaf.high, np.nextafter(high, low), high)
    return list(zip(low.ravel().tolist(), high.ravel().tolist()))
