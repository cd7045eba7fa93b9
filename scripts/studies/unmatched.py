"""Both ways to inherit unmatched genes in the classic strategy, with all else at its default.

Measures the cost to solve three tasks when a child takes disjoint and excess genes from the
fitter parent, and when it takes them from either at random. It draws no figure.

    python scripts/experiments.py unmatched
"""

from functools import partial
from pathlib import Path

from support.strategies import CLASSIC
from support.tables import print_table

from studies.arms import combined, run_arms
from studies.summaries import median_text
from studies.tasks.double_pole import solve_double_pole
from studies.tasks.mountain_car import solve_mountain_car
from studies.tasks.xor import solve_xor

SEEDS = 50
COVERS = ("classic",)
MODES = ("fitter", "random")
TASKS = {
    "XOR, evaluations": solve_xor,
    "Double pole at 4°, evaluations": partial(solve_double_pole, start_degrees=4),
    "MountainCar, steps": solve_mountain_car,
}


def run(seeds: range, strategies: list[str], out: Path) -> None:
    arms = {mode: combined(CLASSIC, {"crossover": {"unmatched": mode}}) for mode in MODES}
    rows = []
    for title, task in TASKS.items():
        results = run_arms(task, arms, seeds)
        rows.append([title, *(median_text(results[mode].costs) for mode in MODES)])
    print_table(["Median cost to solve", *MODES], rows)
