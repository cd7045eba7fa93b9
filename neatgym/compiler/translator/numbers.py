"""Arithmetic on numbers, with the classes, rounding and errors of Python and NumPy 2.

The class of a result is found by trying the operator on samples in Python. A number whose class
varies is a tag and a payload, on which the common operators work without a branch.
"""

import functools
import itertools
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from llvmlite import ir

from neatgym.compiler.translator import arithmetic, unions
from neatgym.compiler.translator.kinds import (
    BIT,
    DOUBLE,
    INT,
    NUMBER,
    NUMBER_TAGS,
    PYTHON_NUMBERS,
    SINGLE,
    Const,
    Kind,
    Number,
    Object,
    Union,
    Value,
    Word,
    members,
    number_kind,
)

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

Results: TypeAlias = dict[tuple[Number, ...], Number]  # for each combination of operands
_EXACT = 2**53  # a float64 holds every integer up to here
_LARGEST = 2**63 - 1
_WITHOUT_BRANCHES = (operator.add, operator.sub, operator.mul, operator.truediv)
_FLOAT = NUMBER[float]
_INT = NUMBER[int]
_FLOAT32 = NUMBER[np.float32]


def kinds_of(kind: Kind) -> tuple[Number, ...]:
    return (number_kind(kind.value),) if isinstance(kind, Const) else members(kind)  # type: ignore[return-value]


def constant(kind: Number, value: Object) -> Word:
    return kind.words[0](float(value) if kind.is_float else int(value))


def cast(e: "Emitter", word: Word, source: Number, to: Number) -> Word:
    """As NumPy's `astype`."""
    builder = e.builder
    wanted = to.words[0]
    if word.type == wanted:
        return word
    if wanted is BIT:
        compare = builder.fcmp_unordered if source.is_float else builder.icmp_unsigned
        return compare("!=", word, word.type(0))
    if source.is_float and to.is_float:
        return (builder.fpext if wanted is DOUBLE else builder.fptrunc)(word, wanted)
    if to.is_float:
        return (builder.sitofp if source.is_signed else builder.uitofp)(word, wanted)
    if source.is_float:
        limit = 2.0 ** (63 if wanted.width == 64 or not to.is_signed else 31)
        size = arithmetic.intrinsic(e, "fabs", word)
        e.check(builder.fcmp_ordered("<", size, word.type(limit)), arithmetic.TOO_LARGE)
        return cast(e, builder.fptosi(word, INT), _INT, to)
    if wanted.width < word.type.width:
        return builder.trunc(word, wanted)
    return (builder.sext if source.is_signed else builder.zext)(word, wanted)


def converted(e: "Emitter", value: Value, to: Number, checked: bool = False) -> Word:
    """Any number as one of a class. With `checked`, a whole number of Python's has to fit it."""
    kind = value.kind
    narrow = checked and to.dtype.kind in "iu" and to.dtype != _INT.dtype
    if isinstance(kind, Const) and (to.is_float or not kinds_of(kind)[0].is_float) and not narrow:
        with np.errstate(all="ignore"):
            return constant(to, np.array(kind.value).astype(to.dtype))
    if isinstance(kind, Union):
        word, source = value.words[1], _FLOAT if kind.words[1] is DOUBLE else _INT
        if NUMBER[np.uint64] in kind.members and source is _INT:
            e.check(e.builder.icmp_signed(">=", word, INT(0)), arithmetic.TOO_LARGE)
    else:
        source = kinds_of(kind)[0]
        word = constant(source, kind.value) if isinstance(kind, Const) else value.word
    if narrow and any(own.cls in (int, float) for own in kinds_of(kind)):
        word, source = cast(e, word, source, _INT), _INT
        limits = np.iinfo(to.dtype)
        offset = e.builder.sub(word, INT(limits.min))
        span = min(limits.max - limits.min, 2**63 - 1)
        e.check(e.builder.icmp_unsigned("<=", offset, INT(span)), OverflowError)
    if source is _INT and to is _FLOAT32:
        word, source = cast(e, word, source, _FLOAT), _FLOAT
    return cast(e, word, source, to)


def fits_payload(whole: int) -> bool:
    """Whether it comes back from a float64. `sys.maxsize`, a usual start for a minimum, does."""
    return abs(whole) == _LARGEST or (abs(whole) < _LARGEST and float(whole) == whole)


def payload(e: "Emitter", value: Value, word: ir.Type) -> Word:
    """A number, or the payload of a union, as the payload of a wider union."""
    if isinstance(value.kind, Union):
        own, source = value.words[1], _INT
        if own.type == word:
            return own
    else:
        own, source = value.word, value.kind
    if word is DOUBLE and own.type == INT:
        if isinstance(own, ir.Constant) and fits_payload(own.constant or 0):
            return DOUBLE(float(own.constant or 0))
        builder = e.builder
        size = builder.select(builder.icmp_signed("<", own, INT(0)), builder.neg(own), own)
        is_small = builder.icmp_unsigned("<=", size, INT(_EXACT))
        e.check(
            builder.or_(is_small, builder.icmp_unsigned("==", size, INT(_LARGEST))),
            arithmetic.TOO_LARGE,
        )
    return cast(e, own, source, _FLOAT if word is DOUBLE else _INT)


def _whole_of_payload(e: "Emitter", word: Word) -> Word:
    builder = e.builder
    is_extreme = builder.fcmp_ordered(">=", arithmetic.intrinsic(e, "fabs", word), DOUBLE(2.0**63))
    extreme = builder.select(
        builder.fcmp_ordered("<", word, DOUBLE(0)), INT(-_LARGEST), INT(_LARGEST)
    )
    return builder.select(is_extreme, extreme, builder.fptosi(word, INT))


def from_payload(e: "Emitter", word: Word, kind: Number) -> Word:
    if word.type == DOUBLE and not kind.is_float:
        word = _whole_of_payload(e, word)
    return cast(e, word, _FLOAT if word.type == DOUBLE else _INT, kind)


def truth(e: "Emitter", value: Value) -> Word:
    return converted(e, value, NUMBER[bool])


@functools.cache
def _result(function: Callable, *operands: Number) -> Number | None:
    try:
        return number_kind(function(*(kind.cls(1) for kind in operands)))
    except TypeError:
        return None


def _looked_up(e: "Emitter", values: list[Value], table: Results) -> Word:
    """The tag of the table's entry for the classes of the operands. A row is four bits a tag."""
    *first, last = values
    builder = e.builder
    row = None
    for own in kinds_of(first[0].kind) if first else [None]:
        entries = ((key[-1], kind) for key, kind in table.items() if not first or key[0] is own)
        bits = INT(sum(NUMBER_TAGS[kind.cls] << 4 * NUMBER_TAGS[key.cls] for key, kind in entries))
        if row is not None:
            bits = builder.select(unions.is_any_of(e, first[0], [own]), bits, row)
        row = bits
    if isinstance(last.kind, Union):
        shift = builder.shl(last.word, INT(2))
    else:
        shift = INT(4 * NUMBER_TAGS[kinds_of(last.kind)[0].cls])
    return builder.and_(builder.lshr(row, shift), INT(15))


def _union_of(table: Results) -> Kind:
    found = sorted(set(table.values()), key=lambda kind: NUMBER_TAGS[kind.cls])
    return found[0] if len(found) == 1 else Union(tuple(found))


def tagged(e: "Emitter", values: list[Value], table: Results, word: Word, source: Number) -> Value:
    """A result that was computed as `source`, and whose class the table gives."""
    kind = _union_of(table)
    if isinstance(kind, Number):
        return Value(kind, (cast(e, word, source, kind),))
    wide = cast(e, word, source, _FLOAT if kind.words[1] is DOUBLE else _INT)
    return Value(kind, (_looked_up(e, values, table), wide))


def _table(function: Callable, values: list[Value]) -> dict:
    combinations = itertools.product(*(kinds_of(value.kind) for value in values))
    return {kinds: _result(function, *kinds) for kinds in combinations}


def _compared_as(first: Number, second: Number) -> Number:
    if first.is_float or second.is_float:
        return _result(operator.add, first, second)  # type: ignore[return-value]
    unsigned = [kind for kind in (first, second) if kind.cls is np.uint64]
    return unsigned[0] if unsigned else _INT


def _rounded_where_single(e: "Emitter", values: list[Value], table: Results) -> Callable:
    """A function that rounds a float64 to float32 if that is what the table gives."""
    if _FLOAT32 not in table.values():
        return lambda word: word
    builder = e.builder
    single = builder.icmp_signed("==", _looked_up(e, values, table), INT(NUMBER_TAGS[np.float32]))
    return lambda word: builder.select(
        single, builder.fpext(builder.fptrunc(word, SINGLE), DOUBLE), word
    )


def _compare(e: "Emitter", function: Callable, values: list[Value], results: Results) -> Value:
    common = {kinds: _compared_as(*kinds) for kinds in results}
    kind = next(iter(common.values()))
    if all(other.dtype == kind.dtype for other in common.values()):
        for value in values if kind.cls is np.uint64 else ():
            if any(own.is_signed for own in kinds_of(value.kind)):
                is_natural = e.builder.icmp_signed(">=", converted(e, value, _INT), INT(0))
                e.check(is_natural, "compares a negative number with a uint64")
        words = [converted(e, value, kind) for value in values]
    else:
        kind = _FLOAT
        rounded = _rounded_where_single(e, values, common)
        words = [rounded(converted(e, value, kind)) for value in values]
    return tagged(e, values, results, arithmetic.compare(e, function, kind, *words), NUMBER[bool])


def _in_float64(e: "Emitter", function: Callable, values: list[Value], results: Results) -> Value:
    """For results that are integers in some cases and floats of either width in others."""
    builder = e.builder
    rounded = _rounded_where_single(e, values, results)
    words = [rounded(converted(e, value, _FLOAT)) for value in values]
    raises = any(kind.cls in PYTHON_NUMBERS for kind in results.values())
    word = rounded(arithmetic.OPERATORS[function](e, _FLOAT, raises, *words))
    result = tagged(e, values, results, word, _FLOAT)
    whole = [kind for kind in result.kind.members if not kind.is_float]
    if not whole:
        return result
    is_whole = unions.is_any_of(e, result, whole)
    limit = min(_EXACT, *(np.iinfo(kind.dtype).max for kind in whole))
    fits = builder.fcmp_ordered("<", arithmetic.intrinsic(e, "fabs", word), DOUBLE(limit))
    e.check(builder.or_(fits, builder.not_(is_whole)), arithmetic.TOO_LARGE)
    if function in (operator.mul, operator.neg):  # an integer has no negative zero
        word = builder.select(is_whole, builder.fadd(word, DOUBLE(0)), word)
    return Value(result.kind, (result.word, word))


def operate(e: "Emitter", function: Callable, *operands: Value) -> Value:
    """An operator of Python on one or two numbers."""
    values = list(operands)
    if (
        function is operator.pow
        and values[1].is_const
        and type(values[1].value) is int
        and values[1].value < 0
    ):  # which makes a float of a Python int
        values[1] = Value(Const(float(values[1].value)))
    if function is operator.pow and values[0].kind.cls is int and values[1].kind is _INT:
        as_float = Value(_FLOAT, (converted(e, values[1], _FLOAT),))
        return e.branch(
            e.builder.icmp_signed("<", values[1].word, INT(0)),
            lambda: _operate(e, function, [values[0], as_float]),
            lambda: _operate(e, function, values),
        )
    return _operate(e, function, values)


def _operate(e: "Emitter", function: Callable, values: list[Value]) -> Value:
    results = _table(function, values)
    kinds = list(results.values())
    if None not in kinds:
        if function in arithmetic.RELATIONS:
            return _compare(e, function, values, results)
        if all(kind.dtype == kinds[0].dtype for kind in kinds):
            raises = any(kind.cls in PYTHON_NUMBERS for kind in kinds)
            words = [converted(e, value, kinds[0], checked=True) for value in values]
            word = arithmetic.OPERATORS[function](e, kinds[0], raises, *words)
            return tagged(e, values, results, word, kinds[0])
        is_simple = function in (*_WITHOUT_BRANCHES, operator.neg, operator.abs)
        if (
            is_simple
            and all(kind.is_float or kind.is_signed for kind in kinds)
            and any(kind.is_float for kind in kinds)
        ):
            return _in_float64(e, function, values, results)
    if len(kinds) == 1:
        e.throw(TypeError)
    return unions.split(e, values, functools.partial(operate, e, function), numbers=True)
