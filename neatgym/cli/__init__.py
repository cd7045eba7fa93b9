"""The command line. Each command imports what it needs only when it runs."""

import typer

from neatgym.cli import champions, comparisons, runs

app = typer.Typer(
    help="Evolve tiny, readable Gymnasium agents with NEAT.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name, command in {
    "train": runs.train,
    "resume": runs.resume,
    "eval": champions.evaluate,
    "replay": champions.replay,
    "show": champions.show,
    "report": runs.report,
    "export": champions.export,
    "compare": comparisons.compare,
    "versus": comparisons.versus,
    "list": runs.list_envs,
}.items():
    app.command(name)(command)  # type: ignore[type-var]


def main() -> None:
    app(prog_name="neatgym")
