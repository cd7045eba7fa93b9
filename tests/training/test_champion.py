"""Choosing the champion, among networks whose true worth is their one weight."""

import gymnasium as gym
import numpy as np
import pytest
from reference import CLASSIC, build

from neatgym import NeatPolicy, Population, Trainer
from neatgym.rollout.engine import Episodes
from neatgym.training.budget import BudgetEnded
from neatgym.training.champion import Champion, Contender, ValidationState, Validator, validate
from neatgym.training.last_round import last_round
from neatgym.training.race import Leaders, RaceResult, RaceState
from neatgym.training.seeds import EpisodeSeeds


def worth(genome):
    return pytest.approx(float(genome.activate([1.0])[0]), abs=1e-6)


def validator(noise=0.0, max_steps=np.inf):
    def rollout(networks, seeds, _=None):
        values = networks.activate([[1.0]])[:, 0].astype(float)
        if playing.steps + values.size * len(seeds) > max_steps:
            raise BudgetEnded("steps", Episodes.empty(len(networks), len(seeds)))
        luck = [
            [np.random.default_rng([seed, int(1e6 * abs(value))]).normal() for seed in seeds]
            for value in values[:, 0]
        ]
        return Episodes(values + noise * np.array(luck), np.ones(np.shape(luck), int))

    playing = Validator(rollout, EpisodeSeeds(0))
    return playing


def champion_worth(value, noise=0.0):
    champion = Champion(build(1, 1, {(0, 1): value}), 1, np.empty(0))
    return validator(noise).extend_champion(champion, 8)


def contender(value, race_mean):
    return Contender(build(1, 1, {(0, 1): value}), 2, race_mean, 5)


def validated(state):
    """After a race whose leaders are three unrelated genomes, as a classic population has."""
    population = Population(1, 1, CLASSIC | {"population": {"size": 10}})
    leaders = Leaders(np.array([2, 0, 1]), np.array([9.0, 8.0, 7.0]), 5)
    race = RaceResult(RaceState(), np.zeros(10), np.zeros(10), np.zeros(10), leaders, steps=10)
    values = population.ask().activate([[1.0]])[:3, 0, 0]
    return validate(state, population, race, validator(), episodes=8), values


def test_validation_picks_the_truly_best_leader_and_not_the_luckiest():
    state, values = validated(ValidationState(champion_worth(-5.0)))
    assert values.argmax() != 2
    assert values.max() == worth(state.champion.genome)
    assert validated(ValidationState(champion_worth(5.0)))[0].champion.score == 5


def test_leaders_that_there_is_no_budget_for_are_kept_for_the_last_round():
    state, values = validated(ValidationState(champion_worth(-5.0), budget=-100))
    assert state.champion.score == -5
    best = last_round(state.champion, state.contenders, validator(), 16)
    assert values.max() == worth(best.genome)


def test_the_last_round_is_not_taken_in_by_a_lucky_race():
    lucky = [contender(value, race_mean=20) for value in (4.0, 5.0, 6.0)]
    kept = last_round(champion_worth(9.0, noise=1), lucky, validator(noise=1), 16)
    assert worth(kept.genome) == 9


@pytest.mark.parametrize(("race_mean", "expected"), [(9.2, 9.0), (30.0, 30.0)])
def test_with_no_budget_left_only_a_clear_lead_in_the_race_counts(race_mean, expected):
    field = [contender(race_mean, race_mean)]
    best = last_round(champion_worth(9.0, noise=1), field, validator(max_steps=0), 16)
    assert worth(best.genome) == expected


class Payout(gym.Env):
    """It pays the action, less a little noise."""

    observation_space = gym.spaces.Box(-np.inf, np.inf, (1,))
    action_space = gym.spaces.Box(-np.inf, np.inf, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.ones(1, np.float32), {}

    def step(self, action):
        return np.ones(1, np.float32), action[0] - 1e-3 * self.np_random.random(), True, False, {}


def test_a_run_saves_the_best_that_it_found_when_validation_is_far_behind():
    settings = {"population": {"size": 20}, "validation": {"share": 1e-4}}
    result = Trainer(Payout(), settings, out="run").train(generations=15)
    last = result.history[-1]
    assert last.validation < last.best - 0.3
    assert result.test.mean == pytest.approx(max(stats.best for stats in result.history), abs=0.01)
    assert NeatPolicy.load("run").genome == Trainer.resume("run", Payout()).champion.genome
