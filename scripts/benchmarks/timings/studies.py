"""Whole commands with cached kernels; the median of three for those under ten seconds.

Measures studies, their report, and the drawings of deep networks.

    python scripts/timings.py studies
"""

import os
import shutil
from statistics import median

import numpy as np
from support.processes import run_neatgym
from support.tables import print_header, print_row

from neatgym import Genome

REPEATS = 3
LONG_SECONDS = 10
COMMANDS = [
    "train CartPole-v1 --out one",
    "train CartPole-v1 --seeds 10 --out ten",
    "train CartPole-v1 --seeds 100 --out hundred",
    "resume hundred",
    "report ten",
    "report ten hundred",
    "show 50.json --out a.svg",
    "show 5000.json --out a.svg",
    "show 5000.json --out a.png",
]
INPUTS = 8
OUTPUTS = 4
FAN_IN = 5


def deep_genome(n_connections: int) -> Genome:
    """Each node reads the one before it, and a few random earlier ones."""
    rng = np.random.default_rng(0)
    size = INPUTS + n_connections // FAN_IN
    first_hidden = INPUTS + OUTPUTS
    kinds = ["input"] * INPUTS + ["output"] * OUTPUTS + ["hidden"] * (size - first_hidden)
    order = [*range(INPUTS), *range(first_hidden, size), *range(INPUTS, first_hidden)]
    connections = [
        {"source": order[source], "target": order[place], "weight": rng.normal()}
        for place in range(INPUTS, size)
        for source in [place - 1, *rng.choice(place - 1, FAN_IN - 1, replace=False)]
    ]
    nodes = [{"id": number, "kind": kind} for number, kind in enumerate(kinds)]
    return Genome.from_dict({"nodes": nodes, "connections": connections})


def seconds_of(words: list[str]) -> tuple[float, float]:
    """On the clock, and of processor time."""
    if words[0] == "train":
        shutil.rmtree(words[-1], ignore_errors=True)
    before = os.times()
    seconds = run_neatgym(*words).seconds
    after = os.times()
    user = after.children_user - before.children_user
    return seconds, user + after.children_system - before.children_system


def run() -> None:
    for n_connections in (50, 5000):
        deep_genome(n_connections).save(f"{n_connections}.json")
    print_header(["Command", "Seconds", "Processor seconds"])
    for command in COMMANDS:
        repeats = [seconds_of(command.split())]
        if repeats[0][0] < LONG_SECONDS:
            repeats += [seconds_of(command.split()) for _ in range(REPEATS - 1)]
        print_row([f"`{command}`", *(f"{median(times):.2f}" for times in zip(*repeats))])
