"""BipedalWalker with a region for each leg, and without.

Measures each champion's score on Box2D, after a search of equal length on the compiled physics.

    python scripts/experiments.py walker
"""

from pathlib import Path

import numpy as np
from support.tables import print_table

from neatgym import Config, Trainer
from studies.arms import UNSOLVED, Outcome, combined, run_arms
from studies.summaries import mean_text

SEEDS = 20
COVERS = ("adaptive",)
STEPS = 2e7
TEST = {"validation": {"test_episodes": 8}}
LEGS = [  # the hull (inputs 0 to 3) and the lidar (14 to 23) are shared
    {"name": "leg1", "inputs": [4, 5, 6, 7, 8], "outputs": [0, 1]},
    {"name": "leg2", "inputs": [9, 10, 11, 12, 13], "outputs": [2, 3]},
]
ARMS = {"a region for each leg": {"regions": LEGS}, "no regions": {}}
WALKS = 200  # a score that takes most of the way


def train(config: Config, seed: int) -> Outcome:
    trainer = Trainer("BipedalWalker-v3", config, seed, workers=1)
    return Outcome(UNSOLVED, trainer.train(steps=STEPS, target=None).test.mean)


def run(seeds: range, strategies: list[str], out: Path) -> None:
    arms = {name: combined(TEST, settings) for name, settings in ARMS.items()}
    rows = []
    for name, (_, scores) in run_arms(train, arms, seeds).items():
        mean = mean_text(scores, ".0f")
        walking = f"{np.count_nonzero(scores > WALKS)} of {len(scores)}"
        rows.append([name, mean, f"{np.median(scores):.0f}", f"{scores.max():.0f}", walking])
    print_table(["Arm", "Mean score", "Median", "Best", f"Above {WALKS}"], rows)
