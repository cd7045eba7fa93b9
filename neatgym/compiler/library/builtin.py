"""Python's built-in functions, and the module `operator`."""

import operator
import types
from collections.abc import Iterator

import numpy as np

from neatgym.compiler.translator.kinds import Missing, Object
from neatgym.compiler.translator.primitives import cast, fused_multiply_add, unsupported
from neatgym.compiler.translator.registry import shim, stand_in

NOT_GIVEN = Missing.NOT_GIVEN
_ASCII = "".join(map(chr, range(128)))
_EXACT_DIGITS = 22  # a float64 holds the powers of ten up to here


def indexable(items: Object) -> Object:
    return items if isinstance(items, (list, tuple, range, str, np.ndarray)) else list(items)


@shim(enumerate)
def _enumerate(iterable: Object, start: int = 0) -> Iterator:
    for item in iterable:
        yield start, item
        start += 1


def _row(columns: tuple, index: int) -> tuple:
    return (columns[0][index], *_row(columns[1:], index)) if columns else ()


def _columns(iterables: tuple) -> tuple:
    return (indexable(iterables[0]), *_columns(iterables[1:])) if iterables else ()


def _first_iterator(iterables: tuple, place: int = 0) -> int:
    if place == len(iterables):
        return 0
    is_one = isinstance(iterables[place], types.GeneratorType)
    return place if is_one else _first_iterator(iterables, place + 1)


def _has_ended(columns: tuple, index: int) -> bool:
    return bool(columns) and (index >= len(columns[0]) or _has_ended(columns[1:], index))


@shim(zip)
def _zip(*iterables: Object, strict: bool = False) -> Iterator:
    """It takes from one of them item by item, and from any other iterator all at once."""
    place = _first_iterator(iterables)
    before, after = _columns(iterables[:place]), _columns(iterables[place + 1 :])
    index = 0
    if iterables and (strict or not _has_ended(before, 0)):
        for item in iterables[place]:
            if _has_ended(before if strict else (), index) or _has_ended(after, index):
                if strict:
                    raise ValueError
                return
            yield (*_row(before, index), item, *_row(after, index))
            index += 1
            if not strict and _has_ended(before, index):
                return
    for column in before + after if strict else ():
        if len(column) != index:
            raise ValueError


@shim(reversed)
def _reversed(items: Object) -> Iterator:
    items = indexable(items)
    for index in range(len(items) - 1, -1, -1):
        yield items[index]


@stand_in(type(iter([])), type(iter(())))
class _Cursor:
    """An iterator that can be kept, and taken from in several places."""

    def __init__(self, items: Object) -> None:
        self._items = items
        self._taken = 0

    @staticmethod
    def of(real: Object) -> "_Cursor":
        _, (items,), *taken = real.__reduce__()
        cursor = _Cursor(items)
        cursor._taken = sum(taken)
        return cursor

    def __next__(self) -> Object:
        if self._taken >= len(self._items):
            raise StopIteration
        self._taken += 1
        return self._items[self._taken - 1]

    def __iter__(self) -> Iterator:
        while self._taken < len(self._items):
            yield self.__next__()


@shim(iter)
def _iter(iterable: Object) -> Object:
    return _Cursor(iterable) if isinstance(iterable, (list, tuple)) else (item for item in iterable)


@shim(next, split=False)
def _next(iterator: Object, default: Object = NOT_GIVEN) -> Object:
    if not isinstance(iterator, types.GeneratorType):
        try:
            return iterator.__next__()
        except StopIteration:
            iterator = ()
    for item in iterator:
        return item
    if default is NOT_GIVEN:
        raise StopIteration
    return default


@shim(map)
def _map(function: Object, first: Object, *others: Object) -> Iterator:
    if others:
        for row in zip(first, *others):
            yield function(*row)
    else:
        for item in first:
            yield function(item)


@shim(filter)
def _filter(function: Object, iterable: Object) -> Iterator:
    for item in iterable:
        if item if function is None else function(item):
            yield item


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
    for item in iterable:
        start = start + item
    return start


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
