"""Sets, in a table that grows and probes as CPython's does, so that they have the same order."""

import ctypes
from collections.abc import Iterator
from typing import Self

import numpy as np

from neatgym.compiler.library.hashing import python_hash
from neatgym.compiler.translator.kinds import Object
from neatgym.compiler.translator.primitives import cast, equal, unsupported
from neatgym.compiler.translator.registry import outlined, stand_in

_SMALLEST = 8
_NEIGHBOURS = 9  # places that are tried in a row
_NO_KEY = -(2**40)  # a deleted place with no position in `_keys` to use again


class _Layout(ctypes.Structure):
    """CPython's PySetObject, after the header that all objects have."""

    _fields_ = tuple(
        (name, ctypes.c_ssize_t) for name in ("fill", "used", "mask", "table", "hash", "finger")
    )


class _Hashed:
    def __init__(self, key: Object) -> None:
        self.key = key

    def __hash__(self) -> int:
        return python_hash(self.key)


def _is_set(value: Object) -> bool:
    return isinstance(value, (set, frozenset))


@stand_in(set)
class Set:
    """A place of `_table` holds 0, or 1 + a position in `_keys`; that is negated once deleted."""

    def __init__(self, iterable: Object = ()) -> None:
        self._empty(_SMALLEST)
        self._finger = 0
        self.update(iterable)

    def _empty(self, size: int) -> None:
        self._table = [0] * size
        self._keys: list = []
        self._used = 0
        self._fill = 0

    @classmethod
    def of(cls, real: Object) -> Self:
        own = object.__new__(cls)
        own._keys = list(real)
        if any(python_hash(key) != hash(key) for key in own._keys[:1]):  # it has no set order
            real = set(map(_Hashed, real))
            own._keys = [item.key for item in real]
        layout = _Layout.from_address(id(real) + object.__basicsize__)
        own._used, own._fill, own._finger = layout.used, layout.fill, layout.finger
        words = (ctypes.c_ssize_t * (2 * layout.mask + 2)).from_address(layout.table)[:]
        positions = iter(range(1, len(real) + 1))
        own._table = [
            0 if not key else _NO_KEY if code == -1 else next(positions)
            for key, code in zip(words[::2], words[1::2])
        ]
        return own

    @outlined
    def _place(self, key: Object) -> int:
        """That of the key, or else the complement of where it would go."""
        table = self._table
        mask = len(table) - 1
        rest = cast(hash(key), np.uint64)
        start = int(rest & mask)
        deleted = -1
        while True:
            for place in range(start, start + 1 + _NEIGHBOURS * (start + _NEIGHBOURS <= mask)):
                entry = table[place]
                if entry == 0:
                    return ~(place if deleted < 0 else deleted)
                if entry < 0:
                    deleted = place
                elif equal(self._keys[entry - 1], key):
                    return place
            rest >>= 5
            start = (start * 5 + 1 + int(rest)) & mask

    @outlined
    def _put(self, key: Object) -> bool:
        """Whether it took a place that was never used."""
        place = ~self._place(key)
        if place < 0:
            return False
        entry = self._table[place]
        if entry == 0 or entry == _NO_KEY:
            self._keys.append(key)
            self._table[place] = len(self._keys)
        else:
            self._keys[-entry - 1] = key
            self._table[place] = -entry
        self._used += 1
        self._fill += entry == 0
        return entry == 0

    @outlined
    def _resize(self, more_than: int) -> None:
        table, keys = self._table, self._keys
        self._empty(max(_SMALLEST, 1 << more_than.bit_length()))
        for entry in table:
            if entry > 0:
                self._put(keys[entry - 1])

    def _is_crowded(self, more: int) -> bool:
        return (self._fill + more) * 5 >= (len(self._table) - 1) * 3

    def add(self, key: Object) -> None:
        if self._put(key) and self._is_crowded(0):
            self._resize(self._used * (2 if self._used > 50_000 else 4))

    def _merge(self, other: Object) -> None:
        if isinstance(other, (set, frozenset, dict)) and other and self._is_crowded(len(other)):
            self._resize((self._used + len(other)) * 2)
        if _is_set(other):
            is_alike = len(self._table) == len(other._table) and other._fill == other._used
            if self._fill == 0 and is_alike:
                self._table, self._keys = other._table[:], other._keys[:]
                self._fill = self._used = len(other)
                return
        for key in other:
            self.add(key)

    def update(self, *others: Object) -> None:
        for other in others:
            self._merge(other)

    def __contains__(self, key: Object) -> bool:
        return self._place(key) >= 0

    def __len__(self) -> int:
        return self._used

    def __iter__(self) -> Iterator:
        for entry in self._table:
            if entry > 0:
                yield self._keys[entry - 1]

    def discard(self, key: Object) -> None:
        place = self._place(key)
        if place >= 0:
            self._table[place] *= -1
            self._used -= 1

    def remove(self, key: Object) -> None:
        if key not in self:
            raise KeyError
        self.discard(key)

    def pop(self) -> Object:
        if not self:
            raise KeyError
        place = self._finger % len(self._table)
        while self._table[place] <= 0:
            place = (place + 1) % len(self._table)
        key = self._keys[self._table[place] - 1]
        self.discard(key)
        self._finger = place + 1
        return key

    def clear(self) -> None:
        self._empty(_SMALLEST)

    def copy(self) -> Self:
        return type(self)(self)

    def union(self, *others: Object) -> Self:
        result = self.copy()
        result.update(*others)
        return result

    def intersection(self, other: Object, *more: Object) -> Self:
        if more:
            return self.intersection(other).intersection(*more)
        if _is_set(other) and len(other) > len(self):
            return type(self)(key for key in self if key in other)
        return type(self)(key for key in other if key in self)

    def intersection_update(self, other: Object) -> None:
        kept = self.intersection(other)
        self._table, self._keys = kept._table, kept._keys
        self._used, self._fill = kept._used, kept._fill

    def difference_update(self, other: Object) -> None:
        for key in other:
            self.discard(key)
        if self._fill - self._used > (len(self._table) - 1) // 4:
            self._resize(self._used * (2 if self._used > 50_000 else 4))

    def difference(self, other: Object) -> Self:
        if isinstance(other, (set, frozenset, dict)) and len(self) >> 2 <= len(other):
            return type(self)(key for key in self if key not in other)
        result = self.copy()
        result.difference_update(other)
        return result

    def symmetric_difference_update(self, other: Object) -> None:
        for key in other if _is_set(other) else set(other):
            if key in self:
                self.discard(key)
            else:
                self.add(key)

    def symmetric_difference(self, other: Object) -> Self:
        result = type(self)(other)
        result.symmetric_difference_update(self)
        return result

    def issubset(self, other: Object) -> bool:
        return all(key in other for key in self)

    def issuperset(self, other: Object) -> bool:
        return all(key in self for key in other)

    def isdisjoint(self, other: Object) -> bool:
        return not any(key in self for key in other)

    def __eq__(self, other: Object) -> bool:
        return _is_set(other) and len(self) == len(other) and self <= other

    def __lt__(self, other: Object) -> bool:
        return len(self) < len(other) and self <= other

    def __ior__(self, other: Object) -> Self:  # type: ignore[misc]
        self.update(other)
        return self

    def __isub__(self, other: Object) -> Self:  # type: ignore[misc]
        self.difference_update(other)
        return self

    def __iand__(self, other: Object) -> Self:  # type: ignore[misc]
        self.intersection_update(other)
        return self

    def __ixor__(self, other: Object) -> Self:  # type: ignore[misc]
        self.symmetric_difference_update(other)
        return self

    __or__ = union
    __and__ = intersection
    __sub__ = difference
    __xor__ = symmetric_difference
    __le__ = issubset
    __ge__ = issuperset


@stand_in(frozenset)
class FrozenSet(Set):
    __ior__ = Set.union  # type: ignore[assignment]
    __iand__ = Set.intersection  # type: ignore[assignment]
    __isub__ = Set.difference  # type: ignore[assignment]
    __ixor__ = Set.symmetric_difference  # type: ignore[assignment]

    def __hash__(self) -> int:
        unsupported("a frozenset as a key", "Use a sorted tuple")
