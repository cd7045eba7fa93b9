"""Control without velocities, with `network.recurrent` and otherwise the defaults.

Measures the evaluations to solve the double pole, and the scores of CartPole and Pendulum at a
fixed budget on a tenth of the seeds. It draws no figure.

    python scripts/experiments.py memory
"""

from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
from support.tables import print_table

from neatgym import Config, Trainer
from studies.arms import Outcome, combined, run_arms
from studies.summaries import mean_text, median_text
from studies.tasks.blind_double_pole import solve_blind_double_pole

SEEDS = 100
COVERS = ("adaptive",)
RECURRENT = {"network": {"recurrent": True}}
# The inputs that are left, the steps of training, and the episodes of the test
HIDDEN = {"CartPole-v1": ([0, 2], 1e6, 100), "Pendulum-v1": ([0, 1], 2e7, 1000)}


class Only(gym.ObservationWrapper):
    def __init__(self, env_id: str, inputs: list[int]) -> None:
        super().__init__(gym.make(env_id))
        self.inputs = np.array(inputs)
        space = self.env.observation_space
        self.observation_space = gym.spaces.Box(space.low[inputs], space.high[inputs])

    def observation(self, observation: np.ndarray) -> np.ndarray:
        return observation[self.inputs]


def train(config: Config, seed: int, env_id: str) -> Outcome:
    """The cost is the seconds of search."""
    inputs, steps, episodes = HIDDEN[env_id]
    config = config.updated({"validation": {"test_episodes": episodes}})
    trainer = Trainer(partial(Only, env_id, inputs), config, seed, workers=1)
    result = trainer.train(steps=steps, target=None)
    return Outcome(result.search_seconds, result.test.mean)


def run(seeds: range, strategies: list[str], out: Path) -> None:
    arm = {"recurrent": combined(RECURRENT)}
    costs = run_arms(solve_blind_double_pole, arm, seeds)["recurrent"].costs
    solved = costs[np.isfinite(costs)]
    cells = [f"{len(solved)} of {len(costs)}", median_text(costs), mean_text(solved, ",.0f")]
    header = ["Solved", "Median evaluations", "Mean of the solved", "Most"]
    print_table(header, [[*cells, f"{solved.max():,.0f}"]])
    rows = []
    for env_id, (_, steps, episodes) in HIDDEN.items():
        few = seeds[: max(len(seeds) // 10, 1)]
        seconds, scores = run_arms(partial(train, env_id=env_id), arm, few)["recurrent"]
        figures = np.median(seconds), np.median(scores), scores.min()
        rows.append(
            [env_id, f"{steps / 1e6:.0f}M", f"{episodes:,}", *(f"{x:.1f}" for x in figures)]
        )
    print_table(["Task", "Steps", "Episodes", "Seconds on one core", "Median", "Worst"], rows)
