"""Runs the arms of an experiment, which are the settings that it compares, on every core."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from support.processes import executor

from neatgym import Config
from neatgym.config import Settings
from neatgym.rollout.gymnasium.pools import core_count

UNSOLVED = math.inf


class Outcome(NamedTuple):
    """Of one run."""

    cost: float  # evaluations or steps until solved, or UNSOLVED
    score: float  # each task says what this is


class Outcomes(NamedTuple):
    """Of one arm, with an entry for each seed."""

    costs: np.ndarray
    scores: np.ndarray


Task = Callable[[Config, int], Outcome]  # takes an arm's settings and a seed


def combined(*layers: Settings) -> Config:
    """The defaults, overridden by each layer in turn."""
    config = Config()
    for layer in layers:
        config = config.updated(layer)
    return config


def run_arms(task: Task, arms: Mapping[str, Config], seeds: range) -> dict[str, Outcomes]:
    with executor(core_count()) as pool:
        futures = {}
        for name, config in arms.items():
            futures[name] = [pool.submit(task, config, seed) for seed in seeds]
        results = {}
        for name, runs in futures.items():
            costs, scores = np.array([run.result() for run in runs]).T
            results[name] = Outcomes(costs, scores)
    return results
