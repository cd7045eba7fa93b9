"""Trains one seed of a study, in a process of its own."""

import contextlib
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from neatgym.common.formatting import COMPILING, counted, duration, score
from neatgym.config import Config
from neatgym.environment.transfer import unpack
from neatgym.errors import InputError, RunError, users_traceback
from neatgym.native.jit import on_first_compile
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.storage.run_folder import CHECKPOINT
from neatgym.training.display import Display, SeedDisplay
from neatgym.training.tensorboard import TensorBoardLog
from neatgym.training.trainer import Trainer


@dataclass(frozen=True)
class SeedJob:
    """Calling it starts or resumes the seed's run, and gives a line about it and its warnings.

    Attributes:
        environment: As `transfer.pack` gives it.
        module_path: The study's `sys.path`, which opening the environment may have extended.
        functions: The `Trainer`'s arguments that are the user's functions.
        is_first: It says which engine searches, and why, for all seeds.
    """

    seed: int
    folder: Path
    environment: bytes
    module_path: list[str]
    settings: Config
    recipe: bool
    engine: str
    workers: int
    ancestor: NeatPolicy | None
    functions: dict[str, Callable]
    tensorboard: bool
    progress: bool
    is_first: bool

    def __call__(self) -> tuple[str, list[str]]:
        sys.path[:] = self.module_path
        display = SeedDisplay(self.seed, self.is_first) if self.progress else Display()
        try:
            with (
                warnings.catch_warnings(record=True) as caught,
                on_first_compile(lambda: display.note(COMPILING)),
            ):
                line = self._train(display)
        except (InputError, RunError, OSError, MemoryError):
            raise
        except Exception as error:  # of a class that the study's process may not know
            raise RunError(users_traceback(error)) from None
        finally:
            sys.stdout.flush()  # the process is killed when it is no longer needed
        return line, [str(warning.message) for warning in caught]

    def _train(self, display: Display) -> str:
        trainer = self._trainer()
        with contextlib.ExitStack() as stack:
            log = None
            if self.tensorboard:
                log = TensorBoardLog(self.folder / "tensorboard", trainer.population.generation)
                stack.callback(log.close)
            result = trainer.train(callback=log, progress=display)
        solved = "" if result.target is None else "solved, " if result.solved else "not solved, "
        return (
            f"{solved}test score {score(result.test.mean)} after "
            f"{counted(result.generations, 'generation')} and {duration(result.search_seconds)}"
        )

    def _trainer(self) -> Trainer:
        environment = unpack(self.environment)
        shared: dict = {"config": self.settings, "workers": self.workers, **self.functions}
        if (self.folder / CHECKPOINT).exists():
            factory = environment.factory
            return Trainer.resume(self.folder, factory, **shared)  # type: ignore[arg-type]
        return Trainer(
            environment,
            seed=self.seed,
            engine=self.engine,
            out=self.folder,
            start_from=self.ancestor,
            recipe=self.recipe,
            **shared,
        )
