"""Whether regions help on MultiPendulum, whose four pendulums are independent.

Measures the steps to solve it with no regions, the true modules and wrong ones.

    python scripts/experiments.py pendulums
"""

from pathlib import Path

from support.strategies import STRATEGIES

from neatgym.training.recipes import recipe_for
from studies.arms import run_arms
from studies.plots import plot_solved
from studies.region_arms import print_arms, region_arms
from studies.tasks.multi_pendulum import ENV_ID, MAX_STEPS, solve_pendulums

SEEDS = 10
COVERS = ("adaptive", "classic")
# Each group has a cosine, a sine and a speed, from three different pendulums.
ACROSS_PENDULUMS = [[0, 4, 8], [3, 7, 11], [6, 10, 2], [9, 1, 5]]


def run(seeds: range, strategies: list[str], out: Path) -> None:
    modules = [region.inputs for region in recipe_for(ENV_ID).regions]
    results = {}
    for strategy in strategies:
        arms = region_arms(STRATEGIES[strategy], modules=modules, across=ACROSS_PENDULUMS)
        results[strategy] = run_arms(solve_pendulums, arms, seeds)
    print_arms(results, "steps", ".0f")
    plot_solved(results, "steps", MAX_STEPS, out / "pendulums.png")
