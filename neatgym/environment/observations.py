"""Turns observations into the flat inputs of a network."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from neatgym.environment.spaces import Leaf, check_space, children, choices, leaves, outline
from neatgym.errors import InputError

Observation: TypeAlias = Any  # a number, an array, or dicts and tuples of them, as the space says
Writer = Callable[[Observation], None]


class ObservationEncoder:
    """Flattens observations as `gymnasium.spaces.flatten` does, but checked, and in batches.

    `offset`, if given, is subtracted from each flat observation before it is rounded to float32.
    """

    def __init__(self, space: Space, offset: np.ndarray | None = None) -> None:
        check_space(space, "observation")
        self.space = space
        self.offset = offset
        self.size = spaces.flatdim(space)
        self._leaves = [(path, leaf, spaces.flatdim(leaf)) for path, leaf in leaves(space)]
        # A plain vector skips the checks, which cost more than a small network.
        is_vector = isinstance(space, Box) and len(space.shape) == 1 and offset is None
        self.vector_shape = space.shape if is_vector else None

    def flatten(self, observation: Observation) -> tuple[np.ndarray, bool]:
        """float32 (batch, size), and whether the observation came as a batch.

        Raises:
            InputError: The observation does not fit the space.
        """
        if type(observation) is np.ndarray and observation.shape[1:] == self.vector_shape:
            return observation.astype(np.float32, order="C"), True
        try:
            flat, batched = self.flatten_exactly(observation)
        except ValueError as error:
            raise InputError(
                f"The observation does not fit {outline(self.space, bounds=False)}, "
                f"alone or as a batch: {error}."
            ) from None
        if self.offset is not None:
            flat = flat - self.offset
        return np.require(flat, np.float32, ["C", "W"]), batched

    def flatten_exactly(self, observation: Observation) -> tuple[np.ndarray, bool]:
        """As `flatten`, but in float64 and without the offset. A ValueError says what is wrong."""
        blocks = []
        batch_shapes = set()
        for path, leaf, size in self._leaves:
            place = "".join(f"[{key!r}]" for key in path)
            subject = f"its part {place}" if path else "it"
            part = observation
            try:
                for key in path:
                    part = part[key]
            except (KeyError, IndexError, TypeError):
                raise ValueError(f"it has no part {place}") from None
            values = _as_numbers(part, subject)
            shape = leaf.shape or ()
            if values.ndim == 0 and size == 1:
                values = values.reshape(shape)
            batch_shape = values.shape[: values.ndim - len(shape)]
            if values.shape != batch_shape + shape or len(batch_shape) > 1:
                raise ValueError(f"{subject} has shape {values.shape}")
            batch_shapes.add(batch_shape)
            blocks.append(_flat_leaf(leaf, values, batch_shape[0] if batch_shape else 1))
        if len({len(block) for block in blocks}) > 1:
            raise ValueError("its parts differ in batch size")
        flat = blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1)
        return flat, batch_shapes != {()}

    def writers(self, rows: np.ndarray) -> list[Writer]:
        """For each row, a quick function that flattens one observation into it."""
        if self.offset is not None:
            return [functools.partial(self._write_checked, row) for row in rows]
        return [_writer(self.space, row) for row in rows]

    def _write_checked(self, row: np.ndarray, observation: Observation) -> None:
        row[:] = self.flatten(observation)[0]

    def bounds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each input's low and high, and whether it is part of a Box and not a one-hot flag."""
        columns = []
        for _, leaf, size in self._leaves:
            if isinstance(leaf, Box):
                columns.append((leaf.low.ravel(), leaf.high.ravel(), np.ones(size)))
            else:
                columns.append((np.zeros(size), np.ones(size), np.zeros(size)))
        low, high, in_box = (np.concatenate(parts).astype(float) for parts in zip(*columns))
        return low, high, in_box > 0


def _as_numbers(part: Observation, subject: str) -> np.ndarray:
    try:
        if part is not None:  # which NumPy would turn into NaN
            return np.asarray(part, float)
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{subject} is a {type(part).__name__} that is not an array of numbers")


def _flat_leaf(leaf: Leaf, values: np.ndarray, count: int) -> np.ndarray:
    if not isinstance(leaf, Discrete | MultiDiscrete):
        return values.reshape(count, spaces.flatdim(leaf))
    sizes, starts = choices(leaf)
    index = values.reshape(count, len(sizes)) - starts.astype(np.int64)
    legal = (index >= 0) & (index < sizes) & (index == np.floor(index))
    if not legal.all():
        raise ValueError(f"the value {values.ravel()[~legal.ravel()][0]:g} is outside {leaf}")
    one_hot = np.zeros((count, sizes.sum()))
    first_columns = np.cumsum(sizes, dtype=int) - sizes
    np.put_along_axis(one_hot, index.astype(np.int64) + first_columns, 1, axis=1)
    return one_hot


def _writer(space: Space, row: np.ndarray) -> Writer:
    if isinstance(space, Discrete | MultiDiscrete):
        return _one_hot_writer(space, row)
    parts = children(space)
    if parts is None:
        return functools.partial(row.reshape(space.shape or ()).__setitem__, Ellipsis)
    ends = np.cumsum([spaces.flatdim(part) for _, part in parts], dtype=int)
    pieces = np.split(row, ends[:-1])
    writers = [(key, _writer(part, piece)) for (key, part), piece in zip(parts, pieces)]

    def write_parts(observation: Observation) -> None:
        for key, write in writers:
            write(observation[key])

    return write_parts


def _one_hot_writer(space: Discrete | MultiDiscrete, row: np.ndarray) -> Writer:
    def write_checked(observation: Observation) -> None:
        row[:] = _flat_leaf(space, np.asarray(observation), 1)

    if isinstance(space, MultiDiscrete):
        return write_checked
    start = int(space.start)
    count = len(row)
    cells = row.data

    def write_integer(observation: Observation) -> None:
        if isinstance(observation, int | np.integer) and 0 <= int(observation) - start < count:
            row.fill(0)
            cells[int(observation) - start] = 1
        else:
            write_checked(observation)

    return write_integer
