"""Train to a goal for at most 180 s, then score once on fresh episodes.

Measures what the default settings reach on toy text and small MuJoCo tasks.

    python scripts/benchmark.py general
"""

from typing import NamedTuple

from support.tables import print_result

from neatgym import Trainer, evaluate
from neatgym.common.formatting import compact


class Task(NamedTuple):
    env_id: str
    goal: float
    test_episodes: int


TASKS = (
    Task("FrozenLake-v1", 0.70, 10_000),
    Task("Blackjack-v1", -0.07, 100_000),
    Task("InvertedPendulum-v5", 950, 100),
    Task("Swimmer-v5", 340, 100),
)
MAX_SECONDS = 180
MAX_SEEDS = 2


def run(seeds: range) -> None:
    for task in TASKS:
        for seed in seeds[:MAX_SEEDS]:
            trainer = Trainer(task.env_id, seed=seed)
            result = trainer.train(seconds=MAX_SECONDS, target=task.goal)
            scores = evaluate(result.champion, episodes=task.test_episodes)
            print_result(
                f"{task.env_id}, goal {task.goal}, seed {seed}",
                f"{scores.mean:.4g} after {result.search_seconds:.0f} s "
                f"and {compact(result.env_steps)} steps",
            )
