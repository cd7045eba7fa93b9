"""The command line. Each command imports what it needs only when it runs."""

import typer

from neatgym.cli import champions, runs

app = typer.Typer(
    help="Evolve tiny, readable Gymnasium agents with NEAT.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (runs.train, runs.resume):
    app.command()(command)
app.command("eval")(champions.evaluate)
app.command("list")(runs.list_envs)


def main() -> None:
    app(prog_name="neatgym")
