"""Seconds of processor time for 5, 500 and 50,000 connections: the Python call, then the command.

Measures the import from neat-python and each export, as the least of three runs.

    python scripts/timings.py exports
"""

import itertools
import os
import random
import time
from collections.abc import Callable
from functools import partial

import neat
from neat.activations import tanh_activation
from neat.aggregations import sum_aggregation
from neat.export import export_network_json
from support.processes import run_neatgym
from support.tables import print_header, print_row

from benchmarks.workloads import CARTPOLE
from neatgym.export import export
from neatgym.importing import from_neat_python

SIZES = (5, 500, 50_000)
SUFFIXES = (".c", ".js", ".py", ".onnx", ".dot")
FAN_IN = 10
REPEATS = 3  # the first may compile


def write_network(n_connections: int, path: str) -> None:
    """A CartPole network in which each node reads the nodes just before it."""
    rng = random.Random(0)
    keys = [-1, -2, -3, -4]
    nodes = []

    def add(key: int, sources: list[int]) -> int:
        weights = [(source, rng.gauss(0, 0.1)) for source in sources]
        nodes.append((key, tanh_activation, sum_aggregation, 0.1, 1.0, weights))
        return len(sources)

    left = n_connections - 2  # the outputs have one connection each at least
    for key in itertools.count(2):
        if left <= 0:
            break
        left -= add(key, keys[-min(FAN_IN, left) :])
        keys.append(key)
    add(0, keys[-1:])
    add(1, [-1])
    export_network_json(neat.nn.FeedForwardNetwork(keys[:4], [0, 1], nodes), path)


def processor_seconds(work: Callable[[], object]) -> str:
    """Of this process and its children."""
    times = []
    for _ in range(REPEATS):
        before = time.process_time() + sum(os.times()[2:4])
        work()
        times.append(time.process_time() + sum(os.times()[2:4]) - before)
    return f"{min(times):.2g}"


def both(call: Callable[[], object], line: str) -> str:
    return f"{processor_seconds(call)}; {processor_seconds(partial(run_neatgym, *line.split()))}"


def run() -> None:
    print_header(["Connections", "import", "import --env", *SUFFIXES])
    for size in SIZES:
        write_network(size, "network.json")
        read = partial(from_neat_python, "network.json")
        cells = [
            both(read, "import network.json --out genome.json"),
            both(partial(read, CARTPOLE), f"import network.json --env {CARTPOLE} --out a.json"),
        ]
        policy = read(CARTPOLE)
        for suffix in SUFFIXES:
            line = f"export a.json --out a{suffix}"
            cells.append(both(partial(export, policy, f"a{suffix}"), line))
        print_row([f"{read().size[1]:,}", *cells])
