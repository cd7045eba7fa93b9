"""Runs every method on every seed, one run at a time, and keeps each as it finishes."""

import contextlib
import functools
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import neatgym
from neatgym.baselines.evaluator import Evaluator
from neatgym.baselines.folder import ComparisonFolder
from neatgym.baselines.generators import keeping_globals
from neatgym.baselines.identity import ChangeDetector, identify
from neatgym.baselines.method import Method
from neatgym.baselines.monitor import Monitor
from neatgym.baselines.neat_method import NeatMethod, own_config
from neatgym.baselines.progress import Progress
from neatgym.baselines.results import Comparison
from neatgym.baselines.sb3_method import Sb3Method
from neatgym.baselines.spec import ComparisonSpec, Run, arguments_text
from neatgym.environment.environment import Environment
from neatgym.environment.factory import Arguments, EnvLike
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError, whole_number
from neatgym.rollout.engines import Engines, open_engines
from neatgym.rollout.gymnasium.pools import core_count
from neatgym.storage.comparison_file import EnvIdentity, StoredRun, write_run
from neatgym.storage.run_folder import folder_name, locked
from neatgym.training.start import settings_for

DEFAULT_SECONDS = 60.0
_MAX_SEEDS = 10_000
Overrides = Mapping[str, Mapping[str, object]]


def compare(
    env: EnvLike,
    algos: str | Sequence[str] = ("neat", "ppo"),
    seeds: int = 3,
    seconds: float | None = None,
    steps: float | None = None,
    out: str | os.PathLike | None = None,
    workers: int | None = None,
    episodes: int = 100,
    overrides: Overrides | None = None,
    env_kwargs: Arguments | None = None,
    progress: bool = False,
) -> Comparison:
    """Train each algorithm on several seeds under one budget, and test all alike.

    Args:
        env: An id, `module:name`, `file.py`, or a function that makes an environment.
        algos: Any of neat, ppo, a2c, dqn, sac and td3, as a list or with commas.
        seeds: The number of runs for each method. Their seeds count from 0.
        seconds: For each run, with validation; 60 if neither this nor `steps` is given.
        steps: For each run, with validation.
        out: Keeps the runs, models and results. Calling again goes on where it stopped.
            By default a folder in runs/, named after the environment and the budget.
        workers: Cores for each run; all by default.
        episodes: Of the test.
        overrides: Settings by algorithm, such as {"ppo": {"n_steps": 64}}.
        env_kwargs: Passed to the environment.
        progress: Show progress on standard error.

    Returns:
        Every run, with their statistics as data and as a table.

    Raises:
        InputError: Before any training, if an argument is impossible, `out` holds runs of another
            environment, budget or settings, or a file that `compare` did not write is in the way.
        RunError: The environment raised, or its rewards were not finite.
    """
    overrides = overrides or {}
    names = _algorithm_names(algos, overrides)
    count = whole_number("seeds", seeds, 1, _MAX_SEEDS)
    settings = own_config(overrides.get("neat", {})).env
    with keeping_globals():
        environment = Environment.open(env, env_kwargs, settings.max_steps)
        if environment.factory.is_ready:
            raise InputError("compare needs an id, or a function that makes a single environment.")
        given = {
            "env": environment.name,
            "env_kwargs": arguments_text(EnvRecord.of(environment)),
            "seconds": DEFAULT_SECONDS if seconds is None and steps is None else seconds,
            "steps": steps,
            "workers": core_count() if workers is None else workers,
            "episodes": episodes,
            "threshold": environment.threshold,
        }
        spec = ComparisonSpec.parse(given, "compare")
        with contextlib.ExitStack() as stack:
            engines = open_engines(
                environment, settings=settings, workers=1, for_search="neat" in names
            )
            stack.callback(engines.close)
            methods = _methods(engines, names, overrides)
            evaluator = Evaluator(environment, engines.real.habits)
            identity = identify(engines)
            detector = ChangeDetector(engines, evaluator, identity)
            path = _default_folder(environment, spec, detector) if out is None else Path(out)
            stack.enter_context(locked(path))
            folder = ComparisonFolder(path)
            finished = folder.finished_runs()
            detector.require_same(finished)
            engines.close()
            runner = _Runner(spec, methods, evaluator, identity=identity, folder=folder)
            return runner.run(finished, count, progress)


def _algorithm_names(algos: str | Sequence[str], overrides: Overrides) -> list[str]:
    listed = algos.split(",") if isinstance(algos, str) else algos
    names = list(dict.fromkeys(name.strip().lower() for name in listed if name.strip()))
    if not names:
        raise InputError("Name at least one algorithm.")
    for name, values in overrides.items():
        if name not in names or not isinstance(values, Mapping):
            raise InputError(
                f"A setting is ALGO.KEY=VALUE for one of {', '.join(names)}, not {name!r}."
            )
    return names


def _methods(engines: Engines, names: list[str], overrides: Overrides) -> list[Method]:
    methods: list[Method] = []
    masks = bool(engines.real.habits.masks)
    neat = settings_for(engines.environment, own_config(overrides.get("neat", {})), recipe=True)
    for name in names:
        own = overrides.get(name, {})
        if name == "neat":
            for engine in dict.fromkeys((engines.search.name, engines.real.name)):
                methods.append(NeatMethod(engines.environment, engine, own))
        else:
            methods.append(Sb3Method(engines.environment, name, own, masks, neat.network.recurrent))
    return methods


def _default_folder(
    environment: Environment, spec: ComparisonSpec, detector: ChangeDetector
) -> Path:
    budget = f"{spec.seconds:g}s" if spec.seconds else f"{spec.steps}steps"
    path = Path("runs", folder_name(f"compare-{environment.name}-{budget}"))
    # Up to 0.2.0, the folder was named after the function that makes the environment.
    older = Path("runs", folder_name(f"compare-{environment.factory.name}-{budget}"))
    if older.is_dir() and not path.exists():
        with contextlib.suppress(InputError):
            finished = ComparisonFolder(older).finished_runs()
            detector.require_same(finished)
            return older if finished else path
    return path


class _Runner:
    """Does the runs that a locked folder lacks."""

    def __init__(
        self,
        spec: ComparisonSpec,
        methods: list[Method],
        evaluator: Evaluator,
        *,
        identity: EnvIdentity,
        folder: ComparisonFolder,
    ) -> None:
        self._spec = spec
        self._methods = {method.name: method for method in methods}
        self._evaluator = evaluator
        self._identity = identity
        self._folder = folder

    def run(self, finished: dict[Path, StoredRun], seeds: int, show: bool) -> Comparison:
        folder = self._folder
        runs = self._reusable_runs(finished)
        wanted = [(name, seed) for seed in range(seeds) for name in self._methods]
        pending = [key for key in wanted if folder.record(*key) not in runs]
        folder.require_room_for_results()
        for key in pending:
            folder.require_room_for(folder.record(*key))
        progress = Progress(show, [name for name, _ in pending])
        with progress.shown(self._spec, total=len(wanted)):
            for name, seed in pending:
                runs[folder.record(name, seed)] = self._do(self._methods[name], seed, progress)
        comparison = Comparison(
            spec=self._spec,
            runs={
                name: [runs[folder.record(name, seed)] for seed in range(seeds)]
                for name in self._methods
            },
            origins={name: method.origin for name, method in self._methods.items()},
            folder=folder.path,
        )
        folder.write_results(comparison)
        return comparison

    def _do(self, method: Method, seed: int, progress: Progress) -> Run:
        started = time.perf_counter()
        record = self._folder.record(method.name, seed)
        on_progress = functools.partial(progress.update, method.name, seed)
        monitor = Monitor(self._evaluator, self._spec, on_progress)
        with self._folder.new_run(record) as run_folder:
            run = monitor.finish(method, seed, method.train(seed, monitor, run_folder))
        stored = StoredRun(
            neatgym=neatgym.__version__,
            spec=self._spec.model_dump(),
            environment=self._identity,
            run=run.model_dump(),
        )
        write_run(record, stored)
        progress.finish(run, time.perf_counter() - started)
        return run

    def _reusable_runs(self, finished: dict[Path, StoredRun]) -> dict[Path, Run]:
        """Those of the methods that are asked for. One under other conditions is refused."""
        runs = {}
        for path, stored in finished.items():
            run = Run.parse(stored.run, str(path))
            if run.method not in self._methods:
                continue
            if stored.neatgym != neatgym.__version__ or stored.environment is None:
                settings = self._methods[run.method].adopt(run.settings, str(path))
                run = run.model_copy(update={"settings": settings})
            if stored.environment is None and self._evaluator.habits.deterministic:
                run = run.model_copy(update={"test_episodes": 1})  # version 1 counted repeats
            runs[path] = run
        for path, run in runs.items():
            changed = self._changes(finished[path], str(path))
            if not changed and run.settings != self._methods[run.method].settings:
                changed = ["settings"]
            if changed:
                raise InputError(
                    f"{path} was run with other {', '.join(changed)}. "
                    "Choose another folder with --out."
                )
        return runs

    def _changes(self, stored: StoredRun, origin: str) -> list[str]:
        old = ComparisonSpec.parse(stored.spec, origin)
        names = ["seconds", "steps", "workers", "episodes"]
        # Version 1 kept a threshold that does not apply to a changed task. It is now ignored.
        if stored.environment is not None or self._spec.threshold is not None:
            names.append("threshold")
        return [name for name in names if getattr(old, name) != getattr(self._spec, name)]
