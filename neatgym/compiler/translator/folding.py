"""Evaluates pure calls on constants in Python, while translating."""

import collections.abc
import functools
import itertools
import types
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from neatgym.compiler.translator import iteration, objects, purity
from neatgym.compiler.translator.kinds import INT, Const, Object, Opaque, Value, const, number_kind

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

_MAX_ITERATED = 100_000
_SMALL = range(-1, 32)
_CALLABLES = (types.FunctionType, types.MethodType, types.BuiltinFunctionType, functools.partial)
# Code nearly always writes to what these make.
_FRESH = (np.zeros, np.ones, np.empty, np.full, np.zeros_like, np.ones_like, np.empty_like)


def _is_data(value: Value) -> bool:
    """Whether it is a constant whose use runs none of the user's code."""
    if not value.is_const:
        return False
    held = value.value
    if isinstance(held, _CALLABLES):
        return purity.is_pure(held)
    if objects.is_per_episode(held) or isinstance(held, collections.defaultdict):
        return False
    return not objects.is_plain_class(type(held)) and not isinstance(held, collections.abc.Iterator)


def evaluate(
    e: "Emitter", function: Callable, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Object:
    """The result on constants. Each place in the code gets the same object in all passes."""
    given = [argument.value for argument in arguments]
    named = {name: value.value for name, value in keywords.items()}
    key = e.site, Const(function), *(value.kind for value in (*arguments, *keywords.values()))
    if key not in e.notes.folds:
        try:
            with warnings.catch_warnings(action="ignore"):
                result = function(*given, **named)
                is_iterator = isinstance(result, collections.abc.Iterator)
                items = tuple(itertools.islice(result, _MAX_ITERATED)) if is_iterator else None
        except Exception as error:
            e.throw(type(error))
        e.notes.folds[key] = result if items is None else _Iterated(items)
    return e.notes.folds[key]


class _Iterated:
    def __init__(self, items: tuple) -> None:
        self.items = items


def fold(
    e: "Emitter",
    function: Callable,
    arguments: Sequence[Value],
    keywords: Mapping[str, Value] = types.MappingProxyType({}),
) -> Value | None:
    """None if an argument is not constant, or if the code writes to the result."""
    if not all(map(_is_data, (*arguments, *keywords.values()))):
        return None
    if function is isinstance:  # Python does not know what a stand-in stands for
        return None
    if any(function is fresh for fresh in _FRESH) or purity.writes_by_keyword(keywords):
        return None
    if isinstance(function, type) and not (arguments or keywords) and function.__hash__ is None:
        return None
    result = evaluate(e, function, arguments, keywords)
    if isinstance(result, _Iterated):
        if len(result.items) == _MAX_ITERATED or not e.kinds.samples.is_frozen(result.items):
            return None
        items = const(result.items)
        return iteration.iterator(e, lambda body: iteration.iterate(e, items, body))
    is_simple = number_kind(result) is not None or objects.is_symbol(result)
    return const(result) if is_simple or e.kinds.samples.is_frozen(result) else None


def for_small_numbers(
    e: "Emitter", function: Callable, arguments: Sequence[Value], what: str, advice: str
) -> Value:
    """A pure call that only Python can make. If its result matters, it is made for each small
    value of its one varying argument. Otherwise, and for any other value, it is opaque.
    """
    if (result := fold(e, function, arguments)) is not None:
        return result
    varying = [index for index, value in enumerate(arguments) if not value.is_const]
    if not all(arguments[index].kind.cls in (int, np.int64) for index in varying):
        return Value(Opaque(e.stop(what, advice)))
    stop = e.for_want_of_a_constant(what, advice)
    if stop not in e.notes.enumerated or len(varying) != 1:
        return Value(Opaque(stop))
    (at,) = varying

    def case(number: int) -> Value:
        given = [*arguments[:at], const(arguments[at].kind.cls(number)), *arguments[at + 1 :]]
        return fold(e, function, given) or Value(Opaque(stop))

    blocks = [e.builder.append_basic_block() for _ in range(len(_SMALL) + 1)]
    switch = e.builder.switch(arguments[at].word, blocks[-1])
    for number, block in zip(_SMALL, blocks):
        switch.add_case(INT(number), block)
    paths: list = [
        *(functools.partial(case, number) for number in _SMALL),
        lambda: Value(Opaque(stop)),
    ]
    return e.fork(list(zip(blocks, paths)))
