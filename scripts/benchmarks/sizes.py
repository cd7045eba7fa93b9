"""Compiled lander, with networks and populations of many sizes.

Measures steps a second at each size, on seed 0. The networks do not grow.

    python scripts/benchmark.py sizes
"""

import numpy as np
from support.tables import print_result

from benchmarks.throughput import lane_use, steps_a_second
from benchmarks.workloads import LANDER
from neatgym import Trainer
from neatgym.common.formatting import compact
from neatgym.storage.metrics import Stats

HIDDEN_NODES = (5, 50, 500)
POPULATIONS = (50, 500, 5000, 50_000)
SECONDS = 1.5
NO_GROWTH = {"search": {"max_hidden": 0}}


def measure(label: str, settings: dict[str, object]) -> None:
    trainer = Trainer(LANDER, NO_GROWTH | settings)
    sizes = []

    def is_last(stats: Stats) -> bool:
        sizes.append(stats.connections)
        return stats.search_seconds >= SECONDS

    rate = steps_a_second(trainer, is_last)
    connections = np.mean(sizes)  # idle nodes may go
    print_result(
        f"{label}, {connections:,.0f} connections",
        f"{compact(rate)}/s, {compact(rate * connections)} connections/s, "
        f"lanes {lane_use(trainer):.0%} full",
    )


def run(seeds: range) -> None:
    for nodes in HIDDEN_NODES:
        measure(f"{nodes} hidden nodes", {"regions": [{"name": "hidden", "nodes": nodes}]})
    for size in POPULATIONS:
        measure(f"population {size:,}", {"population": {"size": size}})
