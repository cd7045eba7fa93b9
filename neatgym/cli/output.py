"""How a command ends: its exit status, its errors, and a clean standard output."""

import contextlib
import functools
import io
import json
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import typer

from neatgym.common.formatting import COMPILING
from neatgym.errors import InputError, RunError

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130
_GYMNASIUM_MARKUP = re.compile(r"\x1b\[\d+m(WARN: )?")  # its colour and its own prefix


class Outcome(NamedTuple):
    text: str
    data: Mapping[str, object] | None = None  # for --json
    status: int = 0


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextlib.contextmanager
def _output_to_stderr() -> Iterator[None]:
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


def _announcing_compilation() -> contextlib.AbstractContextManager:
    from neatgym.native.jit import on_first_compile

    return on_first_compile(lambda: say(COMPILING))


def run_command(work: Callable[[], Outcome], as_json: bool = False, compiles: bool = True) -> None:
    """Do a command's work, and print its outcome or its error.

    Work that leaves compiling to other processes can start them without waiting for numba.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin while NumPy loads
    try:
        with (
            _output_to_stderr() if as_json else contextlib.nullcontext(),
            _announcing_compilation() if compiles else contextlib.nullcontext(),
            warnings.catch_warnings(),
        ):
            warn_once = functools.cache(say)  # each copy of an environment would repeat its own
            warnings.showwarning = lambda message, *_, **__: warn_once(_as_warning(message))
            outcome = work()
    except (InputError, RunError, OSError, MemoryError) as error:
        say(f"Error: {_cause(error)}")
        raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else FAILED) from None
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None
    if as_json:
        print(json.dumps(outcome.data))
    elif outcome.text:
        print(outcome.text)
    if outcome.status:
        raise typer.Exit(outcome.status)


def _as_warning(message: object) -> str:
    return "Warning: " + _GYMNASIUM_MARKUP.sub("", str(message))


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error) or "Out of memory."
