"""Python's operators on values of any kind: constants, numbers, and special methods."""

import enum
import inspect
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from neatgym.compiler.translator import (
    arithmetic,
    calls,
    comparisons,
    folding,
    numbers,
    objects,
    ufuncs,
    unions,
)
from neatgym.compiler.translator.kinds import (
    BIT,
    Const,
    Inlined,
    Object,
    Opaque,
    Tuple,
    Union,
    Value,
    Word,
    const,
    describe,
    is_number,
    items_of,
    members,
    number,
)
from neatgym.compiler.translator.registry import STAND_INS, class_attribute
from neatgym.compiler.translator.stops import TEXT_ADVICE

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

_NOT_IMPLEMENTED = Const(NotImplemented)
_MAX_JOINED = 16  # strings that the operands of + may be
_MIRRORED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}


def as_bool(word: Word) -> Value:
    return const(bool(word.constant)) if hasattr(word, "constant") else number(bool, word)


def as_word(condition: Value) -> Word:
    return BIT(condition.value) if condition.is_const else condition.word


def plain_number(value: Value) -> Value:
    """A member of an IntEnum, or the like, as the number that it is."""
    if (
        value.is_const
        and isinstance(value.value, int | float)
        and isinstance(value.value, enum.Enum)
    ):
        return const((int if isinstance(value.value, int) else float)(value.value))
    return value


def special(value: Value, name: str) -> Object:
    """Its class's special method, unless that is `object`'s own."""
    cls = value.kind.cls
    found = class_attribute(cls, name) if value.is_const else None
    found = found or class_attribute(STAND_INS.get(cls, cls), name)
    return found[0] if found and found[1] is not object else None


def call_special(e: "Emitter", name: str, receiver: Value, *arguments: Value) -> Value:
    def on_one(case: Value) -> Value:
        if isinstance(case.kind, Opaque):
            if name in ("__getitem__", "__len__", "__contains__"):
                return case
            raise e.needs(case.kind)
        if (method := special(case, name)) is None:
            if case.kind.cls in STAND_INS and hasattr(case.kind.cls, name):
                raise e.unsupported(f"uses {describe(case.kind)}.{name}")
            e.throw(TypeError)
        return calls.call_helper(e, method, case, *arguments)

    return unions.split(e, [receiver], on_one)


def truth(e: "Emitter", value: Value) -> Word:
    """A constant of LLVM if it is known."""
    kind = value.kind
    if is_number(kind):
        return BIT(bool(value.value)) if value.is_const else numbers.truth(e, value)
    if isinstance(kind, Union):
        if all(
            isinstance(member, Const) and objects.is_symbol(member.value) for member in kind.members
        ):
            return unions.is_any_of(e, value, [member for member in kind.members if member.value])
        return as_word(unions.split(e, [value], lambda case: as_bool(truth(e, case))))
    if isinstance(kind, Opaque):
        raise e.needs(kind)
    if (folded := folding.fold(e, bool, [value])) is not None:
        return BIT(folded.value)
    for name in ("__bool__", "__len__") if not isinstance(kind, Inlined) else ():
        if special(value, name) and not (kind.cls is range and name == "__bool__"):
            return truth(e, call_special(e, name, value))
    return BIT(True)


def negated(e: "Emitter", value: Value) -> Value:
    if isinstance(value.kind, Opaque):
        return value
    word = truth(e, value)
    return const(not word.constant) if hasattr(word, "constant") else as_bool(e.builder.not_(word))


def _name(function: Callable) -> str:
    return function.__name__.strip("_")


def unary(e: "Emitter", function: Callable, operand: Value) -> Value:
    def on_one(case: Value) -> Value:
        if isinstance(case.kind, Opaque):
            return case
        if (folded := folding.fold(e, function, [case])) is not None:
            return folded
        if is_number(case.kind):
            return numbers.operate(e, function, case)
        return call_special(e, f"__{_name(function)}__", case)

    return unions.split(e, [operand], on_one)


def binary(e: "Emitter", function: Callable, first: Value, second: Value) -> Value:
    if (
        function in (operator.eq, operator.ne)
        and (word := comparisons.matching_tags(e, operator.eq, first, second)) is not None
    ):
        return as_bool(word) if function is operator.eq else negated(e, as_bool(word))
    if function is operator.add and sum(map(_count_strings, (first, second))) > _MAX_JOINED:
        return _grown_string(e)
    return unions.split(e, [first, second], lambda a, b: _binary(e, function, a, b))


def _count_strings(value: Value) -> int:
    return sum(kind.cls is str for kind in members(value.kind))


def _grown_string(e: "Emitter") -> Value:
    """Each string is a constant, so they must not multiply from pass to pass."""
    return Value(Opaque(e.stop("builds a string piece by piece", TEXT_ADVICE)))


def _binary(e: "Emitter", function: Callable, first: Value, second: Value) -> Value:
    for operand in (first, second):
        if isinstance(operand.kind, Opaque):
            return operand
    if (folded := folding.fold(e, function, [first, second])) is not None:
        return folded
    pair = [plain_number(first), plain_number(second)]
    if function in arithmetic.RELATIONS or any(value.kind.cls is float for value in pair):
        is_huge = [
            value.is_const and value.kind.cls is int and not is_number(value.kind) for value in pair
        ]
        pair = [const(float(value.value)) if huge else value for value, huge in zip(pair, is_huge)]
    if all(is_number(value.kind) for value in pair) and function is not operator.matmul:
        return numbers.operate(e, function, *pair)
    name = _name(function)
    if name in ("eq", "ne") and all(map(_is_tuple, pair)):
        result = comparisons.all_equal(e, *map(items_of, pair))
        return result if name == "eq" else negated(e, result)
    is_sequence = any(issubclass(value.kind.cls, list | tuple) for value in pair)
    if is_sequence and any(issubclass(value.kind.cls, np.floating) for value in pair):
        return ufuncs.operate(e, function, *pair)
    mirrored = _MIRRORED.get(name, f"r{name}")
    tries = [(f"__{name}__", *pair), (f"__{mirrored}__", *reversed(pair))]

    def last_resort() -> Value:
        if name == "eq":
            return comparisons.identical(e, first, second)
        if name == "ne":
            return negated(e, _binary(e, operator.eq, first, second))
        return e.throw(TypeError)

    return _first_implemented(e, tries, last_resort)


def _is_tuple(value: Value) -> bool:
    return issubclass(value.kind.cls, tuple) and isinstance(value.kind, Tuple | Const)


def _first_implemented(e: "Emitter", tries: list[tuple], otherwise: Callable[[], Value]) -> Value:
    if not tries:
        return otherwise()
    (name, receiver, other), *rest = tries
    method = None if is_number(receiver.kind) else special(receiver, name)
    if receiver.is_const and objects.is_symbol(receiver.value) and not inspect.isfunction(method):
        is_text = isinstance(receiver.value, str) and name in ("__mod__", "__mul__", "__rmul__")
        method = method if is_text else None
    if method is None:
        return _first_implemented(e, rest, otherwise)
    result = calls.call_helper(e, method, receiver, other)
    if _NOT_IMPLEMENTED not in members(result.kind):
        return result
    return unions.split(
        e,
        [result],
        lambda case: (
            _first_implemented(e, rest, otherwise) if case.kind == _NOT_IMPLEMENTED else case
        ),
    )


def in_place(e: "Emitter", function: Callable, target: Value, operand: Value) -> Value:
    def on_one(case: Value) -> Value:
        name = f"__i{_name(function)}__"
        if case.kind.cls in STAND_INS and hasattr(case.kind.cls, name) and not special(case, name):
            raise e.unsupported(f"uses {describe(case.kind)}.{name}")
        if is_number(case.kind) or special(case, name) is None:
            return binary(e, function, case, operand)
        return _first_implemented(
            e, [(name, case, operand)], lambda: binary(e, function, case, operand)
        )

    return _grown_string(e) if _count_strings(target) > 1 else unions.split(e, [target], on_one)


def get_item(e: "Emitter", container: Value, key: Value) -> Value:
    def on_one(case: Value) -> Value:
        if isinstance(key.kind, Opaque) and not objects.is_plain_class(case.kind.cls):
            return key
        if (folded := folding.fold(e, operator.getitem, [case, key])) is not None:
            return folded
        if case.is_const and isinstance(key.kind, Union) and comparisons.is_symbols(key):
            return unions.split(e, [key], lambda known: get_item(e, case, known))
        if case.is_const and isinstance(case.value, enum.EnumType):
            raise e.unsupported("looks up a member of an enum by a name that is computed")
        return call_special(e, "__getitem__", case, key)

    return unions.split(e, [container], on_one)
