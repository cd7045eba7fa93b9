"""What is translated of an environment: one step, from a network's numbers to its next inputs.

`numbers` holds the reward, whether the episode has ended, each action head's number, and the flat
observation. The check against Python compares these functions with `ActionDecoder` and
`ObservationEncoder`, whose batched NumPy they restate for one step.
"""

import math

import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from neatgym.compiler.translator.kinds import Object
from neatgym.compiler.translator.primitives import strided
from neatgym.compiler.translator.registry import folded
from neatgym.environment.actions import ActionDecoder
from neatgym.environment.spaces import children, choices, leaves

REWARD, ENDED, FIRST_HEAD = range(3)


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


def _observe(space: Object, observation: Object, numbers: np.ndarray, first: int) -> None:
    parts = _parts(space, first, False)
    if parts is not None:
        for key, part, start in parts:
            _observe(part, observation[key], numbers, start)
    elif isinstance(space, (Discrete, MultiDiscrete)):
        sizes, starts = _choices(space)
        values = np.empty(len(sizes))
        strided(values, space.shape or ())[...] = observation
        for index in range(len(sizes)):
            chosen = values[index] - starts[index]
            if not (0 <= chosen < sizes[index] and chosen == int(chosen)):
                raise ValueError
            strided(numbers, (sizes[index],), None, first)[...] = 0
            numbers[first + int(chosen)] = 1
            first += sizes[index]
    else:
        strided(numbers, space.shape, None, first)[...] = observation


def step(
    env: Object, numbers: np.ndarray, action_space: Space, observation_space: Space, first: int
) -> None:
    """The observation goes to `numbers[first:]`. A last one that does not fit is all NaN."""
    observation, reward, terminated, truncated, _ = env.step(
        _action(action_space, numbers, FIRST_HEAD)
    )
    numbers[REWARD] = float(reward)
    has_ended = bool(terminated) or bool(truncated)
    numbers[ENDED] = has_ended
    try:
        if observation is None:
            raise TypeError
        _observe(observation_space, observation, numbers, first)
    except Exception:
        if not has_ended:
            raise
        numbers[first:] = np.nan
