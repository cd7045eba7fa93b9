"""Masks, memory and behaviours on every Gymnasium engine, against a slow and obvious loop."""

import contextlib
import functools
import threading

import gymnasium as gym
import numpy as np
import pytest
from distributed import Client, LocalCluster
from gymnasium import spaces
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from reference import random_genome, with_memory
from strict_toys import FORMS, Asked, Masker, Picky, Silent, slow_episode, steps_and_first_input

from neatgym import InputError, NeatPolicy, RunError, Trainer, check, evaluate
from neatgym.environment.environment import Environment
from neatgym.environment.preprocessor import Preprocessor
from neatgym.network.genes import Genes
from neatgym.network.networks import Networks
from neatgym.rollout.engine import Agents, RolloutOptions, last_observation
from neatgym.rollout.engines import open_engines

GENOMES = [with_memory(random_genome(3, 5, 2 + n, seed=n), 6 * n, seed=n) for n in range(3)]
SEEDS = np.arange(7)
MAX_STEPS = 5
MAKERS = {
    "info": Picky,
    "method": Asked,
    "wrapper": lambda **kwargs: Masker(Silent(**kwargs)),
    "under wrappers": lambda **kwargs: gym.wrappers.ClipReward(Asked(**kwargs), -9, 9),
}


def require_slow_episodes(env, make, **options):
    environment = Environment.open(env)
    preprocessor = Preprocessor(
        environment.observation_space, environment.action_space, masked=True
    )
    agents = Agents(preprocessor, Networks.from_genes(Genes.joined([g.genes for g in GENOMES])))
    slow = [slow_episode(g, make(), int(s), max_steps=MAX_STEPS) for g in GENOMES for s in SEEDS]
    with contextlib.closing(open_engines(environment, engine="gymnasium", **options)) as engines:
        assert engines.real.habits.masks
        for behaviour in (last_observation, steps_and_first_input):
            played = engines.real.rollout(
                agents, SEEDS, RolloutOptions(MAX_STEPS, behaviour=behaviour)
            )
            assert played.returns.ravel().tolist() == [total for total, _, _ in slow]
            expected = np.float32([behaviour(observation, info) for _, observation, info in slow])
            assert np.array_equal(played.behaviours, expected.reshape(3, len(SEEDS), -1))
        assert not engines.why_no_workers
    assert {1, MAX_STEPS} <= set(played.lengths.ravel())


@pytest.mark.parametrize("source", MAKERS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("multi", [False, True])
def test_every_source_and_form_of_mask(source, form, multi):
    make = functools.partial(MAKERS[source], multi=multi, form=form)
    require_slow_episodes(make(), make)


@pytest.mark.parametrize("source", ["info", "method"])
def test_copies_side_by_side(source):
    require_slow_episodes(MAKERS[source], MAKERS[source], workers=1, for_search=False)


def test_workers_and_a_cluster():
    require_slow_episodes(Picky, Picky, workers=1)
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        require_slow_episodes(Asked, Asked, cluster=client)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("source", "form"), [("info", "int8"), ("info", "parts"), ("under wrappers", "list")]
)
@pytest.mark.parametrize("kind", ["sync", "listed", "async", "unshared"])
def test_vector_environments(mode, source, form, kind):
    make = functools.partial(MAKERS[source], multi=form == "parts", form=form)
    if kind in ("sync", "listed"):
        env = SyncVectorEnv([make] * 4, autoreset_mode=mode)
    else:
        env = AsyncVectorEnv([make] * 2, autoreset_mode=mode, shared_memory=kind == "async")
    with contextlib.closing(env):
        given = gym.wrappers.vector.DictInfoToList(env) if kind == "listed" else env
        require_slow_episodes(given, make)


class Faulty(Picky):
    def __init__(self, first="good", later="good"):
        super().__init__()
        self.faults = first, later

    def mask(self):
        fault = self.faults[self.steps > 0]
        return super().mask() if isinstance(fault, str) and fault == "good" else fault


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ({"first": [1, 1]}, "it has 2 flags.*has 5 flags"),
        ({"later": np.array([0, 1, 2, 3, 4])}, "it holds 2"),
        ({"later": [0, 0, -np.inf, 0, 0]}, "it holds -inf"),
        ({"later": np.full(5, np.nan)}, "it holds nan"),
        ({"first": list("01010")}, "other than numbers"),
        ({"first": {"left": True}}, "it is {'left': True}"),
        ({"first": 1}, "it is 1"),
        ({"first": np.zeros(5, bool)}, "allows no action"),
        ({"later": None}, "gave no action mask"),
    ],
)
def test_a_malformed_mask_is_named(faults, message):
    with pytest.raises(InputError, match=message):
        Trainer(Faulty(**faults), engine="gymnasium")
    assert not check(SyncVectorEnv([lambda: Faulty(**faults)])).ok


class OpenStart(Picky):
    """All is allowed at first, and it does not say so."""

    def reset(self, *, seed=None, options=None):
        observation, _ = super().reset(seed=seed)
        self.allowed = [np.ones(5, bool)]
        return observation, {}


def test_masks_that_start_with_the_first_step():
    require_slow_episodes(OpenStart(), OpenStart)


def test_a_run_records_its_masks_and_resumes():
    def trainer(**options):
        return Trainer(Picky(), {"population": {"size": 12}}, engine="gymnasium", **options)

    whole = trainer().train(4, target=None)
    trainer(out="run").train(2, target=None)
    resumed = Trainer.resume("run", Picky()).train(4, target=None)
    assert resumed.champion.genome == whole.champion.genome
    champion = NeatPolicy.load("run")
    assert champion.masked
    assert np.array_equal(
        evaluate(champion, Picky, seed=whole.test.seed).returns, whole.test.returns
    )
    with pytest.raises(InputError, match="gave no action mask"):
        evaluate(champion, Silent)


def test_a_champion_that_was_trained_without_masks_plays_without():
    genome = random_genome(500, 6, 0, seed=0, fan_in=500)
    for masked in (False, True):
        policy = NeatPolicy.from_genome(genome, "Taxi-v4", masked=masked)
        env = gym.make("Taxi-v4")
        expected = []
        for seed in range(4):
            observation, info = env.reset(seed=seed)
            expected.append(0.0)
            for _ in range(200):
                outputs = genome.activate(np.arange(500) == observation)
                action = np.where(info["action_mask"] | (not masked), outputs, -np.inf).argmax()
                observation, reward, _, _, info = env.step(action)
                expected[-1] += reward
        assert evaluate(policy, episodes=4, workers=1).returns.tolist() == expected
        assert (min(expected) == -200) == masked


def play(env, behaviour, **options):
    environment = Environment.open(env)
    preprocessor = Preprocessor(environment.observation_space, environment.action_space)
    genome = random_genome(preprocessor.n_inputs, preprocessor.n_outputs, 0, seed=0)
    with contextlib.closing(open_engines(environment, engine="gymnasium", **options)) as engines:
        options = RolloutOptions(MAX_STEPS, behaviour=behaviour)
        return engines.real.rollout(Agents(preprocessor, genome.network), SEEDS, options), engines


@pytest.mark.parametrize("vector", [False, True])
@pytest.mark.parametrize(
    ("behaviour", "error", "message"),
    [
        (
            lambda _, info: info["xy"],
            RunError,
            r"(?s)^The behaviour function failed.*KeyError: 'xy'",
        ),
        (lambda *_: None, InputError, "finite numbers, not None"),
        (lambda *_: [np.inf], InputError, "finite numbers"),
        (lambda seen, _: seen[seen > 0].tolist() or 0, InputError, "as many numbers"),
    ],
)
def test_a_wrong_behaviour_function_is_named(vector, behaviour, error, message):
    env = gym.make_vec("CartPole-v1", 3) if vector else "CartPole-v1"
    with pytest.raises(error, match=message):
        play(env, behaviour, workers=1)


def test_a_behaviour_function_that_cannot_travel_runs_here():
    lock = threading.Lock()
    played, engines = play("CartPole-v1", lambda *_: lock.locked(), workers=2)
    assert played.behaviours.shape == (1, len(SEEDS), 1)
    assert "behaviour function cannot be pickled" in engines.why_no_workers


class FallsOff(gym.Env):
    observation_space = spaces.Discrete(2)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 2, 0.0, True, False, {}


def test_a_last_observation_outside_the_space_is_no_error():
    assert np.isnan(play(FallsOff(), last_observation)[0].behaviours).all()
