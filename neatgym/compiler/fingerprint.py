"""A hash of everything that numba would freeze into compiled functions.

It reads live objects, not files, so it follows an edit to a helper or a constant in another
module, and works in a notebook.
"""

import enum
import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType

import numpy as np

from neatgym.common.introspection import names_used, package_of

_COMPILED_BY_NUMBA = ("numpy", "numba")


def _parts(value: object, names: list[str], seen: dict[object, int]) -> Iterator[object]:
    """`names` are those that the function at hand might look up on a module."""
    if callable(value) and not isinstance(value, type):
        value = _python_function(value)
    if inspect.isfunction(value) or inspect.ismodule(value):
        key = (value, *names) if inspect.ismodule(value) else value
        if key in seen:
            yield seen[key]
            return
        seen[key] = len(seen)
    if inspect.ismodule(value):
        used = [vars(value)[name] for name in names if name in vars(value)]
        yield from _parts((value.__name__, *used), names, seen)
    elif inspect.isfunction(value) and package_of(value.__module__) not in _COMPILED_BY_NUMBA:
        names = names_used(value.__code__)
        used = [value.__globals__.get(name) for name in names]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        defaults = value.__defaults__, list((value.__kwdefaults__ or {}).items())
        yield from _parts((value.__code__, *defaults, *used, *cells), names, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _parts(value.co_consts, names, seen)
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _parts(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, enum.EnumType):
        yield list(value.__members__.items())  # type: ignore[var-annotated]
    elif callable(value):  # its repr may hold an address
        yield getattr(value, "__name__", type(value).__name__), getattr(value, "_fields", None)
        yield getattr(value, "_field_defaults", None)
    else:
        yield value


def _python_function(value: object) -> object:
    """The function inside one of numba's decorators, such as `njit`, `vectorize` or `cfunc`."""
    inner = getattr(value, "_dispatcher", value)
    return getattr(inner, "py_func", None) or getattr(inner, "_pyfunc", value)


def fingerprint(*values: object) -> str:
    return hashlib.sha256(repr(list(_parts(values, [], {}))).encode()).hexdigest()
