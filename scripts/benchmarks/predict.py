"""One observation, against neat-python's activate on the same network.

Measures the time of one call of `predict` for three of the shipped champions.

    python scripts/benchmark.py predict
"""

import timeit
from collections.abc import Callable

import gymnasium as gym
from shipped_agents.plans import file_of
from support.tables import print_result

from benchmarks.peer.network import same_network
from benchmarks.workloads import CARTPOLE, LANDER, PENDULUM
from neatgym import NeatPolicy

CALLS = 20_000
MICROSECOND = 1e-6


def microseconds(function: Callable[..., object], argument: object) -> float:
    """For one call, in the fastest of timeit's five repeats."""
    repeats = timeit.repeat("f(x)", number=CALLS, globals={"f": function, "x": argument})
    return min(repeats) / CALLS / MICROSECOND


def run(seeds: range) -> None:
    for env_id in (CARTPOLE, PENDULUM, LANDER):
        policy = NeatPolicy.load(file_of(env_id))
        observation, _ = gym.make(env_id).reset(seed=0)
        ours = microseconds(policy.predict, observation)
        theirs = microseconds(same_network(policy.genome).activate, observation.tolist())
        _, connections = policy.genome.size
        print_result(
            f"{env_id}, {connections} connections",
            f"{ours:.2f} µs, neat-python {theirs:.2f} µs: {theirs / ours:.1f}x",
        )
