"""Python's other built-in functions, and the module `operator`."""

import functools
import operator
import sys

import numpy as np

from neatgym.compiler.library.iterators import NOT_GIVEN, indexable
from neatgym.compiler.translator.kinds import Object
from neatgym.compiler.translator.primitives import cast, fused_multiply_add, unsupported
from neatgym.compiler.translator.reflection import has_own
from neatgym.compiler.translator.registry import shim

_ASCII = "".join(map(chr, range(128)))
_COMPENSATES = sys.version_info >= (3, 12)
_EXACT_DIGITS = 22  # a float64 holds the powers of ten up to here


@shim(any)
def _any(iterable: Object) -> bool:
    for item in iterable:  # noqa: SIM110
        if item:
            return True
    return False


@shim(all)
def _all(iterable: Object) -> bool:
    for item in iterable:  # noqa: SIM110
        if not item:
            return False
    return True


@shim(sum)
def _sum(iterable: Object, start: Object = 0) -> Object:
    """Since Python 3.12, it makes up for rounding for as long as all are Python's own numbers."""
    lost = 0.0
    is_careful = _COMPENSATES
    for item in iterable:
        if is_careful and type(start) is float:
            if type(item) is float:
                a, b = float(start), float(item)
                lost += (a - (a + b)) + b if abs(a) >= abs(b) else (b - (a + b)) + a
            elif type(item) is not int and type(item) is not bool:
                start, lost, is_careful = _with_lost(start, lost), 0.0, False
        start = start + item
    return _with_lost(start, lost)


def _with_lost(total: Object, lost: float) -> Object:
    return total + lost if lost and np.isfinite(lost) else total


def _extreme(is_least: bool, values: tuple, key: Object, default: Object) -> Object:
    if len(values) == 2 and key is None:
        first, second = values
        return second if (second < first if is_least else second > first) else first
    items = indexable(values[0]) if len(values) == 1 else values
    if len(items) == 0:
        if default is NOT_GIVEN:
            raise ValueError
        return default
    best = items[0]
    best_rank = best if key is None else key(best)
    for index in range(1, len(items)):
        item = items[index]
        rank = item if key is None else key(item)
        if rank < best_rank if is_least else rank > best_rank:
            best, best_rank = item, rank
    return best


@shim(min)
def _min(*values: Object, key: Object = None, default: Object = NOT_GIVEN) -> Object:
    return _extreme(True, values, key, default)


@shim(max)
def _max(*values: Object, key: Object = None, default: Object = NOT_GIVEN) -> Object:
    return _extreme(False, values, key, default)


@shim(sorted)
def _sorted(iterable: Object, *, key: Object = None, reverse: bool = False) -> list:
    items = list(iterable)
    items.sort(key=key, reverse=reverse)
    return items


class _Attributes:
    """An instance's `__dict__`, for names that the code gives."""

    def __init__(self, instance: Object) -> None:
        self._instance = instance

    def __contains__(self, name: str) -> bool:
        return has_own(self._instance, name)

    def __getitem__(self, name: str) -> Object:
        if name not in self:
            raise KeyError
        return getattr(self._instance, name)

    def __setitem__(self, name: str, value: Object) -> None:
        object.__setattr__(self._instance, name, value)

    def get(self, name: str, default: Object = None) -> Object:
        return getattr(self._instance, name) if name in self else default

    def _all(self, *_: Object) -> Object:
        unsupported("all of an object's __dict__", "Name each attribute")

    __iter__ = __len__ = keys = values = items = copy = update = _all


shim(vars)(lambda instance: _Attributes(instance))


@shim(functools.partial)
def _partial(function: Object, /, *first: Object, **named: Object) -> Object:
    return lambda *rest, **more: function(*first, *rest, **named, **more)


@shim(divmod)
def _divmod(first: Object, second: Object) -> tuple:
    return first // second, first % second


@shim(pow)
def _pow(base: Object, exp: Object) -> Object:
    return base**exp


@shim(round)
def _round(number: Object, ndigits: int | None = None) -> Object:
    if not isinstance(number, (int, float, np.number)):
        return number.__round__() if ndigits is None else number.__round__(ndigits)
    if ndigits is None:
        return (
            int(np.rint(float(number))) if isinstance(number, (float, np.floating)) else int(number)
        )
    if -_EXACT_DIGITS <= ndigits < 0:
        unit = 10**-ndigits
        whole, rest = divmod(number, unit)
        return (whole + (2 * rest > unit or (2 * rest == unit and whole % 2 == 1))) * unit
    if not 0 <= ndigits <= _EXACT_DIGITS:
        unsupported("round with this number of digits")
    scale = 10.0**ndigits
    if isinstance(number, np.floating):
        return np.rint(number * scale) / scale
    if not isinstance(number, float):
        return number
    # Python rounds the exact product, which the error of the rounded one tells from a tie.
    scaled = number * scale
    if not abs(scaled) < 2.0**52:
        return number
    nearest = np.rint(scaled)
    error = fused_multiply_add(number, scale, -scaled)
    if abs(scaled - nearest) == 0.5 and error != 0:
        nearest = np.floor(scaled) + (error > 0)
    return cast(nearest / scale, float)


@shim(float.is_integer, np.float32.is_integer, np.float64.is_integer)
def _is_integer(number: float) -> bool:
    return bool(np.floor(number) == number and np.isfinite(number))


@shim(chr)
def _character(code: int) -> str:
    if not 0 <= code < len(_ASCII):
        unsupported("chr beyond ASCII")
    return _ASCII[code]


@shim(dict.fromkeys)
def _from_keys(keys: Object, value: Object = None) -> dict:
    return {key: value for key in keys}  # noqa: C420


@shim(int.bit_length)
def _bit_length(number: int) -> int:
    count = 0
    rest = abs(number)
    while rest:
        rest >>= 1
        count += 1
    return count


@shim(int.bit_count)
def _bit_count(number: int) -> int:
    return sum(abs(number) >> shift & 1 for shift in range(number.bit_length()))


@shim(range.__contains__)
def _in_range(numbers: range, item: Object) -> bool:
    start, stop, step = numbers.start, numbers.stop, numbers.step
    is_within = start <= item < stop if step > 0 else stop < item <= start
    return bool(is_within and (item - start) % step == 0)


shim(operator.add)(lambda a, b: a + b)
shim(operator.sub)(lambda a, b: a - b)
shim(operator.mul)(lambda a, b: a * b)
shim(operator.truediv)(lambda a, b: a / b)
shim(operator.floordiv)(lambda a, b: a // b)
shim(operator.mod)(lambda a, b: a % b)
shim(operator.pow)(lambda a, b: a**b)
shim(operator.and_)(lambda a, b: a & b)
shim(operator.or_)(lambda a, b: a | b)
shim(operator.xor)(lambda a, b: a ^ b)
shim(operator.eq)(lambda a, b: a == b)
shim(operator.ne)(lambda a, b: a != b)
shim(operator.lt)(lambda a, b: a < b)
shim(operator.le)(lambda a, b: a <= b)
shim(operator.gt)(lambda a, b: a > b)
shim(operator.ge)(lambda a, b: a >= b)
shim(operator.neg)(lambda a: -a)
shim(operator.not_)(lambda a: not a)
shim(operator.getitem)(lambda a, b: a[b])
