import re
import subprocess
import sys

import gymnasium as gym
import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence
from reference import build, random_genome, with_memory

from neatgym import NeatPolicy, evaluate
from neatgym.viz.diagram import Diagram
from neatgym.viz.overlay import NetworkOverlay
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


def test_a_replay_and_its_overlay_carry_state_and_masks(monkeypatch):
    genome = with_memory(random_genome(500, 6, 2, seed=0), 1000, seed=0)
    short = {"max_episode_steps": 4}
    policy = NeatPolicy.from_genome(genome, "Taxi-v4", short, masked=True)
    shown = []

    def beside(self, scene, values, previous):
        shown.append(values)
        return scene[:8, :8]

    monkeypatch.setattr(NetworkOverlay, "beside", beside)
    returns = replay(policy, "a.gif", episodes=2, network=True)
    env = gym.make("Taxi-v4", **short)
    for seed in (0, 1):
        observation, info = env.reset(seed=seed)
        state = None
        total = 0
        for step in range(4):
            masks = info["action_mask"]
            action, state = policy.predict(observation, state=state, action_masks=masks)
            np.testing.assert_allclose(shown[5 * seed + step], state.ravel(), atol=1e-6)
            observation, reward, _, _, info = env.step(action)
            total += reward
        assert returns[seed] == total == -4  # an illegal action would cost 10


def test_the_overlay_of_many_one_hot_inputs_shows_the_one_that_is_on(monkeypatch):
    weights = {(n, 500 + n % 6): 1 + n / 100 for n in range(500)}
    policy = NeatPolicy.from_genome(build(500, 6, weights), "Taxi-v4")
    overlay = NetworkOverlay(policy, 350)
    figures = []
    draw = Diagram.figure
    monkeypatch.setattr(Diagram, "figure", lambda self: figures.append(draw(self)) or figures[-1])
    scene = np.zeros((350, 550, 3), np.uint8)
    frames = [overlay.beside(scene, policy.node_values(n), None) for n in (7, 328, 7)]
    assert frames[0].shape == frames[1].shape and np.array_equal(frames[0], frames[2])
    for figure, expected in zip(figures, [{"obs:7", "1.07"}, {"obs:328", "4.28"}], strict=True):
        [ax] = figure.axes
        assert expected <= {text.get_text() for text in ax.texts}
        assert (len(ax.patches), len(ax.collections[0].get_paths())) == (7, 1)
        assert figure.dpi >= 70
