"""The commands that involve Stable-Baselines3."""

import warnings
from pathlib import Path
from typing import Annotated

import typer

from neatgym.cli.options import (
    Champion,
    Env,
    EnvKwargs,
    EnvName,
    FirstSeed,
    Json,
    Workers,
    parse_pairs,
    parse_sets,
)
from neatgym.cli.output import Outcome, run_command


def compare(
    env: EnvName,
    algos: Annotated[str, typer.Option(help="Any of neat, ppo, a2c, dqn, sac, td3.")] = "neat,ppo",
    seeds: Annotated[int, typer.Option(help="Runs for each method.")] = 3,
    seconds: Annotated[
        float | None, typer.Option(help="Budget of each run.  [default: 60]")
    ] = None,
    steps: Annotated[
        float | None, typer.Option(metavar="N", help="Budget of each run, in steps.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keeps finished runs, so that it can go on.")
    ] = None,
    sets: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="ALGO.KEY=VALUE", help="A setting, such as ppo.n_steps=64."),
    ] = None,
    episodes: Annotated[int, typer.Option(help="Test episodes.")] = 100,
    env_kwargs: EnvKwargs = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Compare NEAT with Stable-Baselines3 on equal terms."""

    def work() -> Outcome:
        from neatgym.baselines import compare

        result = compare(
            env,
            algos=algos,
            seeds=seeds,
            seconds=seconds,
            steps=steps,
            out=out,
            workers=workers,
            episodes=episodes,
            overrides=parse_sets(sets),
            env_kwargs=parse_pairs(env_kwargs),
            progress=True,
        )
        text = f"{result}\nWrote comparison.html, .csv and .json in {result.folder}"
        return Outcome(text, result.to_dict())

    run_command(work, as_json)


def versus(
    champion: Champion,
    model: Annotated[
        Path, typer.Argument(help="A model that you trust: it is a pickle.", metavar="MODEL")
    ],
    algo: Annotated[str, typer.Option(help="The model's algorithm.")] = "ppo",
    normalizer: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its saved VecNormalize.")
    ] = None,
    episodes: Annotated[int, typer.Option(help="How many each plays.")] = 100,
    seed: FirstSeed = 0,
    env: Env = None,
    env_kwargs: EnvKwargs = None,
    as_json: Json = False,
) -> None:
    """Set a champion against your own model, on the same episodes."""

    def work() -> Outcome:
        from neatgym.baselines import Baseline, versus
        from neatgym.policy.neat_policy import NeatPolicy

        policy = NeatPolicy.load(champion)
        baseline = Baseline.load(model, algo.lower(), normalizer)
        if policy.masked and not baseline.takes_masks:
            warnings.warn("The champion gets action masks, and this model cannot.", stacklevel=1)
        result = versus(
            policy,
            baseline,
            env=env,
            episodes=episodes,
            seed=seed,
            env_kwargs=parse_pairs(env_kwargs),
        )
        return Outcome(str(result), result.to_dict())

    run_command(work, as_json)
