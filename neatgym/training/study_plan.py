"""What all seeds of a study share, and the checks that keep it the same from call to call."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from neatgym.config import Config, Settings
from neatgym.environment.environment import Environment
from neatgym.environment.factory import Arguments, EnvLike
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.rollout.engines import open_engines
from neatgym.storage.env_format import record_to_data
from neatgym.storage.run_folder import STUDY, RunFolder
from neatgym.storage.study_file import ANCESTOR, StoredStudy, read_study
from neatgym.training.budget import Target, revised_budget, target_of
from neatgym.training.resume import require_same_search, restore_run
from neatgym.training.start import require_trainable, settings_for
from neatgym.training.study_results import read_run


@dataclass(frozen=True)
class Plan:
    """`settings` are the user's own. `functions` holds `fitness` and `behaviour`, if given."""

    environment: Environment
    settings: Config
    recipe: bool
    engine: str
    ancestor: NeatPolicy | None
    functions: dict[str, Callable]
    seeds: list[int]

    @classmethod
    def stored_in(
        cls,
        folder: Path,
        env: EnvLike | None,
        env_kwargs: Arguments | None,
        changes: Settings,
        functions: dict[str, Callable],
    ) -> Self:
        stored = read_study(folder)
        if stored is None:
            raise InputError(f"There is no study to resume in {folder}: it has no {STUDY}.")
        settings = Config.parse(stored.settings, str(folder / STUDY)).updated(changes)
        return cls(
            environment=stored.record(folder).open(env, env_kwargs, settings.env.max_steps),
            settings=settings,
            recipe=stored.recipe,
            engine=stored.engine,
            ancestor=NeatPolicy.load(folder / ANCESTOR) if stored.has_ancestor else None,
            functions=functions,
            seeds=stored.seeds,
        )

    @property
    def config(self) -> Config:
        """Every setting, with the recipe's."""
        return settings_for(self.environment, self.settings, self.recipe)

    @property
    def target(self) -> float | None:
        return target_of(self.config.budget, self.environment.threshold)

    def with_budget(
        self, generations: int | None, seconds: float | None, steps: float | None, target: Target
    ) -> Self:
        budget = revised_budget(self.config.budget, generations, seconds, steps, target)
        return replace(self, settings=self.settings.updated({"budget": budget.model_dump()}))

    def to_stored(self, workers: int) -> StoredStudy:
        return StoredStudy(
            env=record_to_data(EnvRecord.of(self.environment)),
            settings=self.settings.model_dump(mode="json", exclude_unset=True),
            recipe=self.recipe,
            engine=self.engine,
            has_ancestor=self.ancestor is not None,
            functions=sorted(self.functions),
            target=self.target,
            workers=workers,
            seeds=self.seeds,
            finished=[],
        )

    def require_portable(self) -> None:
        """Refuse an environment that another process cannot play as this one does."""
        environment = self.environment
        if environment.factory.is_ready:
            raise InputError(
                "Seeds cannot share a ready-made or vector environment. Give an id, or a function "
                "that makes one."
            )
        require_trainable(environment)
        if environment.is_builtin:
            return
        engines = open_engines(environment, engine="gymnasium", settings=self.config.env, workers=1)
        with contextlib.closing(engines):
            if engines.why_no_workers:
                raise InputError(
                    f"Seeds train in other processes, which cannot play {environment.name}: "
                    f"{engines.why_no_workers}. Train one seed at a time."
                )

    def require_same(self, folder: Path, stored: StoredStudy, begun: list[Path]) -> Config:
        """Refuse to mix seeds of this plan with the runs `begun`. Returns the stored settings."""
        record = stored.record(folder)
        for what, old, new in (
            ("environment", record.id, self.environment.name),
            ("engine", stored.engine, self.engine),
            ("use of recipes", stored.recipe, self.recipe),
            ("functions", stored.functions, sorted(self.functions)),
        ):
            if old != new:
                raise _changed(folder, f"its {what} would change from {old!r} to {new!r}")
        record.require_same(self.environment)
        ancestor = NeatPolicy.load(folder / ANCESTOR) if stored.has_ancestor else None
        if not _is_same_agent(ancestor, self.ancestor):
            raise _changed(folder, "its seeds would not all start from the same agent")
        own = Config.parse(stored.settings, str(folder / STUDY))
        before = settings_for(self.environment, own, self.recipe)
        require_same_search(before, self.config)
        self._require_budget_fits(folder, before, stored.target, begun)
        # The environment's code is known by the episodes that a run has recorded.
        restore_run(
            RunFolder(begun[0]),
            self.environment.factory,  # type: ignore[arg-type]
            env_kwargs=None,
            changes=None,
            workers=1,
            cluster=None,
            custom_fitness="fitness" in self.functions,
            behaviour=self.functions.get("behaviour"),
        ).engines.close()
        return before

    def _require_budget_fits(
        self, folder: Path, before: Config, old_target: float | None, begun: list[Path]
    ) -> None:
        """A seed cannot give back what it has spent."""
        if self.target is not None and (old_target is None or self.target < old_target):
            raise _changed(folder, f"its seeds may have trained past the target {self.target:g}")
        for unit in ("generations", "steps", "seconds"):
            limit = getattr(self.config.budget, unit) or math.inf
            if limit >= (getattr(before.budget, unit) or math.inf):
                continue
            for path in begun:
                if read_run(path).spent[unit] > limit:
                    raise _changed(folder, f"{path.name} is already past {limit:g} {unit}")


def _is_same_agent(first: NeatPolicy | None, second: NeatPolicy | None) -> bool:
    if first is None or second is None:
        return first is second
    same_scaling = np.array_equal(first.preprocessor.table, second.preprocessor.table)
    return same_scaling and first.genome == second.genome


def _changed(folder: Path, reason: str) -> InputError:
    return InputError(
        f"The study in {folder} cannot go on in this way: {reason}. Give it what it had before, "
        "or choose another folder."
    )
