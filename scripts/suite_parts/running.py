"""Plays the runs that a folder of results lacks."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from support.processes import executor

from suite_parts.curves import Curve, networks_of
from suite_parts.layers import Layers
from suite_parts.methods import ars, cma_es, neat_python, own
from suite_parts.problems import Problem, open_task
from suite_parts.results import Results, Run
from suite_parts.tasks import Task

Search = Callable[[Problem, Curve], None]
OWN = "neatgym"
PEERS: dict[str, Search] = {
    "cma-linear": cma_es.search,
    "cma-hidden": partial(cma_es.search, n_hidden=cma_es.HIDDEN_NODES),
    "ars": ars.search,
    "neat-python": neat_python.search,
}


class Method(NamedTuple):
    """A peer, by its name, or else neatgym with these settings."""

    label: str
    settings: dict[str, object]

    @property
    def search(self) -> Search:
        return PEERS.get(self.label) or partial(own.search, settings=self.settings)


def run_once(problem: Problem, search: Search) -> Run:
    started = time.perf_counter()
    curve = Curve(problem)
    layers = Layers(problem.n_inputs, problem.n_outputs)
    blank = layers.networks(np.zeros(layers.size))
    search(problem, curve)
    points = curve.points()
    hidden_nodes, connections = networks_of(curve.answer or blank).sizes()
    return Run(
        curve=points,
        blank_score=problem.score(blank),
        spent=problem.spent,
        seconds=round(time.perf_counter() - started, 2),
        hidden_nodes=int(hidden_nodes[0]),
        connections=int(connections[0]),
    )


def _complete(task: Task, method: Method, seeds: range, folder: Path) -> None:
    results = Results(task.name, task.half, task.budget, method.label, method.settings)
    results.add_saved_runs(folder)
    missing = [seed for seed in seeds if seed not in results.runs]
    if not missing:
        return
    with open_task(task) as problem_for:
        for seed in missing:
            results.runs[seed] = run_once(problem_for(seed), method.search)
            results.save(folder)
    seconds = sum(results.runs[seed].seconds for seed in missing)
    print(f"{task.name}, {method.label}: {len(missing)} runs in {seconds:.1f} s", flush=True)


def run_missing(
    tasks: Sequence[Task], methods: Sequence[Method], seeds: range, folder: Path, workers: int
) -> None:
    jobs = [(task, method, seeds, folder) for task in tasks for method in methods]
    if workers == 1:
        for job in jobs:
            _complete(*job)
        return
    with executor(workers) as pool:
        for future in [pool.submit(_complete, *job) for job in jobs]:
            future.result()
