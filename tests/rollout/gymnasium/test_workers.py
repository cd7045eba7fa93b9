"""Worker processes and clusters: the same champion however the work is split or goes wrong."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
import toys
from distributed import Client, LocalCluster
from reference import plain_loop, users_loop

from neatgym import InputError, NeatPolicy, RunError, Trainer
from neatgym.rollout.gymnasium import dispatcher

TIMEOUT = 60.0
SMALL = {"population": {"size": 12}, "env": {"timeout": TIMEOUT}}


def workers_alive():
    children = psutil.Process().children(recursive=True)
    return [
        c for c in children if c.status() != "zombie" and "LokyProcess" in " ".join(c.cmdline())
    ]


def train(callback=None, generations=4, config=SMALL, **options):
    kwargs = {key: options.pop(key) for key in ("fault", "marker") if key in options}
    trainer = Trainer("Follow-v0", config, engine="gymnasium", env_kwargs=kwargs, **options)
    return trainer.train(generations, target=None, callback=callback)


def outcome(result):
    return result.champion.genome, result.env_steps, result.test.returns.tolist()


@pytest.fixture(scope="module")
def undisturbed():
    return outcome(train(workers=1))


@pytest.fixture
def skipped_seconds(monkeypatch, tmp_path):
    """While a worker hangs, waits end at once. So the timeout can be safe on a busy machine."""
    skipped = []
    wait = dispatcher.wait

    def wait_unless_hung(futures, seconds, *more):
        if any(psutil.pid_exists(int(file.suffix[1:])) for file in tmp_path.glob("*-hangs.*")):
            skipped.append(seconds)
            seconds = 0
        return wait(futures, seconds, *more)

    monkeypatch.setattr(dispatcher, "wait", wait_unless_hung)
    return skipped


def test_two_workers_give_the_same_champion(undisturbed):
    assert outcome(train(workers=2)) == undisturbed
    assert not workers_alive()


@pytest.mark.parametrize("env", ["CartPole-v1", "Follow-v0"])
def test_a_population_of_two_and_more_workers_than_genomes(env):
    runs = [
        Trainer(env, {"population": {"size": 2}}, workers=n).train(20, target=None) for n in (1, 3)
    ]
    assert outcome(runs[0]) == outcome(runs[1])


def test_threads_and_a_second_process_give_the_same_champion_file(python):
    Trainer("Pendulum-v1", seed=4, workers=1, out="a").train(generations=12)
    python(*"-m neatgym train Pendulum-v1 --seed 4 --workers 2 --generations 12 --out b".split())
    assert Path("a/champion.json").read_text() == Path("b/champion.json").read_text()


@pytest.mark.parametrize("fault", ["exit", "hang"])
def test_a_passing_fault_changes_nothing(fault, undisturbed, tmp_path, skipped_seconds):
    marker = tmp_path / "once"
    result = train(
        lambda s: marker.touch() if s.generation == 2 else None,
        fault=fault,
        marker=str(marker),
        workers=1,
    )
    assert not marker.exists()
    assert sum(skipped_seconds) == pytest.approx(TIMEOUT if fault == "hang" else 0, rel=0.25)
    assert outcome(result) == undisturbed


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise", r"(?s)seed \d{10}.*toys.py.*in _misbehave.*ZeroDivisionError: the gearbox"),
        ("exit", r"killed its worker.*seed \d{10}"),
        ("hang", r"hung .*env.timeout = 60 .*seed \d{10}"),
    ],
)
@pytest.mark.usefixtures("skipped_seconds")
def test_a_lasting_fault_stops_the_run_and_loses_nothing(fault, message, undisturbed, tmp_path):
    marker = tmp_path / "broken"
    with pytest.raises(RunError, match=message):
        train(
            lambda s: marker.touch() if s.generation == 2 else None,
            fault=fault,
            marker=str(marker),
            workers=1,
            out="run",
        )
    assert not workers_alive()
    assert NeatPolicy.load("run").origin.generation <= 2
    marker.unlink()
    assert outcome(Trainer.resume("run", "Follow-v0", workers=1).train()) == undisturbed


def test_episodes_cut_off_by_the_clock_do_not_leak_into_the_test():
    result = Trainer("Follow-v0", workers=2, env_kwargs={"fault": "slow"}).train(
        seconds=3, target=None
    )
    seeds = range(result.test.seed, result.test.seed + 100)
    assert np.array_equal(result.test.returns, plain_loop(result.champion, "Follow-v0", seeds))
    assert not workers_alive()


def test_nan_rewards_rank_last_and_are_counted():
    result = train(fault="some nan", generations=15, config={"population": {"size": 60}})
    assert result.history[0].non_finite > 0
    assert result.history[-1].validation > 4
    with pytest.raises(RunError, match="finite fitness"):
        train(fault="all nan")


def test_an_environment_that_remembers_is_made_anew_for_training_but_not_for_the_test():
    runs = [train(fault="remembers", workers=n) for n in (1, 2)]
    assert outcome(runs[0]) == outcome(runs[1])
    champion = runs[0].champion
    seeds = range(champion.test.seed, champion.test.seed + 100)
    expected = users_loop(champion, toys.Follow(fault="remembers"), seeds)
    assert np.array_equal(champion.test.returns, expected)


def test_an_environment_that_does_not_repeat_is_reported():
    with pytest.warns(UserWarning, match="does not repeat under a seed"):
        train(fault="unseeded", generations=1)


def test_workers_take_over_a_long_evaluation_and_get_the_same_returns(monkeypatch):
    monkeypatch.setattr("neatgym.rollout.engines._WORTH_WORKERS", 0.0)
    for fault in (None, "remembers"):
        result = train(fault=fault, workers=2)
        seeds = range(result.test.seed, result.test.seed + 100)
        expected = users_loop(result.champion, toys.Follow(fault=fault), seeds)
        assert np.array_equal(result.test.returns, expected)


def test_a_worker_that_is_stuck_in_native_code_ends_with_its_run():
    Path("stuck.py").write_text(
        "import ctypes, os, toys\n"
        "class Stuck(toys.Follow):\n"
        "    def step(self, action):\n"
        "        print(os.getpid(), flush=True)\n"
        "        ctypes.PyDLL(None).sleep(60)\n"
    )
    command = [sys.executable, "-m", "neatgym", "train", "stuck.py", "--workers", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        worker = psutil.Process(int(run.stdout.readline()))
        run.kill()
    alive = psutil.wait_procs([worker], 20)[1]
    assert all(process.status() == "zombie" for process in alive)


def test_a_script_needs_no_main_guard(python):
    Path("script.py").write_text(
        "import gymnasium as gym, neatgym, toys\n"
        "class Mine(toys.Follow): pass\n"
        "gym.register('Mine-v0', '__main__:Mine', max_episode_steps=9)\n"
        "for env in ('Mine-v0', lambda: gym.wrappers.ClipReward(gym.make('Mine-v0'), 0, 0.5)):\n"
        "    print(neatgym.Trainer(env, workers=2).train(3, target=None).test.returns.max())\n"
    )
    assert python("script.py").stdout.split() == ["5.0", "2.5"]


def test_nothing_forks_or_starts_numbas_threads(python):
    code = (
        "import os, neatgym, numba.np.ufunc.parallel as layer\n"
        "os.register_at_fork(after_in_child=lambda: print('forked', flush=True))\n"
        "for env in ('CartPole-v1', 'toys:Follow-v0'): neatgym.Trainer(env, workers=2).train(1)\n"
        "print(layer._is_initialized)"
    )
    assert python("-c", code).stdout == "False\n"


def test_what_an_environment_prints_stays_out_of_the_json(python):
    words = "-m neatgym train toys:Follow-v0 --env-kwarg fault=print --generations 1 --json"
    assert json.loads(python(*words.split()).stdout)["generations"] == 1


def test_a_cluster_that_loses_a_worker_gives_the_same_champion(undisturbed):
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_port": 0,
        "silence_logs": 50,
    }
    with LocalCluster(n_workers=0, **options) as cluster, Client(cluster) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            patient = {"population": {"size": 12}}
            lossy = train(
                lambda s: workers[0].kill() if s.generation == 2 else None,
                config=patient,
                cluster=client,
            )
            assert outcome(lossy) == undisturbed
            assert outcome(train(config=patient, cluster=cluster.scheduler_address)) == undisturbed
            with pytest.raises(RunError, match="gearbox"):
                train(config=patient, fault="raise", cluster=client)
            here = os.getpid()
            with pytest.raises(InputError, match=r"cluster cannot play.*differ"):
                Trainer(lambda: toys.Follow(length=3 if os.getpid() == here else 4), cluster=client)
            client.run(lambda: sys.modules.update(neatgym=None))
            with pytest.raises(InputError, match=r"worker at .* has no neatgym"):
                train(config=patient, cluster=client)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_cannot_take_a_ready_environment():
    with pytest.raises(InputError, match=re.escape("cannot be sent to a cluster")):
        Trainer(toys.Follow(), cluster="tcp://127.0.0.1:1")
