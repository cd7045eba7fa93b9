"""Decides what a call means: a constant, a primitive, a shim, a constructor or the user's code."""

import enum
import functools
import inspect
import math
import sys
import types
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from neatgym.common.introspection import package_of
from neatgym.compiler.translator import (
    attributes,
    folding,
    functions,
    memory,
    objects,
    purity,
    ufuncs,
    unions,
)
from neatgym.compiler.translator.kinds import (
    NONE,
    Const,
    Inlined,
    Node,
    Object,
    Opaque,
    Tuple,
    Union,
    Value,
    const,
    items_of,
    make_tuple,
    members,
)
from neatgym.compiler.translator.registry import (
    FOLDED,
    ORIGINALS,
    STAND_INS,
    WHEN_VARYING,
    Replacement,
    class_attribute,
    replacement_for,
)
from neatgym.compiler.translator.stops import (
    EFFECT_ADVICE,
    GENERAL_ADVICE,
    TEXT_ADVICE,
    Unsupported,
)

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

Keywords = Mapping[str, Value]
NO_KEYWORDS: Keywords = types.MappingProxyType({})
_MAX_SPLIT = 16  # constants in a union, beyond which a shim gets them together
_MAX_FOLDED_CASES = 128  # combinations of strings and the like that a pure call is tried on
_PUBLIC_NAMES = {"posix": "os", "nt": "os", "genericpath": "os.path", "posixpath": "os.path"}
_ONLY_IN_PYTHON = (str, repr, format, str.format, str.__mod__, str.__mul__)


def call(
    e: "Emitter", callee: Value, arguments: Sequence[Value], keywords: Keywords = NO_KEYWORDS
) -> Value:
    kind = callee.kind
    if isinstance(kind, Union):
        return unions.split(e, [callee], lambda case: call(e, case, arguments, keywords), True)
    if isinstance(kind, Opaque):
        raise e.needs(kind)
    if isinstance(kind, Inlined) and kind.cls is types.FunctionType:
        return kind.emit(arguments, keywords)
    if isinstance(kind, Tuple) and kind.cls is types.MethodType:
        function, receiver = items_of(callee)
        return call(e, function, [receiver, *arguments], keywords)
    if isinstance(kind, Tuple) and kind.cls is types.FunctionType:
        template, *captured = items_of(callee)
        return unions.split(
            e,
            [template],
            lambda case: functions.call_function(
                e, case.value.function, arguments, keywords, captured=captured
            ),
        )
    if isinstance(kind, Const) and not objects.is_plain_class(kind.cls):
        return _call_constant(e, kind.value, arguments, keywords)
    return call_method(e, callee, "__call__", arguments, keywords)


def call_method(
    e: "Emitter",
    receiver: Value,
    name: str,
    arguments: Sequence[Value] = (),
    keywords: Keywords = NO_KEYWORDS,
) -> Value:
    def on_one(case: Value) -> Value:
        if (
            isinstance(case.kind, Opaque)
            and purity.is_reader(name)
            and not purity.writes_by_keyword(keywords)
        ):
            return case
        if name in ("write", "flush") and case in (const(sys.stdout), const(sys.stderr)):
            return NONE
        return call(e, attributes.get(e, case, name), arguments, keywords)

    return unions.split(e, [receiver], on_one)


def call_helper(e: "Emitter", function: Object, *arguments: Value) -> Value:
    """Call a function from a primitive. Its place in the code is its own."""
    with e.at(function):
        return call(e, const(function), arguments)


def name_of(function: Object) -> str:
    name = getattr(function, "__qualname__", None) or getattr(function, "__name__", None)
    package = package_of(getattr(function, "__module__", None) or "builtins").lstrip("_")
    package = _PUBLIC_NAMES.get(package, package)
    if name is None:
        return f"a {type(function).__name__}"
    is_bare = "." not in name and package not in ("builtins", "main__", "io")
    return f"{package}.{name}" if is_bare else name.rpartition("<locals>.")[2]


def _is_harmless(value: Value) -> bool:
    """Whether a pure function that gets it still has no effects."""
    for kind in members(value.kind):
        if isinstance(kind, Inlined) and not kind.harmless():
            return False
        if isinstance(kind, Tuple) and kind.cls in (types.MethodType, types.FunctionType):
            return False
        if isinstance(kind, Const) and callable(kind.value) and not purity.is_pure(kind.value):
            return False
    return True


def _call_constant(
    e: "Emitter", function: Object, arguments: Sequence[Value], keywords: Keywords
) -> Value:
    given = (*arguments, *keywords.values())
    if inspect.isfunction(function) and function in FOLDED:
        return _call_folded(e, function, arguments, keywords)
    replacement = replacement_for(function)
    receiver = getattr(function, "__self__", None)
    if replacement is None and not isinstance(receiver, types.ModuleType | None):
        if isinstance(function, types.MethodType):
            return call(e, const(function.__func__), [const(receiver), *arguments], keywords)
        if not isinstance(receiver, type):
            return call_method(e, const(receiver), function.__name__, arguments, keywords)
    if not purity.is_pure(function) or purity.writes_by_keyword(keywords):
        return _emit_call(e, function, replacement, arguments, keywords)
    if (result := folding.fold(e, function, arguments, keywords)) is not None:
        return result
    cases = [members(value.kind) for value in arguments]
    if (
        all(isinstance(kind, Const) for row in cases for kind in row)
        and 1 < math.prod(map(len, cases)) <= _MAX_FOLDED_CASES
    ):
        return unions.split(e, arguments, lambda *case: _call_constant(e, function, case, keywords))
    return e.or_opaque(
        lambda: _emit_call(e, function, replacement, arguments, keywords),
        lambda: all(map(_is_harmless, given)),
    )


def _call_folded(
    e: "Emitter", function: Object, arguments: Sequence[Value], keywords: Keywords
) -> Value:
    def on_constants(*values: Value) -> Value:
        if not all(value.is_const for value in values):
            raise _cannot_call(e, f"{function.__name__} with a value that varies", values)
        named = dict(zip(keywords, values[len(arguments) :]))
        return const(folding.evaluate(e, function, values[: len(arguments)], named))

    return unions.split(e, [*arguments, *keywords.values()], on_constants)


def _cannot_call(
    e: "Emitter", name: str, given: Sequence[Value], advice: str = GENERAL_ADVICE
) -> Unsupported:
    """The first cause is the one to report."""
    earlier = next((value.kind for value in given if isinstance(value.kind, Opaque)), None)
    return e.needs(earlier) if earlier else e.unsupported(f"calls {name}", advice)


def _emit_call(
    e: "Emitter",
    function: Object,
    replacement: Replacement | None,
    arguments: Sequence[Value],
    keywords: Keywords,
) -> Value:
    given = (*arguments, *keywords.values())
    if replacement is not None:
        return _call_replacement(e, function, replacement, arguments, keywords)
    takes_numbers = all(value.is_const or value.kind.cls in (int, np.int64) for value in arguments)
    if any(function is known for known in _ONLY_IN_PYTHON) and takes_numbers and not keywords:
        return folding.for_small_numbers(
            e, function, arguments, f"calls {name_of(function)}", TEXT_ADVICE
        )
    if purity.is_clock(function):
        return Value(
            Opaque(
                e.stop(
                    f"depends on {name_of(function)}",
                    GENERAL_ADVICE if function is id else "Count steps instead",
                )
            )
        )
    if isinstance(function, np.ufunc):
        return ufuncs.call(e, function, arguments, keywords)
    if isinstance(function, type):
        return _construct(e, function, arguments, keywords)
    name = getattr(function, "__name__", "")
    cls = arguments[0].kind.cls if arguments else None
    if cls in STAND_INS and cls not in WHEN_VARYING and getattr(cls, name, None) is function:
        if found := class_attribute(STAND_INS[cls], name):
            given = unions.opened(e, arguments[0]), *arguments[1:]
            if found[0] is function:  # the stand-in borrows it
                return functions.call_function(e, function, given, keywords, as_library=True)
            return call(e, const(found[0]), given, keywords)
    elif inspect.isfunction(function) and not functions.is_foreign(function):
        return functions.call_function(e, function, arguments, keywords)
    if replacement_for(type(function).__call__):
        return call(e, const(type(function).__call__), [const(function), *arguments], keywords)
    if isinstance(function, functools.partial):
        named = {key: const(value) for key, value in function.keywords.items()} | dict(keywords)
        return call(e, const(function.func), [*map(const, function.args), *arguments], named)
    inner = getattr(function, "py_func", None)  # numba's njit
    inner = function.__wrapped__ if hasattr(function, "cache_info") else inner
    if inner is not None:
        return call(e, const(inner), arguments, keywords)
    if purity.is_pure(function):
        raise _cannot_call(e, name_of(function), given)
    raise e.unsupported(f"calls {name_of(function)}", EFFECT_ADVICE)


def _call_replacement(
    e: "Emitter",
    function: Object,
    replacement: Replacement,
    arguments: Sequence[Value],
    keywords: Keywords,
) -> Value:
    given = [*arguments, *keywords.values()]
    if not functions.accepts(
        replacement.function, len(arguments) + replacement.is_primitive, *keywords
    ):
        raise e.unsupported(f"calls {name_of(function)} with these arguments")
    # Iterators from several paths could not be merged.
    splits = replacement.split and not inspect.isgeneratorfunction(replacement.function)
    chosen = [
        index
        for index, value in enumerate(given)
        if splits and len(members(value.kind)) <= _MAX_SPLIT
    ]

    def emit(*cases: Value) -> Value:
        values = [dict(zip(chosen, cases)).get(index, value) for index, value in enumerate(given)]
        positional = values[: len(arguments)]
        named = dict(zip(keywords, values[len(arguments) :]))
        if replacement.split and any(isinstance(value.kind, Opaque) for value in values):
            raise _cannot_call(e, "", values)
        may_fold = purity.is_pure(function) and any(a is not b for a, b in zip(values, given))
        if may_fold and (result := folding.fold(e, function, positional, named)):
            return result
        if replacement.is_primitive:
            return replacement.function(e, *positional, **named)
        return functions.call_function(e, replacement.function, positional, named, as_library=True)  # type: ignore[arg-type]

    return unions.split(e, [given[index] for index in chosen], emit)


def _member_with_value(cls: Object, value: Object) -> Object:
    for member in cls:
        if member is value or member.value == value:
            return member
    raise ValueError


def _construct(e: "Emitter", cls: type, arguments: Sequence[Value], keywords: Keywords) -> Value:
    if issubclass(cls, enum.Flag):
        return folding.for_small_numbers(e, cls, arguments, f"calls {cls.__name__}", GENERAL_ADVICE)
    if issubclass(cls, enum.Enum):
        return call_helper(e, _member_with_value, const(cls), *arguments)
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        defaults = {name: const(value) for name, value in cls._field_defaults.items()}  # type: ignore[attr-defined]
        values = defaults | dict(zip(cls._fields, arguments)) | dict(keywords)
        if set(values) != set(cls._fields) or len(arguments) > len(values):
            e.throw(TypeError)
        return make_tuple([values[name] for name in cls._fields], cls)
    cls = ORIGINALS.get(cls, cls)
    has_own_new = cls not in STAND_INS and cls.__new__ not in _PLAIN_CONSTRUCTORS
    if has_own_new or not (cls in STAND_INS or objects.is_plain_class(cls)):
        raise _cannot_call(
            e, name_of(cls), arguments, GENERAL_ADVICE if purity.is_pure(cls) else EFFECT_ADVICE
        )
    made = memory.new_instance(e, cls, () if cls is dict else None)
    if cls is types.SimpleNamespace:
        for name, value in keywords.items():
            memory.store(e, made, name, value, is_new=True)
    else:
        call_method(e, made, "__init__", arguments, keywords)
    assert isinstance(made.kind, Node)
    return made


_PLAIN_CONSTRUCTORS = (object.__new__, types.SimpleNamespace.__new__)
