"""Where a replay's frames go: a window, a GIF or an mp4. None of them keeps the frames."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image, ImageChops

from neatgym.common.files import replacing
from neatgym.errors import InputError, import_extra

# Takes one RGB frame and the frames a second. It returns False once nobody is watching.
Screen = Callable[[np.ndarray, float], bool]
_GIF_TICK, _GIF_LEAST_TICKS = 0.01, 3  # many viewers slow down shorter frames


@contextlib.contextmanager
def gif(file: BinaryIO) -> Iterator[Screen]:
    """Pillow's `save` holds every frame until the end, so this encodes them one at a time."""
    previous: Image.Image | None = None
    elapsed, written = 0.0, 0

    def show(frame: np.ndarray, fps: float) -> bool:
        nonlocal previous, elapsed, written
        elapsed += 1 / fps / _GIF_TICK
        if previous is not None and elapsed - written < _GIF_LEAST_TICKS:
            return True
        ticks, image = max(round(elapsed - written), _GIF_LEAST_TICKS), Image.fromarray(frame)
        if previous is None:
            box = 0, 0, *image.size
            file.writelines(GifImagePlugin.getheader(image.quantize(2), info={"loop": 0})[0])
        else:
            box = ImageChops.difference(previous, image).getbbox() or (0, 0, 1, 1)
        patch = image.crop(box).quantize(128, Image.Quantize.FASTOCTREE)
        options = {"duration": 10 * ticks, "include_color_table": True, "disposal": 1}
        file.writelines(GifImagePlugin.getdata(patch, box[:2], **options))
        previous, written = image, written + ticks
        return True

    yield show
    file.write(b";")


@contextlib.contextmanager
def _mp4(path: Path) -> Iterator[Screen]:
    ffmpeg = import_extra("imageio_ffmpeg", "video", "An mp4 (a GIF needs no extra)")
    with contextlib.ExitStack() as stack:
        writer = None

        def show(frame: np.ndarray, fps: float) -> bool:
            nonlocal writer
            even = np.ascontiguousarray(frame[: len(frame) // 2 * 2, : frame.shape[1] // 2 * 2])
            if writer is None:
                size, speed = even.shape[1::-1], ["-preset", "veryfast"]
                writer = ffmpeg.write_frames(
                    os.path.abspath(path), size, fps=fps, macro_block_size=2, output_params=speed
                )
                stack.callback(writer.close)
                next(writer)
            writer.send(even)
            return True

        yield show


@contextlib.contextmanager
def video_file(path: str | os.PathLike) -> Iterator[Screen]:
    kind = Path(path).suffix.lower()
    if kind not in (".gif", ".mp4"):
        raise InputError(f"A video is saved as .gif or .mp4, not as {Path(path).name!r}.")
    with replacing(path) as scratch, contextlib.ExitStack() as stack:
        file = stack.enter_context(open(scratch, "wb"))
        yield stack.enter_context(gif(file) if kind == ".gif" else _mp4(scratch))


def _headless() -> bool:
    displays = "DISPLAY", "WAYLAND_DISPLAY"
    return sys.platform == "linux" and not any(os.environ.get(name) for name in displays)


@contextlib.contextmanager
def quiet_pygame() -> Iterator[None]:
    """Keeps it from printing errors about a missing sound card or screen."""
    drivers = ["SDL_AUDIODRIVER", "SDL_VIDEODRIVER"] if _headless() else ["SDL_AUDIODRIVER"]
    unset = [name for name in drivers if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "dummy"))
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)


@contextlib.contextmanager
def window(title: str) -> Iterator[Screen]:
    advice = "Record a video in its place: --video replay.gif (or .mp4)."
    if _headless():
        raise InputError(f"There is no screen to open a window on. {advice}")
    import pygame

    clock = pygame.time.Clock()

    def show(frame: np.ndarray, fps: float) -> bool:
        pygame.display.init()  # an environment shuts pygame down when it closes
        if pygame.display.get_driver() in ("offscreen", "dummy"):
            raise InputError(f"No window can be opened on this screen. {advice}")
        surface = pygame.display.get_surface() or pygame.display.set_mode(frame.shape[1::-1])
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
