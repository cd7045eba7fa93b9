"""The compiled physics: short runs with default settings, for docs/physics.md.

Measures the steps a second of whole generations against a bare loop on one core, the champions'
scores on the real simulator, and how far the model is from those. The walker runs until solved.

    python scripts/benchmark.py locomotion --seeds 5
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from physics_fidelity.models import mean_in_model
from support.tables import print_header, print_row

from benchmarks.bare_loop import random_action_rate
from neatgym import Trainer
from neatgym.common.formatting import compact

BARE_SECONDS = 1
COLUMNS = ["Task", "Seconds", "Median", "Worst", "Model's error", "Steps a second", "Bare loops"]


class Row(NamedTuple):
    env_id: str
    seconds: float
    test_episodes: int = 20
    target: str | None = None


ROWS = (
    Row("BipedalWalker-v3", 30, target="auto"),
    Row("Hopper-v5", 10),
    Row("Walker2d-v5", 5),
    Row("HalfCheetah-v5", 5),
    Row("InvertedPendulum-v5", 1),
    Row("InvertedDoublePendulum-v5", 2, test_episodes=100),
    Row("Swimmer-v5", 5),
    Row("Reacher-v5", 30, test_episodes=1000),
)


def measure(row: Row, seeds: range) -> list[str]:
    bare_rate = random_action_rate(row.env_id, BARE_SECONDS)
    settings = {"validation": {"test_episodes": row.test_episodes}}
    results = []
    seconds = []
    for seed in seeds:
        trainer = Trainer(row.env_id, settings, seed)
        results.append(trainer.train(seconds=row.seconds, target=row.target))
        seconds.append(trainer.spent()[1])
    scores = np.array([result.test.mean for result in results])
    errors = np.abs([mean_in_model(result.champion) for result in results] / scores - 1)
    rate = np.median([result.env_steps / result.search_seconds for result in results])
    spent = f"{row.seconds}"
    if row.target:
        solved = sum(result.solved for result in results)
        spent = f"{np.median(seconds):.0f} ({solved} of {len(results)} solved in {row.seconds})"
    return [
        row.env_id,
        spent,
        f"{np.median(scores):.4g}",
        f"{scores.min():.4g}",
        f"{np.median(errors):.1%}, at most {errors.max():.1%}",
        compact(rate),
        f"{rate / bare_rate:.0f}",
    ]


def run(seeds: range, rows: Sequence[Row] = ROWS) -> None:
    print_header(COLUMNS)
    for row in rows:
        print_row(measure(row, seeds))
