"""The maze of envs/maze.py, for neatgym and for plain novelty search."""

import contextlib

import numpy as np
from support.paths import ENVS

from neatgym import Config, Population, Trainer
from neatgym.environment.environment import Environment
from neatgym.rollout.engine import SAMPLE_STEPS, Agents, Behaviour, RolloutOptions
from neatgym.rollout.engines import open_engines
from neatgym.training.start import SAMPLE_EPISODES, require_trainable
from studies.arms import UNSOLVED, Outcome
from studies.tasks.evaluations import EvaluationCounter

PATH = str(ENVS / "maze.py")
GOAL_SCORE = 300
MAX_EVALUATIONS = 100_000
NEIGHBOURS = 15
ARCHIVED_SHARE = 0.02  # of each generation, chosen at random


def position(observation: np.ndarray, info: dict) -> tuple[float, float]:
    return info["xy"]


def solve_maze(config: Config, seed: int, behaviour: Behaviour | None) -> Outcome:
    trainer = Trainer(PATH, config, seed, workers=1, behaviour=behaviour)
    counter = EvaluationCounter(trainer)
    result = trainer.train(
        MAX_EVALUATIONS,
        target=GOAL_SCORE,
        callback=lambda stats: counter.add(stats) > MAX_EVALUATIONS,
    )
    return Outcome(counter.count if result.solved else UNSOLVED, result.test.mean)


def solve_by_novelty_alone(config: Config, seed: int) -> Outcome:
    """Classic NEAT, whose fitness is the mean distance to the nearest other end points.

    This is the method of Lehman and Stanley (2011). It gets the same input scaling as `Trainer`.
    """
    environment = Environment.open(PATH)
    rng = np.random.default_rng(seed)
    with contextlib.closing(open_engines(environment, workers=1, behaviour=position)) as engines:
        seeds = rng.integers(2**30, size=SAMPLE_EPISODES)
        seen = engines.search.sample_observations(seeds, RolloutOptions(SAMPLE_STEPS))
        preprocessor = require_trainable(environment).scaled_to(seen, config.network)
        population = Population(preprocessor.n_inputs, preprocessor.n_outputs, config, seed)
        options = RolloutOptions(engines.limit.steps, behaviour=position)
        archive = np.empty((0, 2))
        best = -np.inf
        for evaluations in range(len(population), MAX_EVALUATIONS + 1, len(population)):
            agents = Agents(preprocessor, population.ask())
            episodes = engines.rollout(engines.search, agents, seeds[:1], options)
            best = max(best, episodes.returns.max())
            if best >= GOAL_SCORE:
                return Outcome(evaluations, best)
            ends = episodes.behaviours[:, 0]
            distances = np.linalg.norm(ends[:, None] - np.vstack((ends, archive)), axis=2)
            population.tell(np.sort(distances)[:, 1 : NEIGHBOURS + 1].mean(axis=1))
            archive = np.vstack((archive, ends[rng.random(len(ends)) < ARCHIVED_SHARE]))
    return Outcome(UNSOLVED, best)
