import numpy as np
import pytest

from neatgym import Population
from neatgym.rollout.engine import Episodes
from neatgym.training.budget import BudgetEnded
from neatgym.training.race import RaceState, RaceUnfinished, run_race
from neatgym.training.seeds import EpisodeSeeds

SCHEDULE = [(1, 2), (0.5, 3), (0.25, 4)]


def worth(networks):
    return networks.activate([[1.0]])[:, 0, 0].astype(float)


def race(rollout, effort=1.0, max_steps=0):
    population = Population(1, 1, {"population": {"size": 40}, "race": {"max_steps": max_steps}})
    state = RaceState(effort=effort)
    result = run_race(state, population, rollout, SCHEDULE, EpisodeSeeds(0), step_limit=200)
    return result, worth(population.ask())


def noisy(noise, calls):
    def rollout(networks, seeds, max_steps):
        calls.append((len(networks), seeds.tolist()))
        luck = np.random.default_rng(seeds).normal(0, noise, (len(networks), len(seeds)))
        returns = worth(networks)[:, None] + luck - 100 * len(calls)  # later ones are far harder
        return Episodes(returns, np.ones(returns.shape, int))

    return rollout


def test_the_race_promotes_the_best_and_compares_only_shared_episodes():
    calls = []
    result, true_worth = race(noisy(0, calls))
    assert [(size, len(seeds)) for size, seeds in calls] == [(40, 2), (20, 3), (10, 4)]
    assert len({seed for _, seeds in calls for seed in seeds}) == result.state.seeds_used == 9
    assert result.leaders.indices.tolist() == np.argsort(-true_worth)[:10].tolist()
    assert result.steps == 180


def test_episodes_grow_with_noise_and_shrink_without():
    quiet, _ = race(noisy(0, []), effort=2)
    loud, _ = race(noisy(100, []), effort=2)
    assert quiet.state.effort < 2 < loud.state.effort


@pytest.mark.parametrize("cut", [0, 20])
def test_cutting_training_episodes_does_not_hide_what_a_failure_costs(cut):
    def losing_one_a_step(networks, seeds, max_steps):
        lengths = np.full((len(networks), len(seeds)), min(max_steps, 200))
        return Episodes(-lengths.astype(float), lengths)

    assert race(losing_one_a_step, max_steps=cut)[0].state.failure_return == -200


def test_an_unfinished_race_ranks_only_those_that_played():
    def only_five(networks, seeds, max_steps):
        episodes = Episodes.empty(len(networks), len(seeds))
        episodes.returns[:5, 0] = [-3, -1, -5, np.nan, -2]
        episodes.lengths[:5, 0] = 1
        raise BudgetEnded("steps", episodes)

    with pytest.raises(RaceUnfinished) as caught:
        race(only_five)
    assert caught.value.leaders.indices.tolist() == [1, 4, 0, 2, 3]


def test_the_four_streams_share_no_seed():
    streams = [set(EpisodeSeeds(3).take(stream, 2**27, 50_000).tolist()) for stream in range(4)]
    together = set().union(*streams)
    assert len(together) == 200_000
    assert 2**30 <= min(together) < max(together) < 2**31
