"""A study: the same run for several seeds, side by side, in one folder.

The rest of neatgym is imported only once the seeds' processes have been started.
"""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import loky

from neatgym.errors import whole_number
from neatgym.training.study_processes import SeedProcesses

if TYPE_CHECKING:
    from neatgym.config import Settings
    from neatgym.environment.factory import Arguments, EnvLike
    from neatgym.policy.neat_policy import PolicyLike
    from neatgym.rollout.engine import Behaviour
    from neatgym.training.budget import Target
    from neatgym.training.race import Fitness
    from neatgym.training.study_results import Study

MAX_SEEDS = 10_000


def train_seeds(
    env: "EnvLike",
    seeds: int,
    out: str | os.PathLike,
    *,
    config: "Settings" = None,
    first_seed: int = 0,
    generations: int | None = None,
    seconds: float | None = None,
    steps: float | None = None,
    target: "Target" = "auto",
    engine: str = "auto",
    workers: int | None = None,
    env_kwargs: "Arguments | None" = None,
    fitness: "Fitness | None" = None,
    behaviour: "Behaviour | None" = None,
    start_from: "PolicyLike | None" = None,
    recipe: bool = True,
    tensorboard: bool = False,
    progress: bool = False,
) -> "Study":
    """Train one run for each seed, in `out`/seed0 and so on. A second call goes on with them.

    Arguments that are not listed here are those of `Trainer` and `Trainer.train`, and apply to each
    seed. Ctrl-C saves every run and raises KeyboardInterrupt.

    Args:
        env: As for `Trainer`, but not a ready-made one.
        seeds: How many, from `first_seed` on.
        out: The study's folder.
        workers: The cores to use for all seeds together; every core by default.
        tensorboard: Also log to each run's folder tensorboard.

    Returns:
        The runs and their statistics. A seed that failed is in its `errors`, with a warning.

    Raises:
        InputError: An argument or setting is impossible, or `out` holds a single run, or a study
            with another environment or other settings.
    """
    count = whole_number("seeds", seeds, 1, MAX_SEEDS)
    first = whole_number("seed", first_seed, 0, 2**63 - count)
    cores = _cores(workers)
    with contextlib.closing(SeedProcesses(min(count, cores, loky.cpu_count()))) as processes:
        from neatgym.config import as_config
        from neatgym.environment.environment import Environment
        from neatgym.policy.neat_policy import as_policy
        from neatgym.training.study_plan import Plan
        from neatgym.training.study_runner import StudyRunner

        settings = as_config(config)
        plan = Plan(
            environment=Environment.open(env, env_kwargs, settings.env.max_steps),
            settings=settings,
            recipe=recipe,
            engine=engine,
            ancestor=None if start_from is None else as_policy(start_from),
            functions=_given(fitness=fitness, behaviour=behaviour),
            seeds=list(range(first, first + count)),
        ).with_budget(generations, seconds, steps, target)
        return StudyRunner(Path(out), plan, cores, tensorboard, progress).run(processes)


def resume_seeds(
    folder: str | os.PathLike,
    env: "EnvLike | None" = None,
    *,
    config: "Settings" = None,
    generations: int | None = None,
    seconds: float | None = None,
    steps: float | None = None,
    target: "Target" = "auto",
    workers: int | None = None,
    env_kwargs: "Arguments | None" = None,
    fitness: "Fitness | None" = None,
    behaviour: "Behaviour | None" = None,
    tensorboard: bool = False,
    progress: bool = False,
) -> "Study":
    """Go on with a study, under the settings that it holds.

    The arguments are those of `Trainer.resume` and `train_seeds`.

    Returns:
        As `train_seeds` does.

    Raises:
        InputError: There is no study there, something that it needs is not given, or its
            environment or its settings have changed.
    """
    from neatgym.training.study_plan import Plan
    from neatgym.training.study_runner import StudyRunner

    functions = _given(fitness=fitness, behaviour=behaviour)
    plan = Plan.stored_in(Path(folder), env, env_kwargs, config, functions)
    plan = plan.with_budget(generations, seconds, steps, target)
    runner = StudyRunner(Path(folder), plan, _cores(workers), tensorboard, progress)
    return runner.run(SeedProcesses(0))


def _given(**functions: Callable | None) -> dict[str, Callable]:
    return {name: function for name, function in functions.items() if function is not None}


def _cores(workers: int | None) -> int:
    return loky.cpu_count() if workers is None else whole_number("workers", workers, 1)
