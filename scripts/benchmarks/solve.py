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
    return f"median {compact(np.median(values))}{unit}, worst {compact(max(values))}{unit}"


def against_peer(seconds: Sequence[float], peer_seconds: float) -> str:
    return f"{median_and_worst(seconds, ' s')}: {peer_seconds / np.median(seconds):.1f}x"


def print_costs(label: str, costs: Sequence[Cost], peer_seconds: float) -> None:
    seconds, steps = zip(*costs)
    print_result(label, f"{against_peer(seconds, peer_seconds)}; steps {median_and_worst(steps)}")


def time_command(engine: str, seeds: range, peer_seconds: float) -> None:
    processes = [
        run_neatgym("train", LANDER, "--engine", engine, "--seed", seed, "--json") for seed in seeds
    ]
    results = [json.loads(process.output) for process in processes]
    costs = [Cost(result["search_seconds"], result["env_steps"]) for result in results]
    solved = [result for result in results if result["solved"]]
    print_costs(f"{engine}, until confirmed ({len(solved)} of {len(seeds)})", costs, peer_seconds)
    print_result(
        f"{engine}, whole process with the test",
        against_peer([process.seconds for process in processes], peer_seconds),
    )


def run(seeds: range) -> None:
    goal = f"until a policy averages {LANDER_THRESHOLD}"
    seconds, steps = zip(*(solve_lander(seed, core_count()) for seed in seeds))
    peer_seconds = float(np.median(seconds))
    print_result(
        f"neat-python, {goal}",
        f"{median_and_worst(seconds, ' s')}; steps {median_and_worst(steps)}",
    )
    run_neatgym("train", LANDER, "--generations", 1)  # fills numba's cache
    print_costs(f"compiled, {goal}", [first_solution(seed) for seed in seeds], peer_seconds)
    for engine in ("compiled", "gymnasium"):
        time_command(engine, seeds, peer_seconds)
