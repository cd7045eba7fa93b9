import html
import os
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from reference import build, random_genome

from neatgym import InputError, NeatPolicy, Trainer
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.storage.champion_file import write_champion
from neatgym.viz import clip
from neatgym.viz import report as report_module
from neatgym.viz.report import report

MAX_BYTES = 3_000_000
GIF = "data:image/gif"


class Rendered(gym.Env):
    """An environment with CartPole's spaces, whose frames come from a function of the step."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012
    observation_space = Box(-1, 1, (4,))
    action_space = Discrete(2)

    def __init__(self, draw, render_mode=None):
        self.draw = draw
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return np.zeros(4, np.float32), {}

    def step(self, action):
        self.steps += 1
        return np.zeros(4, np.float32), 1.0, self.steps == 1000, False, {}

    def render(self):
        return self.draw(self.steps)


def blank(step):
    return np.zeros((20, 20, 3), np.uint8)


def noise(step):
    return np.random.default_rng(step).integers(256, size=(1200, 1200, 3), dtype=np.uint8)


def fail_later(step):
    if step == 3:
        raise RuntimeError("token=hunter2")
    return blank(step)


def read(page):
    return html.unescape(page.read_text(encoding="utf-8"))


@pytest.fixture
def run(cartpole_run):
    """A copy of a finished run, whose environment cannot be rebuilt from its files."""
    folder = Path(shutil.copytree(cartpole_run, "run"))
    policy = NeatPolicy.load(folder)
    policy.env = EnvRecord(id="Mine")
    write_champion(folder / "champion.json", policy.to_stored())
    return folder


def test_a_run_that_is_still_going():
    pages = []

    def look(stats):
        with open("run/metrics.csv", "a") as file:
            file.write("2,half a ro")
        pages.append(read(report("run")))
        return True

    Trainer("CartPole-v1", out="run", env_kwargs={"max_episode_steps": 10}).train(callback=look)
    assert "tested when the run ends" in pages[0]


def test_a_run_that_ended_within_its_first_generation(run):
    metrics = run / "metrics.csv"
    metrics.write_text(metrics.read_text().splitlines(keepends=True)[0])
    page = read(report(run))
    assert "no generation has finished" in page
    assert "The champion's network" in page


@pytest.mark.parametrize("behaviour", [None, lambda observation, info: [observation % 8, 1]])
def test_a_run_that_searched_for_novelty_shows_its_archive(behaviour, cartpole_run, monkeypatch):
    plotted = []
    monkeypatch.setattr(report_module, "plot_behaviours", lambda *args, **_: plotted.append(args))
    monkeypatch.setattr(clip, "_MAX_STEPS", 1)
    arguments = {"engine": "gymnasium", "workers": 1, "env_kwargs": {"is_slippery": False}}
    trainer = Trainer("FrozenLake8x8-v1", out="run", behaviour=behaviour, **arguments)
    trainer.train(100, callback=lambda stats: -1 in stats.species_sizes)
    assert "in the novelty archive" in read(report("run"))
    assert "novelty archive" not in read(report(cartpole_run, "a.html"))
    [(points, fitness, _)] = plotted
    archive = trainer.population.archive
    most_common = archive.behaviours.argmax(axis=1)[:, None]
    assert np.array_equal(points, archive.behaviours if behaviour else most_common)
    assert np.array_equal(fitness, archive.fitness)


def test_env_kwargs_reach_the_replay(cartpole_run):
    page = read(report(cartpole_run, "a.html", env_kwargs={"max_episode_steps": 7}))
    assert GIF in page
    assert "Seed 0, return 7.0" in page
    assert "left out" not in page


def test_an_environment_that_cannot_be_rebuilt_is_asked_for(run):
    assert "Name it with --env" in read(report(run))


@pytest.mark.parametrize(
    "env",
    [
        lambda: gym.make("CartPole-v1"),
        partial(Rendered, fail_later),
        partial(Rendered, lambda step: None),
        partial(Rendered, lambda step: "text"),
    ],
    ids=["no render mode", "raises", "no frame", "text"],
)
def test_an_environment_that_does_not_render_leaves_a_page_without_a_replay(run, env):
    page = read(report(run, env=env))
    assert "No replay: the environment did not render." in page
    assert GIF not in page
    assert "hunter2" not in page


@pytest.mark.parametrize("env", ["NoSuchThing-v0", "Pendulum-v1"])
def test_a_wrong_environment_is_an_error(run, env):
    with pytest.raises(InputError, match=env.removesuffix("-v0")):
        report(run, env=env)
    assert not (run / "report.html").exists()


def test_a_long_replay_is_cut(run):
    assert "first 400 steps. The rest is left out." in read(
        report(run, env=partial(Rendered, blank))
    )


def test_a_slow_replay_is_cut(run, monkeypatch):
    monkeypatch.setattr(clip, "_MAX_SECONDS", 0.01)
    page = read(report(run, env=partial(Rendered, lambda step: noise(step)[:20, :20])))
    assert int(re.search(r"first (\d+) step", page)[1]) < 50


def test_a_noisy_replay_keeps_the_page_small(run):
    path = report(run, env=partial(Rendered, noise))
    assert path.stat().st_size < MAX_BYTES
    assert GIF in read(path)
    assert "The rest is left out." in read(path)


@pytest.mark.parametrize(
    ("n_inputs", "n_outputs", "n_hidden"), [(10_000, 10, 0), (10, 1000, 0), (20, 4, 1000)]
)
def test_a_large_network_keeps_the_page_small(run, n_inputs, n_outputs, n_hidden):
    if n_hidden:
        genome = random_genome(n_inputs, n_outputs, n_hidden, seed=0)
    else:
        weights = np.random.default_rng(0).normal(size=(n_inputs, n_outputs))
        pairs = {(i, n_inputs + o): float(weight) for (i, o), weight in np.ndenumerate(weights)}
        genome = build(n_inputs, n_outputs, pairs)
    preprocessor = Preprocessor(Box(-1, 1, (n_inputs,)), Discrete(n_outputs))
    policy = NeatPolicy(genome, preprocessor, EnvRecord(id="Wide"))
    write_champion(run / "champion.json", policy.to_stored())
    path = report(run)
    assert path.stat().st_size < MAX_BYTES / 2
    assert f"of {genome.size[1]:,} connections" in read(path)


def test_a_report_replaces_only_an_earlier_report(run):
    Path("index.html").write_text("<title>Mine</title>")
    for out in (Path("index.html"), run / "champion.json", run / "config.toml"):
        before = out.read_bytes()
        with pytest.raises(InputError, match="Choose another name"):
            report(run, out)
        assert out.read_bytes() == before
    report(run)
    assert GIF in read(report(run, env=partial(Rendered, blank)))


def test_the_page_opens_in_chromium_without_errors_or_requests(cartpole_run, tmp_path, tool):
    page = report(cartpole_run, tmp_path / "report.html")
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
    --disable-background-networking --disable-component-update --enable-logging=stderr""".split()
    flags.append(f"--user-data-dir={tmp_path / 'profile'}")
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [tool("chromium"), *flags, page.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    # The page's policy blocks every request, and Chromium logs each one that it blocks.
    assert "default-src 'none'" in done.stdout
    assert "CONSOLE" not in done.stderr
    assert re.findall(r'(?:src|href)="([^"]{5})', done.stdout) == ["data:"] * 8
