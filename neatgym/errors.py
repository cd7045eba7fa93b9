"""The two kinds of error that users see, and helpers that word them."""

import difflib
import numbers
import os
import traceback
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

_PACKAGE = os.path.dirname(__file__) + os.sep


class InputError(ValueError):
    """A setting, argument, environment or file cannot be used. The command exits with 2."""


class RunError(RuntimeError):
    """Work that had started could not go on. The command exits with 1."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known name, or with all of them if none is near."""
    names = list(known)
    near = difflib.get_close_matches(word, names, n=1)
    return f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(names)}."


def whole_number(name: str, value: object, least: int, most: int = 2**63 - 1) -> int:
    """The argument as an int, or an InputError that names it."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if int(value) > most:
        raise InputError(f"{name} must be at most {most:,}, not {value!r}.")
    return int(value)


def missing_extra(purpose: str, extra: str) -> InputError:
    return InputError(
        f'{purpose} needs the {extra} extra. In your clone of neatgym: pip install ".[{extra}]"'
    )


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise missing_extra(purpose, extra) from error


def users_traceback(error: BaseException) -> str:
    """The traceback without the frames of neatgym and of Python's import machinery."""
    report = traceback.TracebackException.from_exception(error)
    skipped = (_PACKAGE, "<frozen", import_module.__code__.co_filename)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(skipped)]
    return "".join(report.format()).rstrip()
