"""A generation of the adaptive strategy, on episodes whose returns are known."""

import numpy as np
import pytest

from neatgym import Population
from neatgym.environment.step_limit import StepLimit
from neatgym.rollout.engine import Episodes
from neatgym.training.effort import effort_for
from neatgym.training.race import RaceState
from neatgym.training.seeds import EpisodeSeeds
from neatgym.training.trial import run_trial

LIMIT = StepLimit(1000)


def trial(population, rollout, limit=LIMIT):
    return run_trial(RaceState(), population, rollout, 2, EpisodeSeeds(0), limit=limit)


def with_challenger():
    population = Population(1, 1)
    while population.adaptive.n_means == 1:
        population.tell(np.zeros(len(population)))
    return population


def test_luck_with_episodes_changes_no_rank_and_mirrored_pairs_share_theirs():
    population = with_challenger()
    population.resize(60)
    grids = []

    def rollout(luck):
        def play(networks, seeds):
            grids.append(seeds)
            skill = networks.activate([[1.0]])[:, 0]
            return Episodes(skill + luck * (seeds % 7), np.ones(seeds.shape, int))

        return play

    fair = trial(population, rollout(0))
    lucky = trial(population, rollout(100))
    grid = grids[0]
    np.testing.assert_allclose(np.diff(lucky.fitness), np.diff(fair.fitness), atol=1e-6)
    assert np.array_equal(grid[0::2], grid[1::2])
    assert len(np.unique(grid)) == lucky.state.seeds_used > 2
    assert lucky.leaders.indices[:2].tolist() == [0, 1]


def test_short_episodes_earn_patience_only_if_they_could_be_longer():
    def always_20_steps(networks, seeds):
        return Episodes(seeds % 5.0, np.full(seeds.shape, 20))

    population = Population(1, 1)
    assert trial(population, always_20_steps).patience > 4
    assert trial(population, always_20_steps, limit=StepLimit.imposing(5000)).patience == 1


def test_effort_grows_with_stalls_and_fills_whole_vectors():
    population = Population(1, 1, {"search": {"restarts": False}})
    first = effort_for(population, 8, 200, is_noisy=True)
    while population.adaptive.active.stalls < 5:
        population.tell(np.zeros(len(population)))
    later = effort_for(population, 8, 200, is_noisy=True)
    assert first.episodes == effort_for(population, 8, 200, is_noisy=False).episodes == 1
    assert later.size > first.size
    assert later.episodes % 8 == 0
    assert later.episodes > effort_for(population, 1, 200, is_noisy=True).episodes > 1


@pytest.mark.parametrize("generations", [0, 60, 200])
def test_a_generation_nearly_fills_whole_batches(generations):
    population = Population(1, 1, {"search": {"novelty": False}})
    for level in range(generations):
        population.tell(np.full(len(population), level))
    size, episodes = effort_for(population, 1, 200, is_noisy=True, batch=32)
    assert -size * episodes % 32 < 2 * episodes
    assert (size - population.adaptive.n_means) % 2 == 0
