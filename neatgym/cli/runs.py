"""The commands about runs: train, resume, report and list."""

import contextlib
import shlex
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from neatgym.cli import shell
from neatgym.cli.shell import Env, EnvKwargs, EnvName, Json, Seconds, Sets, Steps, Workers
from neatgym.common.formatting import compact, counted, duration

Generations = Annotated[int | None, typer.Option(help="Stop after this many generations in all.")]
Target = Annotated[
    str,
    typer.Option(
        metavar="R|none", help="Mean return that counts as solved; auto is the threshold."
    ),
]
Folder = Annotated[Path, typer.Argument(help="The run's folder.", metavar="DIR")]
ConfigFile = Annotated[str | None, typer.Option(metavar="FILE", help="A TOML file of settings.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler.")]
TensorBoard = Annotated[bool, typer.Option("--tensorboard", help="Also log to DIR/tensorboard.")]


def _train(
    trainer: Any, folder: Path, started: float, tensorboard: bool, *budget: Any
) -> tuple[dict, str]:
    *limits, target = budget
    with contextlib.ExitStack() as stack:
        callback = None
        if tensorboard:
            from neatgym.training.tensorboard import TensorBoardLog

            log = TensorBoardLog(folder / "tensorboard", trainer.population.generation)
            callback = stack.enter_context(contextlib.closing(log))
        try:
            result = trainer.train(*limits, target.lower(), callback=callback, progress=True)
        except (KeyboardInterrupt, SystemExit):
            if (folder / "checkpoint.zip").exists():
                shell.say(
                    f"Stopped and saved. Go on with: neatgym resume {shlex.quote(str(folder))}"
                )
            raise
    data = result.to_dict() | {"total_seconds": time.perf_counter() - started}
    if result.target is None:
        outcome = "Budget used up"
    else:
        outcome = f"{'Solved' if result.solved else 'Not solved'} (target {result.target:g})"
    return data, (
        f"{outcome} after {counted(result.generations, 'generation')}: "
        f"{compact(result.env_steps)} steps, "
        f"{duration(result.search_seconds)} of search, {duration(data['total_seconds'])} in all.\n"
        f"Test on {data['env']}: {result.test}\n"
        f"Champion: {data['champion']} ({counted(data['hidden_nodes'], 'hidden node')}, "
        f"{counted(data['connections'], 'connection')})"
    )


def train(
    env: EnvName,
    seed: Annotated[int, typer.Option(help="Decides the whole run.")] = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run's folder.  [default: a new one in runs/]"),
    ] = None,
    config: ConfigFile = None,
    sets: Sets = None,
    no_recipe: Annotated[
        bool, typer.Option("--no-recipe", help="Skip the tuned settings.")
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
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="CHAMPION", help="Start from a saved agent.")
    ] = None,
    cluster: Cluster = None,
    tensorboard: TensorBoard = False,
    as_json: Json = False,
) -> None:
    """Evolve an agent, and save it in a new folder."""
    started = time.perf_counter()

    def work() -> tuple[dict, str]:
        from neatgym.storage.run_folder import unused_folder
        from neatgym.training.trainer import Trainer

        settings, kwargs = shell.settings(config, sets), shell.pairs(env_kwargs, "--env-kwarg")
        folder = out or unused_folder(Path("runs"), f"{env.rpartition(':')[2]}-seed{seed}")
        try:
            trainer = Trainer(
                env,
                settings,
                seed,
                engine,
                workers,
                out=folder,
                env_kwargs=kwargs,
                start_from=start_from,
                cluster=cluster,
                recipe=not no_recipe,
            )
            return _train(
                trainer, folder, started, tensorboard, generations, seconds, steps, target
            )
        finally:
            if out is None and not any(folder.iterdir()):  # the input was refused
                folder.rmdir()

    shell.run(work, as_json)


def resume(
    folder: Folder,
    generations: Generations = None,
    seconds: Seconds = None,
    steps: Steps = None,
    target: Target = "auto",
    env: Env = None,
    env_kwargs: EnvKwargs = None,
    config: ConfigFile = None,
    sets: Sets = None,
    workers: Workers = None,
    cluster: Cluster = None,
    tensorboard: TensorBoard = False,
    as_json: Json = False,
) -> None:
    """Go on with a run from its last checkpoint."""
    started = time.perf_counter()

    def work() -> tuple[dict, str]:
        from neatgym.training.trainer import Trainer

        changes, kwargs = shell.settings(config, sets), shell.pairs(env_kwargs, "--env-kwarg")
        trainer = Trainer.resume(
            folder, env, config=changes, workers=workers, env_kwargs=kwargs, cluster=cluster
        )
        return _train(trainer, folder, started, tensorboard, generations, seconds, steps, target)

    shell.run(work, as_json)


def report(
    folder: Folder,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The page.  [default: DIR/report.html]")
    ] = None,
    env: Env = None,
) -> None:
    """Write one HTML page about a run, finished or not."""

    def work() -> tuple[None, str]:
        from neatgym.viz.report import report

        return None, f"Wrote {report(folder, out, env)}"

    shell.run(work)


def list_envs(as_json: Json = False) -> None:
    """List the environments that are compiled or have a recipe."""

    def work() -> tuple[dict, str]:
        from neatgym.catalog import environments

        rows = environments()
        lines = [f"{'Environment':28}{'Engine':11}{'Recipe':8}{'Solved at':>9}  Extra"]
        for row in rows:
            threshold = "-" if row["threshold"] is None else f"{row['threshold']:g}"
            recipe = "yes" if row["recipe"] else "no"
            line = f"{row['id']:28}{row['engine']:11}{recipe:8}{threshold:>9}"
            lines.append(f"{line}  {row['extra']}" if row["extra"] else line)
        lines.append("\nAny other Gymnasium environment trains on the gymnasium engine.")
        return {"environments": rows}, "\n".join(lines)

    shell.run(work, as_json)
