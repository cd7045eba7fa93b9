"""Runs every method on every seed, one run at a time, and keeps each as it finishes."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import neatgym
from neatgym.baselines.neat_method import NeatMethod
from neatgym.baselines.results import Comparison
from neatgym.baselines.sb3_method import Sb3Method
from neatgym.baselines.terms import Observer, Run, Terms
from neatgym.common.files import read_text, write_text
from neatgym.common.formatting import duration
from neatgym.config import EnvSettings
from neatgym.environment.factory import EnvFactory, EnvFacts, EnvLike
from neatgym.errors import InputError, whole_number
from neatgym.rollout.engine import core_count
from neatgym.rollout.twins import Twin, find_twin
from neatgym.storage.formats import Format
from neatgym.storage.run_folder import folder_name, locked

FORMAT = Format("neatgym-comparison-run")
DEFAULT_SECONDS = 60.0
_MAX_BYTES = 64_000_000
# Only for the first estimate under a budget in steps: typical steps a second.
_ROUGH_RATES = {
    "neat-compiled": 5 * 10**7,
    "neat-gymnasium": 40_000,
    "ppo": 3000,
    "a2c": 4000,
    "dqn": 500,
}


def _methods(facts: EnvFacts, algos: Sequence[str], overrides: Mapping[str, Any]) -> list:
    """Making a method checks it, so that nothing is refused after training has begun."""
    for name, values in overrides.items():
        if name not in algos or not isinstance(values, Mapping):
            raise InputError(
                f"A setting is ALGO.KEY=VALUE for one of {', '.join(algos)}, not {name!r}."
            )
    methods: list = []
    for name in algos:
        own = dict(overrides.get(name, {}))
        if name != "neat":
            methods.append(Sb3Method(facts, name, own))
            continue
        engines = ["compiled"] * isinstance(find_twin(facts), Twin) + ["gymnasium"]
        methods += [NeatMethod(facts, engine, own) for engine in engines]
    return methods


def _finished(path: Path, terms: Terms, method: Any) -> Run | None:
    if not path.exists():
        return None
    document = FORMAT.load(read_text(path, _MAX_BYTES), str(path))
    run = Run.parse(document.get("run"), str(path))
    old = Terms.parse(document.get("terms"), str(path))
    if isinstance(method, NeatMethod) and document.get("neatgym") != neatgym.__version__:
        run = method.take_up(run, str(path))
    if old != terms or run.settings != method.settings:
        changed = [name for name, value in terms if getattr(old, name) != value] or ["settings"]
        raise InputError(
            f"{path} was run with other {', '.join(changed)}. Choose another folder with --out."
        )
    return run


def _keep(path: Path, terms: Terms, run: Run) -> None:
    head = FORMAT.header() | {"neatgym": neatgym.__version__}
    write_text(path, json.dumps(head | {"terms": terms.model_dump(), "run": run.model_dump()}))


@contextlib.contextmanager
def _progress(wanted: bool, total: int) -> Iterator[Callable[[str, float], None]]:
    """Yields a function that takes a run's name and how many runs are done, in fractions."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda name, done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=1e6,
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda name, done: bar.update(task, description=name, completed=done)


def compare(
    env: EnvLike,
    algos: str | Sequence[str] = ("neat", "ppo"),
    seeds: int = 3,
    seconds: float | None = None,
    steps: float | None = None,
    out: str | os.PathLike | None = None,
    workers: int | None = None,
    episodes: int = 100,
    overrides: Mapping[str, Any] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    progress: bool = False,
) -> Comparison:
    """Train each algorithm on seeds 0 to `seeds` - 1 under one budget, and test all alike.

    Args:
        algos: Any of neat, ppo, a2c, dqn, sac and td3.
        seconds: For each run; 60 if neither this nor `steps` is given.
        out: Keeps the runs, models and results. Calling again goes on where it stopped.
        workers: Cores for each run; all by default.
        episodes: Of the test.
        overrides: Settings by algorithm, such as {"ppo": {"n_steps": 64}}.
    """
    listed = algos.split(",") if isinstance(algos, str) else algos
    names = list(dict.fromkeys(name.strip().lower() for name in listed if name.strip()))
    if not names:
        raise InputError("Name at least one algorithm.")
    facts = EnvFactory.resolve(env, env_kwargs).inspect(EnvSettings().max_steps)
    if facts.source.is_live:
        raise InputError("compare needs an id, or a function that makes a single environment.")
    given = {
        "env": facts.source.name,
        "env_kwargs": json.dumps(facts.source.kwargs, sort_keys=True, default=repr),
        "seconds": DEFAULT_SECONDS if seconds is None and steps is None else seconds,
        "steps": steps,
        "workers": core_count() if workers is None else workers,
        "episodes": episodes,
        "threshold": facts.threshold,
    }
    terms, count = Terms.parse(given, "compare"), whole_number("seeds", seeds, 1, 10_000)
    methods = _methods(facts, names, overrides or {})
    budget = f"{terms.seconds:g}s" if terms.seconds else f"{terms.steps}steps"
    folder = (
        Path("runs", folder_name(f"compare-{terms.env}-{budget}")) if out is None else Path(out)
    )

    def say(text: str) -> None:
        if progress:
            print(text, file=sys.stderr, flush=True)

    with locked(folder):
        records = {
            (m, seed): folder / f"{m.name}-seed{seed}.json"
            for seed in range(count)
            for m in methods
        }
        runs: dict = {key: _finished(path, terms, key[0]) for key, path in records.items()}
        pending = [key for key, run in runs.items() if run is None]
        rates = [_ROUGH_RATES.get(method.name, 80) for method, _ in pending]
        estimate = sum(1 / terms.share(rate, 1.0) for rate in rates)
        say(
            f"{len(pending)} of {len(runs)} runs to do: "
            f"about {duration(estimate)} of training, and then some for scoring."
        )
        with _progress(progress, len(pending)) as show:
            for done, (method, seed) in enumerate(pending):
                name, started = f"{method.name}, seed {seed}", time.perf_counter()
                observer = Observer(facts, terms, lambda share: show(name, done + share))  # noqa: B023
                path = records[method, seed]
                runs[method, seed] = run = method.run(seed, observer, path.with_suffix(""))
                _keep(path, terms, run)
                say(
                    f"[{done + 1}/{len(pending)}] {name}: {run.score:,.1f}, "
                    f"after {duration(time.perf_counter() - started)}"
                )
        by_method = {m.name: [runs[m, seed] for seed in range(count)] for m in methods}
        comparison = Comparison(terms, by_method, {m.name: m.origin for m in methods}, folder)
        _write_results(comparison)
    return comparison


def _write_results(comparison: Comparison) -> None:
    from neatgym.baselines.page import write_comparison

    write_text(comparison.folder / "comparison.json", json.dumps(comparison.to_dict(), indent=1))
    write_text(comparison.folder / "comparison.csv", comparison.to_csv())
    write_comparison(comparison, comparison.folder / "comparison.html")
