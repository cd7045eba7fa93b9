"""CMA-ES from pycma, on a linear network or on one with a hidden layer.

Under noise the answer is the mean, and the search never stops, because a generation of equal
returns says little. Without noise, a search that has stopped restarts with twice the samples.
"""

import cma
import numpy as np

from suite_parts.curves import Curve
from suite_parts.layers import Layers
from suite_parts.methods.record import Record
from suite_parts.problems import Problem

SAMPLES = 16
STEP_SIZE = 0.5
MAX_STEP_SIZE = 100.0  # without a bound, it can diverge on a plateau
HIDDEN_NODES = 6
RESTART_GROWTH = 2
_SILENT = -9


def _new_strategy(
    layers: Layers, samples: int, rng: np.random.Generator
) -> cma.CMAEvolutionStrategy:
    options = {
        "popsize": samples,
        "maxstd": MAX_STEP_SIZE,
        "randn": lambda *shape: rng.standard_normal(shape),
        "seed": np.nan,  # leaves NumPy's global generator alone
        "verbose": _SILENT,
    }
    return cma.CMAEvolutionStrategy(layers.start(rng), STEP_SIZE, options)


def search(problem: Problem, curve: Curve, n_hidden: int = 0) -> None:
    layers = Layers(problem.n_inputs, problem.n_outputs, n_hidden)
    rng = np.random.default_rng(problem.seed)
    strategy = _new_strategy(layers, SAMPLES, rng)
    record = Record()
    while problem.has_budget:
        vectors = strategy.ask()
        networks = layers.networks(np.array(vectors))
        fitness = problem.fitness(networks)
        if len(fitness) < len(networks):
            return
        strategy.tell(vectors, (-fitness).tolist())
        if problem.is_noisy:
            curve.offer(layers.networks(strategy.result.xfavorite), problem.spent)
            continue
        curve.offer(record.best_after(networks, fitness), problem.spent)
        if strategy.stop():
            strategy = _new_strategy(layers, RESTART_GROWTH * strategy.popsize, rng)
