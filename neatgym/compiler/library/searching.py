"""NumPy's functions that find, sort and count items."""

import numpy as np

from neatgym.compiler.library.values import (
    Array,
    Value,
    elementwise,
    flat,
    map_lanes,
    row_major_strides,
)
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import outlined, shim


@shim(np.flatnonzero)
@outlined
def flat_nonzero(a: Value) -> Array:
    items = flat(a)
    found = np.empty(len(items), np.int64)
    count = 0
    for index in range(len(items)):
        if items[index]:
            found[count] = index
            count += 1
    return found[:count]


@shim(np.nonzero, np.ndarray.nonzero)
def nonzero(a: Value) -> tuple:
    source = np.asarray(a)
    found = flat_nonzero(source)
    if source.ndim == 1:
        return (found,)
    axes = zip(row_major_strides(source.shape), source.shape)
    return tuple(found // max(stride, 1) % max(length, 1) for stride, length in axes)


@shim(np.argwhere)
def nonzero_rows(a: Value) -> Array:
    return np.stack(nonzero(a), axis=1)


def _comes_before(x: Value, y: Value) -> bool:
    """NumPy's order, in which NaN is last."""
    return x < y or (y != y and x == x)


@outlined
def _order(items: Array) -> Array:
    """A stable merge sort. Among equal items, NumPy's default order depends on the processor."""
    n = len(items)
    order = np.arange(n)
    merged = np.empty(n, np.int64)
    width = 1
    while width < n:
        for start in range(0, n, 2 * width):
            left = start
            right = middle = min(start + width, n)
            end = min(middle + width, n)
            for index in range(start, end):
                if left == middle or (
                    right < end and _comes_before(items[order[right]], items[order[left]])
                ):
                    merged[index] = order[right]
                    right += 1
                else:
                    merged[index] = order[left]
                    left += 1
        order, merged = merged, order
        width *= 2
    return order


@shim(np.argsort, np.ndarray.argsort)
def argsort(a: Value, axis: Value = -1, kind: Value = None, *, stable: Value = None) -> Array:
    return _order(flat(a)) if axis is None else map_lanes(_order, np.asarray(a), axis, int)


@shim(np.argpartition, np.ndarray.argpartition)
def partitioning_order(a: Value, kth: Value, axis: Value = -1) -> Array:
    """NumPy leaves open the order on each side of `kth`."""
    return argsort(a, axis)


@shim(np.partition)
def partition(a: Value, kth: Value, axis: Value = -1) -> Array:
    return sort(a, axis)


@shim(np.sort)
def sort(a: Value, axis: Value = -1, kind: Value = None, *, stable: Value = None) -> Array:
    source = flat(a) if axis is None else np.asarray(a)
    return map_lanes(lambda x: x[_order(x)], source, axis or 0, source.dtype)


@shim(np.ndarray.sort)
def sort_in_place(a: Array, axis: int = -1, kind: Value = None) -> None:
    a[...] = sort(a, axis)


@shim(np.unique)
def unique(ar: Value, *, return_counts: bool = False) -> Value:
    items = sort(flat(ar))
    is_first = np.ones(len(items), bool)
    is_first[1:] = (items[1:] != items[:-1]) & (items[:-1] == items[:-1])
    starts = flat_nonzero(is_first)
    if return_counts:
        return items[starts], np.diff(np.append(starts, len(items)))
    return items[starts]


def insertion_point(items: Array, value: Value, is_right: bool) -> int:
    low = 0
    high = len(items)
    while low < high:
        middle = (low + high) // 2
        item = items[middle]
        if not _comes_before(value, item) if is_right else _comes_before(item, value):
            low = middle + 1
        else:
            high = middle
    return low


@shim(np.searchsorted, np.ndarray.searchsorted)
def search_sorted(a: Value, v: Value, side: str = "left") -> Value:
    items = np.asarray(a)
    return elementwise(lambda x: insertion_point(items, x, side == "right"), int, np.asarray(v))


@shim(np.digitize)
def digitize(x: Value, bins: Value, right: bool = False) -> Value:
    edges = np.asarray(bins)
    side = "left" if right else "right"
    if len(edges) and edges[0] > edges[-1]:
        return len(edges) - search_sorted(edges[::-1], x, side)
    return search_sorted(edges, x, side)


@shim(np.interp)
def interpolate(x: Value, xp: Value, fp: Value, left: Value = None, right: Value = None) -> Value:
    places = np.asarray(xp, np.float64)
    values = np.asarray(fp, np.float64)
    if len(places) != len(values):
        raise ValueError

    def at(place: Value) -> Value:
        if place != place:
            return np.float64(place)
        if place > places[-1]:
            return values[-1] if right is None else np.float64(right)
        index = insertion_point(places, place, True) - 1
        if index < 0:
            return values[0] if left is None else np.float64(left)
        if places[index] == place:
            return values[index]
        slope = (values[index + 1] - values[index]) / (places[index + 1] - places[index])
        return slope * (place - places[index]) + values[index]

    return elementwise(at, np.float64, x)


@shim(np.isin)
def is_in(element: Value, test_elements: Value) -> Array:
    if isinstance(test_elements, (set, frozenset, dict)):
        unsupported("np.isin with a set")
    among = flat(test_elements)
    return np.asarray(elementwise(lambda x: any(x == y for y in among), bool, np.asarray(element)))


@shim(np.setdiff1d)
def difference(ar1: Value, ar2: Value) -> Array:
    items = unique(ar1)
    return items[~is_in(items, ar2)]


@shim(np.ndarray.__contains__)
def contains(a: Array, key: Value) -> bool:
    return bool(np.any(a == key))


@shim(np.bincount)
def count_values(x: Value, weights: Value = None, minlength: int = 0) -> Array:
    values = np.asarray(x)
    length = max(int(values.max()) + 1 if len(values) else 0, minlength)
    out = np.zeros(length, np.int64 if weights is None else np.float64)
    for index in range(len(values)):
        if values[index] < 0:
            raise ValueError
        out[values[index]] += 1 if weights is None else weights[index]
    return out
