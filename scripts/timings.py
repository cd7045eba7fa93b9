"""Times every command and every public Python call, cold and warm, on small and large inputs.

python scripts/timings.py [commands] [calls]

Small is CartPole as shipped. Large is a lander with 500 hidden nodes and 6,032 connections, a
population of 50,000, a batch of 100,000, a run of 5,000 generations, or 1,000 episodes.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

AGENTS = Path(__file__).resolve().parents[1] / "agents"
WIDE = {"regions": [{"name": "hidden", "nodes": 500}], "population": {"size": 10}}
ONE_ROUND = {"race": {"schedule": [[1, 2]], "max_effort": 1}}

# Each line is timed with the words of each size in its braces.
SIZES = {
    "small": {"champion": "small.json", "run": "short", "episodes": 100, "size": 150, "batch": 1},
    "large": {
        "champion": "large.json",
        "run": "long",
        "episodes": 1000,
        "size": 50_000,
        "batch": 100_000,
    },
}
COMMANDS = [
    "--help",
    "list",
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
POLICY = "import numpy as np; from neatgym import *; p = NeatPolicy.load('{champion}'); "
GENOME = POLICY + "g = p.genome; d = g.to_dict(); x = np.ones(({batch}, g.n_inputs), 'f4')"
NEW = "Population(8, 4, dict(population=dict(size={size})))"
POPULATION = f"import numpy as np; from neatgym import *; p = {NEW}; f = np.arange(len(p)) % 97"
CALLS = [  # what comes first and is not timed, and the call
    ("", "from neatgym import Trainer"),
    ("from neatgym import Config", "Config.load('{run}/config.toml')"),
    ("from neatgym import NeatPolicy", "NeatPolicy.load('{champion}')"),
    (GENOME, "p.save('a.json')"),
    (GENOME, "p.predict(x)"),
    (GENOME, "NeatPolicy.from_genome(g, p.env.id)"),
    (GENOME, "evaluate(p, episodes={episodes})"),
    (GENOME + "; from neatgym.pruning import prune", "prune(p, episodes=100)"),
    (GENOME, "g.activate(x)"),
    (GENOME, "g.to_dict()"),
    (GENOME, "Genome.from_dict(d)"),
    (GENOME, "g.mutated()"),
    ("from neatgym import Population", NEW),
    (POPULATION, "p.ask().activate(np.ones((64, 8)))"),
    (POPULATION, "p.tell(f)"),
    (POPULATION, "list(p.genomes)"),
    (POPULATION, "p.save('a.zip')"),
    (POPULATION + "; p.save('a.zip')", "Population.load('a.zip')"),
    ("from neatgym import Trainer", "Trainer('CartPole-v1', dict(population=dict(size={size})))"),
    ("from neatgym import Trainer", "Trainer.resume('{run}')"),
    ("from neatgym.viz import plots", "plots.load_history('{run}')"),
]
TIMER = """
import sys, time
exec(sys.argv[1])
seconds, call = [], compile(sys.argv[2], "call", "exec")
while len(seconds) < 2 or (len(seconds) < 200 and sum(seconds) < 0.5):
    started = time.perf_counter()
    exec(call)
    seconds.append(time.perf_counter() - started)
print(seconds[0], sorted(seconds[1:])[(len(seconds) - 1) // 2])
"""


def process(*words, cache=None):
    """The seconds of a whole Python process, and its output."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {})
    started, line = time.perf_counter(), [sys.executable, *map(str, words)]
    done = subprocess.run(line, env=environment, capture_output=True, check=True)
    return time.perf_counter() - started, done.stdout


def command(*words, cache=None):
    return process("-m", "neatgym", *words, cache=cache)


def make_inputs():
    from neatgym import NeatPolicy, Trainer

    NeatPolicy.load(AGENTS / "CartPole-v1.json").save("small.json")
    Trainer("LunarLander-v3", WIDE).train(1).champion.save("large.json")
    for folder, generations in (("short", 5), ("long", 5000)):
        Trainer("CartPole-v1", ONE_ROUND, out=folder, recipe=False).train(generations, target=None)


def in_both_sizes(*texts):
    """The texts for the small size and, if they differ, for the large one."""
    return list(dict.fromkeys(tuple(t.format(**s) for t in texts) for s in SIZES.values()))


def row(name, cells):
    units = ((1, "s"), (1e-3, "ms"), (0, "µs"))
    shown = [
        next(f"{seconds / (size or 1e-6):.3g} {unit}" for size, unit in units if seconds >= size)
        for seconds in cells
    ]
    print(f"| `{name}` | {' | '.join(shown)} |", flush=True)


def commands():
    """Whole processes: small with an empty cache, then the median of three for each size."""

    def seconds(words, cache=None):
        if words[0] == "compare":  # or it would reuse its finished runs
            shutil.rmtree("versus", ignore_errors=True)
        return command(*words, cache=cache)[0]

    for line in COMMANDS:
        sized = [text.split() for (text,) in in_both_sizes(line)]
        with tempfile.TemporaryDirectory() as cache:
            cold = seconds(sized[0], cache)
        row(line, [cold, *(median(seconds(words) for _ in range(3)) for words in sized)])


def calls():
    """For each size, the first call in a new process, and the median of later ones."""
    for before, call in CALLS:
        outputs = [process("-c", TIMER, *texts)[1] for texts in in_both_sizes(before, call)]
        row(call, [float(seconds) for output in outputs for seconds in output.split()])


def main():
    known = {"commands": commands, "calls": calls}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(known), help=", ".join(known))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        parts = parser.parse_args().parts
        make_inputs()
        for name in parts:
            print(f"{name}: {known[name].__doc__}", flush=True)
            known[name]()


if __name__ == "__main__":
    main()
