"""Whether both landers put policies in the same order.

Measures the rank correlation of mean returns, for policies that range from crashing to landing.

    python scripts/fidelity.py ranks
"""

import numpy as np

from lander_fidelity.landers import compiled_lander, mean_returns
from neatgym import NeatPolicy, Trainer, evaluate
from neatgym.storage.metrics import Stats

POLICIES = 50
EPISODES = 100
RUNS = 4
GENERATIONS = 40
LOWEST_RETURN = -400
# Policies are chosen on other episodes than those that compare the landers.
CHOOSING_EPISODES = 64
CHOOSING_SEED = 10**6


def policies_of_run(seed: int) -> list[NeatPolicy]:
    """From each generation, the champion and the last genome of the population."""
    trainer = Trainer(compiled_lander, seed=seed)
    policies = []

    def collect(_: Stats) -> None:
        champion = trainer.champion
        last = trainer.population.genomes[-1]
        policies.append(champion)
        policies.append(NeatPolicy(last, champion.preprocessor, champion.env))

    trainer.train(generations=GENERATIONS, callback=collect)
    return policies


def evenly_spread(policies: list[NeatPolicy], count: int) -> list[NeatPolicy]:
    """Those whose mean returns are nearest to evenly spaced levels. No two have the same mean."""
    means = np.array(
        [
            evaluate(policy, compiled_lander, CHOOSING_EPISODES, CHOOSING_SEED).mean
            for policy in policies
        ]
    )
    chosen = []
    for level in np.linspace(LOWEST_RETURN, means.max(), count):
        nearest = int(np.abs(means - level).argmin())
        chosen.append(policies[nearest])
        means[means == means[nearest]] = np.inf
    return chosen


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    first_ranks = np.argsort(np.argsort(first))
    second_ranks = np.argsort(np.argsort(second))
    return float(np.corrcoef(first_ranks, second_ranks)[0, 1])


def run(first_seed: int) -> None:
    candidates = []
    for seed in range(first_seed, first_seed + RUNS):
        candidates.extend(policies_of_run(seed))
    policies = evenly_spread(candidates, POLICIES)
    compiled, box2d = np.array([mean_returns(policy, EPISODES, {}) for policy in policies]).T
    print(
        f"{POLICIES} policies from {box2d.min():.0f} to {box2d.max():.0f}, {EPISODES} episodes "
        f"each: rank correlation {rank_correlation(compiled, box2d):.4f}"
    )
