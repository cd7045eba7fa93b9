"""The arguments and options that commands share, and how their KEY=VALUE text is read."""

import ast
import contextlib
import tomllib
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neatgym.errors import InputError

if TYPE_CHECKING:
    from neatgym.config import Config

Champion = Annotated[
    str, typer.Argument(help="A champion file, or a run's folder.", metavar="CHAMPION")
]
EnvName = Annotated[
    str, typer.Argument(help="An id, file.py, file.py:name or module:name.", metavar="ENV")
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
FirstSeed = Annotated[int, typer.Option(help="Seed of the first episode.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def parse_pairs(items: list[str] | None, option: str = "--env-kwarg") -> dict[str, object]:
    """KEY=VALUE items. A value is read as TOML or as a Python literal, or else is text."""
    parsed = {}
    for item in items or ():
        key, equals, text = (part.strip() for part in item.partition("="))
        if not (key and equals):
            raise InputError(f"{option} takes KEY=VALUE, not {item!r}.")
        if text == "...":
            raise InputError(f"{option} {key}=... needs its value in place of the dots.")
        parsed[key] = _parse_value(text)
    return parsed


def _parse_value(text: str) -> object:
    spelling = text.lower() if text.lower() in ("true", "false") else text
    with contextlib.suppress(ValueError, RecursionError):
        return tomllib.loads(f"value = {spelling}")["value"]
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError):
        return ast.literal_eval(text)
    return text


def parse_sets(sets: list[str] | None) -> dict[str, Any]:
    """--set options, with their dotted keys as tables within tables."""
    root: dict[str, Any] = {}
    for key, value in parse_pairs(sets, "--set").items():
        *sections, name = key.split(".")
        table = root
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, dict):
                raise InputError(f"--set gives {section} both a value and settings within it.")
        table[name] = value
    return root


def read_settings(file: str | None, sets: list[str] | None, test_episodes: int | None) -> "Config":
    """The user's file, with the options on top."""
    from neatgym.config import Config, as_config

    config = as_config(file).updated(Config.parse(parse_sets(sets), "--set"))
    if test_episodes is None:
        return config
    test = Config.parse({"validation": {"test_episodes": test_episodes}}, "--test-episodes")
    return config.updated(test)
