"""NumPy's sums, products and extremes, over all items or along an axis."""

from collections.abc import Callable

import numpy as np

from neatgym.compiler.library.values import (
    Array,
    Value,
    count_items,
    flat,
    is_scalar,
    lanes_along,
    map_lanes,
    normal_axis,
    result_dtype,
    with_shape,
    without,
)
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import outlined, shim

_LANES = 8  # NumPy adds floats up in this many interleaved sums,
_BLOCK = 128  # over at most this many items, and halves longer runs
_MAX_HALVINGS = 64


def reduce(function: Callable, a: Array, axis: Value, keepdims: bool, dtype: Value = None) -> Value:
    """Apply a function from a 1-D array to a number. `dtype` is by default that of `a`."""
    if axis is None or a.ndim == 1:
        if axis is not None:
            normal_axis(axis, 1)
        result = function(flat(a))
        return np.full((1,) * a.ndim, result) if keepdims else result
    if not is_scalar(axis):
        return _reduce_several(function, a, axis, keepdims, dtype)
    at = normal_axis(axis, a.ndim)
    lanes = lanes_along(a, at)
    out = np.empty(len(lanes), a.dtype if dtype is None else dtype)
    for index in range(len(lanes)):
        out[index] = function(lanes[index])
    kept = (*a.shape[:at], 1, *a.shape[at + 1 :])
    return with_shape(out, kept if keepdims else without(a.shape, at))


def _reduce_several(
    function: Callable, a: Array, axes: tuple, keepdims: bool, dtype: Value
) -> Value:
    chosen = tuple(normal_axis(axis, a.ndim) for axis in axes)
    others = tuple(axis for axis in range(a.ndim) if axis not in chosen)
    moved = np.transpose(a, others + chosen)
    shape = (*moved.shape[: len(others)], count_items(moved.shape[len(others) :]))
    result = reduce(function, with_shape(moved, shape), -1, False, dtype)
    kept = tuple(1 if axis in chosen else a.shape[axis] for axis in range(a.ndim))
    return np.reshape(result, kept) if keepdims else result


def _sum_in_order(items: Array) -> Value:
    total = items.dtype.type(0)
    for item in items:
        total += item
    return total


@outlined
def _sum_of_block(items: Array) -> Value:
    whole = len(items) - len(items) % _LANES
    total = items.dtype.type(0)
    if whole:
        s = items[:_LANES].copy()
        for start in range(_LANES, whole, _LANES):
            for lane in range(_LANES):
                s[lane] += items[start + lane]
        total += ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]))
    for index in range(whole, len(items)):
        total += items[index]
    return total


@outlined
def _sum_pairwise(items: Array) -> Value:
    """The sum with NumPy's order of additions, and so with its rounding."""
    if items.dtype.kind != "f" or len(items) < _LANES:
        return _sum_in_order(items)
    if len(items) <= _BLOCK:
        return _sum_of_block(items)
    # For each halving under way: its second half's length (0 once begun), and its first's sum.
    waiting = np.empty(_MAX_HALVINGS, np.int64)
    sums = np.empty(_MAX_HALVINGS, items.dtype)
    depth = start = 0
    length = len(items)
    while True:
        while length > _BLOCK:
            half = length // 2 - length // 2 % _LANES
            waiting[depth] = length - half
            length = half
            depth += 1
        total = _sum_of_block(items[start : start + length])
        start += length
        while depth and not waiting[depth - 1]:
            depth -= 1
            total += sums[depth]
        if not depth:
            return total
        sums[depth - 1] = total
        length = int(waiting[depth - 1])
        waiting[depth - 1] = 0


def _widened(a: Value, dtype: Value) -> Array:
    source = np.asarray(a)
    return np.asarray(source, result_dtype(np.sum, source.dtype) if dtype is None else dtype)


@shim(np.sum, np.ndarray.sum, np.generic.sum)
def total(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: bool = False) -> Value:
    source = _widened(a, dtype)
    axes = axis if isinstance(axis, tuple) else (axis,)
    is_innermost = axis is None or -1 in axes or source.ndim - 1 in axes
    return reduce(_sum_pairwise if is_innermost else _sum_in_order, source, axis, keepdims)


def _product(items: Array) -> Value:
    result = items.dtype.type(1)
    for item in items:
        result *= item
    return result


@shim(np.prod, np.ndarray.prod)
def product(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: bool = False) -> Value:
    return reduce(_product, _widened(a, dtype), axis, keepdims)


def _accumulate(operation: Callable, source: Array, axis: Value) -> Array:
    def running(items: Array) -> Array:
        out = items.copy()
        for index in range(1, len(out)):
            out[index] = operation(out[index - 1], out[index])
        return out

    if axis is None:
        return running(flat(source))
    return map_lanes(running, source, axis, source.dtype)


@shim(np.cumsum, np.ndarray.cumsum)
def running_sum(a: Value, axis: Value = None, dtype: Value = None) -> Array:
    return _accumulate(np.add, _widened(a, dtype), axis)


@shim(np.cumprod, np.ndarray.cumprod)
def running_product(a: Value, axis: Value = None, dtype: Value = None) -> Array:
    return _accumulate(np.multiply, _widened(a, dtype), axis)


@shim(np.ufunc.accumulate)
def accumulate(ufunc: np.ufunc, array: Value, axis: int = 0) -> Array:
    a = np.asarray(array)
    return _accumulate(ufunc, _widened(a, None) if ufunc in (np.add, np.multiply) else a, axis)


@outlined
def _extreme_index(items: Array, is_largest: bool) -> int:
    """That of the first NaN, or else of the first largest or smallest item."""
    best = items[0]
    found = 0
    for index in range(1, len(items)):
        item = items[index]
        if best == best and not (item <= best if is_largest else item >= best):
            best = item
            found = index
    return found


@shim(np.argmax, np.ndarray.argmax)
def argmax(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return reduce(lambda x: np.int64(_extreme_index(x, True)), np.asarray(a), axis, keepdims, int)


@shim(np.argmin, np.ndarray.argmin)
def argmin(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return reduce(lambda x: np.int64(_extreme_index(x, False)), np.asarray(a), axis, keepdims, int)


def _extreme(is_largest: bool) -> Callable:
    def find(
        a: Value, axis: Value = None, *, keepdims: bool = False, initial: Value = None
    ) -> Value:
        def of_lane(lane: Array) -> Value:
            items = lane if initial is None else np.append(lane, lane.dtype.type(initial))
            return items[_extreme_index(items, is_largest)]

        return reduce(of_lane, np.asarray(a), axis, keepdims)

    return find


largest = shim(np.max, np.amax, np.ndarray.max, np.generic.max)(_extreme(True))
smallest = shim(np.min, np.amin, np.ndarray.min, np.generic.min)(_extreme(False))


@shim(np.ptp)
def peak_to_peak(a: Value, axis: Value = None) -> Value:
    return largest(a, axis) - smallest(a, axis)


@shim(np.any, np.ndarray.any, np.generic.any)
def any_true(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    if is_scalar(a):
        return np.bool_(a)
    return reduce(lambda x: np.bool_(any(x)), np.asarray(a), axis, keepdims, bool)


@shim(np.all, np.ndarray.all, np.generic.all)
def all_true(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    if is_scalar(a):
        return np.bool_(a)
    return reduce(lambda x: np.bool_(all(x)), np.asarray(a), axis, keepdims, bool)


_REDUCTIONS = {
    np.add: total,
    np.multiply: product,
    np.maximum: largest,
    np.minimum: smallest,
    np.logical_or: any_true,
    np.logical_and: all_true,
}


@shim(np.ufunc.reduce)
def reduce_by(ufunc: np.ufunc, array: Value, axis: Value = 0) -> Value:
    if ufunc not in _REDUCTIONS:
        unsupported("reduce of this ufunc")
    return _REDUCTIONS[ufunc](array, axis)


@shim(np.count_nonzero)
def count_nonzero(a: Value, axis: Value = None) -> Value:
    return total(np.asarray(a) != 0, axis)
