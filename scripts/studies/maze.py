"""A deceptive maze, with novelty and without, and with plain novelty search as the peer.

Measures the evaluations until a robot reaches the goal. It draws no figure.

    python scripts/experiments.py maze
"""

from functools import partial
from pathlib import Path

import numpy as np
from support.strategies import CLASSIC
from support.tables import print_header, print_row

from neatgym import Config
from studies.arms import combined, run_arms
from studies.summaries import mean_text, median_text
from studies.tasks.maze import position, solve_by_novelty_alone, solve_maze

SEEDS = 40
COVERS = ("adaptive",)
PEER = combined(CLASSIC)
ARMS = {
    "Defaults, with the position as behaviour": (partial(solve_maze, behaviour=position), Config()),
    "Defaults": (partial(solve_maze, behaviour=None), Config()),
    "Plain novelty search, on the position": (solve_by_novelty_alone, PEER),
}


def run(seeds: range, strategies: list[str], out: Path) -> None:
    print_header(["Search", "Solved", "Median evaluations", "Mean of the solved"])
    for name, (task, config) in ARMS.items():
        costs = run_arms(task, {name: config}, seeds)[name].costs
        solved = costs[np.isfinite(costs)]
        count = f"{len(solved)} of {len(costs)}"
        print_row([name, count, median_text(costs), mean_text(solved, ",.0f")])
