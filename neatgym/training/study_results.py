"""What runs have come to, read from their folders, and the statistics over a folder of seeds."""

import math
import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from neatgym.common.formatting import compact, counted, duration, score
from neatgym.common.scores import Scores, finite_or_none
from neatgym.common.statistics import Cost, median
from neatgym.common.verdicts import median_text
from neatgym.config import Config
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError
from neatgym.policy.names import printable
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.storage.run_folder import CHAMPION, CHECKPOINT, RunFolder
from neatgym.storage.study_file import read_study, seed_folder
from neatgym.training.budget import target_of
from neatgym.training.checkpoint import load_checkpoint
from neatgym.training.result import is_solved
from neatgym.training.resume import MAY_CHANGE, dotted_settings
from neatgym.training.solved import SolvedState
from neatgym.training.state import Setup

_COST_FORMATS = {"steps": compact, "seconds": duration}
_MAX_LISTED_SEEDS = 10


@dataclass(frozen=True)
class SavedRun:
    """A run as its folder has it.

    Attributes:
        test: None unless it has finished.
        spent: Its "generations", "steps", and "seconds" of search.
    """

    folder: Path
    setup: Setup
    config: Config
    engine: str
    champion: NeatPolicy | None
    test: Scores | None
    confirmation: SolvedState
    spent: dict[str, float]

    @property
    def seed(self) -> int:
        return self.setup.seed


def read_run(folder: Path, may_have_finished: bool = True) -> SavedRun:
    run = RunFolder(folder)
    state = load_checkpoint(run.checkpoint)
    champion = NeatPolicy.load(run.champion) if run.champion.exists() else None
    return SavedRun(
        folder=folder,
        setup=state.setup,
        config=state.config,
        engine=state.engine,
        champion=champion,
        test=champion.test if champion and may_have_finished else None,
        confirmation=state.progress.solved,
        spent={
            "generations": state.population.generation,
            "steps": state.env_steps,
            "seconds": state.counters.search_seconds,
        },
    )


@dataclass(frozen=True)
class Study:
    """Runs that differ only in their seeds. `print` shows their statistics.

    Attributes:
        seeds: All of them, begun or not.
        runs: Of those that have begun.
        workers: Of each seed, if that is known.
        has_ancestor: They are known to have started from a champion.
        errors: Why seeds failed in the call that returned this, by seed.
    """

    folder: Path
    env: EnvRecord
    target: float | None
    seeds: list[int]
    runs: list[SavedRun]
    workers: int | None = None
    has_ancestor: bool = False
    errors: dict[int, str] = field(default_factory=dict)

    @property
    def scores(self) -> list[float]:
        """Each finished run's mean test return. One that is not finite ranks last."""
        means = [run.test.mean for run in self.runs if run.test]
        return [mean if math.isfinite(mean) else -math.inf for mean in means]

    @property
    def unfinished(self) -> list[int]:
        """The seeds that failed, were stopped, are still going or have not begun."""
        return sorted(set(self.seeds) - {run.seed for run in self.runs if run.test})

    def is_solved(self, run: SavedRun) -> bool:
        return run.test is not None and is_solved(run.confirmation, self.target, run.test)

    def costs(self, unit: str) -> list[Cost]:
        """One for every seed, in "steps" or "seconds"."""
        begun = [Cost(run.spent[unit], self.is_solved(run)) for run in self.runs]
        return begun + [Cost(0, False)] * (len(self.seeds) - len(begun))

    def to_dict(self) -> dict[str, object]:
        """What `neatgym train --seeds --json` prints. docs/studies.md has the keys."""
        middle = median(np.array(self.scores)) if self.scores else None
        ends = [middle.low, middle.high] if middle and middle.level else None
        has_target = self.target is not None
        to_solve = {
            f"{unit}_to_solve": finite_or_none(median(np.array(self._to_solve(unit))).value)
            for unit in _COST_FORMATS
        }
        return {
            "env": self.env.id,
            "folder": str(self.folder),
            "seeds": self.seeds,
            "target": self.target,
            "median": middle and finite_or_none(middle.value),
            "ci": ends and [finite_or_none(end) for end in ends],
            "ci_level": ends and middle and middle.level,
            "solved_share": self._n_solved() / len(self.seeds) if has_target else None,
            **to_solve,
            "unfinished": self.unfinished,
            "errors": {str(seed): error for seed, error in self.errors.items()},
            "runs": [self._run_to_dict(run, run.test) for run in self.runs if run.test],
        }

    def _run_to_dict(self, run: SavedRun, test: Scores) -> dict[str, object]:
        assert run.champion is not None
        hidden, connections = run.champion.genome.size
        scores = test.to_dict()
        return {
            "seed": run.seed,
            "engine": run.engine,
            "solved": self.is_solved(run),
            "generations": run.spent["generations"],
            "env_steps": run.spent["steps"],
            "search_seconds": run.spent["seconds"],
            "champion": str(run.folder / CHAMPION),
            "hidden_nodes": hidden,
            "connections": connections,
            "test_mean": scores["mean"],
            "test_ci": scores["ci"],
        }

    def _n_solved(self) -> int:
        return sum(map(self.is_solved, self.runs))

    def _to_solve(self, unit: str) -> list[float]:
        return [cost.to_solve() for cost in self.costs(unit)]

    def facts(self) -> dict[str, str]:
        """Its statistics as text, by their labels."""
        facts = {"Seeds": f"{len(self.seeds):,}"}
        if unfinished := self.unfinished:
            listed = ", ".join(map(str, unfinished[:_MAX_LISTED_SEEDS]))
            more = " and more" if len(unfinished) > _MAX_LISTED_SEEDS else ""
            facts["Not finished"] = f"{len(unfinished):,} (seed {listed}{more})"
        if len({run.config.budget for run in self.runs if run.test}) > 1:
            facts["Caution"] = "the seeds had different budgets or targets"
        if self.scores:
            facts["Median test score"] = median_text(self.scores, score)
            if unfinished:
                facts["Median test score"] += f" over {counted(len(self.scores), 'finished seed')}"
        if self.target is None:
            return facts
        facts["Solved"] = f"{self._n_solved():,} of {len(self.seeds):,} (target {self.target:g})"
        for unit, show in _COST_FORMATS.items():
            facts[f"Median {unit} to solve"] = median_text(self._to_solve(unit), show)
        return facts

    def __str__(self) -> str:
        rows = {"Environment": printable(self.env.describe()), "Folder": printable(self.folder)}
        rows |= self.facts()
        for seed, error in self.errors.items():
            rows[f"Seed {seed} failed"] = printable(error.splitlines()[-1])
        width = max(map(len, rows))
        return "\n".join(f"{label:{width}}  {text}" for label, text in rows.items())

    def __repr__(self) -> str:
        return f"<Study of {self.env.id}: {counted(len(self.seeds), 'seed')} in {self.folder}>"


def read_seeds(folder: str | os.PathLike) -> Study:
    """Read a study, a single run, or any folder of runs that differ only in their seeds.

    Raises:
        InputError: It is none of those, or a file in it is damaged.
    """
    path = Path(folder)
    if stored := read_study(path):
        runs = [
            read_run(seed_folder(path, seed), seed in stored.finished)
            for seed in stored.seeds
            if os.path.exists(seed_folder(path, seed) / CHECKPOINT)
        ]
        _require_only_seeds_differ(path, runs)
        record = stored.record(path)
        return Study(
            path, record, stored.target, stored.seeds, runs, stored.workers, stored.has_ancestor
        )
    checkpoints = sorted(path.glob(CHECKPOINT)) or sorted(path.glob(f"*/{CHECKPOINT}"))
    if not checkpoints:
        raise InputError(
            f"{folder} is not a run's folder, nor one of runs: it has no {CHECKPOINT}."
        )
    runs = sorted((read_run(file.parent) for file in checkpoints), key=lambda run: run.seed)
    _require_only_seeds_differ(path, runs)
    target = target_of(runs[0].config.budget, _threshold(runs))
    return Study(path, runs[0].setup.env, target, [run.seed for run in runs], runs)


def _threshold(runs: list[SavedRun]) -> float | None:
    """A run records its environment's threshold only by reaching it."""
    for run in runs:
        if run.confirmation.confirmed is not None:
            return run.confirmation.confirmed
    try:
        return runs[0].setup.env.open(None, None).threshold
    except InputError:
        return None


def same_environment(first: Setup, second: Setup) -> bool:
    """As far as two runs' files show. A user's code is known by a few of its episodes."""
    names = [(s.env.describe(), s.env.wrappers, s.env.max_steps) for s in (first, second)]
    one = first.fingerprint
    other = second.fingerprint
    if one and other and one.steps == other.steps and not one.matches(other):
        return False
    return names[0] == names[1]


def _require_only_seeds_differ(folder: Path, runs: list[SavedRun]) -> None:
    settings = [dotted_settings(run.config) for run in runs]
    for previous, run, old, new in zip(runs, runs[1:], settings, settings[1:]):
        changed = [n for n in old if old[n] != new.get(n) and not n.startswith(MAY_CHANGE)]
        if not same_environment(previous.setup, run.setup):
            fault = "differ in their environment"
        elif changed:
            fault = f"differ in {changed[0]}"
        elif previous.seed == run.seed:
            fault = "have the same seed"
        else:
            continue
        raise InputError(
            f"The runs in {folder} are not seeds of one study: {previous.folder.name} and "
            f"{run.folder.name} {fault}. To compare runs, name each of them."
        )
