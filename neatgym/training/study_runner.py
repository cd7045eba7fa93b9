"""Holds a study's folder, and trains the seeds in it that have not finished."""

import contextlib
import os
import sys
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import loky
from loky.process_executor import TerminatedWorkerError

from neatgym.common.formatting import counted
from neatgym.environment.transfer import pack
from neatgym.errors import InputError
from neatgym.storage.run_folder import CHAMPION, CHECKPOINT, RUN_FILES, STUDY, locked
from neatgym.storage.study_file import ANCESTOR, StoredStudy, read_study, seed_folder, write_study
from neatgym.training.signals import Signals
from neatgym.training.study_plan import Plan
from neatgym.training.study_processes import SeedProcesses
from neatgym.training.study_results import Study, read_seeds
from neatgym.training.study_seed import SeedJob


@dataclass(frozen=True)
class StudyRunner:
    """`workers` is for all seeds together."""

    folder: Path
    plan: Plan
    workers: int
    tensorboard: bool
    progress: bool

    def run(self, processes: SeedProcesses) -> Study:
        if any(os.path.exists(self.folder / name) for name in RUN_FILES):
            raise InputError(f"{self.folder} holds a single run. Choose another folder.")
        self.plan.require_portable()
        with Signals(), locked(self.folder), contextlib.closing(processes):
            study = self._begin()
            write_study(self.folder, study)
            errors = self._train(study, processes)
        return replace(read_seeds(self.folder), errors=errors)

    @property
    def _cores(self) -> int:
        """Seeds never share a core, or those that end up alone would get more from a second."""
        return min(self.workers, loky.cpu_count())

    def _having(self, name: str, seeds: list[int]) -> list[int]:
        return [seed for seed in seeds if os.path.exists(seed_folder(self.folder, seed) / name)]

    def _begin(self) -> StoredStudy:
        """The study as it is to go on. One in which no run has begun does not bind."""
        plan = self.plan
        stored = read_study(self.folder)
        known = stored.seeds if stored else []
        if strangers := self._having(CHECKPOINT, sorted(set(plan.seeds) - set(known))):
            path = seed_folder(self.folder, strangers[0])
            raise InputError(
                f"{path} holds a run that is not of this study. Choose another folder."
            )
        begun = self._having(CHECKPOINT, known)
        if stored is None or not begun:
            if plan.ancestor:
                self._keep_ancestor(is_ours=bool(stored and stored.has_ancestor))
            return plan.to_stored(max(self._cores // len(plan.seeds), 1))

        finished = self._having(CHAMPION, sorted(set(begun) & set(stored.finished)))
        folders = [seed_folder(self.folder, seed) for seed in dict.fromkeys(finished + begun)]
        before = plan.require_same(self.folder, stored, folders)
        if stored.workers > self.workers and plan.config.budget.seconds:
            raise InputError(
                f"Each seed in {self.folder} has had {stored.workers} workers, and its budget in "
                f"seconds would mean less with {self.workers}. Give --workers {stored.workers}."
            )
        changes = {
            "seeds": sorted({*plan.seeds, *begun}),
            "finished": finished if before.to_dict() == plan.config.to_dict() else [],
        }
        return plan.to_stored(min(stored.workers, self.workers)).model_copy(update=changes)

    def _keep_ancestor(self, is_ours: bool) -> None:
        """Seeds that begin later need it, whatever has become of its file by then."""
        path = self.folder / ANCESTOR
        if path.exists() and not is_ours:
            raise InputError(f"A study needs the name {path}. Choose another folder.")
        assert self.plan.ancestor is not None
        self.plan.ancestor.save(path)

    def _train(self, study: StoredStudy, processes: SeedProcesses) -> dict[int, str]:
        """Returns the errors of the seeds that failed."""
        jobs = self._jobs(study)
        at_once = min(max(self._cores // study.workers, 1), len(jobs))
        if jobs:
            self._say(
                f"Training {counted(len(jobs), 'seed')} in {self.folder}, {at_once} at a time, "
                f"with {counted(study.workers, 'worker')} each."
            )
        errors = {}
        # A user's code may keep something from one run to the next, in a class or a module.
        for seed, job in processes.run(jobs, at_once, reuse=self.plan.environment.is_builtin):
            error = job.exception()
            if isinstance(error, InputError) and not self._having(CHECKPOINT, study.seeds):
                self._withdraw(study)
                raise error from None
            if error is not None:
                errors[seed] = _describe(error)
                warnings.warn(f"Seed {seed} failed: {errors[seed]}", stacklevel=4)
                continue
            line, seed_warnings = job.result()
            study = study.model_copy(update={"finished": sorted([*study.finished, seed])})
            write_study(self.folder, study)
            for message in seed_warnings:
                warnings.warn(message, stacklevel=4)
            self._say(f"Seed {seed}: {line} ({len(study.finished)} of {len(study.seeds)} done)")
        return dict(sorted(errors.items()))

    def _jobs(self, study: StoredStudy) -> dict[int, SeedJob]:
        plan = self.plan
        package = pack(plan.environment, source="files")
        seeds = sorted(set(study.seeds) - set(study.finished))
        return {
            seed: SeedJob(
                seed=seed,
                folder=seed_folder(self.folder, seed),
                environment=package,
                module_path=sys.path,
                settings=plan.settings,
                recipe=plan.recipe,
                engine=plan.engine,
                workers=study.workers,
                ancestor=plan.ancestor,
                functions=plan.functions,
                tensorboard=self.tensorboard,
                progress=self.progress,
                is_first=seed == seeds[0],
            )
            for seed in seeds
        }

    def _withdraw(self, study: StoredStudy) -> None:
        """The input was refused before any run began."""
        (self.folder / STUDY).unlink()
        if study.has_ancestor:
            (self.folder / ANCESTOR).unlink()

    def _say(self, text: str) -> None:
        if self.progress:
            print(text, file=sys.stderr, flush=True)


def _describe(error: BaseException) -> str:
    if isinstance(error, TerminatedWorkerError):
        return "Its process died (a crash, a kill, or no memory left)."
    if isinstance(error, KeyboardInterrupt | SystemExit):
        return "Its process was told to stop."
    return str(error) or repr(error)
