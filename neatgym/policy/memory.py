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


def _checked_starts(episode_start: object, batch: int) -> np.ndarray:
    """bool (batch,), from one flag, or one for each observation."""
    starts = np.asarray(episode_start)
    if starts.dtype.kind not in "biuf" or starts.size not in (1, batch):
        raise InputError(
            f"episode_start must be True or False, or hold one such flag for each of the {batch} "
            "observations."
        )
    return np.broadcast_to(starts.ravel() != 0, batch)


class Memory:
    """Gives each call of `predict` the state to go on from, and notices a caller that loses it.

    A caller has lost it if it keeps leaving `state` out, and throws away the one that it gets.
    That is not so for the first steps of several environments, whose states are kept, nor for
    episodes of one step, whose loop passes state=None or a true `episode_start`.
    """

    def __init__(self, size: int, warns: bool) -> None:
        self._size = size
        self._warns = warns
        # The latest state is still held by the `_` of `action, _ = predict(observation)`.
        self._returned: collections.deque[weakref.ref] = collections.deque(maxlen=2)
        self._kept: np.ndarray | None = None

    def state_for(
        self, state: object, episode_start: object, batch: int, is_masked_batch: bool
    ) -> np.ndarray:
        """A new array (batch, size), which the call is to update and return."""
        kept, self._kept = self._kept, None
        rows = checked_state(state, batch, self._size)
        is_suspect = state is NOT_GIVEN
        if episode_start is not None:
            starts = _checked_starts(episode_start, batch)
            has_none = state is None or state is NOT_GIVEN
            is_suspect = has_none and not starts.all()
            if has_none and is_masked_batch:
                # sb3-contrib's maskable evaluate_policy says where episodes start, but never
                # passes the state back. So it is kept here, from a start of all rows onwards.
                if kept is not None and len(kept) == batch:
                    rows[:] = kept
                    is_suspect = False
                self._kept = None if is_suspect else rows
            rows[starts] = 0
        if is_suspect and self._warns:
            self._warn_if_dropped(rows)
        else:
            self._returned.clear()
        return rows

    def _warn_if_dropped(self, returned: np.ndarray) -> None:
        earlier = list(self._returned)
        self._returned.append(weakref.ref(returned))
        if len(earlier) == self._returned.maxlen and earlier[0]() is None:
            warnings.warn(
                "This policy has memory, but predict() is called again and again without its "
                "state, so it takes every step for the first of an episode and plays wrongly. "
                "Write `action, state = policy.predict(observation, state)`, with state=None at "
                "the start of each episode.",
                stacklevel=5,
            )
