import csv
import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import toys
from reference import CLASSIC

from neatgym import InputError, NeatPolicy, Trainer


def logged(folder):
    with open(Path(folder, "metrics.csv"), newline="") as file:
        return [
            {k: v for k, v in row.items() if k != "search_seconds"} for row in csv.DictReader(file)
        ]


def assert_same_run(folder, other):
    assert Path(folder, "champion.json").read_text() == Path(other, "champion.json").read_text()
    assert logged(folder) == logged(other)
    assert [int(row["generation"]) for row in logged(folder)] == list(
        range(1, len(logged(folder)) + 1)
    )


def launch(words):
    command = [sys.executable, "-m", "neatgym", *words.split()]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def wait_for_rows(process, count):
    metrics = Path("run/metrics.csv")
    while process.poll() is None and not (
        metrics.exists() and metrics.read_bytes().count(b"\n") > count
    ):
        time.sleep(0.01)


def test_stopping_and_resuming_changes_nothing(cli):
    Trainer("MountainCar-v0", out="whole").train(generations=80, target=None)
    Trainer("MountainCar-v0", out="run").train(generations=7, target=None)
    Trainer.resume("run", workers=1).train(generations=40)
    assert (
        json.loads(cli("resume", "run", "--generations", 80, "--json").stdout)["generations"] == 80
    )
    assert_same_run("run", "whole")


@pytest.mark.parametrize("engine", ["compiled", "gymnasium"])
def test_resuming_around_a_stall_and_during_a_challenge_changes_nothing(engine):
    options = {"engine": engine, "workers": 1, "env_kwargs": {"max_episode_steps": 12}}
    settings = {"validation": {"test_episodes": 3}}
    whole = Trainer("CartPole-v1", settings, out="whole", **options)
    challenged = []

    def has_seen_enough(stats):
        if stats.species == 2:
            challenged.append(stats.generation)
        return bool(challenged) and stats.species == 1

    result = whole.train(generations=1000, target=None, callback=has_seen_enough)
    assert result.stopped_by == "callback"
    first = challenged[0]
    Trainer("CartPole-v1", settings, out="run", **options).train(first - 2, target=None)
    for generations in (first - 1, first, first + 2, result.generations):
        resumed = Trainer.resume("run", workers=1)
        resumed.train(generations)
    assert_same_run("run", "whole")
    assert list(resumed.population.genomes) == list(whole.population.genomes)


def test_kill_9_at_random_moments_changes_nothing(python):
    settings = "--set env.max_steps=10 --set population.size=60 --generations 600 --workers 1"
    python("-m", "neatgym", *f"train Pendulum-v1 --out whole {settings}".split())
    rng, process = random.Random(0), launch(f"train Pendulum-v1 --out run {settings}")
    for rows in (1, 200, 400):
        wait_for_rows(process, rows + rng.randrange(100))
        time.sleep(rng.random() * 0.01)
        process.kill()
        process.communicate()
        NeatPolicy.load("run")
        process = launch("resume run")
    process.communicate()
    assert process.returncode == 0
    assert_same_run("run", "whole")
    assert not list(Path("run").glob(".*partial*"))


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_signal_saves_and_leaves_no_worker(number, status):
    process = launch("train toys:Follow-v0 --out run --target none --workers 2")
    wait_for_rows(process, 3)
    with pytest.raises(InputError, match="Another run is writing"):
        Trainer.resume("run", "Follow-v0")
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    errors = process.communicate(timeout=60)[1]  # this also waits for the workers to let go of it
    assert process.returncode == status and len(children) >= 2
    assert all(child.status() == "zombie" for child in psutil.wait_procs(children, 1)[1])
    if number != signal.SIGKILL:
        assert "Traceback" not in errors
        done = len(logged("run"))
        printed = errors.partition("Go on with: ")[2].strip()
        resumed = subprocess.check_output(f"{printed} --generations {done} --json", shell=True)
        assert json.loads(resumed)["generations"] == done == len(logged("run"))


def test_a_full_disk_is_named_and_leaves_whole_files(cli, monkeypatch):
    Trainer("Pendulum-v1", out="whole").train(generations=12)
    Trainer("Pendulum-v1", out="run").train(generations=3)
    allowed = iter(range(5))

    def fsync(_):
        if next(allowed, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert (
            "No space left on device" in cli("resume", "run", "--generations", 12, status=1).stderr
        )
    NeatPolicy.load("run")
    Trainer.resume("run").train(generations=12)
    assert_same_run("run", "whole")


def test_a_run_never_overwrites_another(cli, cartpole_run):
    assert "never overwrites" in cli("train", "CartPole-v1", "--out", cartpole_run, status=2).stderr
    paths = {json.loads(cli("train", "CartPole-v1", "--json").stdout)["champion"] for _ in range(2)}
    assert len(paths) == 2
    first, second = Trainer("CartPole-v1", out="run"), Trainer("CartPole-v1", seed=1, out="run")
    first.train(generations=1)
    with pytest.raises(InputError, match="Another run has written"):
        second.train(generations=1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--set population.size=7", "population.size cannot change"),
        ("--set search.strategy=classic", "classic"),
        ("--set mutation.rewire=0.5", "mutation.rewire is a setting of the classic"),
        ("--env-kwarg sutton_barto_reward=true", "arguments cannot change"),
        ("--env toys:wrapped_cartpole", "wrappers cannot change"),
        ("--env CartPole-v0", "id cannot change"),
    ],
)
def test_a_change_that_cannot_apply_is_refused(cli, cartpole_run, words, message):
    assert message in cli("resume", cartpole_run, *words.split(), status=2).stderr


def test_an_edited_config_is_applied_or_refused_but_never_ignored(cartpole_run):
    config = Path(shutil.copytree(cartpole_run, "run"), "config.toml")
    config.write_text(config.read_text().replace("generations = 4", "generations = 6"))
    assert Trainer.resume("run").train().generations == 6
    config.write_text(config.read_text().replace("restarts = true", "restarts = false"))
    with pytest.raises(InputError, match=r"search\.restarts cannot change"):
        Trainer.resume("run")


def test_an_edited_classic_setting_is_refused():
    Trainer("CartPole-v1", CLASSIC, out="run").train(generations=1)
    config = Path("run/config.toml")
    config.write_text(config.read_text().replace("rewire = 0.02", "rewire = 0.5"))
    with pytest.raises(InputError, match=r"mutation\.rewire cannot change"):
        Trainer.resume("run")


def test_what_a_file_cannot_hold_must_be_given_again():
    def fitness(returns, lengths, size):
        return returns.mean() - size

    Trainer(toys.Follow(), fitness=fitness, out="run").train(generations=1)
    with pytest.raises(InputError, match="fitness function"):
        Trainer.resume("run", toys.Follow())
    with pytest.raises(InputError, match="--env"):
        Trainer.resume("run", fitness=fitness)
    assert (
        Trainer.resume("run", toys.Follow(), fitness=fitness).train(generations=2).generations == 2
    )
