"""NumPy's views of an array, and its conversions to Python's numbers and lists."""

import numpy as np

from neatgym.compiler.library.values import (
    Array,
    Shape,
    Value,
    as_operand,
    as_shape,
    count_items,
    filled,
    flat,
    is_scalar,
    move_axis,
    normal_axis,
    row_major_strides,
    shape_of,
    without,
)
from neatgym.compiler.translator.primitives import (
    is_constant,
    is_contiguous,
    item_strides,
    strided,
    unsupported,
)
from neatgym.compiler.translator.registry import shim


def _has_row_major_strides(a: Array) -> bool:
    if is_contiguous(a):
        return True
    axes = zip(a.shape, item_strides(a), row_major_strides(a.shape))
    return all(length == 1 or stride == expected for length, stride, expected in axes)


def _resolved(shape: Shape, size: int) -> Shape:
    """The shape with its -1 worked out."""
    known = count_items(tuple(1 if length < 0 else length for length in shape))
    full = tuple(size // known if length < 0 else length for length in shape)
    if count_items(full) != size:
        raise ValueError
    return full


@shim(np.reshape)
def reshape(a: Value, shape: Value) -> Array:
    source = np.asarray(a)
    new = _resolved(as_shape(shape), source.size)
    if source.ndim == 1 and not is_contiguous(source):
        (spacing,) = item_strides(source)
        return strided(source, new, tuple(spacing * stride for stride in row_major_strides(new)))
    return strided(as_contiguous(source), new)


@shim(np.ndarray.reshape, np.generic.reshape)
def reshape_method(a: Array, *shape: Value) -> Array:
    return reshape(a, shape[0] if len(shape) == 1 else shape)


@shim(np.ravel, np.ndarray.ravel, np.generic.ravel, np.generic.flatten)
def ravel(a: Value) -> Array:
    source = as_contiguous(a)
    return strided(source, (source.size,))


@shim(np.ndarray.flatten)
def flatten(a: Array) -> Array:
    return flat(a.copy())


@shim(np.ndarray.flat)
def flat_items(a: Array) -> Array:
    if not (a.ndim == 1 or _has_row_major_strides(a)):
        unsupported("`.flat` of a transposed or sliced array", advice="Use .flatten().")
    return a if a.ndim == 1 else strided(a, (a.size,))


@shim(np.ascontiguousarray)
def as_contiguous(a: Value, dtype: Value = None) -> Array:
    source = at_least_1d(np.asarray(a, dtype))
    return source if _has_row_major_strides(source) else source.copy()


@shim(np.transpose, np.ndarray.T)
def transpose(a: Value, axes: Value = None) -> Array:
    source = np.asarray(a)
    strides = item_strides(source)
    if axes is None:
        return strided(source, source.shape[::-1], strides[::-1])
    shape = tuple(source.shape[axis] for axis in axes)
    return strided(source, shape, tuple(strides[axis] for axis in axes))


@shim(np.ndarray.transpose)
def transpose_method(a: Array, *axes: Value) -> Array:
    if len(axes) == 0:
        return transpose(a)
    return transpose(a, axes[0] if len(axes) == 1 else axes)


@shim(np.swapaxes, np.ndarray.swapaxes)
def swap_axes(a: Array, axis1: int, axis2: int) -> Array:
    low = min(normal_axis(axis1, a.ndim), normal_axis(axis2, a.ndim))
    high = max(normal_axis(axis1, a.ndim), normal_axis(axis2, a.ndim))
    return a if low == high else move_axis(move_axis(a, high, low), low + 1, high)


shim(np.moveaxis)(move_axis)


@shim(np.expand_dims)
def expand_dims(a: Value, axis: int) -> Array:
    source = np.asarray(a)
    return source[(slice(None),) * normal_axis(axis, source.ndim + 1) + (None,)]


@shim(np.squeeze, np.ndarray.squeeze)
def squeeze(a: Value, axis: Value = None) -> Array:
    source = np.asarray(a)
    if axis is not None:
        at = normal_axis(axis, source.ndim)
        if source.shape[at] != 1:
            raise ValueError
        return strided(source, without(source.shape, at), without(item_strides(source), at))
    return _squeezed_from(source, 0)


def _squeezed_from(a: Array, axis: int) -> Array:
    if axis == a.ndim:
        return a
    if is_constant(a.shape[axis]) and a.shape[axis] == 1:
        return _squeezed_from(squeeze(a, axis), axis)
    if a.shape[axis] == 1:
        unsupported("squeeze() of an axis whose length varies", advice="Name the axis.")
    return _squeezed_from(a, axis + 1)


@shim(np.atleast_1d)
def at_least_1d(a: Value) -> Array:
    source = np.asarray(a)
    return source[None] if source.ndim == 0 else source


@shim(np.atleast_2d)
def at_least_2d(a: Value) -> Array:
    source = at_least_1d(a)
    return source[None] if source.ndim == 1 else source


@shim(np.broadcast_to)
def broadcast_to(array: Value, shape: Value) -> Array:
    source = np.asarray(array)
    return filled(as_shape(shape), source, source.dtype)


@shim(np.flip)
def flip(m: Value, axis: Value = None) -> Array:
    a = np.asarray(m)
    if axis is None:
        return a[(slice(None, None, -1),) * a.ndim]
    return a[(slice(None),) * normal_axis(axis, a.ndim) + (slice(None, None, -1),)]


@shim(np.flipud)
def flip_rows(m: Value) -> Array:
    return flip(m, 0)


@shim(np.fliplr)
def flip_columns(m: Value) -> Array:
    return flip(m, 1)


@shim(np.rot90)
def rotate(m: Value, k: int = 1) -> Array:
    a = np.asarray(m)
    if k % 4 == 0:
        return a[:]
    if k % 4 == 1:
        return swap_axes(flip(a, 1), 0, 1)
    if k % 4 == 2:
        return flip(flip(a, 0), 1)
    return flip(swap_axes(a, 0, 1), 1)


@shim(np.shape)
def shape(a: Value) -> Shape:
    return shape_of(as_operand(a))


@shim(np.ndim)
def ndim(a: Value) -> int:
    return len(shape(a))


@shim(np.size)
def size(a: Value) -> int:
    return count_items(shape(a))


shim(np.isscalar)(is_scalar)
shim(np.generic.shape)(shape)
shim(np.generic.ndim)(ndim)
shim(np.generic.size)(size)
shim(np.iterable)(lambda y: not is_scalar(y) and y is not None)
shim(np.generic.astype)(lambda x, dtype: np.asarray(x).astype(dtype)[()])
shim(np.generic.copy, np.generic.squeeze)(lambda x: x)


@shim(np.generic.item, np.generic.tolist)
def python_number(x: Value) -> Value:
    if isinstance(x, np.floating):
        return float(x)
    return bool(x) if isinstance(x, np.bool_) else int(x)


@shim(np.ndarray.item)
def item(a: Array, *index: Value) -> Value:
    if len(index) > 1:
        return python_number(a[index])
    if len(index) == 1:
        return python_number(flat(a)[index[0]])
    if a.size != 1:
        raise ValueError
    return python_number(a[(0,) * a.ndim])


@shim(np.ndarray.tolist)
def to_list(a: Array) -> Value:
    if a.ndim == 0:
        return item(a)
    if a.ndim == 1:
        return [python_number(x) for x in a]
    return [to_list(row) for row in a]


@shim(np.unravel_index)
def unravel_index(indices: Value, shape: Shape) -> tuple:
    if np.any(indices < 0) or np.any(indices >= count_items(shape)):
        raise ValueError
    steps = zip(row_major_strides(as_shape(shape)), shape)
    return tuple(indices // np.int64(stride) % length for stride, length in steps)


@shim(np.ravel_multi_index)
def ravel_multi_index(multi_index: Value, dims: Shape) -> Value:
    index = np.int64(0)
    for axis, length in enumerate(as_shape(dims)):
        if np.any(multi_index[axis] < 0) or np.any(multi_index[axis] >= length):
            raise ValueError
        index = index * length + multi_index[axis]
    return index


@shim(np.ndindex)
def all_indices(*shape: Value) -> Value:
    lengths = as_shape(shape[0] if len(shape) == 1 else shape)
    for index in range(count_items(lengths)):
        yield tuple(index // s % n for s, n in zip(row_major_strides(lengths), lengths))


@shim(np.ndenumerate)
def enumerate_items(arr: Value) -> Value:
    a = np.asarray(arr)
    for index in all_indices(a.shape):
        yield index, a[index]
