"""Command lines that choose among a script's parts.

A part is a module with a function `run`. The first line of its docstring is its title.
"""

import argparse
from collections.abc import Callable, Collection, Mapping
from types import ModuleType


def by_name(*modules: ModuleType) -> dict[str, ModuleType]:
    return {module.__name__.rpartition(".")[2]: module for module in modules}


def title(module: ModuleType) -> str:
    return (module.__doc__ or "").partition("\n")[0]


def one_of(names: Collection[str]) -> Callable[[str], str]:
    """An argument type. argparse's `choices` rejects the default of a list argument."""

    def checked(name: str) -> str:
        if name not in names:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(names)}")
        return name

    return checked


def new_parser(
    description: str | None, parts: Mapping[str, ModuleType] | None = None
) -> argparse.ArgumentParser:
    """A parser whose help lists the parts."""
    epilog = None
    if parts:
        lines = [f"  {name:12}{title(module)}" for name, module in parts.items()]
        epilog = "\n".join(["parts:", *lines])
    return argparse.ArgumentParser(
        description=description,
        epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def add_parts(parser: argparse.ArgumentParser, names: Collection[str]) -> None:
    parser.add_argument(
        "parts", nargs="*", type=one_of(names), default=list(names), help="all by default"
    )
