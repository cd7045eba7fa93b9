"""Augmented random search, V2-t (Mania, Guy and Recht, 2018), on a linear network with biases.

The input scaling that all methods share takes the place of V2's running statistics.
"""

import numpy as np

from suite_parts.curves import Curve
from suite_parts.layers import Layers
from suite_parts.methods.record import Record
from suite_parts.problems import Problem

DIRECTIONS = 8
TOP_DIRECTIONS = 4
# The best of eight pairs on LunarLander, DoublePole4 and InvertedDoublePendulum, seeds from 100.
STEP_SIZE = 0.15
NOISE = 0.3


def _direction_of_ascent(directions: np.ndarray, fitness: np.ndarray) -> np.ndarray:
    """From the fitness a step along each direction, followed by that a step against each."""
    pairs = fitness.reshape(2, DIRECTIONS)
    top = np.argsort(-pairs.max(axis=0))[:TOP_DIRECTIONS]
    along, against = pairs[:, top]
    spread = pairs[:, top].std() or 1.0
    return (along - against) @ directions[top] / (TOP_DIRECTIONS * spread)


def search(problem: Problem, curve: Curve) -> None:
    layers = Layers(problem.n_inputs, problem.n_outputs)
    rng = np.random.default_rng(problem.seed)
    mean = layers.start(rng)
    record = Record()
    while problem.has_budget:
        directions = rng.standard_normal((DIRECTIONS, layers.size))
        networks = layers.networks(mean + NOISE * np.vstack((directions, -directions)))
        fitness = problem.fitness(networks)
        if len(fitness) < len(networks):
            return
        mean += STEP_SIZE * _direction_of_ascent(directions, fitness)
        answer = layers.networks(mean) if problem.is_noisy else record.best_after(networks, fitness)
        curve.offer(answer, problem.spent)
