"""Questions about the live Python objects that translated code works on."""

import collections
import dis
import enum
import functools
import io
import pickle
import types
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from neatgym.common.introspection import package_of
from neatgym.compiler.translator.kinds import (
    ELEMENT_OF_DTYPE,
    NUMBERS,
    Const,
    Missing,
    Object,
    Template,
    parts_of,
)
from neatgym.compiler.translator.registry import (
    ORIGINALS,
    PER_EPISODE,
    STAND_INS,
    WHEN_VARYING,
    F,
    class_attribute,
)

# Their Python code is never translated. A call is replaced, evaluated on constants, or refused.
FOREIGN_PACKAGES = {
    *("numpy", "pandas", "scipy", "pygame", "torch", "jax", "matplotlib", "sklearn", "Box2D"),
    *("builtins", "logging", "random", "os", "pathlib", "threading", "subprocess", "socket"),
    *("json", "re", "copy", "datetime", "decimal", "fractions", "enum", "queue", "tempfile"),
    *("genericpath", "posixpath", "ntpath", "shutil", "uuid", "csv", "pickle", "requests", "PIL"),
}
_CONTAINERS = (list, tuple, set, frozenset, collections.deque)
_SYMBOLS = (str, bytes, enum.Enum, type, types.ModuleType, Template)
_ATOMS = {*NUMBERS, str, bytes, type(None)}
_CONSTRUCTORS = ("__init__", "__post_init__", "__setstate__")
_MAX_CONTENTS = 500_000
_cached: Callable[[F], F] = functools.lru_cache(4096)  # type: ignore[assignment]


@dataclass(frozen=True)
class External:
    """A slot of the `Root` for something outside the subject: a global or a class's attribute."""

    key: Hashable
    read: Callable[[], Object] = field(compare=False)


class Root:
    """All that one episode has: the object that is worked on, and the `External` slots."""

    def __init__(self, subject: Object) -> None:
        self.subject = subject


def is_foreign(module: object) -> bool:
    is_listed = package_of(module) in FOREIGN_PACKAGES and module != "pygame.sprite"
    return is_listed or str(module).startswith("_cython")


@_cached
def is_plain_class(cls: type) -> bool:
    """Whether its instances are nothing but their attributes, and its methods can be translated."""
    if cls is types.SimpleNamespace:
        return True
    bases = cls.__mro__[:-1]
    return bool(bases) and all(
        base.__flags__ & (1 << 9)  # made by a class statement
        and not is_foreign(base.__module__)
        and not isinstance(vars(base).get("__new__"), types.BuiltinFunctionType)
        for base in bases
    )


def heap_class(value: Object) -> type | None:
    """The class of its node, if translated code can hold it on the heap."""
    cls = type(value)
    if cls is np.ndarray:
        return cls if value.dtype in ELEMENT_OF_DTYPE else None
    if cls is list or (cls in STAND_INS and cls not in WHEN_VARYING) or is_plain_class(cls):
        return ORIGINALS.get(cls, cls)
    return None


def is_per_episode(value: Object) -> bool:
    return type(value) in PER_EPISODE


def is_table(value: Object) -> bool:
    """Whether it is data that has no form on the heap, and so can only be a constant."""
    return package_of(type(value).__module__) in ("pandas", "numpy") and not callable(value)


def is_symbol(value: Object) -> bool:
    """Whether it is one of a few values that stay as they are, such as a string or a class."""
    return value is None or isinstance(value, _SYMBOLS)


def owner(value: Object) -> Object:
    """The array that owns a view's memory. Anything else is its own."""
    while type(value) is np.ndarray and type(value.base) is np.ndarray:
        value = value.base
    return value


def _functions(cls: type) -> Iterator[types.FunctionType]:
    for base in cls.__mro__:
        for name, member in vars(base).items():
            function = getattr(member, "fset", None) if isinstance(member, property) else member
            if isinstance(function, types.FunctionType) and name not in _CONSTRUCTORS:
                yield function


@functools.lru_cache(4096)
def stored_names(code: types.CodeType) -> frozenset[str]:
    names = set()
    extended = 0
    for opcode, argument in zip(code.co_code[::2], code.co_code[1::2]):
        if opcode == dis.opmap["STORE_ATTR"]:
            names.add(code.co_names[extended | argument])
        extended = (extended | argument) << 8 if opcode == dis.EXTENDED_ARG else 0
    return frozenset(names)


@_cached
def assigned_names(cls: type) -> frozenset[str]:
    """The attributes that its methods assign after it is made. They are likely to vary."""
    functions = _functions(STAND_INS.get(cls, cls))
    return frozenset().union(*(stored_names(function.__code__) for function in functions))


def attribute_of(instance: Object, name: str) -> Object:
    """What an instance or else its class holds under a name, without running any of its code."""
    attributes = getattr(instance, "__dict__", ())
    if name in attributes:
        return attributes[name]  # type: ignore[call-overload]
    found = class_attribute(type(instance), name)
    if found and isinstance(found[0], types.MemberDescriptorType):
        return getattr(instance, name, Missing.UNSET)
    return found[0] if found and not hasattr(found[0], "__get__") else Missing.UNSET


def attribute_names(instance: Object) -> list[str]:
    bases = type(instance).__mro__
    slots = [
        name
        for base in bases
        for name, member in vars(base).items()
        if isinstance(member, types.MemberDescriptorType) and not name.startswith("__")
    ]
    return [*getattr(instance, "__dict__", ()), *slots]


def _inside(value: Object) -> Iterable[Object]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, _CONTAINERS):
        return value
    if is_plain_class(type(value)) and not is_symbol(value):
        return [attribute_of(value, name) for name in attribute_names(value)]
    return parts_of(value) or ()


def contents(values: Iterable[Object]) -> dict[int, Object]:
    """These objects and all within them, by id, but for numbers, text and random generators."""
    found: dict[int, Object] = {}
    waiting = list(values)
    while waiting and len(found) < _MAX_CONTENTS:
        value = owner(waiting.pop())
        if type(value) in _ATOMS or id(value) in found or is_per_episode(value):
            continue
        found[id(value)] = value
        inside = _inside(value)
        if not _ATOMS.issuperset(map(type, inside)):
            waiting.extend(inside)
    return found


class _ContentPickler(pickle.Pickler):
    """Writes data by its content, and anything else by its identity."""

    def reducer_override(self, value: Object) -> Object:
        cls = type(value)
        if isinstance(value, type | types.FunctionType | types.BuiltinFunctionType):
            return NotImplemented if value is id else (id, (id(value),))
        if is_plain_class(cls):
            return id, (), list(_inside(value))
        if is_table(value) or isinstance(value, dict | collections.deque | tuple):
            return NotImplemented if not is_per_episode(value) else (id, (id(value),))
        if cls in STAND_INS and not is_per_episode(value):
            return id, (), STAND_INS[cls].of(value)  # type: ignore[attr-defined]
        return id, (id(value),)


def digest(value: Object) -> tuple[int, int]:
    """The size in bytes and a checksum of all that it holds."""
    if type(value) is np.ndarray and not value.dtype.hasobject:
        content = value.tobytes()
    else:
        stream = io.BytesIO()
        try:
            _ContentPickler(stream, 5).dump(value)
        except Exception:  # it holds something of a library's that cannot be read
            return 0, id(value)
        content = stream.getvalue()
    return len(content), zlib.crc32(content)


def read_slot(holder: Object, key: Hashable) -> Object:
    """What a live object has in a slot."""
    if isinstance(key, External):
        return key.read()
    if isinstance(key, Const):
        return holder.get(key.value, Missing.UNSET)
    return attribute_of(holder, str(key))


def class_default(cls: type, name: str) -> Object:
    """What a new instance has under a name before anything is assigned."""
    found = class_attribute(STAND_INS.get(ORIGINALS.get(cls, cls), cls), name)
    return found[0] if found and not hasattr(found[0], "__get__") else Missing.UNSET
