"""Whether regions help on the retina, whose two halves are independent.

Measures the evaluations to solve it with no regions, the true modules and wrong ones.

    python scripts/experiments.py retina
"""

from pathlib import Path

from studies.arms import run_arms
from studies.plots import plot_solved
from studies.region_arms import print_arms, region_arms
from studies.tasks.retina import MAX_EVALUATIONS, solve_retina

SEEDS = 30
HALVES = [[0, 1, 2, 3], [4, 5, 6, 7]]
ACROSS_HALVES = [[0, 2, 5, 7], [1, 3, 4, 6]]
REGION_NODES = 2
SETTINGS = {
    "network": {"output_activation": "tanh"},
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


def run(seeds: range, out: Path) -> None:
    arms = region_arms(
        SETTINGS, modules=HALVES, across=ACROSS_HALVES, nodes=REGION_NODES, activation="tanh"
    )
    results = run_arms(solve_retina, arms, seeds)
    print_arms(results, "evaluations", ".3f")
    plot_solved({"Retina": results}, "evaluations", MAX_EVALUATIONS, out / "retina.png")
