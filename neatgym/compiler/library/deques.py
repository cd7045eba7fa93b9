"""`collections.deque`, on a list."""

import collections
from collections.abc import Iterator
from typing import Self

from neatgym.compiler.translator.kinds import Object
from neatgym.compiler.translator.registry import stand_in


@stand_in(collections.deque)
class Deque:
    def __init__(self, iterable: Object = (), maxlen: int | None = None) -> None:
        self._items: list = []
        self._limit = maxlen
        self.extend(iterable)

    @staticmethod
    def of(real: collections.deque) -> "Deque":
        own = object.__new__(Deque)
        own._items = list(real)
        own._limit = real.maxlen
        return own

    @property
    def maxlen(self) -> int | None:
        return self._limit

    def _is_too_long(self) -> bool:
        return self._limit is not None and len(self._items) > self._limit

    def append(self, item: Object) -> None:
        self._items.append(item)
        if self._is_too_long():
            self._items.pop(0)

    def appendleft(self, item: Object) -> None:
        self._items.insert(0, item)
        if self._is_too_long():
            self._items.pop()

    def extend(self, iterable: Object) -> None:
        for item in iterable:
            self.append(item)

    def extendleft(self, iterable: Object) -> None:
        for item in iterable:
            self.appendleft(item)

    def insert(self, index: int, item: Object) -> None:
        self._items.insert(index, item)
        if self._is_too_long():
            raise IndexError

    def pop(self) -> Object:
        return self._items.pop()

    def popleft(self) -> Object:
        return self._items.pop(0)

    def rotate(self, steps: int = 1) -> None:
        if self._items:
            cut = -steps % len(self._items)
            self._items[:] = self._items[cut:] + self._items[:cut]

    def remove(self, item: Object) -> None:
        self._items.remove(item)

    def reverse(self) -> None:
        self._items.reverse()

    def clear(self) -> None:
        self._items.clear()

    def copy(self) -> "Deque":
        return Deque(self._items, self._limit)

    def count(self, item: Object) -> int:
        return self._items.count(item)

    def index(self, item: Object, *bounds: int) -> int:
        return self._items.index(item, *bounds)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator:
        yield from self._items

    def __contains__(self, item: Object) -> bool:
        return item in self._items

    def __getitem__(self, index: int) -> Object:
        if isinstance(index, slice):
            raise TypeError
        return self._items[index]

    def __setitem__(self, index: int, item: Object) -> None:
        self._items[index] = item

    def __delitem__(self, index: int) -> None:
        self._items.pop(index)

    def __iadd__(self, iterable: Object) -> Self:
        self.extend(iterable)
        return self

    def __eq__(self, other: Object) -> bool:
        return isinstance(other, Deque) and self._items == other._items
