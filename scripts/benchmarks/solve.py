"""LunarLander to solve, beside tuned neat-python on the same cores.

Measures the seconds and steps until a policy averages 200 on 100 fresh episodes of Box2D's lander,
and until `neatgym train` confirms that by its own, stricter test.

    python scripts/benchmark.py solve
"""

import json
import math
from collections.abc import Sequence

import numpy as np
from support.processes import run_neatgym
from support.tables import print_result

from benchmarks.peer.lander import UNSOLVED, Cost, solve_lander
from benchmarks.workloads import LANDER, LANDER_THRESHOLD
from neatgym import Trainer, evaluate
from neatgym.common.formatting import compact
from neatgym.rollout.gymnasium.pools import core_count
from neatgym.storage.metrics import Stats

MAX_SECONDS = 180
MAX_STEPS = {"compiled": 200_000_000, "gymnasium": 2_000_000}  # of a command; then it has failed
MIN_VALIDATION = 180  # a champion with a lower validation score is not checked
SEEDS_FOR_EACH_CHECK = 10**6


def first_solution(seed: int) -> Cost:
    """What the search takes until its champion averages 200. Checks are off the clock."""
    trainer = Trainer(LANDER, seed=seed)
    checked = None
    cost = UNSOLVED

    def is_solved(stats: Stats) -> bool:
        nonlocal checked, cost
        if stats.validation >= MIN_VALIDATION and trainer.champion.genome is not checked:
            checked = trainer.champion.genome
            scores = evaluate(trainer.champion, seed=SEEDS_FOR_EACH_CHECK * stats.generation)
            if scores.mean >= LANDER_THRESHOLD:
                cost = Cost(stats.search_seconds, stats.env_steps)
        return math.isfinite(cost.seconds)

    trainer.train(seconds=MAX_SECONDS, target=None, callback=is_solved)
    return cost


def median_and_worst(values: Sequence[float], unit: str = "") -> str:
    """A run that failed has an infinite cost."""
    median, worst = (
        compact(value) + unit if math.isfinite(value) else "over budget"
        for value in (np.median(values), max(values))
    )
    return f"median {median}, worst {worst}"


def against_peer(seconds: Sequence[float], peer_seconds: float | None) -> str:
    ratio = f": {peer_seconds / np.median(seconds):.1f}x" if peer_seconds else ""
    return median_and_worst(seconds, " s") + ratio


def print_costs(label: str, costs: Sequence[Cost], peer_seconds: float | None) -> None:
    seconds, steps = zip(*costs)
    print_result(label, f"{against_peer(seconds, peer_seconds)}; steps {median_and_worst(steps)}")


def time_command(engine: str, seeds: range, steps: int, peer_seconds: float | None = None) -> None:
    command = ("train", LANDER, "--engine", engine)
    run_neatgym(*command, "--generations", 1, "--test-episodes", 1)  # fills numba's cache
    processes = [
        run_neatgym(*command, "--steps", steps, "--seed", seed, "--json") for seed in seeds
    ]
    results = [json.loads(process.output) for process in processes]
    costs = [
        Cost(result["search_seconds"], result["env_steps"]) if result["solved"] else UNSOLVED
        for result in results
    ]
    solved = sum(result["solved"] for result in results)
    label = f"{LANDER}, {engine}"
    print_costs(f"{label}, until confirmed ({solved} of {len(seeds)})", costs, peer_seconds)
    print_result(
        f"{label}, whole process with the test",
        against_peer([process.seconds for process in processes], peer_seconds),
    )
    print_result(
        f"{label}, connections", median_and_worst([result["connections"] for result in results])
    )


def run(seeds: range) -> None:
    goal = f"until a policy averages {LANDER_THRESHOLD}"
    seconds, steps = zip(*(solve_lander(seed, core_count()) for seed in seeds))
    peer_seconds = float(np.median(seconds))
    print_result(
        f"neat-python, {goal}",
        f"{median_and_worst(seconds, ' s')}; steps {median_and_worst(steps)}",
    )
    print_costs(f"compiled, {goal}", [first_solution(seed) for seed in seeds], peer_seconds)
    for engine, max_steps in MAX_STEPS.items():
        time_command(engine, seeds, max_steps, peer_seconds)
