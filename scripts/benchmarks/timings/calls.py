"""For each size, the first call in a new process, and the median of later ones.

Measures every public Python call.

    python scripts/timings.py calls
"""

from pathlib import Path
from typing import NamedTuple

from support.processes import run_python

from benchmarks.timings.inputs import in_both_sizes, print_times


class Call(NamedTuple):
    setup: str  # is not timed
    statement: str


TIMER = Path(__file__).resolve().with_name("time_statement.py")
GENOME = """
import numpy as np
from neatgym import *
p = NeatPolicy.load('{champion}')
g = p.genome
d = g.to_dict()
x = np.ones(({batch}, g.n_inputs), 'f4')
"""
NEW_POPULATION = "Population(8, 4, dict(population=dict(size={size})))"
POPULATION = f"""
import numpy as np
from neatgym import *
p = {NEW_POPULATION}
f = np.arange(len(p)) % 97
"""
CALLS = [
    Call("", "from neatgym import Trainer"),
    Call("from neatgym import Config", "Config.load('{run}/config.toml')"),
    Call("from neatgym import NeatPolicy", "NeatPolicy.load('{champion}')"),
    Call(GENOME, "p.save('a.json')"),
    Call(GENOME, "p.predict(x)"),
    Call(GENOME, "NeatPolicy.from_genome(g, p.env.id)"),
    Call(GENOME, "evaluate(p, episodes={episodes})"),
    Call(GENOME + "from neatgym.pruning import prune", "prune(p, episodes=100)"),
    Call("from neatgym.pruning import prune", "prune('walker.json', episodes=100)"),
    Call(GENOME, "p._repr_svg_()"),  # what a notebook shows
    Call(GENOME, "g.activate(x)"),
    Call(GENOME, "g.to_dict()"),
    Call(GENOME, "Genome.from_dict(d)"),
    Call(GENOME, "g.mutated()"),
    Call("from neatgym import Population", NEW_POPULATION),
    Call(POPULATION, "p.ask().activate(np.ones((64, 8)))"),
    Call(POPULATION, "p.tell(f)"),
    Call(POPULATION, "list(p.genomes)"),
    Call(POPULATION, "p.save('a.zip')"),
    Call(POPULATION + "p.save('a.zip')", "Population.load('a.zip')"),
    Call(
        "from neatgym import Trainer", "Trainer('CartPole-v1', dict(population=dict(size={size})))"
    ),
    Call("from neatgym import Trainer", "Trainer.resume('{run}')"),
    Call("from neatgym.viz import plots", "plots.load_history('{run}')"),
]


def run() -> None:
    timer = TIMER.read_text(encoding="utf-8")
    for call in CALLS:
        times = []
        for setup, statement in in_both_sizes(call.setup, call.statement):
            # With -c, this folder stays off the module path.
            output = run_python("-c", timer, setup, statement).output
            times.extend(map(float, output.split()))
        print_times(call.statement, times)
