"""Ask and tell with each strategy, for lander-sized genomes, under random fitness.

Measures the time for each genome beside neat-python's, and the memory of a large population.

    python scripts/benchmark.py evolution
"""

import time
from typing import NamedTuple

import numpy as np
from support.processes import in_fresh_process
from support.strategies import STRATEGIES
from support.tables import print_result

from benchmarks import peak_memory
from benchmarks.peer import reproduction
from benchmarks.workloads import LANDER_INPUTS, LANDER_OUTPUTS
from neatgym import Population
from neatgym.evolution.population import warm_up

SMALL = 1000
LARGE = 100_000
GENERATIONS = 10
MICROSECOND = 1e-6


class Cost(NamedTuple):
    seconds: float  # for each genome of each generation
    megabytes: float  # the peak of the process


def measure(strategy: str, size: int, generations: int) -> Cost:
    rng = np.random.default_rng(0)
    settings = STRATEGIES[strategy] | {"population": {"size": size}}
    population = Population(LANDER_INPUTS, LANDER_OUTPUTS, settings)
    warm_up(population.config)
    started = time.perf_counter()
    for _ in range(generations):
        population.tell(rng.random(len(population.ask())))
    seconds = (time.perf_counter() - started) / generations / size
    return Cost(seconds, peak_memory.own_megabytes())


def compare(strategy: str, peer_seconds: float) -> None:
    small = in_fresh_process(measure, strategy, SMALL, GENERATIONS)
    large = in_fresh_process(measure, strategy, LARGE, GENERATIONS)
    print_result(
        f"{strategy}, population {SMALL:,}",
        f"{small.seconds / MICROSECOND:.2f} µs a genome, "
        f"neat-python {peer_seconds / MICROSECOND:.0f} µs: {peer_seconds / small.seconds:.0f}x",
    )
    print_result(
        f"{strategy}, population {LARGE:,}",
        f"{large.seconds / MICROSECOND:.2f} µs a genome = "
        f"{large.seconds / small.seconds:.2f}x the cost, {large.megabytes:.0f} MB",
    )


def run(seeds: range) -> None:
    peer_seconds = reproduction.seconds_for_each_genome(SMALL, GENERATIONS)
    for strategy in STRATEGIES:
        compare(strategy, peer_seconds)
