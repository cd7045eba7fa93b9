"""The commands about runs: train, resume and report."""

import functools
import shutil
import time
from pathlib import Path
from typing import Annotated

import typer

from neatgym.cli.options import (
    Env,
    EnvKwargs,
    EnvName,
    Json,
    Sets,
    Workers,
    parse_pairs,
    read_settings,
)
from neatgym.cli.output import Outcome, run_command, say
from neatgym.cli.training import Training
from neatgym.storage.run_folder import STUDY, unused_folder

Generations = Annotated[int | None, typer.Option(help="Stop after this many generations in all.")]
Seconds = Annotated[float | None, typer.Option(help="Stop after this many seconds in all.")]
Steps = Annotated[
    float | None, typer.Option(metavar="N", help="Stop after this many environment steps in all.")
]
Target = Annotated[
    str,
    typer.Option(
        metavar="R|none", help="Mean return that counts as solved; auto is the threshold."
    ),
]
TestEpisodes = Annotated[
    int | None, typer.Option(metavar="N", help="Episodes of the final test.  [default: 100]")
]
Folder = Annotated[Path, typer.Argument(help="The run's folder.", metavar="DIR")]
ConfigFile = Annotated[str | None, typer.Option(metavar="FILE", help="A TOML file of settings.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler.")]
TensorBoard = Annotated[bool, typer.Option("--tensorboard", help="Also log to DIR/tensorboard.")]


def train(
    env: EnvName,
    seed: Annotated[int, typer.Option(help="Decides the whole run.")] = 0,
    seeds: Annotated[
        int | None,
        typer.Option(metavar="N", help="A study: N runs from --seed on, in DIR/seed0 and so on."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run's folder.  [default: a new one in runs/]"),
    ] = None,
    config: ConfigFile = None,
    sets: Sets = None,
    no_recipe: Annotated[
        bool, typer.Option("--no-recipe", help="Leave out a built-in task's regions.")
    ] = False,
    env_kwargs: EnvKwargs = None,
    engine: Annotated[
        str, typer.Option(metavar="auto|compiled|gymnasium", help="What plays the episodes.")
    ] = "auto",
    workers: Workers = None,
    generations: Generations = None,
    seconds: Seconds = None,
    steps: Steps = None,
    target: Target = "auto",
    test_episodes: TestEpisodes = None,
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="CHAMPION", help="Start from a saved agent.")
    ] = None,
    cluster: Cluster = None,
    tensorboard: TensorBoard = False,
    as_json: Json = False,
) -> None:
    """Evolve an agent, and save it in a new folder."""
    started = time.perf_counter()
    training = Training(
        env=env,
        env_kwargs=env_kwargs,
        generations=generations,
        seconds=seconds,
        steps=steps,
        target=target,
        workers=workers,
        cluster=cluster,
        tensorboard=tensorboard,
    )

    def work() -> Outcome:
        from neatgym.environment.environment import Environment
        from neatgym.training.trainer import Trainer

        settings = read_settings(config, sets, test_episodes)
        environment = Environment.open(env, parse_pairs(env_kwargs), settings.env.max_steps)
        if not environment.is_builtin:
            say(f"Checking {environment.name} on a few episodes of random actions.")
        folder = out or unused_folder(Path("runs"), f"{environment.name}-seed{seed}")
        try:
            trainer = Trainer(
                environment,
                settings,
                seed=seed,
                engine=engine,
                workers=workers,
                out=folder,
                start_from=start_from,
                cluster=cluster,
                recipe=not no_recipe,
            )
            return training.run(trainer, folder, started)
        finally:
            if out is None and not any(folder.iterdir()):  # the input was refused
                folder.rmdir()

    def work_on_seeds() -> Outcome:
        from neatgym.training.study import train_seeds

        assert seeds is not None
        folder = out or unused_folder(Path("runs"), f"{Path(env).name}-seeds")
        try:
            study = functools.partial(
                train_seeds,
                env,
                seeds,
                folder,
                config=read_settings(config, sets, test_episodes),
                first_seed=seed,
                engine=engine,
                start_from=start_from,
                recipe=not no_recipe,
            )
            return training.run_study(study, folder, started)
        finally:
            if out is None and not (folder / STUDY).exists():  # the input was refused
                shutil.rmtree(folder)

    run_command(work if seeds is None else work_on_seeds, as_json, compiles=seeds is None)


def resume(
    folder: Folder,
    generations: Generations = None,
    seconds: Seconds = None,
    steps: Steps = None,
    target: Target = "auto",
    test_episodes: TestEpisodes = None,
    env: Env = None,
    env_kwargs: EnvKwargs = None,
    config: ConfigFile = None,
    sets: Sets = None,
    workers: Workers = None,
    cluster: Cluster = None,
    tensorboard: TensorBoard = False,
    as_json: Json = False,
) -> None:
    """Go on with a run from its last checkpoint, or with a study."""
    started = time.perf_counter()
    training = Training(
        env=env,
        env_kwargs=env_kwargs,
        generations=generations,
        seconds=seconds,
        steps=steps,
        target=target,
        workers=workers,
        cluster=cluster,
        tensorboard=tensorboard,
    )

    def work() -> Outcome:
        from neatgym.training.trainer import Trainer

        changes = read_settings(config, sets, test_episodes)
        if (folder / STUDY).exists():
            from neatgym.training.study import resume_seeds

            study = functools.partial(resume_seeds, folder, env, config=changes)
            return training.run_study(study, folder, started)
        trainer = Trainer.resume(
            folder,
            env,
            config=changes,
            workers=workers,
            env_kwargs=parse_pairs(env_kwargs),
            cluster=cluster,
        )
        return training.run(trainer, folder, started)

    run_command(work, as_json)


def report(
    folders: Annotated[
        list[Path], typer.Argument(help="Runs, or folders of seeds.", metavar="DIR...")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The page.  [default: report.html, in DIR if one]"),
    ] = None,
    env: Env = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Write one HTML page about a run or a study, or one that compares several."""

    def work() -> Outcome:
        from neatgym.viz.report import report

        return Outcome(f"Wrote {report(folders, out, env, env_kwargs=parse_pairs(env_kwargs))}")

    run_command(work)
