"""Dicts: records, as `neatgym.compiler.translator.mappings` describes them, and hash tables."""

import collections
from collections.abc import Iterator
from typing import Self

from neatgym.compiler.library.hashing import python_hash
from neatgym.compiler.translator.kinds import Missing, Object
from neatgym.compiler.translator.mappings import (
    is_record,
    record_get,
    record_has,
    record_keys,
    record_set,
)
from neatgym.compiler.translator.primitives import equal
from neatgym.compiler.translator.registry import outlined, shim, stand_in

_FREE = -1
_SPARSENESS = 4  # places in a new index for each key


def _index_size(count: int) -> int:
    return 8 << (count * _SPARSENESS // 8).bit_length()


class _View:
    def __init__(self, mapping: Object) -> None:
        self.mapping = mapping

    def __len__(self) -> int:
        return len(self.mapping)

    def __eq__(self, other: Object) -> bool:
        return set(self) == set(other)  # type: ignore[call-overload]


class _Keys(_View):
    def __iter__(self) -> Iterator:
        yield from self.mapping

    def __contains__(self, key: Object) -> bool:
        return key in self.mapping

    def __sub__(self, other: Object) -> set:
        return set(self.mapping).difference(other)

    def __and__(self, other: Object) -> set:
        return set(self.mapping).intersection(other)


class _Values(_View):
    def __iter__(self) -> Iterator:
        for _, value in self.mapping.pairs():
            yield value


class _Items(_View):
    def __iter__(self) -> Iterator:
        return self.mapping.pairs()


@stand_in(dict)
class Dict:
    """A hash table keeps its keys and values in order, and an index of their positions."""

    def __init__(self, source: Object = (), /, **named: Object) -> None:
        if not is_record(self):
            self._keys: list = []
            self._values: list = []
            self._index = [_FREE] * 8
        self.update(source, **named)

    @classmethod
    def of(cls, real: dict) -> Self:
        table = object.__new__(cls)
        table._keys = list(real)
        table._values = list(real.values())
        table._index = index = [_FREE] * _index_size(len(real))
        for position, key in enumerate(real):
            place = python_hash(key) % len(index)
            while index[place] != _FREE:
                place = (place + 1) % len(index)
            index[place] = position
        return table

    @outlined
    def _place(self, key: Object) -> int:
        """Where the index has the key, or would have it."""
        index = self._index
        mask = len(index) - 1
        place = hash(key) & mask
        while index[place] != _FREE and not equal(self._keys[index[place]], key):
            place = (place + 1) & mask
        return place

    @outlined
    def _rebuild(self) -> None:
        self._index = [_FREE] * _index_size(len(self._keys))
        for position in range(len(self._keys)):
            self._index[self._place(self._keys[position])] = position

    def _position(self, key: Object) -> int:
        return self._index[self._place(key)]

    def _absent(self, key: Object) -> Object:
        raise KeyError

    def __getitem__(self, key: Object) -> Object:
        if is_record(self, key):
            return record_get(self, key)
        position = self._position(key)
        return self._absent(key) if position == _FREE else self._values[position]

    def get(self, key: Object, default: Object = None) -> Object:
        if is_record(self, key):
            return record_get(self, key, default)
        position = self._position(key)
        return default if position == _FREE else self._values[position]

    def __contains__(self, key: Object) -> bool:
        return record_has(self, key) if is_record(self, key) else self._position(key) != _FREE

    def __setitem__(self, key: Object, value: Object) -> None:
        if is_record(self, key):
            record_set(self, key, value)
            return
        place = self._place(key)
        if self._index[place] != _FREE:
            self._values[self._index[place]] = value
            return
        self._index[place] = len(self._keys)
        self._keys.append(key)
        self._values.append(value)
        if 2 * len(self._keys) > len(self._index):
            self._rebuild()

    def __delitem__(self, key: Object) -> None:
        if key not in self:
            raise KeyError
        if is_record(self, key):
            record_set(self, key)
            return
        position = self._position(key)
        del self._keys[position], self._values[position]
        self._rebuild()

    def __len__(self) -> int:
        return len(record_keys(self) if is_record(self, needs_keys=True) else self._keys)

    def __iter__(self) -> Iterator:
        yield from record_keys(self) if is_record(self, needs_keys=True) else self._keys

    def pairs(self) -> Iterator:
        if is_record(self, needs_keys=True):
            for key in record_keys(self):
                yield key, record_get(self, key)
        else:
            for position in range(len(self._keys)):
                yield self._keys[position], self._values[position]

    def keys(self) -> _Keys:
        return _Keys(self)

    def values(self) -> _Values:
        return _Values(self)

    def items(self) -> _Items:
        return _Items(self)

    def update(self, source: Object = (), /, **named: Object) -> None:
        for key, value in source.items() if isinstance(source, dict) else source:
            self[key] = value
        for key in record_keys(named):
            self[key] = named[key]

    def setdefault(self, key: Object, default: Object = None) -> Object:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: Object, default: Object = Missing.NOT_GIVEN) -> Object:
        if default is not Missing.NOT_GIVEN and key not in self:
            return default
        value = self[key]
        del self[key]
        return value

    def popitem(self, last: bool = True) -> tuple:
        if not self:
            raise KeyError
        key = list(self)[-1 if last else 0]
        return key, self.pop(key)

    def clear(self) -> None:
        is_record(self, 0)
        self._keys.clear()
        self._values.clear()
        self._rebuild()

    def copy(self) -> Object:
        return {**self} if type(self) is dict else type(self)(self)  # type: ignore[comparison-overlap, dict-item]

    def __or__(self, other: Object) -> Object:
        return {**self, **other}  # type: ignore[dict-item]

    def __ior__(self, other: Object) -> Self:
        self.update(other)
        return self

    def __eq__(self, other: Object) -> bool:
        if not isinstance(other, dict) or len(self) != len(other):
            return False
        return all(key in other and equal(value, other[key]) for key, value in self.pairs())


@stand_in(collections.OrderedDict)
class OrderedDict(Dict):
    def move_to_end(self, key: Object) -> None:
        self[key] = self.pop(key)


@stand_in(collections.defaultdict)
class DefaultDict(Dict):
    def __init__(self, factory: Object = None, source: Object = ()) -> None:
        self._factory = factory
        Dict.__init__(self, source)

    @classmethod
    def of(cls, real: Object) -> Self:
        table = super().of(real)
        table._factory = real.default_factory
        return table

    def _absent(self, key: Object) -> Object:
        value = self[key] = self._factory()
        return value

    def copy(self) -> Object:
        return collections.defaultdict(self._factory, self)  # type: ignore[call-overload]


@stand_in(collections.Counter)
class Counter(Dict):
    def _absent(self, key: Object) -> int:
        return 0

    def update(self, source: Object = (), /) -> None:  # type: ignore[override]
        for key in source:
            self[key] += source[key] if isinstance(source, dict) else 1

    def total(self) -> int:
        return sum(self._values)

    def most_common(self, n: int | None = None) -> list:
        return sorted(self.pairs(), key=lambda pair: pair[1], reverse=True)[:n]


# The views of a constant dict are constants of Python's own classes.
_KEYS: Object = type({0: 0}.keys())
_ITEMS: Object = type({0: 0}.items())
shim(_KEYS.__contains__, split=False)(lambda keys, key: key in frozenset(keys))
shim(_ITEMS.__contains__, split=False)(lambda items, pair: pair in tuple(items))
shim(_KEYS.__eq__)(lambda keys, other: set(keys) == set(other))
shim(_KEYS.__and__)(lambda keys, other: set(keys).intersection(other))
shim(_KEYS.__sub__)(lambda keys, other: set(keys).difference(other))
