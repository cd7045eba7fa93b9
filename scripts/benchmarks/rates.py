"""Compiled engine, the first 50 generations, against a bare loop.

Measures steps a second on each built-in model of a Gymnasium environment.

    python scripts/benchmark.py rates
"""

import numpy as np
from support.tables import print_result

from benchmarks.bare_loop import random_action_rate
from benchmarks.throughput import lane_use, steps_a_second
from benchmarks.workloads import CARTPOLE, LANDER, PENDULUM
from neatgym import Trainer
from neatgym.common.formatting import compact
from neatgym.config import Settings

ENVS = (CARTPOLE, PENDULUM, "Acrobot-v1", "MountainCar-v0", "MountainCarContinuous-v0", LANDER)
GENERATIONS = 50
LARGE_POPULATION = 1000
BARE_SECONDS = 1.5


def compare(label: str, env_id: str, settings: Settings, seeds: range) -> None:
    bare = random_action_rate(env_id, BARE_SECONDS)
    rates = []
    lanes = []
    for seed in seeds:
        trainer = Trainer(env_id, settings, seed)
        rates.append(steps_a_second(trainer, lambda stats: stats.generation == GENERATIONS))
        lanes.append(lane_use(trainer))
    median = np.median(rates)
    print_result(
        label,
        f"{compact(median)}/s = {median / bare:,.0f}x bare ({compact(bare)}/s), "
        f"worst {min(rates) / bare:,.0f}x, lanes {np.median(lanes):.0%} full",
    )


def run(seeds: range) -> None:
    large = {"population": {"size": LARGE_POPULATION}}
    compare(f"{CARTPOLE}, population {LARGE_POPULATION:,}", CARTPOLE, large, seeds)
    for env_id in ENVS:
        compare(env_id, env_id, None, seeds)
