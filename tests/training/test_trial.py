"""A generation of the adaptive strategy, on episodes whose returns are known."""

import numpy as np
import pytest

from neatgym import Population
from neatgym.environment.step_limit import UNLIMITED, StepLimit
from neatgym.rollout.engine import Episodes, seed_grid
from neatgym.training.effort import effort_for, next_cut
from neatgym.training.race import RaceState
from neatgym.training.seeds import EpisodeSeeds
from neatgym.training.trial import run_trial


def trial(population, rollout, state=None, **options):
    state = state or RaceState()
    options.setdefault("limit", StepLimit(1000))
    return run_trial(state, population, rollout, 2, EpisodeSeeds(0), **options)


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
        def play(networks, seeds, _):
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


def test_a_challenger_that_only_leads_until_the_cut_is_not_ahead():
    population = with_challenger()
    leader = population.ask().program(0)

    def rollout(networks, seeds, max_steps=UNLIMITED):
        """The leader earns 1 for 1,000 steps, and the others 2 for 50."""
        leads = [np.array_equal(networks.program(n), leader) for n in range(len(networks))]
        is_leader = np.array(leads)[:, None] & (seed_grid(seeds, len(networks)) > 0)
        lengths = np.minimum(np.where(is_leader, 1000, 50), max_steps)
        return Episodes(lengths * np.where(is_leader, 1.0, 2.0), lengths)

    result = trial(population, rollout, RaceState(cut=60))
    assert result.fitness[:2].tolist() == [1000, 100]
    assert result.steps == 2 * (60 + 50 * (len(population) - 1) + 1050)


def early_ends(networks, seeds, _):
    lengths = np.arange(1, seeds.size + 1).reshape(seeds.shape)
    return Episodes(lengths.astype(float), lengths)


def test_a_fitness_function_gets_whole_episodes():
    population = Population(1, 1)
    assert trial(population, early_ends).state.cut
    assert not trial(population, early_ends, fitness=lambda returns, *_: returns.min()).state.cut


def test_short_episodes_earn_patience_only_if_they_could_be_longer():
    def always_20_steps(networks, seeds, _):
        return Episodes(seeds % 5.0, np.full(seeds.shape, 20))

    population = Population(1, 1)
    assert trial(population, always_20_steps).patience > 4
    assert trial(population, always_20_steps, limit=StepLimit.imposing(5000)).patience == 1


def cuts(lengths, returns=None, stalls=0):
    """Of 80 generations in which episodes would have these lengths."""
    history = [0]
    for _ in range(80):
        played = np.minimum(lengths, history[-1] or UNLIMITED)[None]
        earned = played + np.linspace(0, 1, played.size) if returns is None else returns[None]
        history.append(next_cut(history[-1], Episodes(earned, played), stalls))
    return history[1:]


MOSTLY_SHORT = np.append(np.arange(100, 190), np.full(10, 5000))


def test_the_cut_stops_a_few_long_episodes_and_spares_the_usual_ones():
    assert all(190 <= cut < 400 for cut in cuts(MOSTLY_SHORT))


def test_stalls_lift_the_cut():
    assert cuts(MOSTLY_SHORT, stalls=7)[-1] > 5000


@pytest.mark.parametrize(
    ("lengths", "returns"),
    [(np.full(100, 200), None), (MOSTLY_SHORT, np.arange(100) // 95)],
    ids=["one length", "sparse returns"],
)
def test_no_episode_is_cut_where_that_would_hide_the_differences(lengths, returns):
    assert all(cut == 0 or cut > lengths.max() for cut in cuts(lengths, returns))


def test_the_cut_recedes_once_episodes_outlast_it():
    played = Episodes(np.arange(20.0)[None], np.full((1, 20), 100))
    assert next_cut(100, played, 0) > 130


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
