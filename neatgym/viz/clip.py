"""The short replay that a report holds."""

import io
import math
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from PIL import Image

from neatgym.common.formatting import counted
from neatgym.environment.factory import EnvLike
from neatgym.errors import InputError, RunError
from neatgym.policy.evaluation import environment_for
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.viz.replay import film
from neatgym.viz.video import Screen, gif

_SEED = 0
_MAX_STEPS = 400
_MAX_SECONDS = 15.0  # a slow environment or renderer must not hold up the page
_MAX_SIDE = 600  # pixels, a little more than a page shows
# At worst, a GIF spends a code of 12 bits on each pixel, and a few bytes on headers and colours.
_MAX_BYTES_A_PIXEL = 1.51
_MAX_FRAME_OVERHEAD = 1024

# An error's own text stays off the page, since it may quote the environment's arguments.
_CANNOT_MAKE = "No replay: the run's files cannot rebuild the environment. Name it with --env."
_CANNOT_RENDER = "No replay: the environment did not render. To see why, run neatgym replay."
_NO_ROOM = "No replay: it would make this page too large."


class Clip(NamedTuple):
    """A GIF, or None if there is no replay, and a line about it."""

    gif: bytes | None
    caption: str


def record_clip(
    policy: NeatPolicy,
    env: EnvLike | None,
    env_kwargs: Mapping[str, object] | None,
    max_bytes: int,
) -> Clip:
    """The start of one episode as a GIF of at most `max_bytes`, if the environment renders.

    Raises:
        InputError: With the given `env` or `env_kwargs`, the environment cannot be made or does
            not fit the policy.
    """
    try:
        environment = environment_for(policy, env, env_kwargs)
    except (InputError, RunError):
        if env is not None or env_kwargs:
            raise
        return Clip(None, _CANNOT_MAKE)
    buffer = io.BytesIO()
    try:
        with gif(buffer) as gif_screen:
            screen = _LimitedScreen(gif_screen, lambda: max_bytes - buffer.tell())
            watched = film(policy, environment, screen, np.array([_SEED]))
    except Exception:  # a user's renderer may fail in any way, or give frames of any form
        return Clip(None, _CANNOT_RENDER)
    if not screen.n_frames:
        return Clip(None, _NO_ROOM)
    if watched:
        return Clip(buffer.getvalue(), f"Seed {_SEED}, return {watched[0].mean:,.1f}")
    shown = counted(screen.n_frames - 1, "step")  # the first frame follows the reset
    return Clip(buffer.getvalue(), f"Seed {_SEED}, first {shown}. The rest is left out.")


class _LimitedScreen:
    """Shrinks frames and passes them on, until the steps, the time or the bytes run out."""

    def __init__(self, screen: Screen, bytes_left: Callable[[], int]) -> None:
        self._screen = screen
        self._bytes_left = bytes_left
        self._deadline = math.inf
        self._max_frame_bytes = 0.0
        self.n_frames = 0

    def __call__(self, frame: np.ndarray, fps: float) -> bool:
        image = Image.fromarray(frame)
        image.thumbnail((_MAX_SIDE, _MAX_SIDE))
        if not self.n_frames:  # which sets the GIF's size
            self._deadline = time.monotonic() + _MAX_SECONDS
            n_pixels = image.width * image.height
            self._max_frame_bytes = _MAX_BYTES_A_PIXEL * n_pixels + _MAX_FRAME_OVERHEAD
        if (
            self.n_frames > _MAX_STEPS
            or time.monotonic() > self._deadline
            or self._bytes_left() < self._max_frame_bytes
        ):
            return False
        self.n_frames += 1
        return self._screen(np.asarray(image), fps)
