"""Compiled lander, with networks and populations that nothing was tuned to.

Measures steps a second at each size, on seed 0.

    python scripts/benchmark.py sizes
"""

from support.tables import print_result

from benchmarks.throughput import lane_use, steps_a_second
from benchmarks.workloads import LANDER, LANDER_INPUTS, LANDER_OUTPUTS
from neatgym import Trainer
from neatgym.common.formatting import compact
from neatgym.config import Settings

HIDDEN_NODES = (5, 50, 500)
POPULATIONS = (50, 500, 5000, 50_000)
SECONDS = 1.5


def measure(settings: Settings) -> tuple[float, float]:
    """Steps a second, and the share of lanes in use."""
    trainer = Trainer(LANDER, settings)
    rate = steps_a_second(trainer, lambda stats: stats.search_seconds >= SECONDS)
    return rate, lane_use(trainer)


def run(seeds: range) -> None:
    for nodes in HIDDEN_NODES:
        rate, lanes = measure({"regions": [{"name": "hidden", "nodes": nodes}]})
        connections = LANDER_INPUTS * LANDER_OUTPUTS + nodes * (LANDER_INPUTS + LANDER_OUTPUTS)
        print_result(
            f"{nodes} hidden nodes, {connections} connections",
            f"{compact(rate)}/s, {compact(rate * connections)} connections/s, "
            f"lanes {lanes:.0%} full",
        )
    for size in POPULATIONS:
        rate, lanes = measure({"population": {"size": size}})
        print_result(f"population {size:,}", f"{compact(rate)}/s, lanes {lanes:.0%} full")
