"""The commands that take a champion."""

from typing import Annotated

import typer

from neatgym.cli import shell
from neatgym.cli.shell import Champion, Env, EnvKwargs, FirstSeed, Json, Workers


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
        from neatgym import evaluation
        from neatgym.policy import NeatPolicy

        policy, kwargs = NeatPolicy.load(champion), shell.pairs(env_kwargs, "--env-kwarg")
        scores = evaluation.evaluate(policy, env, episodes, seed, kwargs, workers)
        source = policy.env.source(env, kwargs)
        arguments = "".join(f" {key}={value!r}" for key, value in source.kwargs.items())
        return {"env": source.name, "episodes": episodes, **scores.to_dict()}, (
            f"{source.name}{arguments}, seeds {seed} to {seed + episodes - 1}\n"
            f"Mean return {scores}\n"
            f"Lowest {scores.returns.min():,.2f}, highest {scores.returns.max():,.2f}"
        )

    shell.run(work, as_json)
