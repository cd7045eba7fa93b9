"""Compiled episodes on a Dask cluster give the champion of a local run."""

import linecache

import numpy as np
import pytest
import toys
from compiled_loop import compiled_engines
from distributed import Client, LocalCluster

from neatgym import Trainer
from neatgym.environment.environment import Environment
from neatgym.environment.transfer import pack
from neatgym.errors import InputError
from neatgym.rollout.compiled import cluster as compiled_cluster
from neatgym.rollout.engine import RolloutOptions, last_observation


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def send_every_rollout(monkeypatch):
    monkeypatch.setattr(compiled_cluster, "_WORTH_SENDING", 0)


def outcome(env, **options):
    settings = {"population": {"size": 80}, "validation": {"test_episodes": 4}}
    result = Trainer(env, settings, engine="compiled", **options).train(3, target=None)
    return result.champion.genome, result.env_steps, result.engine


def played_in_workers(client):
    def steps():  # nested, so that it travels by value
        return sum(engine.live_steps for engine in compiled_cluster._ENGINES.values())

    return sum(client.run(steps).values())


@pytest.mark.parametrize("env", ["CartPole-v1", "Reacher-v5", toys.Follow])
def test_the_champion_is_that_of_a_local_run(client, env):
    genome, steps, engine = outcome(env, cluster=client)
    assert (genome, steps, engine) == outcome(env, workers=1)
    assert played_in_workers(client) > steps / 3


CELL = """
TOKEN = "first-secret"
# TOKEN = "old-secret"
if __name__ == "__main__":
    login = ("me",
             "second-secret")
    twice = lambda x: 2 * x

    class Cell(Base):
        @staticmethod
        def paid(action):
            return twice(float(action))

        def step(self, action):
            return self._observe(), self.paid(action), True, False, {}
else:
    print("third-secret")
"""


def test_a_class_from_a_notebook_compiles_there_and_the_rest_of_its_cell_stays(client, monkeypatch):
    monkeypatch.setitem(linecache.cache, "cell-2", (0, None, CELL.splitlines(True), "cell-2"))
    names = {"__name__": "__main__", "Base": toys.Follow}
    exec(compile(CELL, "cell-2", "exec"), names)
    assert outcome(names["Cell"], cluster=client) == outcome(names["Cell"], workers=1)
    assert played_in_workers(client)
    assert b"-secret" not in pack(Environment.open(names["Cell"]), "functions")


@pytest.mark.parametrize(
    ("env", "behaviour"),
    [
        ("CartPole-v1", last_observation),
        ("Taxi-v4", lambda seen, info: [seen, *info["action_mask"]]),
    ],
)
def test_memory_masks_and_behaviours_are_those_of_this_process(client, env, behaviour):
    options = {"masked": env == "Taxi-v4", "cluster": client, "behaviour": behaviour}
    with compiled_engines(env, **options) as (engines, _, agents):
        arguments = (
            agents,
            np.arange(30),
            RolloutOptions(20, behaviour=behaviour, visits=env == "Taxi-v4"),
        )
        here = engines.rollout(engines.search, *arguments)
        there = engines.rollout(engines.search, *arguments)
        assert played_in_workers(client) >= there.steps
    assert all(map(np.array_equal, here, there))


def test_a_worker_whose_compiled_episodes_differ_is_refused(client, monkeypatch):
    sample = compiled_cluster._Sample
    monkeypatch.setattr(compiled_cluster._Sample, "__new__", _off_by_one(sample.__new__))
    with pytest.raises(InputError, match="compiled episodes there differ"):
        outcome("Reacher-v5", cluster=client)


def _off_by_one(new):
    return lambda cls, batch, returns: new(cls, batch, returns + 1)
