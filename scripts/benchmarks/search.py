"""What the default search reaches, and its speed beside the classic one.

Measures scores at a fixed budget, costs to solve, and steps a second of whole generations.

    python scripts/benchmark.py search [--rows NAME ...] [--seeds N] [--scale X]
"""

import contextlib
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from studies.arms import Task, run_arms
from studies.tasks.double_pole import solve_double_pole
from studies.tasks.xor import solve_xor
from support.processes import executor
from support.strategies import STRATEGIES
from support.tables import print_result

from benchmarks import solve
from benchmarks.throughput import steps_a_second
from benchmarks.workloads import CARTPOLE, LANDER, PENDULUM
from neatgym import Config, NeatPolicy, Trainer, evaluate
from neatgym.common.formatting import compact
from neatgym.environment.environment import Environment
from neatgym.environment.step_limit import UNLIMITED
from neatgym.rollout.engine import RolloutOptions
from neatgym.rollout.engines import open_engines
from neatgym.rollout.gymnasium.pools import core_count

SHORTEST_TEST = {"validation": {"test_episodes": 1}}  # each row scores the champion itself
XOR_SEEDS_FACTOR = 10
SPEED_SEEDS = 3
SPEED_SECONDS = {
    (CARTPOLE, "compiled"): 0.5,
    (PENDULUM, "compiled"): 0.5,
    ("Acrobot-v1", "compiled"): 0.5,
    (LANDER, "compiled"): 0.5,
    (LANDER, "gymnasium"): 2.0,
}


def real_mean(champion: NeatPolicy, episodes: int) -> float:
    return evaluate(champion, episodes=episodes, workers=1).mean


def compiled_mean(champion: NeatPolicy, episodes: int) -> float:
    """For more episodes than Gymnasium could play in the time of the training."""
    environment = Environment.open(champion.env.id)
    with contextlib.closing(open_engines(environment, engine="compiled", workers=1)) as engines:
        played = engines.rollout(
            engines.search, champion.to_agents(), np.arange(episodes), RolloutOptions(UNLIMITED)
        )
    return float(played.returns.mean())


class Budgeted(NamedTuple):
    """A run that uses up its steps, and is then scored on episodes that it never played."""

    env_id: str
    engine: str
    steps: float
    episodes: int
    mean: Callable[[NeatPolicy, int], float] = real_mean

    def score(self, seed: int) -> float:
        trainer = Trainer(self.env_id, SHORTEST_TEST, seed, self.engine, workers=1)
        return self.mean(trainer.train(steps=self.steps, target=None).champion, self.episodes)


def print_scores(task: Budgeted, seeds: range, scale: float) -> None:
    task = task._replace(
        steps=math.ceil(scale * task.steps), episodes=math.ceil(scale * task.episodes)
    )
    with executor(core_count()) as pool:
        scores = list(pool.map(task.score, seeds))
    print_result(
        f"{task.env_id}, {task.engine}, {compact(task.steps)} steps",
        f"median {np.median(scores):.4g}, worst {min(scores):.4g} on {task.episodes:,} episodes; "
        f"by seed {' '.join(f'{score:.4g}' for score in scores)}",
    )


def print_evaluations(label: str, task: Task, seeds: range) -> None:
    costs = run_arms(task, {label: Config()}, seeds)[label].costs
    print_result(
        label,
        f"evaluations {solve.median_and_worst(costs)}; "
        f"{np.count_nonzero(np.isinf(costs))} of {len(seeds)} failed",
    )


def print_xor(seeds: range, scale: float) -> None:
    many = range(XOR_SEEDS_FACTOR * len(seeds))
    print_evaluations("XOR", solve_xor, many)
    print_evaluations("XOR, outputs clipped to [0, 1]", partial(solve_xor, clip=True), many)


def print_double_pole(seeds: range, scale: float) -> None:
    print_evaluations("Double pole at 4°", partial(solve_double_pole, start_degrees=4), seeds)


def print_solved_lander(engine: str, seeds: range, scale: float) -> None:
    solve.time_command(engine, seeds, math.ceil(scale * solve.MAX_STEPS[engine]))


def rate(trainer: Trainer, seconds: float) -> float:
    return steps_a_second(trainer, lambda stats: stats.search_seconds >= seconds)


def print_speeds(seeds: range, scale: float) -> None:
    """The strategies take turns, so that a change in the machine's load meets both."""
    for (env_id, engine), seconds in SPEED_SECONDS.items():
        rates = {name: [] for name in STRATEGIES}
        for seed in seeds[:SPEED_SEEDS]:
            for name, settings in STRATEGIES.items():
                rates[name].append(rate(Trainer(env_id, settings, seed, engine), scale * seconds))
        adaptive = np.median(rates["adaptive"])
        classic = np.median(rates["classic"])
        print_result(
            f"{env_id}, {engine}, steps a second",
            f"adaptive {compact(adaptive)}, classic {compact(classic)}: {adaptive / classic:.0%}",
        )


BUDGETED = {
    "pendulum": Budgeted(PENDULUM, "compiled", 5e7, 10_000, compiled_mean),
    "lander": Budgeted(LANDER, "compiled", 2e8, 500),
    "acrobot": Budgeted("Acrobot-v1", "compiled", 1e8, 1000),
    "inverted-double": Budgeted("InvertedDoublePendulum-v5", "gymnasium", 1.5e5, 20),
    "pendulum-gymnasium": Budgeted(PENDULUM, "gymnasium", 1.5e6, 10_000, compiled_mean),
    "taxi": Budgeted("Taxi-v4", "compiled", 4e7, 2000),
    "lake": Budgeted("FrozenLake-v1", "compiled", 1e6, 2000),
    "large-lake": Budgeted("FrozenLake8x8-v1", "compiled", 5e6, 2000),
    "blackjack": Budgeted("Blackjack-v1", "compiled", 5e5, 50_000),
}
ROWS: dict[str, Callable[[range, float], None]] = {
    **{name: partial(print_scores, task) for name, task in BUDGETED.items()},
    "solved-compiled": partial(print_solved_lander, "compiled"),
    "solved-box2d": partial(print_solved_lander, "gymnasium"),
    "xor": print_xor,
    "double-pole": print_double_pole,
    "speed": print_speeds,
}


def run(seeds: range, rows: list[str], scale: float) -> None:
    for name in rows:
        ROWS[name](seeds, scale)
