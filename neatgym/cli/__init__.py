"""The command line. Each command imports what it needs only when it runs."""

import gc
from collections.abc import Callable

import typer

from neatgym.cli import champions, comparisons, environments, runs

_COMMANDS: dict[str, Callable[..., None]] = {
    "train": runs.train,
    "resume": runs.resume,
    "check": environments.check,
    "eval": champions.evaluate,
    "replay": champions.replay,
    "show": champions.show,
    "report": runs.report,
    "export": champions.export,
    "import": champions.import_network,
    "compare": comparisons.compare,
    "versus": comparisons.versus,
    "list": environments.list_environments,
}

app = typer.Typer(
    help="Evolve tiny, readable Gymnasium agents with NEAT.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name, command in _COMMANDS.items():
    app.command(name)(command)


def main() -> None:
    # Imports make a few hundred thousand lasting objects. Searching them for cycles, again and
    # again and then once more at exit, would take a sixth of a short command.
    gc.set_threshold(50_000)
    try:
        app(prog_name="neatgym")
    finally:
        gc.freeze()
