"""The commands that take or make a champion."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from neatgym.cli.options import (
    Champion,
    Env,
    EnvKwargs,
    FirstSeed,
    Json,
    Workers,
    parse_pairs,
)
from neatgym.cli.output import Outcome, run_command
from neatgym.errors import InputError

if TYPE_CHECKING:
    from neatgym.common.scores import Scores
    from neatgym.policy.neat_policy import NeatPolicy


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

    def work() -> Outcome:
        from neatgym.environment.record import EnvRecord
        from neatgym.policy.evaluation import environment_for, episode_seeds, score_policy

        policy = _agent(champion, env, env_kwargs)
        seeds = episode_seeds(seed, episodes)
        environment = environment_for(policy, env, parse_pairs(env_kwargs))
        scores = score_policy(policy, environment, seeds, workers)
        played = len(scores.returns)
        heading = f"{EnvRecord.of(environment).describe()}, seeds {seeds[0]} to {seeds[-1]}"
        if played < episodes:
            spread = "Every seed gives the same episode."
        else:
            spread = f"Lowest {scores.returns.min():,.2f}, highest {scores.returns.max():,.2f}"
        data = {"env": environment.name, "episodes": played, **scores.to_dict()}
        return Outcome(f"{heading}\nMean return {scores}\n{spread}", data)

    run_command(work, as_json)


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

    def announce(scores: "Scores") -> None:
        print(
            f"Seed {scores.seed}: return {scores.mean:.2f} in {scores.lengths[0]} steps", flush=True
        )

    def work() -> Outcome:
        from neatgym.viz.replay import replay

        replay(
            _agent(champion, env, env_kwargs),
            video,
            episodes=episodes,
            seed=seed,
            env=env,
            env_kwargs=parse_pairs(env_kwargs),
            network=network,
            on_episode=announce,
        )
        return Outcome("" if video is None else f"Wrote {video}")

    run_command(work)


def show(
    champion: Champion,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw it, as .svg or .png.")
    ] = None,
) -> None:
    """Describe a champion, with its equations if it is small."""

    def work() -> Outcome:
        from neatgym.viz.summary import summary

        if out is None:
            return Outcome(summary(champion))
        from neatgym.viz.drawing import save_drawing

        save_drawing(champion, out)
        return Outcome(f"{summary(champion)}\nWrote {out}")

    run_command(work)


def export(
    champion: Champion,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A .c, .h, .js, .mjs, .py, .onnx or .dot file.")
    ],
) -> None:
    """Write a champion or a genome in a form that needs no neatgym."""

    def work() -> Outcome:
        from neatgym.export import export

        export(champion, out)
        return Outcome(f"Wrote {out}")

    run_command(work)


def import_network(
    network: Annotated[
        Path, typer.Argument(metavar="NETWORK", help="From neat.export.export_network_json.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .json file to write.")],
    env: Annotated[
        str | None, typer.Option(help="Its environment. Without one, the result is a bare genome.")
    ] = None,
    env_kwargs: EnvKwargs = None,
    threshold: Annotated[
        float | None,
        typer.Option(help="Above this, one output chooses the second of two actions."),
    ] = None,
    output_range: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="The outputs that stand for a Box's bounds."),
    ] = None,
    masked: Annotated[
        bool, typer.Option("--masked", help="Choose only among the legal actions.")
    ] = False,
) -> None:
    """Convert a network of neat-python."""

    def work() -> Outcome:
        from neatgym.importing import from_neat_python

        if out.exists() and network.exists() and out.samefile(network):
            raise InputError(f"--out would replace {network} itself. Choose another name.")
        imported = from_neat_python(
            network,
            env,
            parse_pairs(env_kwargs),
            threshold=threshold,
            output_range=output_range,
            masked=masked,
        )
        imported.save(out)
        return Outcome(f"Wrote {out}: {repr(imported).strip('<>')}")

    run_command(work)


def _agent(champion: str, env: str | None, env_kwargs: list[str] | None) -> "NeatPolicy":
    """The champion, or an agent for `env` if the file holds a bare genome."""
    from neatgym.policy.loading import as_policy_or_genome
    from neatgym.policy.neat_policy import NeatPolicy

    loaded = as_policy_or_genome(champion)
    if isinstance(loaded, NeatPolicy):
        return loaded
    if env is None:
        raise InputError(f"{champion} holds a genome with no environment. Name one with --env.")
    return NeatPolicy.from_genome(loaded, env, parse_pairs(env_kwargs))
