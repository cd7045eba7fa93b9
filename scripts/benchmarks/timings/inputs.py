"""The small and the large inputs of the timings, and the rows that show their times.

Small is CartPole as shipped. Large is a lander with 500 hidden nodes and 6,032 connections, a
population of 50,000, a batch of 100,000, a run of 5,000 generations, or 1,000 episodes.
"""

import shutil
from collections.abc import Iterable
from typing import NamedTuple

from shipped_agents.plans import file_of
from support.paths import ENVS
from support.tables import print_row

from benchmarks.workloads import CARTPOLE, LANDER, ONE_ROUND
from neatgym import NeatPolicy, Trainer


class Size(NamedTuple):
    """What replaces each name in braces in a command or a call."""

    champion: str
    run: str
    episodes: int
    size: int  # of the population
    batch: int


SMALL = Size(champion="small.json", run="short", episodes=100, size=150, batch=1)
LARGE = Size(champion="large.json", run="long", episodes=1000, size=50_000, batch=100_000)
RUN_GENERATIONS = {SMALL.run: 5, LARGE.run: 5000}
WIDE_NETWORK = {"regions": [{"name": "hidden", "nodes": 500}], "population": {"size": 10}}
MILLISECOND = 1e-3
MICROSECOND = 1e-6


def write_inputs() -> None:
    """Write the champions, an environment and the runs into the working folder."""
    NeatPolicy.load(file_of(CARTPOLE)).save(SMALL.champion)
    shutil.copy(file_of("BipedalWalker-v3"), "walker.json")
    shutil.copy(ENVS / "racing.py", ".")
    wide = Trainer(LANDER, WIDE_NETWORK).population.genomes[1]  # a champion would be pruned
    NeatPolicy.from_genome(wide, LANDER).save(LARGE.champion)
    for folder, generations in RUN_GENERATIONS.items():
        Trainer(CARTPOLE, ONE_ROUND, out=folder).train(generations, target=None)


def in_both_sizes(*templates: str) -> list[list[str]]:
    """The texts for the small size and, if they differ, for the large one."""
    small = [template.format(**SMALL._asdict()) for template in templates]
    large = [template.format(**LARGE._asdict()) for template in templates]
    return [small] if small == large else [small, large]


def _time_text(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.3g} s"
    if seconds >= MILLISECOND:
        return f"{seconds / MILLISECOND:.3g} ms"
    return f"{seconds / MICROSECOND:.3g} µs"


def print_times(template: str, seconds: Iterable[float]) -> None:
    print_row([f"`{template}`", *map(_time_text, seconds)])
