"""Whether regions help on the retina, whose two halves are independent.

Measures the evaluations to solve it with no regions, the true modules and wrong ones.

    python scripts/experiments.py retina
"""

from pathlib import Path

from support.strategies import CLASSIC

from studies.arms import combined, run_arms
from studies.plots import plot_solved
from studies.region_arms import print_arms, region_arms
from studies.tasks.retina import MAX_EVALUATIONS, solve_retina

SEEDS = 30
COVERS = ("adaptive", "classic")
HALVES = [[0, 1, 2, 3], [4, 5, 6, 7]]
ACROSS_HALVES = [[0, 2, 5, 7], [1, 3, 4, 6]]
BOUNDED_OUTPUTS = {"network": {"output_activation": "tanh"}}
CLASSIC_TUNING = {
    "mutation": {
        "weight_shift_stddev": 0.5,
        "weight_reset_rate": 0.02,
        "weight_limit": 8,
        "bias_shift": 0.8,
        "bias_shift_stddev": 0.5,
        "bias_limit": 8,
        "step_spread": 10,
        "add_node": 0.1,
        "add_connection": 0.4,
    },
}
SETTINGS = {
    "adaptive": BOUNDED_OUTPUTS,
    "classic": combined(CLASSIC, BOUNDED_OUTPUTS, CLASSIC_TUNING),
}


def run(seeds: range, strategies: list[str], out: Path) -> None:
    results = {}
    for strategy in strategies:
        arms = region_arms(SETTINGS[strategy], modules=HALVES, across=ACROSS_HALVES)
        results[strategy] = run_arms(solve_retina, arms, seeds)
    print_arms(results, "evaluations", ".3f")
    plot_solved(results, "evaluations", MAX_EVALUATIONS, out / "retina.png")
