"""Thinning, on episodes that pay for being close to a known function."""

import numpy as np
import pytest
from reference import build, enabled, random_genome

from neatgym.rollout.engine import Episodes
from neatgym.training.budget import BudgetEnded
from neatgym.training.champion import Champion, Validator
from neatgym.training.seeds import EpisodeSeeds
from neatgym.training.thinning import thinned

NEEDED = {(0, 3): 2.0, (1, 3): -1.0}
INPUTS = np.random.default_rng(0).normal(size=(256, 3))


def validator(max_steps=np.inf):
    def rollout(networks, seeds, _=None):
        if playing.steps + len(seeds) > max_steps:
            raise BudgetEnded("steps", Episodes.empty(len(networks), len(seeds)))
        x = np.array([np.random.default_rng(seed).normal(size=3) for seed in seeds])
        errors = networks.activate(x)[..., 0] - (2 * x[:, 0] - x[:, 1])
        return Episodes(-np.abs(errors).round(3), np.ones(errors.shape, int))

    playing = Validator(rollout, EpisodeSeeds(0))
    return playing


def champion_of(genome):
    return validator().extend_champion(Champion(genome, 7, np.empty(0)), 32)


@pytest.mark.parametrize(
    ("useless", "hidden_ids"),
    [({(2, 3): 1e-9}, []), ({(2, 3): 0.3}, []), ({(2, 4): 5.0, (4, 3): 0.01}, [4])],
)
def test_useless_connections_go_and_needed_ones_stay(useless, hidden_ids):
    champion = champion_of(build(3, 1, NEEDED | useless, hidden_ids))
    after = thinned(champion, validator(), INPUTS)
    assert enabled(after.genome) == pytest.approx(NEEDED, abs=0.05)
    assert (len(after.genome.nodes), after.generation) == (4, 7)
    assert enabled(champion.genome) == NEEDED | useless


@pytest.mark.parametrize("max_steps", [0, 20, 50, np.inf])
def test_the_mean_falls_by_half_a_percent_at_most_and_the_returns_are_the_new_networks_own(
    max_steps,
):
    smaller = 0
    for seed in range(15):
        champion = champion_of(random_genome(3, 1, n_hidden=5, seed=seed))
        after = thinned(champion, validator(max_steps), INPUTS)
        assert np.array_equal(after.returns, champion_of(after.genome).returns)
        assert after.score >= champion.score - 0.005 * abs(champion.score)
        assert enabled(after.genome).keys() <= enabled(champion.genome).keys()
        smaller += after.genome != champion.genome
    assert smaller or max_steps < np.inf


@pytest.mark.parametrize("connections", [{}, {(0, 3): 2.0}, NEEDED])
def test_a_network_with_nothing_to_spare_is_kept(connections):
    champion = champion_of(build(3, 1, connections))
    assert thinned(champion, validator(), INPUTS).genome == champion.genome


def test_a_champion_without_returns_is_kept_and_costs_nothing():
    champion = Champion(build(3, 1, NEEDED), 1, np.empty(0))
    playing = validator()
    assert thinned(champion, playing, INPUTS) is champion
    assert playing.steps == 0
