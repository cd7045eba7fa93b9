"""NumPy's functions that make new arrays."""

import math

import numpy as np

from neatgym.compiler.library.values import (
    Array,
    Value,
    as_numpy,
    as_operand,
    as_shape,
    filled,
    promoted_type,
)
from neatgym.compiler.translator.primitives import item_strides, strided
from neatgym.compiler.translator.registry import shim


@shim(np.full)
def full(shape: Value, fill_value: Value, dtype: Value = None) -> Array:
    value = as_numpy(fill_value)
    return filled(as_shape(shape), value, value.dtype if dtype is None else dtype)


@shim(np.zeros)
def zeros(shape: Value, dtype: Value = None) -> Array:
    return np.empty(as_shape(shape), dtype)  # which is zeroed


@shim(np.ones)
def ones(shape: Value, dtype: Value = None) -> Array:
    return filled(as_shape(shape), 1, np.dtype(dtype))


@shim(np.full_like)
def full_like(a: Value, fill_value: Value, dtype: Value = None, *, shape: Value = None) -> Array:
    model = np.asarray(a)
    return filled(
        model.shape if shape is None else as_shape(shape),
        as_operand(fill_value),
        model.dtype if dtype is None else dtype,
    )


@shim(np.zeros_like, np.empty_like)
def zeros_like(a: Value, dtype: Value = None, *, shape: Value = None) -> Array:
    return full_like(a, 0, dtype, shape=shape)


@shim(np.ones_like)
def ones_like(a: Value, dtype: Value = None, *, shape: Value = None) -> Array:
    return full_like(a, 1, dtype, shape=shape)


@shim(np.ndarray.fill)
def fill(a: Array, value: Value) -> None:
    a[...] = value


@shim(np.copyto)
def copy_to(dst: Array, src: Value) -> None:
    dst[...] = src


@shim(np.fromiter)
def from_iterable(iter: Value, dtype: Value, count: int = -1) -> Array:
    items = np.array(list(iter), dtype)
    if count > len(items):
        raise ValueError
    return items if count < 0 else items[:count]


@shim(np.arange)
def arange(start: Value, stop: Value = None, step: Value = 1, dtype: Value = None) -> Array:
    if stop is None:
        return arange(0, start, step, dtype)
    if dtype is None:
        return arange(start, stop, step, promoted_type(np.int64(0), start, stop, step))
    out = np.empty(max(math.ceil((stop - start) / step), 0), dtype)
    first = out.dtype.type(start)
    spacing = out.dtype.type(start + step) - first
    for index in range(len(out)):
        out[index] = first + index * spacing
    return out


@shim(np.linspace)
def linspace(
    start: Value, stop: Value, num: int = 50, endpoint: bool = True, *, dtype: Value = None
) -> Array:
    kind = promoted_type(as_operand(start), as_operand(stop), 1.0)
    intervals = num - 1 if endpoint else num
    spacing = (kind(stop) - kind(start)) / int(max(intervals, 1))
    out = np.empty((num, *np.shape(spacing)), kind)
    for index in range(len(out)):
        out[index] = kind(index) * spacing + kind(start)
    if endpoint and num > 1:
        out[-1] = stop
    if dtype is None:
        return out
    return (np.floor(out) if np.dtype(dtype).kind in "iu" else out).astype(dtype)


@shim(np.diagonal, np.ndarray.diagonal)
def diagonal(a: Value, offset: int = 0) -> Array:
    matrix = np.asarray(a)
    rows, columns = matrix.shape
    down, right = item_strides(matrix)
    top = max(-offset, 0)
    left = max(offset, 0)
    length = max(min(rows - top, columns - left), 0)
    return strided(matrix, (length,), (down + right,), top * down + left * right)


@shim(np.eye)
def eye(N: int, M: Value = None, k: int = 0, dtype: Value = float) -> Array:
    out = zeros((N, N if M is None else M), dtype)
    diagonal(out, k)[:] = 1
    return out


@shim(np.identity)
def identity(n: int, dtype: Value = float) -> Array:
    return eye(n, dtype=dtype)


@shim(np.diag)
def diag(v: Value, k: int = 0) -> Array:
    a = np.asarray(v)
    if a.ndim == 2:
        return diagonal(a, k)
    size = len(a) + abs(k)
    out = zeros((size, size), a.dtype)
    diagonal(out, k)[:] = a
    return out


@shim(np.indices)
def indices(dimensions: Value) -> Array:
    shape = as_shape(dimensions)
    return np.reshape(np.stack(np.nonzero(ones(shape, bool))), (len(shape), *shape))


@shim(np.tril)
def lower_triangle(m: Value, k: int = 0) -> Array:
    out = np.array(m)
    for row in range(len(out)):
        out[row, max(row + k + 1, 0) :] = 0
    return out


@shim(np.triu)
def upper_triangle(m: Value, k: int = 0) -> Array:
    return lower_triangle(np.transpose(m), -k).T.copy()


@shim(np.fill_diagonal)
def fill_diagonal(a: Array, val: Value) -> None:
    diagonal(a)[:] = val
