"""XOR, for the experiments `paper` and `unmatched`."""

import math

import numpy as np

from neatgym import Config, Population
from studies.arms import UNSOLVED, Outcome

INPUTS = np.float32([[0, 0], [0, 1], [1, 0], [1, 1]])
TARGETS = np.array([0, 1, 1, 0])
THRESHOLD = 0.5  # a greater output means 1
MAX_EVALUATIONS = 60_000


def solve_xor(config: Config, seed: int, clip: bool = False) -> Outcome:
    """Solved when a network is right on all four inputs. The score is its hidden nodes.

    With `clip`, outputs are clipped to [0, 1] before scoring, which makes wide plateaus.
    """
    population = Population(2, 1, config, seed)
    size = len(population)
    for evaluations in range(size, MAX_EVALUATIONS + 1, size):
        networks = population.ask()
        outputs = networks.activate(INPUTS)[..., 0]
        if clip:
            outputs = outputs.clip(0, 1)
        is_right = ((outputs > THRESHOLD) == TARGETS).all(axis=1)
        if is_right.any():
            hidden_nodes, _ = networks.sizes()
            return Outcome(evaluations, hidden_nodes[is_right.argmax()])
        errors = np.abs(outputs - TARGETS).sum(axis=1)
        population.tell((len(TARGETS) - errors).clip(0) ** 2)  # the paper's fitness
    return Outcome(UNSOLVED, math.nan)
