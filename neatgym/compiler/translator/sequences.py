"""The primitives of lists, tuples, strings, ranges and slices. Their methods are in the library."""

import functools
from typing import TYPE_CHECKING

import numpy as np

from neatgym.compiler.translator import (
    calls,
    folding,
    iteration,
    memory,
    numbers,
    operators,
    unions,
)
from neatgym.compiler.translator.kinds import (
    NONE,
    NUMBER,
    Array,
    Node,
    Object,
    Opaque,
    Tuple,
    Value,
    const,
    is_number,
    items_of,
    make_tuple,
)
from neatgym.compiler.translator.layout import layout_of
from neatgym.compiler.translator.registry import primitive
from neatgym.compiler.translator.samples import MAX_TUPLE, representatives
from neatgym.compiler.translator.views import (
    Index,
    View,
    add,
    as_value,
    as_word,
    choose,
    compare,
    each_index,
    multiply,
)
from neatgym.native.heap import WORD

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter


def as_index(e: "Emitter", value: Value) -> Index:
    """A whole number of any class."""

    def on_one(case: Value) -> Value:
        case = operators.plain_number(case)
        if isinstance(case.kind, Opaque):
            raise e.needs(case.kind)
        if isinstance(case.kind, Array) and not case.kind.shape:
            case = View.of(e, case).load([])
        if not is_number(case.kind):
            e.throw(TypeError)
        whole = [kind for kind in numbers.kinds_of(case.kind) if not kind.is_float]
        if not whole:
            e.throw(TypeError)
        if case.is_const:
            return const(int(case.value))
        e.check(unions.is_any_of(e, case, whole), TypeError)
        return as_value(numbers.converted(e, case, NUMBER[int]))

    index = unions.split(e, [value], on_one)
    return index.value if index.is_const else index.word


def position(e: "Emitter", key: Value, size: Index) -> Index:
    """An index within a size. A negative one counts from the end."""
    index = as_index(e, key)
    if not isinstance(index, int) or index < 0:
        index = choose(e, compare(e, index, "<", 0), add(e, index, size), index)
    if isinstance(index, int) and isinstance(size, int):
        if not 0 <= index < size:
            e.throw(IndexError)
    else:
        e.check(e.builder.icmp_unsigned("<", as_word(index), as_word(size)), IndexError)
    return index


def range_length(e: "Emitter", start: Index, stop: Index, step: Index) -> Index:
    if all(isinstance(part, int) for part in (start, stop, step)):
        return len(range(start, stop, step)) if step else e.throw(ValueError)
    e.check(compare(e, step, "!=", 0), ValueError)
    sign = choose(e, compare(e, step, "<", 0), -1, 1)
    span = multiply(e, add(e, stop, multiply(e, start, -1)), sign)
    size = multiply(e, step, sign)
    if not (isinstance(size, int) and size == 1):
        rounded_up = as_word(add(e, span, add(e, size, -1)))
        span = e.builder.sdiv(rounded_up, as_word(size))
    return choose(e, compare(e, span, "<", 0), 0, span)


def slice_bounds(e: "Emitter", key: Value, size: Index) -> tuple[Index, Index, Index]:
    """The first index, the count and the step of a slice."""
    first, last, stride = items_of(key)
    step = 1 if stride == NONE else as_index(e, stride)
    backwards = compare(e, step, "<", 0)
    lowest = choose(e, backwards, -1, 0)
    highest = add(e, size, lowest)

    def bound(part: Value, default: Index) -> Index:
        def on_one(case: Value) -> Value:
            if case == NONE:
                return as_value(default)
            index = as_index(e, case)
            index = choose(e, compare(e, index, "<", 0), add(e, index, size), index)
            index = choose(e, compare(e, index, "<", lowest), lowest, index)
            return as_value(choose(e, compare(e, highest, "<", index), highest, index))

        return as_index(e, unions.split(e, [part], on_one))

    start = bound(first, choose(e, backwards, highest, lowest))
    stop = bound(last, choose(e, backwards, lowest, highest))
    return start, range_length(e, start, stop, step), step


def indexable(e: "Emitter", sequence: Value) -> Value:
    """The same items where they can be indexed at run time."""
    if sequence.is_const and isinstance(sequence.value, str | bytes):
        sequence = const(folding.evaluate(e, tuple, [sequence], {}))
    if sequence.is_const and isinstance(sequence.value, tuple):
        items = e.kinds.samples.interned(sequence.kind).value
        return memory.shared(e, items, e.kinds.samples.sequence_of(items))
    if isinstance(sequence.kind, Tuple):
        node = e.kinds.node_at(e.subsite("indexable"), tuple, len(sequence.kind.items))
        return memory.fill_sequence(e, node, items_of(sequence))
    return unions.opened(e, sequence)


@primitive(list.__len__, tuple.__len__, range.__len__, np.ndarray.__len__)
def _length(e: "Emitter", sequence: Value) -> Value:
    return as_value(length(e, sequence))


def length(e: "Emitter", sequence: Value) -> Index:
    if (known := iteration.known_length(sequence)) is not None:
        return known
    if sequence.kind.cls is range:
        return range_length(e, *(as_index(e, part) for part in items_of(sequence)))
    if sequence.kind.cls is np.ndarray:
        shape = View.of(e, unions.opened(e, sequence)).shape
        return shape[0] if shape else e.throw(TypeError)
    return memory.length_of(e, sequence)


def pick(table: Object, index: int) -> Object:
    """An item of a constant table that has too many constants for a union. See the library."""


def _has_many_constants(e: "Emitter", table: Value) -> bool:
    return folding.evaluate(e, representatives, [table], {})[1]


@primitive(list.__getitem__, tuple.__getitem__, str.__getitem__, bytes.__getitem__)
def _get_item(e: "Emitter", sequence: Value, key: Value) -> Value:
    if isinstance(sequence.kind, Tuple) and key.is_const:
        chosen = folding.evaluate(
            e, tuple.__getitem__, [const(tuple(range(length(e, sequence)))), key], {}
        )
        items = items_of(sequence)
        return make_tuple([items[i] for i in chosen]) if type(chosen) is tuple else items[chosen]
    if key.kind.cls is not slice and sequence.is_const and _has_many_constants(e, sequence):
        stop = e.for_want_of_a_constant("needs one of very many strings or objects")
        if stop not in e.notes.enumerated:
            return Value(Opaque(stop))
        index = as_value(position(e, key, length(e, sequence)))
        return calls.call_helper(e, pick, sequence, index)
    if key.kind.cls is not slice:
        sequence = indexable(e, sequence)
        return memory.load_item(e, sequence, position(e, key, length(e, sequence)))
    if issubclass(sequence.kind.cls, str | bytes):
        raise e.unsupported("cuts a string at a place that is computed")
    cls = list if sequence.kind.cls is list else tuple
    sequence = indexable(e, sequence)
    start, count, step = slice_bounds(e, key, length(e, sequence))
    node = e.kinds.node_at(e.site, cls, count if isinstance(count, int) else None)
    part = memory.new_sequence(e, node, count, count)

    def copy(indices: list[Index]) -> None:
        item = memory.load_item(e, sequence, add(e, start, multiply(e, indices[0], step)))
        memory.store_item(e, part, indices[0], item)

    each_index(e, [count], copy)
    return part


@primitive(range.__getitem__)
def _item_of_range(e: "Emitter", numbers: Value, key: Value) -> Value:
    if key.kind.cls is slice:
        raise e.unsupported("cuts a range")
    start, _, step = (as_index(e, part) for part in items_of(numbers))
    return as_value(add(e, start, multiply(e, position(e, key, length(e, numbers)), step)))


def _writable(e: "Emitter", sequence: Value, resizes: bool = False) -> Value:
    sequence = unions.opened(e, sequence)
    if not isinstance(sequence.kind, Node):
        raise e.unsupported(f"changes a {sequence.kind.cls.__name__}", "Keep a list inside it")
    memory.prepare_write(e, sequence.kind, sequence.word)
    if resizes:
        e.kinds.allow_form(sequence.kind.root, None)
    return sequence


def assign_slice(items: list, key: slice, values: Object) -> None:
    """The library implements it."""


@primitive(list.__setitem__, split=False)
def _set_item(e: "Emitter", sequence: Value, key: Value, item: Value) -> Value:
    if key.kind.cls is slice:
        return calls.call_helper(e, assign_slice, sequence, key, item)
    sequence = _writable(e, sequence)
    memory.store_item(e, sequence, position(e, key, length(e, sequence)), item)
    return NONE


@primitive(list.append, split=False)
def _append(e: "Emitter", sequence: Value, item: Value) -> Value:
    sequence = _writable(e, sequence, resizes=True)
    size = length(e, sequence)
    memory.set_length(e, sequence, add(e, size, 1))
    memory.store_item(e, sequence, size, item)
    return NONE


def splice(items: list, start: int, removed: int, added: int) -> None:
    """Replace `removed` items from `start` on by `added` places that are still to be filled."""
    items[start : start + removed] = [None] * added


@primitive(splice)
def _splice(e: "Emitter", sequence: Value, *counts: Value) -> Value:
    start, removed, added = (as_index(e, count) for count in counts)
    sequence = _writable(e, sequence, resizes=True)
    tail = add(e, length(e, sequence), multiply(e, add(e, start, removed), -1))
    may_grow = not (isinstance(added, int) and added == 0)
    memory.set_length(e, sequence, add(e, add(e, start, added), tail), may_grow)
    place = functools.partial(memory.item_address, e, sequence)
    size = multiply(e, tail, layout_of(sequence.kind).stride * WORD)
    memory.move(e, place(add(e, start, added)), place(add(e, start, removed)), size)
    return NONE


def blank_list(count: int) -> list:
    """A list whose items are all still to be filled. It keeps a constant length known."""
    return [None] * count


@primitive(blank_list)
def _blank_list(e: "Emitter", count: Value) -> Value:
    size = as_index(e, count)
    node = e.kinds.node_at(e.site, list, size if isinstance(size, int) else None)
    return memory.new_sequence(e, node, size, size)


@primitive(list)
def _list(e: "Emitter", iterable: Value = const(())) -> Value:
    return iteration.as_list(e, iterable)


@primitive(tuple)
def _tuple(e: "Emitter", iterable: Value = const(())) -> Value:
    is_one = iterable.kind.cls is tuple
    return iterable if is_one else iteration.as_tuple(e, iterable)


@primitive(tuple.__add__)
def _join_tuples(e: "Emitter", first: Value, second: Value) -> Value:
    if not issubclass(second.kind.cls, tuple):
        return const(NotImplemented)
    if (
        not any(isinstance(part.kind, Node) for part in (first, second))
        and len(items := items_of(first) + items_of(second)) <= MAX_TUPLE
    ):
        return make_tuple(items)

    def run(body: iteration.Body) -> None:
        for number, part in enumerate((first, second)):
            with e.at(("part", number)):
                iteration.iterate(e, part, body)

    return iteration.collect(e, run, tuple)


@primitive(range)
def _range(e: "Emitter", first: Value, stop: Value | None = None, step: Value = const(1)) -> Value:
    parts = (const(0), first, step) if stop is None else (first, stop, step)
    indices = [as_index(e, part) for part in parts]
    e.check(compare(e, indices[2], "!=", 0), ValueError)
    return make_tuple([as_value(index) for index in indices], range)


@primitive(slice, split=False)
def _slice(e: "Emitter", first: Value, *rest: Value) -> Value:
    parts = [first, *rest, NONE] if rest else [NONE, first, NONE]
    return make_tuple(parts[:3], slice)


@primitive(slice.indices)
def _indices(e: "Emitter", key: Value, size: Value) -> Value:
    """The stop is one step past the last index, which gives the same range."""
    start, count, step = slice_bounds(e, key, as_index(e, size))
    stop = add(e, start, multiply(e, count, step))
    return make_tuple([as_value(index) for index in (start, stop, step)])
