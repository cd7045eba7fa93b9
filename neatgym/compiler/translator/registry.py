"""How library functions and classes are made known to the translator."""

import inspect
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from neatgym.compiler.translator.kinds import Object

F = TypeVar("F", bound=Callable)
C = TypeVar("C", bound=type)


class Replacement(NamedTuple):
    function: Callable
    is_primitive: bool
    split: bool


REPLACEMENTS: dict[Object, Replacement] = {}
STAND_INS: dict[type, type] = {}
ORIGINALS: dict[type, type] = {}
PER_EPISODE: set[type] = set()
WHEN_VARYING: set[type] = set()
FOLDED: set[Callable] = set()
OUTLINED: set[Callable] = set()


def _register(targets: tuple, is_primitive: bool, split: bool) -> Callable[[F], F]:
    def register(function: F) -> F:
        for target in targets:
            REPLACEMENTS[target] = Replacement(function, is_primitive, split)
        return function

    return register


def shim(*targets: Object, split: bool = True) -> Callable[[F], F]:
    """Translate the decorated plain function in place of each target.

    A target is any callable or descriptor, or the code of many functions. With `split`, the
    function is translated once for each kind that an argument may have; all numbers count as one.
    """
    return _register(targets, False, split)


def primitive(*targets: Object, split: bool = True) -> Callable[[F], F]:
    """As `shim`, for a function that takes the `Emitter` and `Value`s, and emits IR itself."""
    return _register(targets, True, split)


def stand_in(
    *originals: type, per_episode: bool = False, when_varying: bool = False
) -> Callable[[C], C]:
    """Let the decorated plain class take the place of a foreign one.

    Its static method `of` converts an instance, in Python. With `per_episode`, each episode gets
    a copy of an instance even if that is a global. With `when_varying`, it serves only an attribute
    whose value differs between episodes, and all other instances stay constants.
    """

    def register(cls: C) -> C:
        ORIGINALS[cls] = originals[0]
        STAND_INS.update(dict.fromkeys(originals, cls))
        PER_EPISODE.update(originals if per_episode else ())
        WHEN_VARYING.update(originals if when_varying else ())
        return cls

    return register


def folded(function: F) -> F:
    """Run the function in Python while translating. Its arguments must be constants."""
    FOLDED.add(function)
    return function


def outlined(function: F) -> F:
    """Emit a large library function once for each combination of kinds, and not at each call."""
    OUTLINED.add(function)
    return function


def replacement_for(target: Object) -> Replacement | None:
    try:
        code = target.__code__ if inspect.isfunction(target) else None
        return REPLACEMENTS.get(target) or REPLACEMENTS.get(code)
    except TypeError:  # it has no hash
        return None


def class_attribute(cls: type, name: str, after: type | None = None) -> tuple[Object, type] | None:
    """What the class or its first base has under a name, and which of them has it."""
    bases = inspect.getmro(cls)
    for base in bases[bases.index(after) + 1 :] if after else bases:
        if name in vars(base):
            return vars(base)[name], base
    return None
