"""Compiles each function of a `Sim` on its own, so that an error can say which one is at fault."""

import re
from collections.abc import Callable

from numba import types
from numba.core.dispatcher import Dispatcher
from numba.core.errors import NumbaError, TypingError, UnsupportedBytecodeError

from neatgym.compiler.translator.stops import NotCompilable
from neatgym.errors import InputError

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_QUOTED_SOURCE = re.compile(r'File ".*", line \d+:\n(.*\n){0,4}?.*\^')


def are_numbers(kind: types.Type, count: int) -> bool:
    """Whether it is the type of a tuple of `count` numbers."""
    if not isinstance(kind, types.BaseTuple) or len(kind) != count:
        return False
    return all(isinstance(item, types.Integer | types.Float | types.Boolean) for item in kind)


def is_step_result(kind: types.Type, state_size: int) -> bool:
    if not isinstance(kind, types.BaseTuple) or len(kind) != 3:
        return False
    state, *rest = kind.types
    return are_numbers(state, state_size) and are_numbers(types.Tuple(rest), 2)


def check_function(
    compiled: Dispatcher,
    arguments: tuple[types.Type, ...],
    fits: Callable[[types.Type], bool],
    wanted: str,
) -> None:
    """Compile it, and require a result whose type `fits`. `wanted` describes such a result."""
    code = compiled.py_func.__code__
    where = f"{compiled.py_func.__name__}() at {code.co_filename}, line {code.co_firstlineno},"
    if code.co_argcount != len(arguments):
        raise InputError(
            f"{where} takes {code.co_argcount} arguments. The forms are reset(rng, params), "
            "observe(state, params) and step(state, action, rng, params)."
        )
    try:
        compiled.compile(arguments)
    except (NumbaError, UnsupportedBytecodeError, TypingError) as error:
        raise NotCompilable(
            f"{where} does not compile: {_short_cause(error)}\n"
            "A compiled environment can use numbers, tuples, math functions and other such "
            "functions, but no lists, arrays, strings or objects"
        ) from None
    kind = compiled.overloads[arguments].signature.return_type
    if not fits(kind):
        raise InputError(f"{where} must return {wanted}, but returns {kind}.")


def _short_cause(error: Exception) -> str:
    """The first sentences of numba's message, and the line of source that it points at."""
    text = _COLOUR_CODE.sub("", str(error))
    lines = [line for line in text.splitlines() if line.strip() and "nopython mode" not in line]
    cause = " ".join(lines[:3]).split("During")[0]
    cause = re.sub(r"Function\(<intrinsic (\w+)>\)", r"\1", cause)
    source = _QUOTED_SOURCE.search(text)
    return f"{cause}\n{source.group()}" if source else cause
