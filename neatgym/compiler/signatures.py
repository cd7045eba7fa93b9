"""Compiles each function of a `Sim` on its own, so that an error can say which one is at fault."""

from collections.abc import Callable

from numba import types
from numba.core.dispatcher import Dispatcher
from numba.core.errors import NumbaError, TypingError, UnsupportedBytecodeError

from neatgym.compiler.translator.stops import NotCompilable
from neatgym.errors import InputError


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
    except (NumbaError, UnsupportedBytecodeError, TypingError):
        raise NotCompilable(f"{where} uses more than numbers and tuples") from None
    kind = compiled.overloads[arguments].signature.return_type
    if not fits(kind):
        raise InputError(f"{where} must return {wanted}, but returns {kind}.")
