"""How many genomes and episodes a generation of the adaptive strategy gets.

A generation starts small, and grows each time that its species stalls: more episodes average
noise away, and more samples smooth a rugged landscape.
"""

from neatgym.evolution.population import Population

# Compiled episodes are cheap and fill vector lanes. Each of Gymnasium's has to count.
_SAMPLES = {"compiled": 24, "gymnasium": 16}
_DETERMINISTIC_SAMPLES = 16
_SAMPLE_GROWTH = 1.3
_MOST_SAMPLE_GROWTH = 8.0
_EPISODE_GROWTH = 1.5
_MOST_EPISODE_GROWTH = 32.0
_MOST_STALLS = 100


def fit_population(population: Population, engine: str, deterministic: bool) -> None:
    """Set the size of the coming generation, unless the settings fix it."""
    adaptive = population.adaptive
    if adaptive is None or population.config.population.size != "auto":
        return
    samples = _DETERMINISTIC_SAMPLES if deterministic else _SAMPLES[engine]
    growth = min(_SAMPLE_GROWTH ** min(adaptive.stalls, _MOST_STALLS), _MOST_SAMPLE_GROWTH)
    population.resize(adaptive.n_means + 2 * int(samples * growth / 2))


def episode_factor(stalls: int) -> float:
    return min(_EPISODE_GROWTH ** min(stalls, _MOST_STALLS), _MOST_EPISODE_GROWTH)


_PATIENCE_POWER = 0.5
_MOST_PATIENCE = 4.0


def patience(episode_steps: float, step_limit: int) -> float:
    """Generations of short episodes cost little, so it takes more of them to call a stall."""
    return min(max(step_limit / episode_steps, 1.0) ** _PATIENCE_POWER, _MOST_PATIENCE)
