"""Indexing of an array by arrays and lists of integers, and by masks."""

from typing import NamedTuple

import numpy as np

from neatgym.compiler.library.searching import nonzero
from neatgym.compiler.library.values import (
    Array,
    Shape,
    Value,
    as_operand,
    broadcast_shapes,
    count_items,
    flat,
    is_scalar,
    item_at,
    move_axis,
    normal_axis,
    shape_of,
    spread,
    with_shape,
)
from neatgym.compiler.translator import primitives
from neatgym.compiler.translator.registry import shim


def _is_basic(part: Value) -> bool:
    return part is None or part is Ellipsis or isinstance(part, slice)


def _axes_used(part: Value) -> int:
    if part is None or part is Ellipsis:
        return 0
    is_mask = isinstance(part, np.ndarray) and part.dtype.kind == "b"
    return part.ndim if is_mask else 1


def _as_integers(key: tuple, shape: Shape) -> tuple:
    """The key without `...`, and with an integer array for each axis of a mask."""
    if len(key) == 0:
        return ()
    part = key[0]
    if part is Ellipsis:
        skipped = len(shape) - sum(_axes_used(later) for later in key)
        return (slice(None),) * skipped + _as_integers(key[1:], shape[skipped:])
    used = _axes_used(part)
    rest = _as_integers(key[1:], shape[used:])
    if not isinstance(part, np.ndarray):
        return (part, *rest)
    if part.dtype.kind == "b":
        if part.shape != shape[:used]:
            raise IndexError
        return nonzero(part) + rest
    if part.dtype.kind == "f" and part.size:  # an empty list gives floats
        raise IndexError
    return (np.asarray(part, np.int64), *rest)


def _advanced_axes(key: tuple, axis: int = 0) -> tuple:
    if axis == len(key):
        return ()
    return (() if _is_basic(key[axis]) else (axis,)) + _advanced_axes(key, axis + 1)


class _Selection(NamedTuple):
    """What a key selects: `view[indices]`, whose first axes NumPy's result has at `place`."""

    view: Array
    indices: tuple
    shape: Shape  # of the indices, broadcast together
    place: int


def _select(a: Array, given: tuple) -> _Selection:
    key = _as_integers(tuple(k if _is_basic(k) else as_operand(k) for k in given), a.shape)
    axes = _advanced_axes(key)
    view = a[tuple(part if _is_basic(part) else slice(None) for part in key)]
    for front, axis in tuple(enumerate(axes)):
        view = move_axis(view, axis, front)
    shape = broadcast_shapes(*tuple(shape_of(key[axis]) for axis in axes))
    if len(axes) == 1:
        indices = (flat(key[axes[0]]),)
    else:
        indices = tuple(spread(key[axis], shape) for axis in axes)
    are_adjacent = axes[-1] - axes[0] == len(axes) - 1
    return _Selection(view, indices, shape, axes[0] if are_adjacent else 0)


def _in_numpy_order(selected: Array, selection: _Selection) -> Array:
    """A view of an array that has the indices' axes first."""
    last = len(selection.shape) + selection.place - 1
    for _ in selection.shape:
        selected = move_axis(selected, 0, last) if selection.place else selected
    return selected


def _buffer(selection: _Selection) -> tuple[Array, Array]:
    """A new array with a row for each index, and its view in the shape of NumPy's result."""
    rest = selection.view.shape[len(selection.indices) :]
    rows = np.empty((count_items(selection.shape), *rest), selection.view.dtype)
    return rows, _in_numpy_order(with_shape(rows, selection.shape + rest), selection)


@shim(primitives.advanced_get)
def get(a: Array, key: tuple) -> Value:
    selection = _select(a, key)
    rows, result = _buffer(selection)
    for row in range(len(rows)):
        rows[row] = selection.view[tuple(item_at(index, row) for index in selection.indices)]
    return result[()] if result.ndim == 0 else result


@shim(primitives.advanced_set)
def put(a: Array, key: tuple, value: Value) -> None:
    selection = _select(a, key)
    rows, result = _buffer(selection)
    result[...] = value
    for row in range(len(rows)):
        selection.view[tuple(item_at(index, row) for index in selection.indices)] = rows[row]


@shim(np.take, np.ndarray.take)
def take(a: Value, indices: Value, axis: Value = None) -> Value:
    if axis is None:
        return take(flat(a), indices, 0)
    source = np.asarray(a)
    taken = source[(slice(None),) * normal_axis(axis, source.ndim) + (as_operand(indices),)]
    return taken if is_scalar(taken) else taken.copy()


@shim(np.ix_)
def open_mesh(rows: Value, columns: Value) -> tuple[Array, Array]:
    return np.asarray(rows)[:, None], np.asarray(columns)[None]


@shim(np.ufunc.at)
def apply_at(ufunc: np.ufunc, a: Array, indices: Value, b: Value) -> None:
    places = np.arange(a.size).reshape(a.shape)[indices]
    operands = spread(as_operand(b), places.shape)
    for number, place in enumerate(flat(places)):
        a.flat[place] = ufunc(a.flat[place], item_at(operands, number))


@shim(np.select)
def select(condlist: Value, choicelist: Value, default: Value = 0) -> Array:
    result = default
    for condition, choice in tuple(zip(condlist, choicelist))[::-1]:
        result = np.where(condition, choice, result)
    return result
