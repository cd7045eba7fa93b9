"""NumPy's functions that join, repeat, shift and cut arrays."""

import numpy as np

from neatgym.compiler.library.shapes import at_least_1d, at_least_2d, expand_dims
from neatgym.compiler.library.values import (
    Array,
    Value,
    as_inexact,
    as_operand,
    as_shape,
    filled,
    flat,
    is_scalar,
    move_axis,
    normal_axis,
    promoted_type,
    with_shape,
    without,
)
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import shim


def _along(axis: int, start: Value, stop: Value) -> tuple:
    """The index of a range on one axis."""
    return (slice(None),) * axis + (slice(start, stop),)


def _resized(shape: tuple, axis: int, length: int) -> tuple:
    return (*shape[:axis], length, *shape[axis + 1 :])


@shim(np.concatenate)
def concatenate(arrays: Value, axis: Value = 0, *, dtype: Value = None) -> Array:
    if axis is None:
        return concatenate(tuple(flat(part) for part in arrays), dtype=dtype)
    parts = tuple(np.asarray(part) for part in arrays)
    first = parts[0]
    at = normal_axis(axis, first.ndim)
    length = 0
    promoted = first.dtype
    for part in parts:
        if without(part.shape, at) != without(first.shape, at):
            raise ValueError
        length = length + part.shape[at]
        promoted = np.promote_types(promoted, part.dtype)
    if dtype is not None and not np.can_cast(promoted, dtype, "same_kind"):
        raise TypeError
    out = np.empty(_resized(first.shape, at, length), promoted if dtype is None else dtype)
    start = 0
    for part in parts:
        out[_along(at, start, start + part.shape[at])] = part
        start = start + part.shape[at]
    return out


@shim(np.append)
def append(arr: Value, values: Value, axis: Value = None) -> Array:
    return concatenate((arr, values), axis)


@shim(np.stack)
def stack(arrays: Value, axis: int = 0, *, dtype: Value = None) -> Array:
    return concatenate(tuple(expand_dims(part, axis) for part in arrays), axis, dtype=dtype)


@shim(np.hstack)
def stack_side_by_side(tup: Value, *, dtype: Value = None) -> Array:
    parts = tuple(at_least_1d(part) for part in tup)
    return concatenate(parts, 0 if parts[0].ndim == 1 else 1, dtype=dtype)


@shim(np.vstack)
def stack_rows(tup: Value, *, dtype: Value = None) -> Array:
    return concatenate(tuple(at_least_2d(part) for part in tup), dtype=dtype)


@shim(np.column_stack)
def stack_columns(tup: Value) -> Array:
    parts = tuple(at_least_1d(part) for part in tup)
    return concatenate(tuple(part[:, None] if part.ndim == 1 else part for part in parts), 1)


@shim(np.dstack)
def stack_in_depth(tup: Value) -> Array:
    parts = tuple(at_least_2d(part) for part in tup)
    return concatenate(tuple(part[..., None] if part.ndim == 2 else part for part in parts), 2)


@shim(type(np.r_).__getitem__)
def join_by_index(joiner: Value, key: Value) -> Array:
    """`np.r_` and `np.c_`, in which Python's numbers adapt to the arrays."""
    parts = tuple(as_operand(part) for part in (key if isinstance(key, tuple) else (key,)))
    dtype = promoted_type(*parts)
    arrays = tuple(at_least_1d(np.asarray(part, dtype)) for part in parts)
    return concatenate(arrays) if joiner is np.r_ else stack_columns(arrays)


@shim(np.split)
def split(ary: Array, indices_or_sections: Value, axis: int = 0) -> list:
    at = normal_axis(axis, ary.ndim)
    length = ary.shape[at]
    if is_scalar(indices_or_sections):
        if length % indices_or_sections:
            raise ValueError
        size = length // indices_or_sections
        return [ary[_along(at, i * size, (i + 1) * size)] for i in range(indices_or_sections)]
    edges = [0, *indices_or_sections, length]
    return [ary[_along(at, edges[i], edges[i + 1])] for i in range(len(edges) - 1)]


@shim(np.roll)
def roll(a: Value, shift: Value, axis: Value = None) -> Array:
    source = np.asarray(a)
    if axis is None:
        return with_shape(roll(flat(source), shift, 0), source.shape)
    if not is_scalar(axis):
        for index in tuple(range(len(axis))):
            source = roll(source, shift if is_scalar(shift) else shift[index], axis[index])
        return source
    at = normal_axis(axis, source.ndim)
    length = source.shape[at]
    moved = int(shift) % max(length, 1)
    out = np.empty(source.shape, source.dtype)
    out[_along(at, moved, None)] = source[_along(at, 0, length - moved)]
    out[_along(at, 0, moved)] = source[_along(at, length - moved, None)]
    return out


@shim(np.repeat, np.ndarray.repeat)
def repeat(a: Value, repeats: Value, axis: Value = None) -> Array:
    if axis is None:
        return repeat(flat(a), repeats, 0)
    source = np.asarray(a)
    at = normal_axis(axis, source.ndim)
    counts = filled(source.shape[at], repeats, np.int64)
    length = source.shape[at] * repeats if is_scalar(repeats) else counts.sum()
    out = np.empty(_resized(source.shape, at, int(length)), source.dtype)
    start = 0
    for index in range(len(counts)):
        stop = start + int(counts[index])
        move_axis(out, at, 0)[start:stop] = move_axis(source, at, 0)[index]
        start = stop
    return out


@shim(np.tile)
def tile(A: Value, reps: Value) -> Array:
    counts = as_shape(reps)
    out = np.asarray(A)
    out = out[(None,) * max(len(counts) - out.ndim, 0) + (...,)]
    for axis, count in tuple(enumerate(counts, out.ndim - len(counts))):
        copies = repeat(expand_dims(out, axis), count, axis)
        out = with_shape(copies, _resized(out.shape, axis, count * out.shape[axis]))
    return out


@shim(np.delete)
def delete(arr: Value, obj: Value, axis: Value = None) -> Array:
    if axis is None:
        return delete(flat(arr), obj, 0)
    source = np.asarray(arr)
    at = normal_axis(axis, source.ndim)
    kept = filled(source.shape[at], True, np.bool_)
    kept[obj if isinstance(obj, slice) else np.asarray(obj)] = False
    return source[(slice(None),) * at + (kept,)]


@shim(np.insert)
def insert(arr: Value, obj: Value, values: Value, axis: Value = None) -> Array:
    source = flat(arr) if axis is None else np.asarray(arr)
    if not is_scalar(obj) or (axis is not None and axis != 0):
        unsupported("np.insert at several places or on a later axis", advice="Use np.concatenate.")
    if not -len(source) <= obj <= len(source):
        raise IndexError
    new = np.asarray(values, source.dtype)
    rows = new if new.ndim == source.ndim else filled((1, *source.shape[1:]), new, new.dtype)
    return concatenate((source[:obj], rows, source[obj:]))


@shim(np.pad)
def pad(
    array: Value, pad_width: Value, mode: str = "constant", *, constant_values: Value = 0
) -> Array:
    if mode not in ("constant", "edge") or not is_scalar(constant_values):
        unsupported("np.pad with anything but one constant or the edge")
    source = np.asarray(array)
    widths = filled((source.ndim, 2), pad_width, np.int64)
    if (widths < 0).any():
        raise ValueError
    out = source
    for axis, length in tuple(enumerate(source.shape)):
        before = int(widths[axis, 0])
        end = before + length
        wider = np.empty(_resized(out.shape, axis, end + int(widths[axis, 1])), out.dtype)
        is_edge = mode == "edge"
        wider[_along(axis, before, end)] = out
        wider[_along(axis, 0, before)] = out[_along(axis, 0, 1)] if is_edge else constant_values
        wider[_along(axis, end, None)] = out[_along(axis, -1, None)] if is_edge else constant_values
        out = wider
    return out


@shim(np.diff)
def differences(a: Value, n: int = 1, axis: int = -1, prepend: Value = None) -> Array:
    source = np.asarray(a)
    if prepend is not None:
        return differences(concatenate((at_least_1d(prepend), source), axis), n, axis)
    if n == 0:
        return source
    at = normal_axis(axis, source.ndim)
    later = source[_along(at, 1, None)]
    earlier = source[_along(at, None, -1)]
    steps = later != earlier if source.dtype.kind == "b" else later - earlier
    return differences(steps, n - 1, axis)


@shim(np.gradient)
def gradient(f: Value, spacing: Value = 1.0) -> Array:
    a = as_inexact(np.asarray(f))
    if a.ndim != 1 or not is_scalar(spacing):
        unsupported("np.gradient along several axes or at uneven places")
    inner = (a[2:] - a[:-2]) / (2.0 * spacing)
    return concatenate(([(a[1] - a[0]) / spacing], inner, [(a[-1] - a[-2]) / spacing]))


@shim(np.meshgrid)
def meshgrid(x: Value, y: Value, *, indexing: str = "xy") -> tuple:
    first = flat(x)[:, None] if indexing == "ij" else flat(x)
    second = flat(y) if indexing == "ij" else flat(y)[:, None]
    shape = (first.size, second.size) if indexing == "ij" else (second.size, first.size)
    return filled(shape, first, first.dtype), filled(shape, second, second.dtype)
