"""The command line. Each command imports what it needs only when it runs."""

import gc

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
    # Imports make a few hundred thousand lasting objects. Searching them for cycles, again and
    # again and then once more at exit, would take a sixth of a short command.
    gc.set_threshold(50_000)
    try:
        app(prog_name="neatgym")
    finally:
        gc.freeze()
