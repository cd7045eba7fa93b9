"""The seconds and steps that neat-python takes to solve LunarLander.

python scripts/benchmark.py solve
"""

import itertools
import math
import random
import time
from multiprocessing.pool import Pool
from typing import NamedTuple

import gymnasium as gym
import neat
import numpy as np
from support.processes import multiprocessing_pool

from benchmarks.peer.settings import make_config
from benchmarks.workloads import LANDER, LANDER_THRESHOLD

EPISODES = 5  # for each genome, on seeds that its generation shares
GENOMES_IN_TASK = 2
MAX_SECONDS = 300
MIN_FITNESS = 170  # a generation's best genome is not checked with less
CHECK_TASKS = 10
CHECK_TASK_EPISODES = 10
SEEDS_FOR_EACH_RUN = 10**6

# Each worker process makes its own.
_env: gym.Env
_config: neat.Config


class Cost(NamedTuple):
    seconds: float
    steps: float


UNSOLVED = Cost(math.inf, math.inf)


def _prepare_worker() -> None:
    global _env, _config
    _env = gym.make(LANDER)
    _config = make_config()


def _play(genome: neat.DefaultGenome, seeds: list[int]) -> tuple[float, int]:
    """The mean return, and the steps of all the episodes."""
    network = neat.nn.FeedForwardNetwork.create(genome, _config)
    total = 0.0
    steps = 0
    for seed in seeds:
        observation, _ = _env.reset(seed=seed)
        done = False
        while not done:
            outputs = network.activate(observation.tolist())
            observation, reward, terminated, truncated, _ = _env.step(outputs.index(max(outputs)))
            total += reward
            steps += 1
            done = terminated or truncated
    return total / len(seeds), steps


class _Evaluator:
    """Gives each generation its fitness, and checks its best genome on fresh episodes."""

    def __init__(self, pool: Pool, seed: int) -> None:
        self.steps = 0
        self.check_seconds = 0.0
        self.solved = False
        self._pool = pool
        self._seeds = itertools.count(SEEDS_FOR_EACH_RUN * (seed + 1))

    def __call__(self, items: list[tuple[int, neat.DefaultGenome]], _: neat.Config) -> None:
        genomes = [genome for _, genome in items]
        seeds = self._next_seeds(EPISODES)
        tasks = [(genome, seeds) for genome in genomes]
        results = self._pool.starmap(_play, tasks, chunksize=GENOMES_IN_TASK)
        for genome, (mean, steps) in zip(genomes, results):
            genome.fitness = mean
            self.steps += steps

        started = time.perf_counter()
        best = max(genomes, key=lambda genome: genome.fitness)
        if best.fitness >= MIN_FITNESS:
            self.solved = self._fresh_mean(best) >= LANDER_THRESHOLD
        self.check_seconds += time.perf_counter() - started

    def _next_seeds(self, count: int) -> list[int]:
        return list(itertools.islice(self._seeds, count))

    def _fresh_mean(self, genome: neat.DefaultGenome) -> float:
        tasks = [(genome, self._next_seeds(CHECK_TASK_EPISODES)) for _ in range(CHECK_TASKS)]
        return float(np.mean([mean for mean, _ in self._pool.starmap(_play, tasks, chunksize=1)]))


def solve_lander(seed: int, workers: int) -> Cost:
    """What it takes until a genome averages 200 on 100 fresh episodes. Checks are off the clock."""
    random.seed(seed)
    config = make_config()
    with multiprocessing_pool(workers, _prepare_worker) as pool:
        evaluator = _Evaluator(pool, seed)
        population = neat.Population(config)
        warm_up_tasks = [(genome, [0]) for genome in population.population.values()]
        pool.starmap(_play, warm_up_tasks)
        started = time.perf_counter()
        seconds = 0.0
        while not evaluator.solved and seconds < MAX_SECONDS:
            population.run(evaluator, 1)
            seconds = time.perf_counter() - started - evaluator.check_seconds
    return Cost(seconds, evaluator.steps) if evaluator.solved else UNSOLVED
