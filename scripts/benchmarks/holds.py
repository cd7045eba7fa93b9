"""Solved champions on 1,000 other episodes of Gymnasium's environment.

Measures whether the score that a run reports holds on episodes that it never played.

    python scripts/benchmark.py holds
"""

from support.tables import print_result

from benchmarks.workloads import CARTPOLE, LANDER
from neatgym import Trainer, evaluate

EPISODES = 1000


def run(seeds: range) -> None:
    for env_id in (CARTPOLE, LANDER):
        results = [Trainer(env_id, seed=seed).train() for seed in seeds]
        means = [evaluate(result.champion, episodes=EPISODES).mean for result in results]
        solved = [result for result in results if result.solved]
        print_result(
            env_id,
            f"{len(solved)} of {len(seeds)} solved; means {min(means):.1f} to {max(means):.1f}",
        )
