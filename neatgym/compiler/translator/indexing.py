"""Indexes arrays with whole numbers, slices, None and `...`. The library does the other kinds."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from neatgym.compiler.translator import (
    arrays,
    calls,
    iteration,
    memory,
    numbers,
    objects,
    operators,
    primitives,
    sequences,
    unions,
)
from neatgym.compiler.translator.kinds import (
    CODE_OF_DTYPE,
    NONE,
    NUMBER_OF_DTYPE,
    Array,
    Node,
    Value,
    const,
    is_number,
    make_tuple,
)
from neatgym.compiler.translator.registry import primitive
from neatgym.compiler.translator.views import Index, View, add, each_index, multiply

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

_ELLIPSIS = const(...)
_ALL = const(slice(None))


def _parts(e: "Emitter", view: View, key: Value) -> list[Value]:
    if not issubclass(key.kind.cls, tuple):
        return [key]
    if isinstance(key.kind, Node) and iteration.known_length(key) is None:
        return iteration.unpack(e, key, len(view.shape))
    return iteration.known_items(e, key)


def _is_advanced(part: Value) -> bool:
    if isinstance(part.kind, Array) and not part.kind.shape:
        return part.kind.dtype == bool
    return issubclass(part.kind.cls, np.ndarray | list | tuple | range | bool | np.bool_)


def _select(e: "Emitter", view: View, parts: list[Value]) -> tuple[View, bool]:
    """The chosen elements, and whether they are known to be contiguous."""
    missing = len(view.shape) - sum(part not in (NONE, _ELLIPSIS) for part in parts)
    if missing < 0:
        e.throw(IndexError)
    at = parts.index(_ELLIPSIS) if _ELLIPSIS in parts else len(parts)
    parts = parts[:at] + [_ALL] * missing + parts[at + 1 :]
    axes = zip(view.shape, view.strides)
    offset = view.offset
    shape: list[Index] = []
    strides: list[Index] = []
    contiguous = view.kind.contiguous
    has_sliced = False
    for part in parts:
        size, stride = (1, 0) if part == NONE else next(axes)
        if part.kind.cls is slice and part != _ALL:
            start, size, step = sequences.slice_bounds(e, part, size)
            offset = add(e, offset, multiply(e, start, stride))
            stride = multiply(e, stride, step)
            contiguous &= not has_sliced and isinstance(step, int) and step == 1
        elif part not in (NONE, _ALL):
            offset = add(e, offset, multiply(e, sequences.position(e, part, size), stride))
            contiguous &= not has_sliced
            continue
        has_sliced |= part != NONE
        shape.append(size)
        strides.append(stride)
    return replace(view, offset=offset, shape=shape, strides=strides), contiguous


@primitive(np.ndarray.__getitem__)
def _get(e: "Emitter", array: Value, key: Value) -> Value:
    if array.is_const and array.value.dtype.kind in "USO" and not objects.heap_class(array.value):
        return calls.call_helper(e, primitives.get_from_objects, array, key)
    view = arrays.view_of(e, array)

    def on_parts(*parts: Value) -> Value:
        if any(map(_is_advanced, parts)):
            return calls.call_helper(e, primitives.advanced_get, array, make_tuple(parts))
        chosen, contiguous = _select(e, view, list(parts))
        return (
            chosen.as_value(contiguous) if chosen.shape or _ELLIPSIS in parts else chosen.load([])
        )

    return unions.split(e, _parts(e, view, key), on_parts)


def assign(e: "Emitter", target: View, value: Value) -> None:
    memory.prepare_write(e, target.kind.buffer, target.block)
    value = operators.plain_number(value)
    if target.kind.dtype in CODE_OF_DTYPE:
        value = arrays.as_code(e, value, target.kind.dtype, is_stored=True)
        target = target.as_numbers()
    if is_number(value.kind):
        word = numbers.converted(e, value, NUMBER_OF_DTYPE[target.kind.dtype], checked=True)
        each_index(e, target.shape, lambda at: target.store(at, word))
        return

    def copy(array: Value) -> None:
        source = View.of(e, array)
        if source.kind.buffer == target.kind.buffer:  # they may overlap
            source = arrays.copied(e, source)
        arrays.copy_into(e, target, source)

    dtype = None if value.kind.cls is np.ndarray else target.kind.dtype
    unions.split(e, [arrays.as_array(e, value, dtype)], copy)


@primitive(np.ndarray.__setitem__)
def _set(e: "Emitter", array: Value, key: Value, value: Value) -> Value:
    view = arrays.view_of(e, array)

    def on_parts(*parts: Value) -> None:
        if any(map(_is_advanced, parts)):
            calls.call_helper(e, primitives.advanced_set, array, make_tuple(parts), value)
        else:
            assign(e, _select(e, view, list(parts))[0], value)

    return unions.split(e, _parts(e, view, key), on_parts)
