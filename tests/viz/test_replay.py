import re
import subprocess
import sys

import imageio_ffmpeg
import pytest
from PIL import Image, ImageSequence
from reference import random_genome

from neatgym import NeatPolicy, evaluate
from neatgym.viz.replay import replay


@pytest.mark.parametrize(
    ("env", "sizes"), [("LunarLander-v3", (8, 4)), ("neatgym/MultiPendulum-v0", (12, 4))]
)
def test_replay_prints_the_returns_that_eval_gives(cli, env, sizes):
    NeatPolicy.from_genome(random_genome(*sizes, 3, seed=0), env).save("champion.json")
    printed = cli(
        *"replay champion.json --video a.gif --seed 7 --episodes 2 --network".split()
    ).stdout
    expected = [f"{value:.2f}" for value in evaluate("champion.json", episodes=2, seed=7).returns]
    assert re.findall(r"return (\S+)", printed) == expected
    panels = {
        frame.convert("RGB").crop((600, 0, 1100, 400)).tobytes()
        for frame in ImageSequence.Iterator(Image.open("a.gif"))
    }
    assert len(panels) > 2  # the network beside the scene changes


def test_an_mp4_has_every_frame(cartpole_run):
    assert replay(cartpole_run, "a.mp4", env_kwargs={"max_episode_steps": 30}) == [30]
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] == 31


def test_replay_without_a_screen_says_what_to_do(cli, cartpole_run):
    assert "--video" in cli("replay", cartpole_run, status=2).stderr
    assert ".gif or .mp4" in cli("replay", cartpole_run, "--video", "a.avi", status=2).stderr


def test_replay_opens_a_window_on_a_screen(cartpole_run, tool):
    command = [tool("xvfb-run"), "-a", sys.executable, "-m", "neatgym", "replay", cartpole_run]
    options = "--episodes", "2", "--env-kwarg", "max_episode_steps=10"
    assert subprocess.check_output([*command, *options], text=True).count("return 10.00") == 2


@pytest.mark.parametrize(
    ("env", "sizes"), [("Taxi-v4", (500, 6, 150)), ("CartPole-v1", (4, 2, 0))], ids=["tall", "tiny"]
)
def test_the_network_beside_a_replay_fits_whatever_its_size(env, sizes):
    policy = NeatPolicy.from_genome(random_genome(*sizes, seed=0), env)
    replay(policy, "a.gif", network=True, env_kwargs={"max_episode_steps": 2})
    assert 400 <= Image.open("a.gif").height <= 901
