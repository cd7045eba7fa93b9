"""The real simulator's choice among the last candidates of a model."""

import numpy as np
import pytest

from neatgym import Population
from neatgym.rollout.engine import Episodes
from neatgym.training.budget import BudgetEnded
from neatgym.training.champion import Champion, Contender, Validator
from neatgym.training.real_round import real_round
from neatgym.training.seeds import EpisodeSeeds

MODEL_SCORE = 100.0


def choose(real_scores, most_episodes=1000):
    """The index of the genome that is chosen, and the episodes played. Genome 0 is the champion."""
    genomes = [genome.trimmed() for genome in Population(3, 2, seed=0).genomes[: len(real_scores)]]
    score_of = {genome.network.code.tobytes(): x for genome, x in zip(genomes, real_scores)}
    assert len(score_of) == len(real_scores)

    def rollout(networks, seeds):
        means = [[score_of[networks.program(n).tobytes()]] for n in range(len(networks))]
        returns = np.repeat(np.array(means, float), len(seeds), axis=1)
        episodes = Episodes(returns, np.ones(returns.shape, np.int64))
        if real.steps + returns.size > most_episodes:
            raise BudgetEnded("seconds", episodes)
        return episodes

    real = Validator(rollout, EpisodeSeeds(0))
    champion = Champion(genomes[0], 1, np.full(16, MODEL_SCORE))
    others = [Contender(genome, 1, MODEL_SCORE - 1, 1) for genome in genomes]
    return genomes.index(real_round(champion, others, real).genome), real.steps


def test_a_champion_that_holds_stays_and_costs_few_episodes():
    assert choose([99.0, 120.0, 130.0]) == (0, 4)


@pytest.mark.parametrize(
    ("real_scores", "best"), [([20, 50, 90, 10, 70], 2), ([60, 50, 40], 0), ([np.nan, -5], 1)]
)
def test_otherwise_the_best_on_the_real_simulator_wins(real_scores, best):
    assert choose(real_scores)[0] == best


def test_the_budget_ends_the_round_with_the_best_so_far():
    assert choose([20, 50, 90, 10], most_episodes=6)[0] == 0
    assert choose([20, 50, 90, 10], most_episodes=18)[0] == 2
