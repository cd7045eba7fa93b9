"""Equality as containers test it, `is` and `in`."""

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from neatgym.compiler.translator import calls, folding, numbers, objects, operators, unions
from neatgym.compiler.translator.kinds import (
    FALSE,
    NUMBER,
    TRUE,
    Array,
    Const,
    Node,
    Object,
    Opaque,
    Union,
    Value,
    Word,
    const,
    describe,
    is_number,
    members,
)

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter


def is_symbols(value: Value) -> bool:
    return all(
        isinstance(kind, Const) and objects.is_symbol(kind.value) for kind in members(value.kind)
    )


def matching_tags(e: "Emitter", function: Callable, first: Value, second: Value) -> Word | None:
    """Compares strings, members of enums and None by their tags alone, where that is enough."""
    if not (is_symbols(first) and is_symbols(second)):
        return None
    if first.is_const or second.is_const:
        known, other = (first, second) if first.is_const else (second, first)
        equal = [kind for kind in members(other.kind) if function(kind.value, known.value)]
        return unions.is_any_of(e, other, equal)
    every = {*first.kind.members, *second.kind.members}
    if function is operator.is_ or len({kind.value for kind in every}) == len(every):
        return e.builder.icmp_signed("==", first.word, second.word)
    return None


def equal(e: "Emitter", first: Value, second: Value) -> Value:
    """As containers compare their items: an object equals itself."""

    def by_value() -> Value:
        return operators.as_bool(
            operators.truth(e, operators.binary(e, operator.eq, first, second))
        )

    if isinstance(first.kind, Node | Array) and first.kind.cls is second.kind.cls is not list:
        return e.branch(operators.as_word(identical(e, first, second)), lambda: TRUE, by_value)
    return by_value()


def all_equal(e: "Emitter", firsts: Sequence[Value], seconds: Sequence[Value]) -> Value:
    if len(firsts) != len(seconds):
        return FALSE
    if not firsts:
        return TRUE
    with e.at(len(firsts)):
        head = operators.as_word(equal(e, firsts[0], seconds[0]))
    if all(is_number(value.kind) for value in (*firsts, *seconds)) and not hasattr(
        head, "constant"
    ):
        return operators.as_bool(
            e.builder.and_(head, operators.as_word(all_equal(e, firsts[1:], seconds[1:])))
        )
    return e.branch(head, lambda: all_equal(e, firsts[1:], seconds[1:]), lambda: FALSE)


def identical(e: "Emitter", first: Value, second: Value) -> Value:
    """`first is second`."""
    if (word := matching_tags(e, operator.is_, first, second)) is not None:
        return operators.as_bool(word)
    for known, other in ((first, second), (second, first)):
        is_plain = not any(isinstance(kind, Opaque) for kind in members(other.kind))
        if known.is_const and objects.is_symbol(known.value) and is_plain:
            return operators.as_bool(
                unions.is_any_of(e, other, [k for k in members(other.kind) if k == known.kind])
            )
    return unions.split(e, [first, second], lambda a, b: _identical(e, a, b), numbers=True)


def _identical(e: "Emitter", first: Value, second: Value) -> Value:
    for operand in (first, second):
        if isinstance(operand.kind, Opaque):
            return operand
    if first.kind.cls is not second.kind.cls:
        return FALSE
    if first.is_const and second.is_const:
        return const(first.kind == second.kind)
    if first.kind.cls in NUMBER:
        return operators.as_bool(operators.truth(e, numbers.operate(e, operator.eq, first, second)))
    first, second = unions.opened(e, first), unions.opened(e, second)
    if not isinstance(first.kind, Node | Array) or len(first.words) != len(second.words):
        raise e.unsupported(f"compares a {describe(first.kind)} with `is`", "Use ==")
    same = [e.builder.icmp_unsigned("==", a, b) for a, b in zip(first.words[:2], second.words)]
    return operators.as_bool(e.builder.and_(same[0], same[-1]))


def contains(e: "Emitter", container: Value, item: Value) -> Value:
    def on_one(case: Value) -> Value:
        if isinstance(item.kind, Opaque):
            return item
        if (folded := folding.fold(e, operator.contains, [case, item])) is not None:
            return folded
        is_text = case.is_const and isinstance(case.value, str | bytes)
        if case.is_const and isinstance(item.kind, Union) and is_symbols(item):
            cases = [
                folding.fold(e, operator.contains, [case, Value(k)]) for k in item.kind.members
            ]
            if None not in cases:
                held = [kind for kind, found in zip(item.kind.members, cases) if found.value]  # type: ignore[union-attr]
                return operators.as_bool(unions.is_any_of(e, item, held))
        if operators.special(case, "__contains__") and not is_text:
            return operators.call_special(e, "__contains__", case, item)
        return calls.call_helper(e, _is_among, case, item)

    return unions.split(e, [container], on_one)


def _is_among(items: Object, wanted: Object) -> bool:
    return any(item == wanted for item in items)
