"""The state of a recurrent policy, which its caller carries from one `predict` to the next."""

import collections
import warnings
import weakref
from typing import Any

import numpy as np

from neatgym.errors import InputError

NOT_GIVEN: Any = object()  # the caller of `predict` left out `state`


def checked_state(state: object, batch: int, size: int) -> np.ndarray:
    """A new float32 array (batch, size), from what `predict` returned, one row of it, or None."""
    if state is None or state is NOT_GIVEN:
        return np.zeros((batch, size), np.float32)
    try:
        rows = np.array(state, np.float32, ndmin=2, order="C")
    except (TypeError, ValueError):
        rows = np.empty(0, np.float32)
    if rows.shape != (batch, size):
        raise InputError(
            f"state must be None at the first step, and then what the last call returned: an array "
            f"of shape {(batch, size)}, with a row for each observation. "
            f"This is a {type(state).__name__}{f' of shape {rows.shape}' if rows.size else ''}."
        )
    return rows


def checked_starts(episode_start: object, batch: int) -> np.ndarray:
    """bool (batch,), from one flag, or one for each observation."""
    starts = np.asarray(episode_start)
    if starts.dtype.kind not in "biuf" or starts.size not in (1, batch):
        raise InputError(
            f"episode_start must be True or False, or hold one such flag for each of the {batch} "
            "observations."
        )
    return np.broadcast_to(starts.ravel() != 0, batch)


class LostStateDetector:
    """Warns of a loop that calls `predict` without a state, and throws away the one it gets.

    The first steps of several environments are no such loop, since their states are kept. Nor are
    episodes of one step, whose loop passes state=None or a true `episode_start`.
    """

    def __init__(self) -> None:
        # The latest state is still held by the `_` of `action, _ = predict(observation)`.
        self._returned: collections.deque[weakref.ref] = collections.deque(maxlen=2)

    def note(self, is_suspect: bool, returned: np.ndarray) -> None:
        """Take each call, with the state that it returns."""
        if not is_suspect:
            self._returned.clear()
            return
        earlier = list(self._returned)
        self._returned.append(weakref.ref(returned))
        if len(earlier) == self._returned.maxlen and earlier[0]() is None:
            warnings.warn(
                "This policy has memory, but predict() is called again and again without its "
                "state, so it takes every step for the first of an episode and plays wrongly. "
                "Write `action, state = policy.predict(observation, state)`, with state=None at "
                "the start of each episode.",
                stacklevel=4,
            )
