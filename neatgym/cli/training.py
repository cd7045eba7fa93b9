"""Trains a run or a study for `train` and `resume`, and words the outcome."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from neatgym.cli.options import (
    parse_pairs,
)
from neatgym.cli.output import FAILED, Outcome, say
from neatgym.cli.resume_hint import resume_command
from neatgym.common.formatting import compact, counted, duration
from neatgym.errors import InputError
from neatgym.storage.run_folder import CHECKPOINT

if TYPE_CHECKING:
    from neatgym.environment.record import EnvRecord
    from neatgym.training.result import Result
    from neatgym.training.study_results import Study
    from neatgym.training.trainer import Trainer


@dataclass(frozen=True)
class Training:
    """The options that `train` and `resume` share."""

    env: str | None
    env_kwargs: list[str] | None
    generations: int | None
    seconds: float | None
    steps: float | None
    target: str
    workers: int | None
    cluster: str | None
    tensorboard: bool

    def run(self, trainer: "Trainer", folder: Path, started: float) -> Outcome:
        from neatgym.training.tensorboard import TensorBoardLog

        with contextlib.ExitStack() as stack:
            callback = None
            if self.tensorboard:
                log = TensorBoardLog(folder / "tensorboard", trainer.population.generation)
                callback = stack.enter_context(contextlib.closing(log))
            try:
                result = trainer.train(
                    generations=self.generations,
                    seconds=self.seconds,
                    steps=self.steps,
                    target=self.target.lower(),
                    callback=callback,
                    progress=True,
                )
            except (KeyboardInterrupt, SystemExit):
                if (folder / CHECKPOINT).exists():
                    self._say_how_to_resume(folder, trainer.env)
                raise
        return _outcome(result, time.perf_counter() - started)

    def run_study(self, train: "Callable[..., Study]", folder: Path, started: float) -> Outcome:
        """`train` is `train_seeds` or `resume_seeds`, with the arguments that are its own."""
        if self.cluster is not None:
            raise InputError("A study runs on this machine's cores, and cannot use --cluster.")
        try:
            study = train(
                generations=self.generations,
                seconds=self.seconds,
                steps=self.steps,
                target=self.target.lower(),
                workers=self.workers,
                env_kwargs=parse_pairs(self.env_kwargs),
                tensorboard=self.tensorboard,
                progress=True,
            )
        except (KeyboardInterrupt, SystemExit):
            from neatgym.storage.study_file import read_study

            if stored := read_study(folder):
                self._say_how_to_resume(folder, stored.record(folder))
            raise
        data = study.to_dict() | {"total_seconds": time.perf_counter() - started}
        return Outcome(str(study), data, FAILED if study.errors else 0)

    def _say_how_to_resume(self, folder: Path, record: "EnvRecord") -> None:
        options = ["--tensorboard"] if self.tensorboard else []
        if self.workers is not None:
            options += ["--workers", str(self.workers)]
        if self.cluster is not None:
            options += ["--cluster", self.cluster]
        command = resume_command(folder, record, self.env, self.env_kwargs or [], options)
        say(f"Stopped and saved. Go on with: {command}")


def _outcome(result: "Result", total_seconds: float) -> Outcome:
    data = result.to_dict() | {"total_seconds": total_seconds}
    hidden, connections = result.champion.genome.size
    if result.target is None:
        verdict = "Budget used up"
    else:
        verdict = f"{'Solved' if result.solved else 'Not solved'} (target {result.target:g})"
    text = (
        f"{verdict} after {counted(result.generations, 'generation')}: "
        f"{compact(result.env_steps)} steps, "
        f"{duration(result.search_seconds)} of search, {duration(total_seconds)} in all.\n"
        f"Test on {data['env']}: {result.test}\n"
        f"Champion: {data['champion']} ({counted(hidden, 'hidden node')}, "
        f"{counted(connections, 'connection')})"
    )
    return Outcome(text, data)
