"""Whole processes: small with an empty cache, then the median of three for each size.

Measures every command of `neatgym`.

    python scripts/timings.py commands
"""

import shutil
import tempfile
from statistics import median

from support.processes import run_neatgym

from benchmarks.timings.inputs import in_both_sizes, print_times

REPEATS = 3
COMMANDS = [
    "--help",
    "list",
    "train CartPole-v1",
    "train LunarLander-v3",
    "check racing.py",
    "train racing.py",
    "train CartPole-v1 --set population.size={size}",
    "resume {run}",
    "eval {champion} --episodes {episodes}",
    "show {champion}",
    "show {champion} --out a.svg",
    "export {champion} --out a.py",
    "export {champion} --out a.dot",
    "export {champion} --out a.onnx",
    "replay {champion} --video a.gif",
    "replay {champion} --video a.mp4 --network",
    "report {run}",
    "compare CartPole-v1 --algos neat,a2c --seeds 1 --steps 2000 --out versus",
    "versus small.json versus/a2c-seed0 --algo a2c",
]


def seconds_of(line: str, cache: str | None = None) -> float:
    if line.startswith("compare"):  # or it would reuse its finished runs
        shutil.rmtree("versus", ignore_errors=True)
    return run_neatgym(*line.split(), cache=cache).seconds


def run() -> None:
    for template in COMMANDS:
        lines = [line for (line,) in in_both_sizes(template)]
        with tempfile.TemporaryDirectory() as empty_cache:
            times = [seconds_of(lines[0], empty_cache)]
        for line in lines:
            times.append(median(seconds_of(line) for _ in range(REPEATS)))
        print_times(template, times)
