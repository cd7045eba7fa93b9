"""Replays, drawings and reports."""

import csv
import html
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import imageio_ffmpeg
import numpy as np
import onnx
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageSequence
from reference import random_genome

from neatgym import NeatPolicy, Trainer, evaluate
from neatgym.environment.record import EnvRecord
from neatgym.export import export
from neatgym.viz import plots
from neatgym.viz.layout import positions
from neatgym.viz.replay import replay
from neatgym.viz.report import report
from neatgym.viz.summary import summary
from neatgym.viz.video import video_file

NASTY = '=a"\'<script>x</script>$\\frac$ &amp;\n\x1b[2J\\"""]'


def tool(name):
    path = shutil.which(name)
    if path is None and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    return path


@pytest.mark.parametrize(
    ("env", "sizes"), [("LunarLander-v3", (8, 4)), ("neatgym/DoublePole-v0", (6, 1))]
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


def test_a_gif_holds_its_frames_at_their_pace_and_is_written_as_it_goes():
    frames = np.full((60, 200, 200, 3), 255, np.uint8)
    for n, frame in enumerate(frames):
        frame[:, n : n + 100] = np.random.default_rng(n).integers(2, size=(200, 100, 1)) * [
            200,
            0,
            90,
        ]
    with video_file("a.gif") as show:
        for frame in frames:
            show(frame, 20)
        assert sum(path.stat().st_size for path in Path().iterdir()) > 100_000
    decoded = [
        (np.array(f.convert("RGB")), f.info["duration"])
        for f in ImageSequence.Iterator(Image.open("a.gif"))
    ]
    assert np.array_equal([pixels for pixels, _ in decoded], frames)
    assert {duration for _, duration in decoded} == {50}


def test_replay_without_a_screen_says_what_to_do(cli, cartpole_run):
    assert "--video" in cli("replay", cartpole_run, status=2).stderr
    assert ".gif or .mp4" in cli("replay", cartpole_run, "--video", "a.avi", status=2).stderr


def test_replay_opens_a_window_on_a_screen(cartpole_run):
    command = [tool("xvfb-run"), "-a", sys.executable, "-m", "neatgym", "replay", cartpole_run]
    options = "--episodes", "2", "--env-kwarg", "max_episode_steps=10"
    assert subprocess.check_output([*command, *options], text=True).count("return 10.00") == 2


def test_the_equations_that_show_prints_are_the_policy():
    policy = (
        Trainer("MountainCar-v0", {"regions": [{"name": "r", "nodes": 2}]})
        .train(generations=3)
        .champion
    )
    lines = [line for line in summary(policy).replace("\n    ", " ").splitlines() if " = " in line]
    values = {"position": -0.3, "speed": 0.02, **runpy.run_module("reference")["FUNCTIONS"]}
    exec("\n".join(lines).replace("·", "*").replace("'", "_"), values)
    outputs = [values[name] for name in ("push_left", "coast", "push_right")]
    np.testing.assert_allclose(
        outputs, policy.node_values(np.array([-0.3, 0.02]))[2:5], rtol=0.03, atol=0.05
    )


@pytest.mark.parametrize("n_hidden", [0, 100])
def test_a_drawing_is_layered_and_no_nodes_overlap(cli, n_hidden):
    policy = NeatPolicy.from_genome(random_genome(8, 4, n_hidden, seed=0), "LunarLander-v3")
    places = positions(policy.genome)[0]
    assert all(places[c.source][0] < places[c.target][0] for c in policy.genome.connections)
    points = np.array(list(places.values()))
    assert np.sort(np.linalg.norm(points - points[:, None], axis=2))[:, 1].min() > 0.45
    policy.save("champion.json")
    for name in ("a.svg", "a.png"):
        cli("show", "champion.json", "--out", name)
    assert {"vx", "main_engine", "linear"} <= set(ElementTree.parse("a.svg").getroot().itertext())
    assert Image.open("a.png").width > 500


def test_each_plot_draws_the_runs_numbers_on_a_given_axis(cartpole_run):
    history, axes = plots.load_history(cartpole_run), Figure().subplots(2)
    plots.plot_learning(history, axes[0], x="seconds")
    assert axes[0].lines[2].get_xydata().tolist() == [
        [s.search_seconds, s.validation] for s in history
    ]
    plots.plot_returns(NeatPolicy.load(cartpole_run).test, axes[1])
    assert sum(bar.get_height() for bar in axes[1].containers[0]) == 100


def test_a_report_of_a_run_that_is_still_going():
    def look(stats):
        with open("run/metrics.csv", "a") as file:
            file.write("2,half a ro")
        assert "tested when the run ends" in report("run").read_text()
        return True

    Trainer("CartPole-v1", out="run", env_kwargs={"max_episode_steps": 10}).train(callback=look)


def test_a_hostile_name_stays_text_everywhere(cli):
    settings = {"regions": [{"name": NASTY, "nodes": 1}]}
    policy = Trainer("CartPole-v1", settings, out="run").train(generations=2, target=None).champion
    policy.env = EnvRecord(id=NASTY)
    policy.save("run/champion.json")
    with open("run/metrics.csv", newline="") as file:
        assert next(csv.reader(file))[-1] == f"region:{NASTY}"
    assert Trainer.resume("run").config.regions[0].name == NASTY
    assert "\x1b" not in cli("show", "run", "--out", "a.svg").stdout
    assert any(
        "<script>x</script>$\\frac$" in text
        for text in ElementTree.parse("a.svg").getroot().itertext()
    )
    page = report("run").read_text()
    assert "<script>" not in page and "<script>x</script>" in html.unescape(page)
    for name in ("a.py", "a.onnx", "a.dot"):
        export(policy, name)
    assert (
        runpy.run_path("a.py")["ENVIRONMENT"]
        == onnx.load("a.onnx").metadata_props[0].value
        == NASTY
    )
    drawn = ElementTree.fromstring(subprocess.check_output([tool("dot"), "-Tsvg", "a.dot"]))
    assert sum("=a\"'<script>x</script>$\\frac$ &amp;" in text for text in drawn.itertext()) == 2


def test_the_report_opens_in_chromium_without_errors_or_requests(cartpole_run, tmp_path):
    page = report(cartpole_run, tmp_path / "report.html")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    )
    flags += "--disable-component-update --disable-sync --enable-logging=stderr --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0) + f" --user-data-dir={tmp_path / 'profile'}"
    done = subprocess.run(
        [tool("chromium"), *flags.split(), page.as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    )
    # The page's policy blocks every request, and Chromium logs each one that it blocks.
    assert "default-src 'none'" in done.stdout and "CONSOLE" not in done.stderr
    sources = re.findall(r'(?:src|href)="([^"]{5})', done.stdout)
    assert len(sources) == 8 and set(sources) == {"data:"}


@pytest.mark.parametrize(
    ("env", "sizes"), [("Taxi-v4", (500, 6, 150)), ("CartPole-v1", (4, 2, 0))], ids=["tall", "tiny"]
)
def test_the_network_beside_a_replay_fits_whatever_its_size(env, sizes):
    policy = NeatPolicy.from_genome(random_genome(*sizes, seed=0), env)
    replay(policy, "a.gif", network=True, env_kwargs={"max_episode_steps": 2})
    assert 400 <= Image.open("a.gif").height <= 901
