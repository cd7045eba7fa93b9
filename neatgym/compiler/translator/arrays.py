"""Makes NumPy arrays from numbers, sequences and other arrays, and copies between them."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neatgym.compiler.translator import (
    folding,
    iteration,
    memory,
    numbers,
    operators,
    sequences,
    unions,
)
from neatgym.compiler.translator.kinds import (
    CODE_OF_DTYPE,
    ELEMENT_OF_DTYPE,
    FALSE,
    INT,
    ITEM,
    NEVER,
    NONE,
    NUMBER,
    NUMBER_OF_DTYPE,
    SEQUENCES,
    TRUE,
    Array,
    Const,
    Kind,
    Node,
    Opaque,
    Tuple,
    Value,
    const,
    describe,
    is_number,
    items_of,
    make_tuple,
    members,
)
from neatgym.compiler.translator.layout import RAW
from neatgym.compiler.translator.registry import primitive
from neatgym.compiler.translator.views import (
    Index,
    View,
    add,
    as_value,
    compare,
    each_index,
    multiply,
    packed_strides,
    product,
)
from neatgym.native.heap import SPACE_BYTES, WORD

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter


def new_array(e: "Emitter", shape: Sequence[Index], dtype: np.dtype) -> View:
    if dtype not in ELEMENT_OF_DTYPE:
        raise e.unsupported(
            f"makes an array of dtype {dtype}", "Use an array of numbers, or a list"
        )
    size = add(e, multiply(e, product(e, shape), dtype.itemsize), WORD - 1)
    words = size // WORD if isinstance(size, int) else e.builder.udiv(size, INT(WORD))
    kind = Array(dtype, (), True, e.kinds.node_at(e.site, np.ndarray))
    return View(e, memory.allocate(e, RAW, words), 0, list(shape), packed_strides(e, shape), kind)


def view_of(e: "Emitter", array: Value) -> View:
    opened = unions.opened(e, array)
    if not isinstance(opened.kind, Array):
        what = getattr(opened.value, "dtype", "") if opened.is_const else describe(opened.kind)
        raise e.unsupported(
            f"computes with an array of {what}", "Use an array of numbers, or a list"
        )
    return View.of(e, opened)


def as_dtype(e: "Emitter", dtype: Value) -> np.dtype:
    if not dtype.is_const:
        raise e.unsupported("uses a dtype that is computed")
    return folding.evaluate(e, np.dtype, [dtype], {})


def copy_into(e: "Emitter", target: View, source: View) -> None:
    """The source is broadcast and cast."""
    while len(source.shape) > len(target.shape):
        e.check(compare(e, source.shape[0], "==", 1), ValueError)
        source = source.part([0])
    if target.kind.dtype == source.kind.dtype:
        target, source = target.as_numbers(), source.as_numbers()
    elif {target.kind.dtype, source.kind.dtype} & CODE_OF_DTYPE.keys():
        raise e.unsupported("converts between characters and numbers")
    source = source.broadcast_to(target.shape)
    kind = NUMBER_OF_DTYPE[target.kind.dtype]
    each_index(
        e, target.shape, lambda at: target.store(at, numbers.converted(e, source.load(at), kind))
    )


def as_code(e: "Emitter", character: Value, dtype: np.dtype, is_stored: bool) -> Value:
    """The number that an array of characters has for it. A longer string is cut if it is stored."""

    def on_one(case: Value) -> Value:
        if case.kind.cls is np.ndarray:
            view = view_of(e, case)
            if view.kind.dtype == dtype:
                return view.as_numbers().as_value(view.kind.contiguous)
        if not (case.is_const and isinstance(case.value, str | bytes)):
            raise e.unsupported(f"mixes characters and a {describe(case.kind)} in an array")
        cell = np.array(case.value, dtype)
        if is_stored:
            e.kinds.characters(dtype, [cell.item()])
        fits = is_stored or cell.item() == case.value
        return const(np.int64(cell.view(CODE_OF_DTYPE[dtype].dtype) if fits else -1))

    return unions.split(e, [character], on_one)


def copied(e: "Emitter", source: View, dtype: np.dtype | None = None) -> View:
    with e.at("copy"):
        copy = new_array(e, source.shape, source.kind.dtype if dtype is None else dtype)
    copy_into(e, copy, source)
    return copy


def _element(e: "Emitter", value: Value) -> Value:
    """A number, an array, a tuple or a list."""
    value = operators.plain_number(value)
    cls = value.kind.cls
    if isinstance(value.kind, Opaque):
        raise e.needs(value.kind)
    if is_number(value.kind) or isinstance(value.kind, Array):
        return value
    if value.is_const and (array := folding.fold(e, np.asarray, [value])) is not None:
        return view_of(e, array).as_value()
    if issubclass(cls, tuple | list | np.ndarray):
        return unions.opened(e, value)
    if operators.special(value, "__array__"):
        return operators.call_special(e, "__array__", value)
    is_sequence = all(operators.special(value, name) for name in ("__len__", "__getitem__"))
    if is_sequence and not issubclass(cls, dict | str | bytes):
        with e.at("as a list"):
            return iteration.as_list(e, value)
    raise e.unsupported(f"makes an array from a {describe(value.kind)}")


def _nested_kinds(e: "Emitter", kind: Kind) -> list[Kind]:
    if isinstance(kind, Node) and kind.cls in SEQUENCES:
        return [e.kinds.slot(kind, ITEM)]
    return list(kind.items) if isinstance(kind, Tuple) else []


def _dtypes(e: "Emitter", kind: Kind) -> set[np.dtype] | None:
    """Those that an array made from it may have; None if its kind does not say."""
    found: set[np.dtype] = set()
    for member in members(kind):
        if is_number(member) or isinstance(member, Array):
            found.add(
                member.dtype if isinstance(member, Array) else numbers.kinds_of(member)[0].dtype
            )
        elif isinstance(member, Const) and np.asarray(member.value).dtype in NUMBER_OF_DTYPE:
            found.add(np.asarray(member.value).dtype)
        elif not issubclass(member.cls, SEQUENCES) or isinstance(member, Const):
            return None
        else:
            rows: list = [
                _dtypes(e, item) for item in _nested_kinds(e, member) if item is not NEVER
            ]
            if None in rows:
                return None
            possible = rows[0] if rows else {np.dtype(float)}
            for row in rows if isinstance(member, Node) else rows[1:]:
                possible = set(
                    itertools.starmap(np.promote_types, itertools.product(possible, row))
                )  # type: ignore[arg-type]
            found |= possible  # type: ignore[arg-type]
    return found


def _widest(e: "Emitter", value: Value) -> Value:
    """A number whose class is the dtype that NumPy would choose at run time."""
    key = e.site, "<widest>"

    def visit(part: Value) -> None:
        part = _element(e, part)
        if isinstance(part.kind, Array):
            part = const(View.of(e, part).as_numbers().kind.dtype.type(0))
        if not is_number(part.kind):
            with e.at("items"):
                iteration.iterate(e, part, lambda item: unions.split(e, [item], visit))  # type: ignore[arg-type]
            return
        pair = [e.variables[key], part]
        table = {
            (a, b): NUMBER_OF_DTYPE[np.promote_types(a.dtype, b.dtype)]
            for a, b in itertools.product(*(numbers.kinds_of(each.kind) for each in pair))
        }
        e.variables[key] = numbers.tagged(e, pair, table, INT(0), NUMBER[int])  # type: ignore[arg-type]

    e.variables[key] = const(np.False_)
    visit(value)
    return e.variables.pop(key)


def _shape(e: "Emitter", value: Value) -> Value:
    """A tuple: that of its first item at each level. `_fill` checks the others."""
    value = _element(e, value)
    if is_number(value.kind):
        return const(())
    if isinstance(value.kind, Array):
        return make_tuple([as_value(size) for size in View.of(e, value).shape])
    length = sequences.length(e, value)
    kinds = _nested_kinds(e, value.kind)
    if not kinds or kinds[0] is NEVER or is_number(kinds[0]):
        return make_tuple([as_value(length)])

    def with_first() -> Value:
        first = operators.get_item(e, value, const(0))
        with e.at("first"):
            return unions.split(
                e, [first], lambda case: make_tuple([as_value(length), *items_of(_shape(e, case))])
            )

    return e.branch(compare(e, length, "==", 0), lambda: const((0,)), with_first)


def _fill(e: "Emitter", target: View, at: list[Index], value: Value) -> None:
    value = _element(e, value)
    depth = len(at)
    if is_number(value.kind) != (depth == len(target.shape)) and not isinstance(value.kind, Array):
        e.throw(ValueError)
    if is_number(value.kind):
        target.store(
            at, numbers.converted(e, value, NUMBER_OF_DTYPE[target.kind.dtype], checked=True)
        )
        return
    if isinstance(value.kind, Array):
        source = View.of(e, value)
        if len(source.shape) + depth != len(target.shape):
            e.throw(ValueError)
        for own, wanted in zip(source.shape, target.shape[depth:]):
            e.check(compare(e, own, "==", wanted), ValueError)
        copy_into(e, target.part(at), source)
        return

    def fill_item(index: Index, item: Value) -> None:
        with e.at(index if isinstance(index, int) else "item"):
            unions.split(e, [item], lambda case: _fill(e, target, [*at, index], case))

    e.check(compare(e, sequences.length(e, value), "==", target.shape[depth]), ValueError)
    if isinstance(value.kind, Tuple):
        for index, item in enumerate(items_of(value)):
            fill_item(index, item)
    else:
        each_index(
            e, [target.shape[depth]], lambda i: fill_item(i[0], memory.load_item(e, value, i[0]))
        )


def as_array(
    e: "Emitter", value: Value, dtype: np.dtype | None = None, copy: bool = False
) -> Value:
    """The result is a union if its dtype or its number of axes is only known at run time."""
    is_fresh = value.is_const and value.kind.cls is not np.ndarray  # and may be written to
    if is_fresh and dtype is not None:
        value = folding.fold(e, np.asarray, [value, const(dtype)]) or value
    value = _element(e, value)
    if isinstance(value.kind, Array):
        is_same = dtype is None or dtype == value.kind.dtype
        if is_same and not copy and not is_fresh:
            return value
        return copied(e, View.of(e, value), dtype).as_value(contiguous=True)

    def build(chosen: np.dtype, shape: Value) -> Value:
        array = new_array(e, [sequences.as_index(e, size) for size in items_of(shape)], chosen)
        _fill(e, array, [], value)
        return array.as_value(contiguous=True)

    possible = {dtype} if dtype is not None else _dtypes(e, value.kind)
    shape = _shape(e, value)
    if possible is not None and len(possible) == 1:
        return unions.split(e, [shape], lambda case: build(next(iter(possible)), case))
    with e.at("dtype"):
        widest = _widest(e, value)
    return unions.split(
        e, [widest, shape], lambda w, s: build(np.dtype(w.kind.cls), s), numbers=True
    )


def as_operand(e: "Emitter", value: Value, dtype: np.dtype | None) -> Value:
    """As `as_array`, for a value that is only read."""
    return as_array(e, value if is_number(value.kind) else _element(e, value), dtype)


@primitive(np.array)
def _array(
    e: "Emitter", value: Value, dtype: Value = NONE, *, copy: Value = TRUE, order: Value = NONE
) -> Value:
    return as_array(e, value, None if dtype == NONE else as_dtype(e, dtype), copy == TRUE)


@primitive(np.asarray, np.asanyarray)
def _asarray(e: "Emitter", value: Value, dtype: Value = NONE, *, copy: Value = FALSE) -> Value:
    return _array(e, value, dtype, copy=copy)


@primitive(np.ndarray.astype)
def _astype(e: "Emitter", array: Value, dtype: Value, *, copy: Value = TRUE) -> Value:
    return _array(e, array, dtype, copy=copy)


@primitive(np.ndarray.copy, np.copy, np.ndarray.__copy__)
def _copy(e: "Emitter", array: Value, order: Value = NONE) -> Value:
    return as_array(e, array, copy=True)


@primitive(np.empty)
def _empty(e: "Emitter", shape: Value, dtype: Value = NONE) -> Value:
    """It is zeroed."""
    parts = [shape] if is_number(shape.kind) else iteration.known_items(e, shape)
    sizes = [sequences.as_index(e, part) for part in parts]
    for size in sizes:
        e.check(compare(e, 0, "<=", size), ValueError)
        e.check(
            compare(e, size, "<", SPACE_BYTES if len(sizes) < 3 else 2**15), memory.OUT_OF_MEMORY
        )
    return new_array(e, sizes, as_dtype(e, dtype)).as_value(contiguous=True)


@primitive(np.ndarray.shape)
def _array_shape(e: "Emitter", array: Value) -> Value:
    return make_tuple([as_value(size) for size in view_of(e, array).shape])


primitive(np.ndarray.size)(lambda e, array: as_value(product(e, view_of(e, array).shape)))
primitive(np.ndarray.ndim)(lambda e, array: const(len(array.kind.shape)))
primitive(np.ndarray.dtype, np.generic.dtype)(lambda e, array: const(array.kind.dtype))
