"""Carries an episode's last observation and info from translated code to Python, as numbers.

Each value is the code of its form and then its content. `write_ending` is translated, and also
runs as plain Python in the check against the environment.
"""

import collections
import enum
import math
from collections.abc import Hashable, Iterator

import numpy as np

from neatgym.compiler.translator.kinds import Const, Object
from neatgym.compiler.translator.primitives import require, unsupported
from neatgym.compiler.translator.registry import folded, shim
from neatgym.rollout.compiled.info_keys import InfoKeys

_SYMBOL, _NUMBER, _ARRAY, _SEQUENCE, _MAPPING = range(5)
_LARGEST_EXACT = 2**53
_CODES: dict[Hashable, int] = {}
_FORMS: dict[int, tuple] = {}


@folded
def _code(*form: Object) -> int:
    """The number that stands for a form in this process."""
    code = _CODES.setdefault(Const(form).key, len(_CODES))
    _FORMS[code] = form
    return code


def _put(number: Object, numbers: np.ndarray, at: int) -> int:
    require(at < len(numbers), "the info holds hundreds of numbers")
    if isinstance(number, (int, np.integer)):
        require(abs(float(number)) < _LARGEST_EXACT, "the info holds an integer beyond 2**53")
    numbers[at] = number
    return at + 1


def _write(value: Object, numbers: np.ndarray, at: int) -> int:
    if value is None or isinstance(value, (str, bytes, enum.Enum)):
        return _put(_code(_SYMBOL, value), numbers, at)
    if isinstance(value, (int, float, np.number, np.bool_)):
        return _put(value, numbers, _put(_code(_NUMBER, type(value)), numbers, at))
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        at = _put(_code(_ARRAY, value.dtype, value.ndim), numbers, at)
        for length in value.shape:
            at = _put(length, numbers, at)
        for item in value.ravel():
            at = _put(item, numbers, at)
        return at
    if isinstance(value, (list, tuple)):
        at = _put(len(value), numbers, _put(_code(_SEQUENCE, type(value)), numbers, at))
        for item in value:
            at = _write(item, numbers, at)
        return at
    if type(value) in (dict, collections.OrderedDict):
        at = _put(len(value), numbers, _put(_code(_MAPPING, type(value)), numbers, at))
        for key, item in value.items():
            at = _write(item, numbers, _write(key, numbers, at))
        return at
    return unsupported(
        "an object in its info", "Keep to numbers, strings, arrays, lists, tuples and dicts"
    )


shim(_write)(_write)  # so that it is translated once for each kind that a value may have


def write_ending(
    observation: Object, info: dict, keys: InfoKeys, numbers: np.ndarray, at: int
) -> int:
    """Write from `numbers[at]` on, and return where that ends. `keys` chooses from the info."""
    at = _write(observation, numbers, at)
    if keys is None:
        return _write(info, numbers, at)
    count_at = _put(_code(_MAPPING, dict), numbers, at)
    at = _put(0, numbers, count_at)
    for key in keys:
        if key in info:
            at = _write(info[key], numbers, _write(key, numbers, at))
            numbers[count_at] += 1
    return at


def _read(numbers: Iterator[float]) -> Object:
    form, detail, *more = _FORMS[int(next(numbers))]
    if form == _SYMBOL:
        return detail
    if form == _NUMBER:
        return detail(next(numbers))
    if form == _ARRAY:
        shape = [int(next(numbers)) for _ in range(*more)]
        return np.fromiter(numbers, detail, math.prod(shape)).reshape(shape)
    count = int(next(numbers))
    if form == _MAPPING:
        return detail((_read(numbers), _read(numbers)) for _ in range(count))
    return getattr(detail, "_make", detail)([_read(numbers) for _ in range(count)])


def read_ending(numbers: np.ndarray) -> tuple[Object, dict]:
    """The observation and the info, from the float64 numbers that `write_ending` wrote."""
    stream = iter(numbers.data)
    return _read(stream), _read(stream)  # type: ignore[arg-type]
