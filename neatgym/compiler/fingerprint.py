"""A hash of everything that numba would freeze into compiled functions.

It reads live objects, not files, so it follows an edit to a helper or a constant in another
module, and works in a notebook.
"""

import enum
import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Any

import numpy as np


def _names(code: CodeType) -> list[str]:
    inner = [name for c in code.co_consts if isinstance(c, CodeType) for name in _names(c)]
    return [*code.co_names, *inner]


def _parts(value: Any, names: list[str], seen: dict[Any, int]) -> Iterator[Any]:
    """`names` are those that the function at hand might look up on a module."""
    value = getattr(value, "py_func", value) if callable(value) else value
    if inspect.isfunction(value) or inspect.ismodule(value):
        key = (value, *names) if inspect.ismodule(value) else value
        if key in seen:
            yield seen[key]
            return
        seen[key] = len(seen)
    if inspect.ismodule(value):
        used = [vars(value)[name] for name in names if name in vars(value)]
        yield from _parts((value.__name__, *used), names, seen)
    elif inspect.isfunction(value) and not str(value.__module__).startswith(("numpy", "numba")):
        names = _names(value.__code__)
        used = [value.__globals__.get(name) for name in names]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        yield from _parts((value.__code__, value.__defaults__, *used, *cells), names, seen)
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
        yield list(value.__members__.items())
    elif callable(value):  # its repr may hold an address
        yield getattr(value, "__name__", type(value).__name__), getattr(value, "_fields", None)
    else:
        yield value


def fingerprint(*values: Any) -> str:
    return hashlib.sha256(repr(list(_parts(values, [], {}))).encode()).hexdigest()
