"""Where a replay's frames go: a window, a GIF or an mp4. None of them keeps the frames."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image, ImageChops

from neatgym.errors import InputError, import_extra
from neatgym.storage.outputs import replacing_output

# Takes one uint8 frame (height, width, 3) and the frames a second. It returns False to end the
# replay, as when its window has been closed.
Screen = Callable[[np.ndarray, float], bool]

_GIF_TICK_MS = 10  # the unit of a GIF's durations
_GIF_MIN_TICKS = 3  # many viewers slow down shorter frames
_GIF_COLOURS = 128
_GIF_TRANSPARENT = _GIF_COLOURS - 1
_GIF_KEEP_PREVIOUS_FRAME = 1  # a disposal method
_GIF_TRAILER = b";"
_ONE_PIXEL = (0, 0, 1, 1)


class _GifWriter:
    """Pillow's `save` holds every frame until the end, so this encodes them one at a time."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._previous: Image.Image | None = None
        self._elapsed_ticks = 0.0
        self._written_ticks = 0

    def add_frame(self, frame: np.ndarray, fps: float) -> bool:
        """Write what has changed, or skip the frame if it comes too soon after the last."""
        self._elapsed_ticks += 1000 / fps / _GIF_TICK_MS
        pending_ticks = self._elapsed_ticks - self._written_ticks
        if self._previous is not None and pending_ticks < _GIF_MIN_TICKS:
            return True
        image = Image.fromarray(frame)
        if self._previous is None:
            header, _ = GifImagePlugin.getheader(image.quantize(2), info={"loop": 0})
            self._file.writelines(header)
            difference = Image.new("RGB", image.size, "white")
        else:
            image = image.resize(self._previous.size)  # a GIF has one size
            difference = ImageChops.difference(self._previous, image)
        changed = difference.getbbox() or _ONE_PIXEL
        ticks = max(round(pending_ticks), _GIF_MIN_TICKS)
        data = GifImagePlugin.getdata(
            _changed_pixels(image.crop(changed), difference.crop(changed)),
            offset=changed[:2],
            duration=ticks * _GIF_TICK_MS,
            include_color_table=True,
            transparency=_GIF_TRANSPARENT,
            disposal=_GIF_KEEP_PREVIOUS_FRAME,
        )
        self._file.writelines(data)
        self._previous = image
        self._written_ticks += ticks
        return True


def _changed_pixels(image: Image.Image, difference: Image.Image) -> Image.Image:
    """With a palette. The other pixels are transparent, which takes far fewer bytes."""
    pixels = image.quantize(_GIF_COLOURS - 1, Image.Quantize.FASTOCTREE)
    pixels.putpalette(bytes(pixels.getpalette() or []).ljust(3 * _GIF_COLOURS, b"\0"))
    red, green, blue = (np.asarray(band) for band in difference.split())
    pixels.paste(_GIF_TRANSPARENT, mask=Image.fromarray(red | green | blue == 0))
    return pixels


@contextlib.contextmanager
def gif(file: BinaryIO) -> Iterator[Screen]:
    """A screen that writes a looping GIF to an open file."""
    yield _GifWriter(file).add_frame
    file.write(_GIF_TRAILER)


@contextlib.contextmanager
def _mp4(path: Path) -> Iterator[Screen]:
    ffmpeg = import_extra("imageio_ffmpeg", "video", "An mp4 (a GIF needs no extra)")
    with contextlib.ExitStack() as stack:
        writer = None

        def show(frame: np.ndarray, fps: float) -> bool:
            nonlocal writer
            # H.264 needs even sides.
            height = frame.shape[0] // 2 * 2
            width = frame.shape[1] // 2 * 2
            if writer is None:
                writer = ffmpeg.write_frames(
                    os.path.abspath(path),
                    (width, height),
                    fps=fps,
                    macro_block_size=2,
                    output_params=["-preset", "veryfast"],
                )
                stack.callback(writer.close)
                next(writer)
            writer.send(np.ascontiguousarray(frame[:height, :width]))
            return True

        yield show


@contextlib.contextmanager
def video_file(path: str | os.PathLike) -> Iterator[Screen]:
    """A screen that writes a .gif or .mp4, which replaces `path` once it is whole.

    Raises:
        InputError: The suffix is unknown, the video extra that an mp4 needs is missing, or `path`
            is read-only, a run's own file or source code.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (".gif", ".mp4"):
        raise InputError(f"A video is saved as .gif or .mp4, not as {Path(path).name!r}.")
    with (
        replacing_output(path) as scratch,
        open(scratch, "wb") as file,
        gif(file) if suffix == ".gif" else _mp4(scratch) as screen,
    ):
        yield screen


def _is_headless() -> bool:
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.platform == "linux" and not has_display


@contextlib.contextmanager
def quiet_pygame() -> Iterator[None]:
    """Keep pygame from printing errors about a missing sound card or screen."""
    drivers = ["SDL_AUDIODRIVER", "SDL_VIDEODRIVER"] if _is_headless() else ["SDL_AUDIODRIVER"]
    unset = [name for name in drivers if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "dummy"))
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)


@contextlib.contextmanager
def window(title: str) -> Iterator[Screen]:
    """A screen that shows frames in real time, until it is closed or Escape is pressed.

    Raises:
        InputError: There is no display.
    """
    advice = "Record a video in its place: --video replay.gif (or .mp4)."
    if _is_headless():
        raise InputError(f"There is no screen to open a window on. {advice}")
    import pygame

    clock = pygame.time.Clock()

    def show(frame: np.ndarray, fps: float) -> bool:
        pygame.display.init()  # an environment shuts pygame down when it closes
        if pygame.display.get_driver() in ("offscreen", "dummy"):
            raise InputError(f"No window can be opened on this screen. {advice}")
        height, width = frame.shape[:2]
        surface = pygame.display.get_surface() or pygame.display.set_mode((width, height))
        pygame.display.set_caption(title)
        pygame.surfarray.blit_array(surface, frame.swapaxes(0, 1))
        pygame.display.flip()
        clock.tick(fps)
        return not any(
            event.type == pygame.QUIT or getattr(event, "key", None) == pygame.K_ESCAPE
            for event in pygame.event.get()
        )

    try:
        yield show
    finally:
        pygame.display.quit()
