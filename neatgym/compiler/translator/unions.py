"""Puts values into wider kinds, and emits code for each kind that a union may hold."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from neatgym.compiler.translator import memory, numbers, operators
from neatgym.compiler.translator.kinds import (
    BIT,
    INT,
    NEVER,
    NONE,
    UNSET,
    Array,
    Const,
    Kind,
    Node,
    Number,
    Opaque,
    Tuple,
    Union,
    Value,
    Word,
    is_number,
    items_of,
    members,
)
from neatgym.compiler.translator.samples import MAX_SYMBOLS
from neatgym.compiler.translator.stops import Unreachable
from neatgym.compiler.translator.views import View

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

_MAX_CASES = 2 * MAX_SYMBOLS


def opened(e: "Emitter", value: Value) -> Value:
    """A constant as a value of run time, if it can be one."""
    kind = e.kinds.opened(value.kind)
    if kind is value.kind or isinstance(kind, Const | Tuple):
        return Value(kind, value.words)
    if isinstance(kind, Number):
        return Value(kind, (numbers.constant(kind, value.value),))
    return memory.shared(e, e.kinds.samples.interned(value.kind).value, kind)


def widened(e: "Emitter", value: Value, kind: Kind) -> Value:
    """The same value in the form of a kind that covers its own."""
    if value.kind == kind or not kind.words:
        return Value(kind, value.words if kind.words else ())
    if isinstance(value.kind, Union):
        return _union_widened(e, value, kind)
    value = opened(e, value)
    if isinstance(kind, Union):
        return _into_union(e, value, kind)
    if isinstance(kind, Tuple):
        items = [widened(e, item, wide) for item, wide in zip(items_of(value), kind.items)]
        return Value(kind, tuple(word for item in items for word in item.words))
    if isinstance(kind, Array):
        return View.of(e, value).as_kind(kind)
    if isinstance(value.kind, Tuple):
        return memory.fill_sequence(e, kind.root, items_of(value))
    if isinstance(kind, Node):
        e.kinds.unify(kind, value.kind)
    return Value(kind, value.words)


def _place_of(member: Kind, union: Union) -> tuple[Kind, int]:
    """The member of `union` that covers a kind other than a number, and its first word."""
    start = 2 if union.numbers else 1
    places = {}
    for other in union.others:
        places[other.key] = other, start
        start += len(other.words)
    if type(member) is Tuple and member.key not in places:
        return places[tuple]
    # A closure has no key, and is held as something opaque.
    opaque = (place for place in places.values() if isinstance(place[0], Opaque))
    return places.get(getattr(member, "key", None)) or next(opaque)


def _into_union(e: "Emitter", value: Value, union: Union) -> Value:
    words = [word(None) for word in union.words]
    member = value.kind
    if isinstance(member, Number):
        words[1] = numbers.payload(e, value, union.words[1])
    else:
        member, start = _place_of(member, union)
        words[start : start + len(member.words)] = widened(e, value, member).words
    words[0] = INT(e.kinds.tag(member))
    return Value(union, tuple(words))


def _union_widened(e: "Emitter", value: Value, kind: Kind) -> Value:
    own = value.kind
    wide = {member.key: member for member in members(kind)}
    if not isinstance(kind, Union) or any(wide.get(other.key) != other for other in own.others):
        return split(e, [value], lambda case: widened(e, case, kind))
    words = [word(None) for word in kind.words]
    words[0] = value.word
    if own.numbers:
        words[1] = numbers.payload(e, value, kind.words[1])
    for other in own.others:
        if other.words:
            start = _place_of(other, kind)[1]
            words[start : start + len(other.words)] = narrowed(e, value, other).words
    return Value(kind, tuple(words))


def narrowed(e: "Emitter", value: Value, member: Kind) -> Value:
    """A union's value where it is known to be of one member, or of its numbers together."""
    if isinstance(member, Union):
        return Value(member, value.words[:2])
    if isinstance(member, Number):
        return Value(member, (numbers.from_payload(e, value.words[1], member),))
    start = _place_of(member, value.kind)[1] if member.words else 0
    return Value(member, value.words[start : start + len(member.words)])


def is_any_of(e: "Emitter", value: Value, chosen: Sequence[Kind]) -> Word:
    """Whether a value is of one of these members of its kind."""
    every = members(value.kind)
    if len(chosen) in (0, len(every)):
        return BIT(bool(chosen))
    if 2 * len(chosen) > len(every):
        rest = set(every).difference(chosen)
        return e.builder.not_(is_any_of(e, value, [kind for kind in every if kind in rest]))
    found = None
    for kind in chosen:
        test = e.builder.icmp_signed("==", value.word, INT(e.kinds.tag(kind)))
        found = test if found is None else e.builder.or_(found, test)
    return found


def split(
    e: "Emitter", values: Sequence[Value], emit: Callable[..., Value | None], numbers: bool = False
) -> Value:
    """Call `emit` with each combination of the kinds that the values may have.

    All numbers count as one kind, unless `numbers` is true.
    """
    varying = (
        index
        for index, value in enumerate(values)
        if isinstance(value.kind, Union) and (numbers or not is_number(value.kind))
    )
    if (index := next(varying, None)) is None:
        return emit(*values) or NONE
    before, after = values[:index], values[index + 1 :]
    return _switch(
        e, values[index], numbers, lambda case: split(e, [*before, case, *after], emit, numbers)
    )


def _switch(e: "Emitter", value: Value, each_number: bool, emit: Callable[[Value], Value]) -> Value:
    union = value.kind
    cases = union.members
    if len(union.numbers) > 1 and not each_number:
        cases = (Union(union.numbers), *union.others)
    if len(cases) > _MAX_CASES:
        raise e.unsupported(f"works on one of more than {_MAX_CASES} strings or objects")
    blocks = [e.builder.append_basic_block() for _ in cases]
    switch = e.builder.switch(value.word, blocks[0])
    for case, block in zip(cases[1:], blocks[1:]):
        switch.add_case(INT(e.kinds.tag(case)), block)

    def path(case: Kind) -> Callable[[], Value]:
        def emit_case() -> Value:
            with e.at(e.kinds.tag(members(case)[0])):
                return emit(narrowed(e, value, case))

        return emit_case

    return e.fork([(block, path(case)) for case, block in zip(cases, blocks)])


def known(e: "Emitter", value: Value) -> Value:
    """The same value, which must not be opaque."""
    if isinstance(value.kind, Opaque):
        raise e.needs(value.kind)
    return value


def is_set(e: "Emitter", value: Value) -> Value:
    present = [kind for kind in members(value.kind) if kind != UNSET.kind]
    return operators.as_bool(is_any_of(e, value, present))


def when_set(e: "Emitter", value: Value, otherwise: Callable[[], Value]) -> Value:
    """The value of a variable or slot, or that of `otherwise` if it has none."""
    if value.kind is NEVER:
        e.give_up(e.stop("reads something that is never set"))
        raise Unreachable
    if value.kind == UNSET.kind:
        return otherwise()
    if not isinstance(value.kind, Union) or UNSET.kind not in value.kind.members:
        return value
    present = e.builder.icmp_signed("!=", value.word, INT(0))
    return e.branch(present, lambda: without(e, value, UNSET.kind), otherwise)


def without(e: "Emitter", value: Value, constant: Const) -> Value:
    """A value where it is known not to be a certain constant."""
    rest = tuple(kind for kind in members(value.kind) if kind != constant)
    if len(rest) in (0, len(members(value.kind))):
        return value
    return narrowed(e, value, rest[0]) if len(rest) == 1 else Value(Union(rest), value.words)
