"""How many genomes and episodes a generation of the adaptive strategy gets.

A generation starts small, which makes the most of each step while progress is easy. It grows with
its species' age, and each time that noise hides all progress: more episodes average noise away,
and more samples smooth a rugged landscape.
"""

from typing import NamedTuple

import numpy as np

from neatgym.environment.step_limit import StepLimit
from neatgym.evolution.population import Population

# An easy task needs few samples. Under noise, each generation adds one, up to the second number.
_FIRST_SAMPLES = 14
_SAMPLES = 22
_DOUBLING_AGE = 80  # generations
_STALL_GROWTH = 1.7
_MOST_STALLS = 20
_SAMPLES_SHARE = 0.45  # of the growth, as a power; episodes get the rest
_MOST_SAMPLES = 200
_NOVELTY_SAMPLES = 40
_MOST_EPISODES = 256
_MOST_NUMBERS = 50_000_000  # episodes times inputs, which bounds what a rollout may report
_FEWEST_STEPS = 12  # for each genome, since a very short episode says little
_LANE_GENERATIONS = 25  # it takes this many to fill one more vector lane

_PATIENCE = 0.8  # as a power
_MOST_PATIENCE = 8.0


class Effort(NamedTuple):
    size: int
    episodes: int  # for each genome


def effort_for(
    population: Population, lanes: int, episode_steps: float, is_noisy: bool, batch: int = 1
) -> Effort:
    """For the coming generation.

    The engine plays `lanes` episodes of one network for the price of one. Any `batch` episodes take
    it as long as fewer do.
    """
    adaptive = population.adaptive
    assert adaptive is not None
    active = adaptive.active
    growth = _STALL_GROWTH ** min(active.stalls, _MOST_STALLS) * (1 + active.age / _DOUBLING_AGE)
    first = min(_FIRST_SAMPLES + population.generation * is_noisy, _SAMPLES)
    samples = min(first * growth**_SAMPLES_SHARE, _MOST_SAMPLES)
    if adaptive.exploration.is_on:
        growth = 1
        samples = first = _NOVELTY_SAMPLES
    is_free = population.config.population.size == "auto"
    size = adaptive.n_means + 2 * round(samples / 2) if is_free else len(population)
    if not is_noisy:
        return Effort(size, 1)
    episodes = growth * first / samples * min(1 + population.generation / _LANE_GENERATIONS, lanes)
    if 0 < episode_steps < _FEWEST_STEPS:
        episodes *= _FEWEST_STEPS / episode_steps
    most = min(_MOST_EPISODES, max(_MOST_NUMBERS // (size * active.mean_genome.n_inputs), 1))
    count = round(min(episodes, most))
    count = lanes * round(count / lanes) if 2 * count > lanes else count
    if is_free:
        room = batch * max(round(size * count / batch), 1) // count - adaptive.n_means
        size = adaptive.n_means + room - room % 2
    return Effort(size, count)


def patience_for(lengths: np.ndarray, limit: StepLimit) -> float:
    """Noise hides slow progress, and it costs little to wait while episodes may yet get longer.

    Where the environment states no limit, the longest of these episodes stands in for it.
    """
    longest = int(lengths.max()) if limit.imposed else limit.steps
    return min(max(longest * lengths.size / int(lengths.sum()), 1.0) ** _PATIENCE, _MOST_PATIENCE)
