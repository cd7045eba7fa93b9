"""How many genomes and episodes a generation of the adaptive strategy gets.

A generation starts small, and grows each time that its species stalls: more episodes average
noise away, and more samples smooth a rugged landscape.
"""

import math

from neatgym.evolution.population import Population

# On a single episode, few samples would fit the mean to that one episode.
_SAMPLES = {"compiled": 24, "gymnasium": 32}
_DETERMINISTIC_SAMPLES = 16
_SAMPLE_GROWTH = 1.3
_MOST_SAMPLE_GROWTH = 8.0
# Compiled episodes are cheap and fill vector lanes. Each of Gymnasium's has to count.
_EPISODES = {"compiled": 8, "gymnasium": 1}
_EPISODE_GROWTH = {"compiled": 2.0, "gymnasium": 1.5}
_MOST_EPISODE_GROWTH = 32.0
_MOST_STALLS = 100
_MOST_PATIENCE = 4.0


def fit_population(population: Population, engine: str, deterministic: bool) -> None:
    """Set the size of the coming generation, unless the settings fix it."""
    adaptive = population.adaptive
    if adaptive is None or population.config.population.size != "auto":
        return
    samples = _DETERMINISTIC_SAMPLES if deterministic else _SAMPLES[engine]
    growth = min(_SAMPLE_GROWTH ** min(adaptive.stalls, _MOST_STALLS), _MOST_SAMPLE_GROWTH)
    population.resize(adaptive.n_means + 2 * int(samples * growth / 2))


def episodes_for(engine: str, stalls: int) -> int:
    """For each genome."""
    growth = min(_EPISODE_GROWTH[engine] ** min(stalls, _MOST_STALLS), _MOST_EPISODE_GROWTH)
    return round(_EPISODES[engine] * growth)


def patience_for(episode_steps: float, step_limit: int, deterministic: bool) -> float:
    """Noise hides slow progress, and where episodes are short it costs little to wait for it."""
    if deterministic:
        return 1.0
    return min(math.sqrt(max(step_limit / episode_steps, 1.0)), _MOST_PATIENCE)
