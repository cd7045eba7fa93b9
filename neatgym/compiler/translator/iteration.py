"""Loops over values of any kind. A loop's body is a function that emits it for one item."""

import functools
import types
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from neatgym.compiler.translator import folding, memory, objects, operators, sequences, unions
from neatgym.compiler.translator.inference import UNDECIDED
from neatgym.compiler.translator.kinds import (
    FALSE,
    INT,
    SEQUENCES,
    TRUE,
    Array,
    Inlined,
    Node,
    Opaque,
    Tuple,
    Value,
    const,
    describe,
    is_number,
    items_of,
    make_tuple,
    number,
)
from neatgym.compiler.translator.registry import class_attribute
from neatgym.compiler.translator.samples import MAX_TUPLE
from neatgym.compiler.translator.stops import Unreachable
from neatgym.compiler.translator.views import Index, add, as_value, as_word, compare, multiply

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter, Target

Body = Callable[[Value], None]
_MAX_UNROLLED = 16  # items of a list, an array or a range
_MAX_FORCED = 64  # items, where the body has to know each
# The expressions that all of an unrolled loop may take. Over strings and objects, unrolling also
# keeps the items constant, which is worth more.
_UNROLLED_WORK = 150
_UNROLLED_WORK_ON_OBJECTS = 2500
_FREE_ITERATIONS = 10_000  # a longer range uses up fuel, as `while` does


def iterator(
    e: "Emitter", run: Callable[[Body], None], harmless: Callable[[], bool] = lambda: True
) -> Value:
    """A value that can be looped over once."""
    key = e.subsite("iterator"), "is used"
    e.variables[key] = FALSE

    def run_once(body: Body) -> None:
        if e.variables.get(key, TRUE).kind != FALSE.kind:
            raise e.unsupported("takes from one iterator in several places", "Use a list")
        e.variables[key] = TRUE
        context = {
            "frame": e.frame,
            "place": e.place,
            "handlers": e.handlers,
            "fallbacks": e.fallbacks,
        }

        def in_the_loop(item: Value) -> None:
            with e.changed(**context):
                body(item)

        run(in_the_loop)

    return Value(Inlined(types.GeneratorType, run_once, harmless))


def known_length(value: Value) -> int | None:
    kind = value.kind
    if value.is_const:
        is_data = not objects.is_plain_class(kind.cls) and class_attribute(kind.cls, "__len__")
        return len(value.value) if is_data and getattr(value.value, "ndim", True) else None
    if isinstance(kind, Tuple) and issubclass(kind.cls, tuple):
        return len(kind.items)
    if isinstance(kind, Array):
        return kind.shape[0] if kind.shape else None
    return kind.root.form if isinstance(kind, Node) and type(kind.root.form) is int else None


def iterate(e: "Emitter", iterable: Value, body: Body, assigned: Sequence = ()) -> None:
    """`assigned` are the variables that the body is likely to assign."""
    unions.split(e, [iterable], lambda case: _iterate(e, case, body, assigned))


def _iterate(e: "Emitter", value: Value, body: Body, assigned: Sequence) -> None:
    kind = value.kind
    if isinstance(kind, Opaque):
        raise e.needs(kind)
    if isinstance(kind, Inlined) and kind.cls is types.GeneratorType:
        kind.emit(body)
        return
    length = known_length(value)
    if (
        value.is_const
        and length is not None
        and kind.cls not in (range, tuple, list)
        and not (kind.cls is np.ndarray and objects.heap_class(value.value))
    ):
        value = folding.fold(e, tuple, [value]) or unions.opened(e, value)
        kind = value.kind
    is_tuple = issubclass(kind.cls, tuple) and not isinstance(kind, Node)
    if not (is_tuple or kind.cls in (range, np.ndarray, *SEQUENCES)):
        if objects.is_plain_class(kind.cls) and operators.special(value, "__next__"):
            raise e.unsupported("loops over an object that has __next__", "Use `yield` in __iter__")
        if operators.special(value, "__iter__") is None and hasattr(kind.cls, "__getitem__"):
            raise e.unsupported(f"loops over a {describe(kind)}")
        with e.at("__iter__"):
            iterate(e, operators.call_special(e, "__iter__", value), body, assigned)
        return
    can_unroll = length is not None and length <= _MAX_FORCED
    is_short = length is not None and length <= (_MAX_FORCED if is_tuple else _MAX_UNROLLED)
    is_wanted = e.site in e.notes.unrolled or (is_short and e.site not in e.notes.rolled)
    if not (can_unroll and is_wanted and _unroll(e, value, length or 0, body)):
        with e.changed(rolled=(*e.rolled, e.site) if can_unroll and value.is_const else e.rolled):
            _roll(e, value, body, assigned)


def _item(e: "Emitter", sequence: Value, index: Index) -> Value:
    if isinstance(sequence.kind, Node):
        return memory.load_item(e, sequence, index)
    return operators.get_item(e, sequence, as_value(index))


def _is_numeric(value: Value) -> bool:
    if issubclass(value.kind.cls, tuple) and not isinstance(value.kind, Node):
        return all(map(_is_numeric, items_of(value)))
    return is_number(value.kind) or isinstance(value.kind, Node | Array)


def _unroll(e: "Emitter", sequence: Value, length: int, body: Body) -> bool:
    """False, with nothing emitted, if that would take too much code."""
    mark = e.mark()
    start = e.notes.work
    # A shim's loop over a tuple, such as a shape, has to keep its items constant.
    must = e.frame.is_library and issubclass(sequence.kind.cls, tuple) and not e.frame.on_yield
    must |= e.site in e.notes.unrolled
    for index in range(length):
        with e.at(index):
            item = _item(e, sequence, index)
            body(item)
        allowed = _UNROLLED_WORK if _is_numeric(item) else _UNROLLED_WORK_ON_OBJECTS
        if (
            index + 1 < length
            and (e.notes.work - start) * length > allowed * (index + 1)
            and not must
        ):
            e.notes.rolled.add(e.site)
            e.roll_back(mark)
            return False
    return True


def _roll(e: "Emitter", value: Value, body: Body, assigned: Sequence) -> None:
    key = e.site, "<index>"
    count: Index = None
    if value.kind.cls is range:
        start, _, step = parts = [sequences.as_index(e, part) for part in items_of(value)]
        count = sequences.range_length(e, *parts)
    else:
        value = sequences.indexable(e, value)

    def one_round(done: "Target") -> None:
        index = e.variables[key].word
        length = count if count is not None else sequences.length(e, value)

        def leave() -> None:
            e.jump(done)
            raise Unreachable

        e.branch(compare(e, index, "<", length), lambda: None, leave)
        e.variables[key] = number(int, add(e, index, 1))
        if count is None:
            body(_item(e, value, index))
            return
        if not (e.frame.is_library or (isinstance(count, int) and count <= _FREE_ITERATIONS)):
            e.use_fuel()
        body(number(int, as_word(add(e, start, multiply(e, index, step)))))

    e.variables[key] = number(int, INT(0))
    e.gather(lambda done: e.loop(lambda: one_round(done), [key, *assigned]))
    del e.variables[key]


def collect(
    e: "Emitter", run: Callable[[Body], None], cls: type = list, length: int | None = None
) -> Value:
    """A new list or tuple of the items. Its length is known if it is given or nothing branches."""
    node = e.kinds.node_at(e.site, cls, UNDECIDED if length is None else length)
    sequence = memory.new_sequence(
        e, node, 0, length or (node.form if type(node.form) is int else 8)
    )
    key = e.site, "<count>"
    e.variables[key] = const(0)

    def append(item: Value) -> None:
        index = sequences.as_index(e, e.variables[key])
        e.variables[key] = as_value(add(e, index, 1))
        if length is None:
            memory.set_length(e, sequence, add(e, index, 1))
        memory.store_item(e, sequence, index, item)

    with e.at("items"):
        run(append)
    count = e.variables.pop(key)
    if length is None:
        e.kinds.allow_form(node.root, count.value if count.is_const else None)
    else:
        memory.set_length(e, sequence, length, may_grow=False)
    return sequence


def as_list(e: "Emitter", iterable: Value, cls: type = list) -> Value:
    return collect(e, lambda body: iterate(e, iterable, body), cls, known_length(iterable))


class _CountVaries(BaseException):
    """No fault, so it has to pass the handler of those."""


def counted_items(
    e: "Emitter", run: Callable[[Body], None], only_constants: bool = False
) -> list[Value] | None:
    """Each with its own kind. None, with nothing emitted, unless their number is known."""
    site = e.subsite("counted")
    if site in e.notes.rolled:
        return None

    def count() -> int:
        found = e.variables[site, "<count>"]
        if not found.is_const or found.value > MAX_TUPLE:
            raise _CountVaries
        return found.value

    def keep(item: Value) -> None:
        if only_constants and not item.is_const:
            raise _CountVaries
        e.variables[site, count()] = item
        e.variables[site, "<count>"] = const(count() + 1)

    mark = e.mark()
    e.variables[site, "<count>"] = const(0)
    try:
        with e.changed(site=site):
            run(keep)
        return [e.variables.pop((site, key)) for key in (*range(count()), "<count>")][:-1]
    except _CountVaries:
        e.notes.rolled.add(site)
        e.roll_back(mark)
        return None


def as_tuple(e: "Emitter", iterable: Value) -> Value:
    run = functools.partial(iterate, e, iterable)
    if isinstance(iterable.kind, Inlined) and (items := counted_items(e, run)) is not None:
        return make_tuple(items)
    if known_length(iterable) is None or known_length(iterable) > MAX_TUPLE:  # type: ignore[operator]
        iterable = as_list(e, iterable, tuple)
        if known_length(iterable) is None or known_length(iterable) > MAX_TUPLE:  # type: ignore[operator]
            return iterable
    return make_tuple(known_items(e, iterable))


def indexed(e: "Emitter", iterable: Value) -> Value:
    """The same items in something that can be indexed."""
    if isinstance(iterable.kind, Opaque):
        raise e.needs(iterable.kind)
    if issubclass(iterable.kind.cls, (range, np.ndarray, *SEQUENCES)):
        return iterable
    with e.at("unpacked"):
        return folding.fold(e, tuple, [iterable]) or as_list(e, iterable)


def known_items(e: "Emitter", iterable: Value) -> list[Value]:
    """For `*iterable`, whose length has to be known."""
    iterable = indexed(e, iterable)
    length = known_length(iterable)
    if length is None:
        raise e.unsupported("unpacks with * something whose length varies", "Index its items")
    return [_item(e, iterable, index) for index in range(length)]


def unpack(e: "Emitter", iterable: Value, count: int, star: int | None = None) -> list[Value]:
    """The values of `count` targets, of which the one at `star` takes what is left."""

    def on_one(case: Value) -> Value:
        if isinstance(case.kind, Opaque):
            return make_tuple([case] * count)
        case = indexed(e, case)
        length = sequences.length(e, case)
        if star is None:
            e.check(compare(e, length, "==", count), ValueError)
            return make_tuple([_item(e, case, index) for index in range(count)])
        e.check(compare(e, count - 1, "<=", length), ValueError)
        after = range(star + 1 - count, 0)
        rest = operators.get_item(e, case, const(slice(star, after.start or None)))
        with e.at("*"):
            items = [*(_item(e, case, index) for index in range(star)), as_list(e, rest)]
        return make_tuple(items + [_item(e, case, add(e, length, index)) for index in after])

    return items_of(unions.split(e, [iterable], on_one))
