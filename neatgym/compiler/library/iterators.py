"""The builtins that make and take from iterators."""

import copy
import itertools
import types
import warnings
from collections.abc import Iterator

import numpy as np

from neatgym.compiler.translator.kinds import Missing, Object
from neatgym.compiler.translator.registry import shim, stand_in

NOT_GIVEN = Missing.NOT_GIVEN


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


@stand_in(itertools.cycle)
class _Cycle(_Cursor):
    def __init__(self, iterable: Object) -> None:
        self._items = list(iterable)
        self._taken = 0

    @staticmethod
    def of(real: Object) -> "_Cycle":
        with warnings.catch_warnings(action="ignore"):
            _, (source,), (saved, has_wrapped) = real.__reduce__()
        waiting = list(copy.copy(source))
        done = saved[: len(saved) - len(waiting)] if has_wrapped else saved
        return _Cycle(waiting + done)

    def __next__(self) -> Object:
        if self._taken == len(self._items):
            self._taken = 0
        return _Cursor.__next__(self)

    def __iter__(self) -> Iterator:
        while self._items:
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
