"""Every method gets the caller's environment and budget, and nothing is lost or leaked."""

import json
import random
import time
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces

from neatgym import InputError, evaluate
from neatgym.baselines import Baseline, compare
from neatgym.baselines.spec import TEST_SEED

SECRET = "hunter2-hunter2"


class Steer(gym.Env):
    """Pays `pay` for the action -1, and refuses actions outside its space."""

    def __init__(self, pay=1.0, length=5, noisy=False, api_key=None, table=None):
        self.observation_space = spaces.Box(-1, 1, (1,))
        self.action_space = spaces.Discrete(3, start=-1)
        self.metadata = {"key": api_key}
        self.pay = pay
        self.length = length
        self.noisy = noisy

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return np.ones(1, np.float32), dict(self.metadata)

    def step(self, action):
        assert self.action_space.contains(action)
        self.steps += 1
        reward = self.pay * (action == -1) + (random.random() if self.noisy else 0)
        return np.ones(1, np.float32), reward, self.steps == self.length, False, {}


def maker(**kwargs):
    def make():
        return Steer(**kwargs)

    return make


def quick(env, algos="a2c", **options):
    defaults = {"seeds": 1, "steps": 100, "episodes": 4, "workers": 1, "out": "c"}
    return compare(env, algos, **defaults | options)


@pytest.fixture(autouse=True)
def _without_charts(monkeypatch):
    monkeypatch.setattr("neatgym.baselines.page.chart", lambda draw: "")


def global_state():
    states = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    return states, torch.get_num_threads()


def test_a_run_repeats_keeps_the_callers_generators_and_leaks_no_credential():
    before = global_state()
    kwargs = {"noisy": True, "api_key": SECRET, "table": {(1, 2): np.ones(2)}}
    options = {"env_kwargs": kwargs, "overrides": {"a2c": {"normalize": True}}}
    first = quick(Steer, **options)
    second = quick(Steer, out="d", **options)
    loaded = Baseline.load("c/a2c-seed0", "a2c")
    assert global_state() == before
    score = first.runs["a2c"][0].score
    assert score == second.runs["a2c"][0].score
    assert score == evaluate(loaded, Steer, 4, TEST_SEED, kwargs).mean
    files = [path.read_bytes() for path in Path("c").rglob("*") if path.is_file()]
    with zipfile.ZipFile("c/a2c-seed0/model.zip") as archive:
        files += [archive.read(name) for name in archive.namelist()]
    assert not any(SECRET.encode() in content for content in files)
    Path("c/a2c-seed0/vecnormalize.pkl").unlink()
    with pytest.raises(InputError, match="statistics"):
        Baseline.load("c/a2c-seed0", "a2c")


def test_one_episode_is_one_and_a_namesake_gets_no_results():
    result = quick(maker(), out=None)
    assert result.folder.name == "compare-Steer-100steps"
    assert result.to_dict()["episodes"] == 1
    assert "1 episode of" in str(result)
    assert quick(maker(), out=None).runs == result.runs
    with pytest.raises(InputError, match="other episodes"):
        quick(maker(pay=-7.0), out=None)


def as_version_1(path):
    stored = json.loads(path.read_text())
    del stored["run"]["test_episodes"]
    head = {"format": stored["format"], "version": 1, "neatgym": "0.2.0"}
    path.write_text(
        json.dumps(head | {"terms": stored["spec"] | {"env": "make"}, "run": stored["run"]})
    )


@pytest.mark.parametrize("algo", ["neat", "a2c"])
def test_a_comparison_of_version_1_goes_on_only_on_its_own_environment(algo):
    folder = Path("runs/compare-make-100steps")
    old = quick(maker(), algo, out=folder)
    for path in folder.glob("*-seed0.json"):
        as_version_1(path)
    with pytest.raises(InputError, match="now scores"):
        quick(maker(pay=-7.0), algo, out=folder)
    again = quick(maker(), algo, out=None)
    assert again.folder == folder
    assert again.runs == old.runs


@pytest.mark.parametrize(
    "name",
    ["a2c-seed0/model.zip", "a2c-seed0", "a2c-seed0.json"]
    + [f"comparison.{suffix}" for suffix in ("json", "csv", "html")],
)
def test_a_users_file_in_the_way_is_refused_before_any_training(name):
    mine = Path("c", name)
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(InputError, match=name.split("/")[0]):
        quick(Steer)
    assert mine.read_text() == "mine"
    assert {path for path in Path("c").rglob("[!.]*") if path.is_file()} == {mine}


def test_a_run_that_is_done_again_replaces_only_its_own_files():
    quick(Steer)
    Path("c/a2c-seed0/notes.txt").write_text("mine")
    Path("c/a2c-seed0.json").unlink()
    quick(Steer)
    assert Path("c/a2c-seed0/notes.txt").exists()
    Path("c/comparison.csv").chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        quick(Steer)
    Path("c/comparison.csv").unlink()
    Path("c/a2c-seed0.json").unlink()
    Path("c/a2c-seed0/model.zip").write_text("mine")
    with pytest.raises(InputError, match=r"model\.zip"):
        quick(Steer)


def test_validation_counts_against_a_budget_in_steps():
    result = quick("Pendulum-v1", "neat,a2c", steps=2000, episodes=1)
    for (run,) in result.runs.values():
        assert 1800 <= run.steps <= 2200


def test_a_long_gradient_update_ends_with_the_seconds():
    overrides = {"ppo": {"n_steps": 64, "n_epochs": 100_000}}
    started = time.perf_counter()
    result = quick(Steer, "ppo", steps=None, seconds=1, overrides=overrides)
    assert 0.9 < result.runs["ppo"][0].seconds < 1.2
    assert time.perf_counter() - started < 20


def test_episodes_that_end_by_themselves_are_played_whole():
    result = quick(maker(pay=0.0, noisy=True, length=5200), "neat", episodes=1)
    assert result.runs["neat-gymnasium"][0].score == pytest.approx(2600, abs=80)
