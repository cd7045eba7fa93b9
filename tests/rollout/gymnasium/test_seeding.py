"""Chance and state outside the seed: scores match a plain loop's, and runs repeat."""

import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from reference import build, plain_loop, users_loop

from neatgym import InputError, NeatPolicy, Trainer, evaluate

SMALL = {"population": {"size": 16}}
MODULE_RNG = np.random.default_rng()


class Opponent:
    __slots__ = ("rng",)

    def __init__(self):
        self.rng = random.Random()


class Guess(gym.Env):
    """One step. It pays 1 for naming the sign of a number that is seen through noise."""

    def __init__(self, source):
        self.observation_space = spaces.Box(-3, 3, (1,))
        self.action_space = spaces.Discrete(2)
        self.source = source
        self.episodes = 0
        if source == "own, seeded":
            self.rng = np.random.default_rng(42)
        elif source == "own, unseeded":
            self.rng = np.random.RandomState()
        elif source == "helper":
            self.opponents = [Opponent()]
        elif source == "space":
            self.dice = spaces.Box(0, 1, ())
        elif source == "global, seeded when built":
            np.random.seed(7)
        elif source == "global, unseeded when built":
            random.seed(None)
        elif source == "when built":
            self.pair = np.random.default_rng().random(2)

    def draw(self):
        if self.source.startswith("own"):
            return self.rng.random()
        return {
            "random": random.random,
            "global, unseeded when built": random.random,
            "numpy": np.random.random,
            "global, seeded when built": np.random.random,
            "module": MODULE_RNG.random,
            "np_random, seed ignored": lambda: self.np_random.random(),
            "new each time": lambda: np.random.default_rng().random(),
            "helper": lambda: self.opponents[0].rng.random(),
            "space": lambda: float(self.dice.sample()),
        }[self.source]()

    def reset(self, *, seed=None, options=None):
        if self.source != "np_random, seed ignored":
            super().reset(seed=seed)
        first, second = self.pair if self.source == "when built" else (self.draw(), self.draw())
        self.number = 2 * first - 1
        return np.array([self.number + 2 * second - 1], np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), float(action == (self.number > 0)), True, False, {}


SOURCES = [
    "random",
    "numpy",
    "module",
    "own, seeded",
    "own, unseeded",
    "helper",
    "space",
    "np_random, seed ignored",
    "new each time",
    "global, seeded when built",
    "global, unseeded when built",
    "when built",
]


def sign_policy(env):
    return NeatPolicy.from_genome(build(1, 2, {(0, 2): 1.0}), env)


def global_states():
    return repr((random.getstate(), np.random.get_state(), MODULE_RNG.bit_generator.state))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("source", SOURCES)
def test_scores_are_right_and_repeat_and_leave_the_callers_generators_alone(source):
    policy = sign_policy(Guess("numpy"))
    before = global_states()
    scores = evaluate(policy, Guess, 600, env_kwargs={"source": source})
    assert global_states() == before
    assert len(scores.returns) == 600
    assert scores.mean == pytest.approx(0.75, abs=0.06)  # the chance that the noise keeps the sign
    random.random(), np.random.random(), MODULE_RNG.random()
    again = evaluate(policy, Guess, 600, env_kwargs={"source": source})
    assert np.array_equal(again.returns, scores.returns)


def outcome(env, **options):
    result = Trainer(env, SMALL, engine="gymnasium", **options).train(generations=4, target=0.95)
    assert not result.solved
    assert len(result.test.returns) == 100
    return result.champion.genome, result.test.returns.tolist(), [s.best for s in result.history]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("source", ["numpy", "module", "own, seeded", "helper", "when built"])
def test_a_run_repeats_for_any_workers(source):
    before = global_states()
    runs = [outcome(Guess, workers=n, env_kwargs={"source": source}) for n in (1, 2)]
    assert runs[0] == runs[1]
    assert global_states() == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("source", ["random", "own, unseeded", "space", "np_random, seed ignored"])
def test_a_run_on_a_ready_environment_repeats(source):
    assert outcome(Guess(source)) == outcome(Guess(source))


def test_a_seeded_generator_of_its_own_gives_exactly_the_plain_loops_returns():
    policy = sign_policy(Guess("numpy"))
    scores = evaluate(policy, Guess, 50, env_kwargs={"source": "own, seeded"})
    assert np.array_equal(scores.returns, users_loop(policy, Guess("own, seeded"), range(50)))


class RareGlobal(gym.Env):
    """It draws from the global generator only after a run of right answers."""

    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.streak = 0
        return self.np_random.uniform(0.5, 1, 1).astype(np.float32), {}

    def step(self, action):
        self.streak += 1
        reward = random.random() if self.streak == 20 else 0.0
        return np.ones(1, np.float32), reward, action == 0 or self.streak == 20, False, {}


def test_chance_that_only_a_good_policy_meets_repeats_too():
    assert outcome(RareGlobal, workers=1) == outcome(RareGlobal, workers=2)


class Levels(gym.Env):
    """It works through a list, moving on every few episodes. Only the first level wants a 1."""

    observation_space = spaces.Box(0, 9, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, stay=1):
        self.stay = stay
        self.episodes = -1

    def reset(self, *, seed=None, options=None):
        self.episodes += 1
        self.level = self.episodes // self.stay % 5
        return np.array([self.level], np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), float(action == (self.level == 0)), True, False, {}


@pytest.mark.parametrize("stay", [1, 10])
def test_a_list_of_levels_is_learnt_whole_and_scored_as_a_plain_loop(stay):
    trainer = Trainer(Levels, env_kwargs={"stay": stay}, workers=1)
    result = trainer.train(generations=1000, target=0.9)
    assert np.array_equal(
        result.test.returns, users_loop(result.champion, Levels(stay), range(100))
    )
    assert result.solved
    assert result.test.mean == 1
    always_one = NeatPolicy.from_genome(build(1, 2, {}, biases={2: 1.0}), Levels())
    assert evaluate(always_one, Levels, env_kwargs={"stay": stay}).mean == 0.2


class Corridor(gym.Env):
    """The same every time, unless there are gusts at its far end."""

    observation_space = spaces.Box(0, 30, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, gusts=0.0):
        self.gusts = gusts

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.position += 1
        at_end = self.position == 25
        blown = at_end and self.gusts and self.np_random.random() < self.gusts
        observation = np.array([self.position], np.float32)
        return observation, -20.0 if blown else 1.0, action == 0 or at_end, False, {}


@pytest.mark.parametrize(
    ("env", "kwargs"), [(Corridor, {}), ("FrozenLake-v1", {"is_slippery": False})]
)
def test_a_deterministic_environment_is_played_and_reported_once(env, kwargs):
    trainer = Trainer(env, SMALL, env_kwargs=kwargs, workers=1)
    result = trainer.train(generations=60)  # past a stall, which otherwise adds episodes
    assert {stats.episodes for stats in result.history} == {1}
    assert len(result.test.returns) == len(evaluate(result.champion, env).returns) == 1


@pytest.mark.parametrize("gusts", [0.1, 0.5])
def test_chance_that_trial_episodes_missed_is_found_later(gusts):
    trainer = Trainer(Corridor(gusts), SMALL)
    result = trainer.train(generations=300, target=24.5, callback=lambda stats: stats.episodes > 1)
    assert not result.solved
    # A champion that stops short of the gusts has one return, and any other has a hundred.
    seeds = range(result.test.seed, result.test.seed + 100)
    assert np.all(
        plain_loop(result.champion, lambda: Corridor(gusts), seeds) == result.test.returns
    )
    assert result.history[-1].episodes > 1
    with pytest.raises(InputError, match=r"env\.deterministic is true"):
        Trainer(Corridor(gusts), {"env": {"deterministic": True}}).train(generations=5, target=24.5)


def test_equal_returns_of_different_episodes_stay_separate_samples():
    assert len(Trainer("CartPole-v1").train(generations=3, target=None).test.returns) == 100
    with pytest.raises(InputError, match=r"env\.deterministic is true"):
        Trainer("CartPole-v1", {"env": {"deterministic": True}})


def test_a_map_that_gymnasium_draws_anew_for_each_copy_is_not_taken_for_one_task():
    kwargs = {"map_name": None, "is_slippery": False}
    genome = build(64, 4, {}, biases={65: 1.0})  # always down
    scores = evaluate(NeatPolicy.from_genome(genome, "FrozenLake-v1", kwargs), episodes=30)
    assert len(set(scores.lengths)) > 2
