"""What the shims of NumPy share: conversions, shapes and broadcasting."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from neatgym.compiler.translator.primitives import is_contiguous, item_strides, strided
from neatgym.compiler.translator.registry import folded

# A shim takes whatever the function that it replaces takes.
Value: TypeAlias = Any
Array: TypeAlias = Any
Shape: TypeAlias = Any


def is_scalar(value: Value) -> bool:
    return isinstance(value, (int, float, np.generic))


def as_numpy(value: Value) -> Value:
    """A NumPy scalar for a number, and otherwise an array."""
    if isinstance(value, np.generic):
        return value
    if isinstance(value, bool):
        return np.bool_(value)
    if isinstance(value, int):
        return np.int64(value)
    if isinstance(value, float):
        return np.float64(value)
    return np.asarray(value)


def as_operand(value: Value) -> Value:
    """A number as it is, so that Python's keep adapting to the other operand; else an array."""
    return value if is_scalar(value) else np.asarray(value)


def as_inexact(a: Array) -> Array:
    return a if a.dtype.kind == "f" else a.astype(np.float64)


def as_shape(size: Value) -> Shape:
    if is_scalar(size):
        return (int(size),)
    return tuple(int(length) for length in size)


def shape_of(value: Value) -> Shape:
    return () if is_scalar(value) else value.shape


def promoted_type(*operands: Value) -> type:
    """The scalar class of NumPy's result for these operands."""
    return _promoted(*tuple(type(x) if is_scalar(x) else x.dtype.type for x in operands))


@folded
def _promoted(*classes: type) -> type:
    return np.result_type(*(cls(1) for cls in classes)).type


@folded
def result_dtype(function: Callable, dtype: np.dtype) -> np.dtype:
    """That of a NumPy function's result for an array of `dtype`."""
    return function(np.ones(1, dtype)).dtype


def count_items(shape: Shape) -> int:
    count = 1
    for length in shape:
        count = count * length
    return count


def row_major_strides(shape: Shape) -> Shape:
    if len(shape) == 0:
        return ()
    return (count_items(shape[1:]), *row_major_strides(shape[1:]))


def with_shape(a: Array, shape: Shape) -> Array:
    """The items of `a`, of which there must be as many. It may be a view or a copy."""
    source = a if is_contiguous(a) else a.copy()
    return strided(source, shape)


def flat(value: Value) -> Array:
    """The items along one axis. It is a view of a new array, and may be a copy of any other."""
    a = np.asarray(value)
    return a if a.ndim == 1 else with_shape(a, (a.size,))


def normal_axis(axis: int, ndim: int) -> int:
    if not -ndim <= axis < ndim:
        raise ValueError
    return axis % ndim


def without(items: tuple, index: int) -> tuple:
    return items[:index] + items[index + 1 :]


def move_axis(a: Array, source: int, destination: int) -> Array:
    old = normal_axis(source, a.ndim)
    new = normal_axis(destination, a.ndim)
    if old == new:
        return a

    def moved(items: tuple) -> tuple:
        rest = without(items, old)
        return (*rest[:new], items[old], *rest[new:])

    return strided(a, moved(a.shape), moved(item_strides(a)))


def broadcast_shapes(*shapes: Shape) -> Shape:
    if len(shapes) == 1:
        return shapes[0]
    first = shapes[0]
    second = broadcast_shapes(*shapes[1:])
    if len(first) == 0 or len(second) == 0:
        return first + second
    if first[-1] != second[-1] and first[-1] != 1 and second[-1] != 1:
        raise ValueError
    last = second[-1] if first[-1] == 1 else first[-1]
    return (*broadcast_shapes(first[:-1], second[:-1]), last)


def filled(shape: Shape, value: Value, dtype: Value) -> Array:
    out = np.empty(shape, dtype)
    out[...] = value
    return out


def spread(operand: Value, shape: Shape) -> Value:
    """An operand broadcast to a shape, for `item_at`."""
    if is_scalar(operand):
        return operand
    return flat(filled(shape, operand, operand.dtype))


def item_at(spread_operand: Value, index: int) -> Value:
    return spread_operand if is_scalar(spread_operand) else spread_operand[index]


def map_items(function: Callable, dtype: Value, shape: Shape, *operands: Value) -> Array:
    """An array of `function` of the operands' items, called in row-major order."""
    out = np.empty(shape, dtype)
    items = flat(out)
    sources = tuple(spread(operand, shape) for operand in operands)
    for index in range(len(items)):
        items[index] = function(*tuple(item_at(source, index) for source in sources))
    return out


def elementwise(function: Callable, dtype: Value, *values: Value) -> Value:
    """Apply a function of numbers as a ufunc would: a scalar for scalars, else an array."""
    operands = tuple(as_operand(value) for value in values)
    shape = broadcast_shapes(*tuple(shape_of(operand) for operand in operands))
    if len(shape) == 0:
        numbers = tuple(x if is_scalar(x) else x[()] for x in operands)
        return np.dtype(dtype).type(function(*numbers))
    return map_items(function, dtype, shape, *operands)


def lanes_along(a: Array, axis: int) -> Array:
    """(n, a.shape[axis]): each row is one run of items along the axis. Only for reading."""
    moved = move_axis(a, axis, -1)
    if moved.ndim == 2:
        return moved
    return with_shape(moved, (count_items(moved.shape[:-1]), moved.shape[-1]))


def map_lanes(function: Callable, a: Array, axis: int, dtype: Value) -> Array:
    """Replace each run along the axis by `function` of it, which is as long."""
    if a.ndim == 1:
        normal_axis(axis, 1)
        return function(a)
    lanes = lanes_along(a, axis)
    out = np.empty(lanes.shape, dtype)
    for index in range(len(lanes)):
        out[index] = function(lanes[index])
    return move_axis(with_shape(out, move_axis(a, axis, -1).shape), -1, axis).copy()
