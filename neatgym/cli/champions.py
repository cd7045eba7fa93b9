"""The commands that take a champion."""

from pathlib import Path
from typing import Annotated, Any

import typer

from neatgym.cli import shell
from neatgym.cli.shell import Champion, Env, EnvKwargs, FirstSeed, Json, Workers
from neatgym.common.formatting import with_arguments


def evaluate(
    champion: Champion,
    episodes: Annotated[int, typer.Option(help="How many to play.")] = 100,
    seed: FirstSeed = 0,
    env: Env = None,
    env_kwargs: EnvKwargs = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Score a champion on the real environment."""

    def work() -> tuple[dict, str]:
        from neatgym.policy import evaluation
        from neatgym.policy.neat_policy import NeatPolicy

        policy, kwargs = NeatPolicy.load(champion), shell.pairs(env_kwargs, "--env-kwarg")
        scores = evaluation.evaluate(policy, env, episodes, seed, kwargs, workers)
        source = policy.env.source(env, kwargs)
        return {"env": source.name, "episodes": episodes, **scores.to_dict()}, (
            f"{with_arguments(source.name, source.kwargs)}, seeds {seed} to {seed + episodes - 1}\n"
            f"Mean return {scores}\n"
            f"Lowest {scores.returns.min():,.2f}, highest {scores.returns.max():,.2f}"
        )

    shell.run(work, as_json)


def replay(
    champion: Champion,
    video: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .gif or .mp4, in place of a window.")
    ] = None,
    episodes: Annotated[int, typer.Option(help="How many to play.")] = 1,
    seed: FirstSeed = 0,
    network: Annotated[
        bool, typer.Option("--network", help="Draw the network too, lit live.")
    ] = False,
    env: Env = None,
    env_kwargs: EnvKwargs = None,
) -> None:
    """Watch a champion on the real environment."""

    def announce(scores: Any) -> None:
        print(
            f"Seed {scores.seed}: return {scores.mean:.2f} in {scores.lengths[0]} steps", flush=True
        )

    def work() -> tuple[None, str]:
        from neatgym.viz.replay import replay

        kwargs = shell.pairs(env_kwargs, "--env-kwarg")
        replay(champion, video, episodes, seed, env, kwargs, network, announce)
        return None, "" if video is None else f"Wrote {video}"

    shell.run(work)


def show(
    champion: Champion,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw it, as .svg or .png.")
    ] = None,
) -> None:
    """Describe a champion, with its equations if it is small."""

    def work() -> tuple[None, str]:
        from neatgym.viz.summary import summary

        if out is None:
            return None, summary(champion)
        from neatgym.viz.drawing import save_drawing

        save_drawing(champion, out)
        return None, f"{summary(champion)}\nWrote {out}"

    shell.run(work)


def export(
    champion: Champion,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .onnx, .py or .dot file.")],
) -> None:
    """Write a champion in a form that needs no neatgym."""

    def work() -> tuple[None, str]:
        from neatgym.export import export

        export(champion, out)
        return None, f"Wrote {out}"

    shell.run(work)
