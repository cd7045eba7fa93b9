"""The retina of Kashtan and Alon (2005), for the experiment `retina`.

Each of two outputs must say whether its half of eight pixels holds an object.
"""

import itertools

import numpy as np

from neatgym import Config, Population
from studies.arms import UNSOLVED, Outcome

HALVES = 2
HALF_PIXELS = 4
COLUMN_PIXELS = 2  # a half's first two pixels are its outer column
PIXELS = HALVES * HALF_PIXELS
MIN_OBJECT_PIXELS = 3
MAX_EVALUATIONS = 75_000


def _holds_object(patterns: np.ndarray) -> np.ndarray:
    """For each half: three pixels or more are lit, or only some of its outer column."""
    halves = patterns.reshape(-1, HALVES, HALF_PIXELS)
    is_mostly_lit = np.count_nonzero(halves, axis=2) >= MIN_OBJECT_PIXELS
    outer_is_lit = halves[..., :COLUMN_PIXELS].any(axis=2)
    inner_is_lit = halves[..., COLUMN_PIXELS:].any(axis=2)
    return is_mostly_lit | (outer_is_lit & ~inner_is_lit)


def _signs(flags: np.ndarray) -> np.ndarray:
    return np.where(flags, 1, -1).astype(np.float32)


PATTERNS = np.array(list(itertools.product((False, True), repeat=PIXELS)))
INPUTS = _signs(PATTERNS)
TARGETS = _signs(_holds_object(PATTERNS))


def solve_retina(config: Config, seed: int) -> Outcome:
    """Solved when both outputs have the right sign on all 256 patterns.

    The score is the highest share of right answers that any network gave.
    """
    population = Population(PIXELS, HALVES, config, seed)
    size = len(population)
    best_share = 0.0
    for evaluations in range(size, MAX_EVALUATIONS + 1, size):
        margins = (population.ask().activate(INPUTS) * TARGETS).reshape(size, -1)
        right_answers = np.count_nonzero(margins > 0, axis=1)
        best_share = max(best_share, right_answers.max() / TARGETS.size)
        if best_share == 1:
            return Outcome(evaluations, best_share)
        population.tell(-((1 - margins) ** 2).sum(axis=1))
    return Outcome(UNSOLVED, best_share)
