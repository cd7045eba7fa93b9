"""Times translated environments against the Gymnasium engine, for docs/benchmarks.md.

    python scripts/own_environments.py [ENV ...] [--seconds S] [--workers N]

With no ENV, it takes the examples in envs/, Gymnasium's toy text, and its classic control under a
wrapper. That takes under 4 minutes on 2 idle cores.

A rate is that of whole generations (episodes, validation and reproduction), in a run with default
settings. Both engines are timed over the first S seconds. A run starts with small generations,
whose fixed costs weigh on the compiled engine, so that is also timed over the next 2 S seconds.
Compiling is translation, machine code and the trial against Python, in a new process: first with
only neatgym's own kernels cached, and then again.
"""

import argparse
import contextlib
import functools
import itertools
import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.throughput import steps_a_second
from benchmarks.wrapped import wrapped
from support.paths import ENVS
from support.processes import in_fresh_process
from support.tables import print_header, print_row

from neatgym import InputError, Trainer
from neatgym.common.formatting import compact
from neatgym.environment.environment import Environment
from neatgym.environment.factory import EnvLike
from neatgym.rollout.compiled.translated_engine import TranslatedEngine
from neatgym.rollout.engines import open_engines
from neatgym.rollout.gymnasium.pools import core_count
from neatgym.storage.metrics import Stats

TOY_TEXT = ("FrozenLake-v1", "CliffWalking-v1", "Taxi-v4", "Blackjack-v1")
CLASSIC_CONTROL = (
    "CartPole-v1",
    "Pendulum-v1",
    "Acrobot-v1",
    "MountainCar-v0",
    "MountainCarContinuous-v0",
)
HEADER = ("Environment", "Gymnasium", "Compiled", "Compiled, later", "First compile", "Cached")


def own_environments() -> dict[str, EnvLike]:
    examples = sorted(ENVS.glob("*.py"))
    return {
        **{f"envs/{path.name}": str(path) for path in examples},
        **{env_id: env_id for env_id in TOY_TEXT},
        **{f"{name}, wrapped": functools.partial(wrapped, name) for name in CLASSIC_CONTROL},
    }


class Compilation(NamedTuple):
    seconds: float
    refusal: str


def compile_once(env: EnvLike) -> Compilation:
    environment = Environment.open(env)
    with contextlib.closing(open_engines(environment, engine="gymnasium", workers=1)) as engines:
        started = time.perf_counter()
        try:
            TranslatedEngine(environment, engines.real, 1).close()
        except InputError as refusal:
            return Compilation(time.perf_counter() - started, str(refusal))
        return Compilation(time.perf_counter() - started, "")


def rates(env: EnvLike, engine: str, ends: list[float], workers: int) -> list[float]:
    """Up to each end from the one before. If a run goes over to Python, that time counts too."""
    marks = [(0, 0.0)]

    def is_last(stats: Stats) -> bool:
        if stats.search_seconds >= ends[len(marks) - 1]:
            marks.append((stats.env_steps, stats.search_seconds))
        return len(marks) > len(ends)

    steps_a_second(Trainer(env, engine=engine, workers=workers), is_last)
    return [(b[0] - a[0]) / (b[1] - a[1]) for a, b in itertools.pairwise(marks)]


def measure(env: EnvLike, seconds: float, workers: int) -> tuple[Compilation, float, list[float]]:
    again = compile_once(env)
    (plain,) = rates(env, "gymnasium", [seconds], workers)
    return again, plain, rates(env, "compiled", [seconds, 3 * seconds], workers)


def compile_own_kernels() -> None:
    """On a task that is not timed."""
    rates("FrozenLake8x8-v1", "compiled", [0.1], 1)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("envs", nargs="*", metavar="ENV", help="an id, file.py or file.py:name")
    parser.add_argument("--seconds", type=float, default=2.0)
    parser.add_argument("--workers", type=int, default=core_count())
    args = parser.parse_args()
    envs = {Path(env).name: env for env in args.envs} or own_environments()
    ratios = []
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(NUMBA_CACHE_DIR=cache, PYGAME_HIDE_SUPPORT_PROMPT="1")
        in_fresh_process(compile_own_kernels)
        print(f"Steps a second with {args.workers} workers")
        print_header(HEADER)
        for name, env in envs.items():
            first = in_fresh_process(compile_once, env)
            if first.refusal:
                print_row([name, "", first.refusal, "", f"{first.seconds:.1f} s", ""])
                continue
            again, plain, compiled = in_fresh_process(measure, env, args.seconds, args.workers)
            ratios.append([rate / plain for rate in compiled])
            speeds = (f"{compact(rate)} ({rate / plain:,.0f}×)" for rate in compiled)
            times = (f"{first.seconds:.1f} s", f"{again.seconds:.2f} s")
            print_row([name, compact(plain), *speeds, *times])
    print(f"\n{len(ratios)} of {len(envs)} compile.")
    for name, column in zip(HEADER[2:], zip(*ratios)):
        print(f"{name}: median {statistics.median(column):,.0f}×, least {min(column):,.0f}×.")


if __name__ == "__main__":
    main()
