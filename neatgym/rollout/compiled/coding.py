"""What is translated of an environment: one step, from a network's numbers to its next inputs.

`numbers` holds the reward, whether the episode has ended, each action head's number, the flat
observation, the flags of any mask, and for a user's behaviour function the episode's ending. The
check against Python compares these functions with `ActionDecoder`, `ObservationEncoder` and
`MaskReader`, whose batched NumPy they restate for one step.
"""

import math
from typing import NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from neatgym.compiler.translator.kinds import Object
from neatgym.compiler.translator.primitives import strided
from neatgym.compiler.translator.registry import folded, shim
from neatgym.environment.actions import ActionDecoder
from neatgym.environment.masks import KEY
from neatgym.environment.spaces import children, choices, leaves
from neatgym.rollout.compiled.endings import write_ending
from neatgym.rollout.compiled.info_keys import InfoKeys

REWARD, ENDED, FIRST_HEAD = range(3)


class Layout(NamedTuple):
    """The lengths of the parts of `numbers`, and where their contents come from."""

    n_heads: int
    n_inputs: int
    n_flags: int
    is_index: bool  # the one input is the index of a Discrete observation
    mask_depth: int | None = None  # wrappers around the `action_masks()` that counts, if any does
    ending_size: int = 0
    info_keys: InfoKeys = ()

    @property
    def first_input(self) -> int:
        return FIRST_HEAD + self.n_heads

    @property
    def first_flag(self) -> int:
        return self.first_input + self.n_inputs

    @property
    def first_of_ending(self) -> int:
        return self.first_flag + self.n_flags

    @property
    def size(self) -> int:
        return self.first_of_ending + self.ending_size


@folded
def _parts(space: Space, first: int, is_action: bool) -> Object:
    """The key, the space and the first number of each part of a Dict or a Tuple."""
    found = []
    for key, part in children(space) or ():
        found.append((key, part, first))
        heads = sum(math.prod(leaf.shape or ()) for _, leaf in leaves(part))
        first += heads if is_action else spaces.flatdim(part)
    return tuple(found) if children(space) is not None else None


@folded
def _offsets(space: Box) -> np.ndarray:
    return ActionDecoder(space).offsets.reshape(space.shape)


@folded
def _choices(space: Discrete | MultiDiscrete) -> tuple[np.ndarray, np.ndarray]:
    return choices(space)


def _actions(parts: tuple, numbers: np.ndarray) -> tuple:
    if not parts:
        return ()
    _, space, first = parts[0]
    return (_action(space, numbers, first), *_actions(parts[1:], numbers))


def _action(space: Object, numbers: np.ndarray, first: int) -> Object:
    parts = _parts(space, first, True)
    if isinstance(space, spaces.Tuple):
        return _actions(parts, numbers)
    if parts is not None:
        action = {}
        for key, part, start in parts:
            action[key] = _action(part, numbers, start)
        return action
    if isinstance(space, Discrete):
        return space.dtype.type(int(numbers[first]) + space.start)
    values = strided(numbers, space.shape, None, first)
    if isinstance(space, MultiDiscrete):
        values = values + space.start
    elif isinstance(space, Box) and space.dtype != np.float32:
        values = values + _offsets(space)
        values = values if space.dtype.kind == "f" else np.rint(values)
        values = np.minimum(np.maximum(values, space.low), space.high)
    return np.array(values, space.dtype)


def _indices(space: Object, observation: Object) -> np.ndarray:
    """Of a Discrete or MultiDiscrete observation, counted from 0."""
    sizes, starts = _choices(space)
    values = np.empty(len(sizes))
    strided(values, space.shape or ())[...] = observation
    for index in range(len(sizes)):
        chosen = values[index] - starts[index]
        if not (0 <= chosen < sizes[index] and chosen == int(chosen)):
            raise ValueError
        values[index] = chosen
    return values


def _observe(space: Object, observation: Object, numbers: np.ndarray, first: int) -> None:
    parts = _parts(space, first, False)
    if parts is not None:
        for key, part, start in parts:
            _observe(part, observation[key], numbers, start)
    elif isinstance(space, (Discrete, MultiDiscrete)):
        sizes, _ = _choices(space)
        chosen = _indices(space, observation)
        for index in range(len(sizes)):
            strided(numbers, (sizes[index],), None, first)[...] = 0
            numbers[first + int(chosen[index])] = 1
            first += sizes[index]
    else:
        strided(numbers, space.shape, None, first)[...] = observation


def _write_flags(mask: Object, numbers: np.ndarray, at: int, end: int) -> int:
    """As `MaskFormat.flags`, which words the error if this raises one."""
    if isinstance(mask, (list, tuple)):
        for part in mask:
            at = _write_flags(part, numbers, at, end)
        return at
    if isinstance(mask, np.ndarray):
        for flag in mask.ravel():
            at = _write_flags(flag, numbers, at, end)
        return at
    if mask is None or at == end or not (mask == 0 or mask == 1):
        raise ValueError
    numbers[at] = mask
    return at + 1


shim(_write_flags)(_write_flags)  # so that it is translated once for each kind of mask


def _inner(env: Object, depth: int) -> Object:
    return _inner(env.env, depth - 1) if depth else env


def step(
    env: Object, numbers: np.ndarray, action_space: Space, observation_space: Space, layout: Layout
) -> None:
    """ENDED comes in set if the step is the last that the limit allows."""
    observation, reward, terminated, truncated, info = env.step(
        _action(action_space, numbers, FIRST_HEAD)
    )
    numbers[REWARD] = float(reward)
    has_ended = bool(terminated) or bool(truncated) or bool(numbers[ENDED])
    numbers[ENDED] = has_ended
    try:
        if observation is None:
            raise TypeError
        if layout.is_index:
            numbers[layout.first_input] = _indices(observation_space, observation)[0]
        else:
            _observe(observation_space, observation, numbers, layout.first_input)
    except Exception:
        if not has_ended:
            raise
        numbers[layout.first_input : layout.first_flag] = np.nan  # no agent acts on a last one
    end = layout.first_of_ending
    if layout.n_flags and not has_ended:
        depth = layout.mask_depth
        mask = info[KEY] if depth is None else _inner(env, depth).action_masks()
        if _write_flags(mask, numbers, layout.first_flag, end) != end:
            raise ValueError
    if layout.ending_size and has_ended:
        write_ending(observation, info, layout.info_keys, numbers, end)
