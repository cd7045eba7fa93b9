"""Studies, and the report of several."""

import html
import json
import linecache
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest
import toys

from neatgym import InputError, Trainer
from neatgym.storage.study_file import read_study
from neatgym.training import study_runner
from neatgym.training.study import resume_seeds, train_seeds
from neatgym.training.study_results import read_seeds
from neatgym.viz.report import report

QUICK = {"validation": {"test_episodes": 3}}
ARGUMENTS = {"config": QUICK, "env_kwargs": {"g": 5.0}, "generations": 3, "workers": 1}


def champion(folder):
    return Path(folder, "champion.json").read_bytes()


def read(page):
    return html.unescape(page.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    train_seeds("Pendulum-v1", 2, folder, **ARGUMENTS)
    return folder


@pytest.fixture
def study(finished):
    return Path(shutil.copytree(finished, "study"))


def test_each_seed_is_the_run_that_it_gives_alone_and_more_can_be_added(cli, study):
    written = (study / "seed0/checkpoint.zip").stat().st_mtime_ns
    options = "--env-kwarg g=5.0 --generations 3 --test-episodes 3 --json".split()
    printed = cli(*"train Pendulum-v1 --seeds 4 --workers 1 --out study".split(), *options)
    data = json.loads(printed.stdout)
    assert (study / "seed0/checkpoint.zip").stat().st_mtime_ns == written
    for seed, run in enumerate(data["runs"]):
        alone = cli("train", "Pendulum-v1", "--seed", seed, "--out", f"alone{seed}", *options)
        expected = json.loads(alone.stdout) | {"seed": seed}
        assert champion(f"study/seed{seed}") == champion(f"alone{seed}")
        assert all(run[key] == expected[key] for key in set(run) - {"champion", "search_seconds"})
    scores = [run["test_mean"] for run in data["runs"]]
    assert (data["median"], data["ci"]) == (np.median(scores), [min(scores), max(scores)])
    assert (data["seeds"], data["ci_level"], data["solved_share"]) == ([0, 1, 2, 3], 0.875, None)


def test_a_higher_budget_reaches_every_seed_and_a_failing_one_stops_no_other(cli, study):
    (study / "seed1/metrics.csv").write_text("generation\nnonsense\n")
    printed = cli(*"resume study --generations 4 --workers 1".split(), status=1)
    assert "Seed 1 failed" in printed.stdout and "is damaged" in printed.stderr
    assert "over 1 finished seed" in printed.stdout
    (study / "seed1/metrics.csv").unlink()
    assert "1 (seed 1)" in read(report(study))
    assert read_seeds(study).runs[0].spent["generations"] == 4


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"env": "MountainCarContinuous-v0", "env_kwargs": None}, "its environment would change"),
        ({"env_kwargs": None}, "arguments cannot change"),
        ({"config": QUICK | {"search": {"max_hidden": 3}}}, "search.max_hidden cannot change"),
        ({"engine": "gymnasium"}, "its engine would change"),
        ({"generations": 2}, "seed0 is already past 2 generations"),
        ({"target": -200}, "past the target"),
        ({"start_from": "study/seed0"}, "the same agent"),
        ({"fitness": max}, "functions"),
        ({"out": "study/seed0"}, "holds a single run"),
        ({"env": gym.make("Pendulum-v1"), "env_kwargs": None}, "ready-made"),
        ({"seeds": 0}, "at least 1"),
    ],
)
def test_a_change_is_refused_and_changes_nothing(study, changes, cause):
    before = (study / "study.json").read_text()
    with pytest.raises(InputError, match=cause):
        train_seeds(**{"env": "Pendulum-v1", "seeds": 3, "out": study} | ARGUMENTS | changes)
    assert (study / "study.json").read_text() == before
    assert not (study / "seed2").exists()


def test_a_single_run_does_not_take_the_folder_of_a_study(study):
    with pytest.raises(InputError, match="already holds"):
        Trainer("Pendulum-v1", out=study)


def test_seeds_keep_their_workers_under_a_budget_in_seconds(monkeypatch):
    monkeypatch.setattr(study_runner.loky, "cpu_count", lambda: 2)
    train_seeds("Pendulum-v1", 1, "wide", config=QUICK, seconds=0.05)
    assert read_study(Path("wide")).workers == 2
    with pytest.raises(InputError, match="has had 2 workers"):
        resume_seeds("wide", workers=1)


def test_input_that_every_seed_would_refuse_leaves_nothing(cli):
    words = "train Blackjack-v1 --seeds 50 --workers 1 --engine fast".split()
    assert "no engine 'fast'" in cli(*words, status=2).stderr
    assert not list(Path("runs").iterdir())


def test_a_class_from_a_notebook_compiles_in_a_study_as_it_does_alone(monkeypatch):
    source = textwrap.dedent("""
        class Cell(Base):
            def step(self, action):
                return self._observe(), float(action), True, False, {}
    """)
    cell = (0, None, source.splitlines(keepends=True), "cell-1")
    monkeypatch.setitem(linecache.cache, "cell-1", cell)
    names = {"__name__": "__main__", "Base": toys.Follow}
    exec(compile(source, "cell-1", "exec"), names)
    arguments = {"config": QUICK, "engine": "compiled", "workers": 1}
    [run] = train_seeds(names["Cell"], 1, "study", generations=1, **arguments).runs
    assert run.engine == "compiled"


def test_a_crash_costs_one_seed_and_changed_code_is_refused():
    def make(length=5):
        return toys.Follow(length=length)

    def fitness(returns, lengths, size):
        if not os.path.exists("crashed"):
            Path("crashed").touch()
            os._exit(3)
        return returns.mean()

    arguments = {"generations": 1, "workers": 1, "engine": "gymnasium", "fitness": fitness}
    with pytest.warns(UserWarning, match="Seed 0 failed: Its process died"):
        result = train_seeds(make, 2, "own", config=QUICK, target=99, **arguments)
    data = result.to_dict()
    assert (data["unfinished"], list(data["errors"]), data["solved_share"]) == ([0], ["0"], 0)
    assert (len(data["runs"]), data["steps_to_solve"]) == (1, None)
    make.__defaults__ = (6,)
    with pytest.raises(InputError, match="has changed"):
        resume_seeds("own", make, fitness=fitness)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_signal_leaves_no_process_and_the_study_goes_on(cli, number, status):
    words = "train Pendulum-v1 --seeds 2 --workers 1 --test-episodes 3 --out study".split()
    command = [sys.executable, "-m", "neatgym", *words, "--generations", "1000000"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while not Path("study/seed0/champion.json").exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    stderr = process.communicate(timeout=60)[1]
    assert process.returncode == status
    assert all(child.status() == "zombie" for child in psutil.wait_procs(children, 1)[1])
    if number == signal.SIGINT:
        assert "resume study --workers 1" in stderr and "Traceback" not in stderr
    generations = read_seeds("study").runs[0].spent["generations"] + 2
    cli("resume", "study", "--workers", 1, "--generations", generations)
    for seed in (0, 1):
        Trainer("Pendulum-v1", QUICK, seed, out=f"alone{seed}").train(generations)
        assert champion(f"study/seed{seed}") == champion(f"alone{seed}")


def test_a_report_compares_folders_of_runs(cli, study, cartpole_run):
    name = "$\\frac$<b>"
    for folder, steps in (("long", 1e6), (name, 30)):
        for seed in range(4):
            arguments = {"seed": seed, "out": f"{folder}/{seed}", "workers": 1}
            Trainer("CartPole-v1", QUICK, **arguments).train(steps=steps, target=60)
    cli("report", "long", name, "study", cartpole_run, "--out", "all.html")
    assert "<b>" not in Path("all.html").read_text(encoding="utf-8")
    page = read(Path("all.html"))
    assert "4 of 4 (target 60)" in page and "0 of 4 (target 60)" in page
    assert "Too few seeds to tell (4 and 4). It takes at least 5" in page
    assert "Their environments differ" in page and "their targets differ" in page
    page = read(report(["long", name]))
    assert "Clear: long scores higher" in page
    differing = page.partition("Settings that differ")[2].partition("</table>")[0]
    assert "budget.steps" in differing and differing.count("<tr>") == 2


def test_a_folder_of_unlike_runs_is_refused(study, cartpole_run):
    shutil.copytree(study / "seed0", "mixed/a")
    shutil.copytree(study / "seed0", "mixed/b")
    with pytest.raises(InputError, match="a and b have the same seed"):
        report("mixed")
    shutil.rmtree("mixed/b")
    shutil.copytree(cartpole_run, "mixed/b")
    with pytest.raises(InputError, match="differ in their environment"):
        report("mixed")
    with pytest.raises(InputError, match="named twice"):
        report([study, "./study"])
    with pytest.raises(InputError, match="own files"):
        report(study, study / "study.json")
