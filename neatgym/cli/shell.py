"""What all commands share: options, exit statuses, and a clean standard output."""

import ast
import contextlib
import io
import json
import os
import sys
import tomllib
import warnings
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import typer

from neatgym.errors import InputError, RunError

Champion = Annotated[
    str, typer.Argument(help="A champion file, or a run's folder.", metavar="CHAMPION")
]
EnvName = Annotated[
    str, typer.Argument(help="An id, module:Id, module:function or file.py:Id.", metavar="ENV")
]
Env = Annotated[str | None, typer.Option(help="The environment, if the file cannot rebuild it.")]
EnvKwargs = Annotated[
    list[str] | None,
    typer.Option("--env-kwarg", metavar="KEY=VALUE", help="An argument for the environment."),
]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting, such as population.size=300."),
]
Workers = Annotated[int | None, typer.Option(help="Threads or processes.  [default: every core]")]
Seconds = Annotated[float | None, typer.Option(help="Stop after this many seconds in all.")]
Steps = Annotated[
    float | None, typer.Option(metavar="N", help="Stop after this many environment steps in all.")
]
FirstSeed = Annotated[int, typer.Option(help="Seed of the first episode.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def pairs(items: list[str] | None, option: str) -> dict[str, Any]:
    """KEY=VALUE items. A value is read as TOML or as a Python literal, or else is text."""
    parsed = {}
    for item in items or ():
        key, equals, text = (part.strip() for part in item.partition("="))
        if not (key and equals):
            raise InputError(f"{option} takes KEY=VALUE, not {item!r}.")
        parsed[key] = text
        spelling = text.lower() if text.lower() in ("true", "false") else text
        with contextlib.suppress(ValueError, SyntaxError, RecursionError):
            parsed[key] = ast.literal_eval(text)
        with contextlib.suppress(ValueError, RecursionError):
            parsed[key] = tomllib.loads(f"value = {spelling}")["value"]
    return parsed


def nested(sets: list[str] | None) -> dict[str, Any]:
    """--set options, with their dotted keys as tables within tables."""
    root: dict[str, Any] = {}
    for key, value in pairs(sets, "--set").items():
        *sections, name = key.split(".")
        table = root
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, dict):
                raise InputError(f"--set gives {section} both a value and settings within it.")
        table[name] = value
    return root


def settings(file: str | None, sets: list[str] | None) -> Any:
    """The user's file with the --set options on top."""
    from neatgym.config import Config, as_config

    return as_config(file).updated(Config.parse(nested(sets), "--set"))


@contextlib.contextmanager
def _only_json() -> Iterator[None]:
    """Whatever an environment prints, here or in a worker, goes to standard error."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def run(work: Callable[[], tuple[Any, str]], as_json: bool = False) -> None:
    """Do a command's work, which returns its result as data and as text, and print one of them."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin while NumPy loads
    try:
        from neatgym.native.jit import on_first_compile

        notice = "Compiling for this machine. This happens once, and is cached for later runs."
        with (
            _only_json() if as_json else contextlib.nullcontext(),
            on_first_compile(lambda: say(notice)),
            warnings.catch_warnings(),
        ):
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            data, text = work()
    except (InputError, RunError, OSError, MemoryError) as error:
        named = isinstance(error, OSError) and error.filename
        cause = f"{error.filename}: {error.strerror}." if named else str(error) or "Out of memory."  # type: ignore[union-attr]
        say(f"Error: {cause}")
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
    except KeyboardInterrupt:
        raise typer.Exit(130) from None
    if as_json or text:
        print(json.dumps(data) if as_json else text)
