"""The time that neat-python takes for speciation, reproduction and building the networks.

python scripts/benchmark.py evolution
"""

import random
import time

import neat

from benchmarks.peer.settings import make_config


def _random_fitness(items: list[tuple[int, neat.DefaultGenome]], config: neat.Config) -> None:
    for _, genome in items:
        neat.nn.FeedForwardNetwork.create(genome, config)
        genome.fitness = random.random()


def seconds_for_each_genome(size: int, generations: int) -> float:
    random.seed(0)
    population = neat.Population(make_config(size))
    started = time.perf_counter()
    population.run(_random_fitness, generations)
    return (time.perf_counter() - started) / generations / size
