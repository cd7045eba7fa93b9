from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from neatgym import InputError
from neatgym.viz.video import video_file


def read_gif(path):
    """Its frames, and how many milliseconds each lasts."""
    frames = []
    durations = []
    with Image.open(path) as image:
        for frame in ImageSequence.Iterator(image):
            frames.append(np.array(frame.convert("RGB")))
            durations.append(frame.info["duration"])
    return frames, durations


def test_a_gif_holds_its_frames_at_their_pace_and_is_written_as_it_goes():
    frames = np.full((60, 200, 200, 3), 255, np.uint8)
    for n, frame in enumerate(frames):
        noise = np.random.default_rng(n).integers(2, size=(200, 100, 1))
        frame[:, n : n + 100] = noise * [200, 0, 90]
    with video_file("a.gif") as show:
        for frame in frames:
            show(frame, 20)
        assert sum(path.stat().st_size for path in Path().iterdir()) > 100_000
    decoded, durations = read_gif("a.gif")
    assert np.array_equal(decoded, frames)
    assert set(durations) == {50}


def test_a_fast_gif_skips_frames_and_keeps_its_length():
    with video_file("a.gif") as show:
        for n in range(200):
            show(np.full((8, 8, 3), n, np.uint8), 100)
    _, durations = read_gif("a.gif")
    assert min(durations) >= 30
    assert sum(durations) == pytest.approx(2000, abs=30)


def test_frames_of_changing_size_fill_the_gif():
    with video_file("a.gif") as show:
        show(np.zeros((8, 8, 3), np.uint8), 10)
        show(np.full((4, 20, 3), 255, np.uint8), 10)
    frames, _ = read_gif("a.gif")
    assert np.array_equal(frames[1], np.full((8, 8, 3), 255))


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
def test_a_link_to_source_code_is_not_written_through(name):
    Path("maze.py").write_text("# mine")
    Path(name).symlink_to("maze.py")
    with pytest.raises(InputError, match="did not write"), video_file(name):
        pass
    assert Path("maze.py").read_text() == "# mine"


def test_pixels_that_stay_the_same_take_little_room():
    frames = np.tile(np.random.default_rng(0).integers(2, size=(200, 200, 1)) * 255, (30, 1, 1, 3))
    frames[::2, [0, -1], [0, -1]] = 200, 0, 90
    frames = frames.astype(np.uint8)
    for name, count in (("one.gif", 1), ("all.gif", 30)):
        with video_file(name) as show:
            for frame in frames[:count]:
                show(frame, 20)
    assert np.array_equal(read_gif("all.gif")[0], frames)
    assert Path("all.gif").stat().st_size < 6 * Path("one.gif").stat().st_size
