"""What the translator knows about a value, and the machine words that hold the rest."""

import datetime
import enum
import functools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from llvmlite import ir

from neatgym.compiler.translator.stops import Stop

Kind: TypeAlias = Any  # one of the classes below; each has `words`, `key` and `cls`
Word: TypeAlias = Any  # a value of LLVM
Object: TypeAlias = Any  # anything of the user's

BIT = ir.IntType(1)
BYTE = ir.IntType(8)
INT = ir.IntType(64)
SINGLE = ir.FloatType()
DOUBLE = ir.DoubleType()
POINTER = ir.PointerType()

PYTHON_NUMBERS = (bool, int, float)
NUMBERS: tuple[type, ...] = (
    *PYTHON_NUMBERS,
    *(np.dtype(code).type for code in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]),
    np.float32,
    np.float64,
)
NUMBER_TAGS = {cls: tag for tag, cls in enumerate(NUMBERS, start=1)}  # each fits in four bits
_COMPARED_BY_VALUE: tuple = (*NUMBERS, str, bytes, range, slice, np.dtype, np.str_, np.bytes_)
_COMPARED_BY_VALUE += (datetime.date, datetime.timedelta)


class Missing(enum.Enum):
    UNSET = "unset"  # a variable, attribute or key that has no value
    NOT_GIVEN = "not given"  # an argument of a shim


def _identity(value: Object) -> Any:
    if type(value) in (int, str):
        return value, None
    if isinstance(value, tuple | frozenset):
        return type(value), *map(_identity, value)
    if isinstance(value, MethodType | BuiltinMethodType):
        return value.__name__, id(getattr(value, "__func__", None)), id(value.__self__)
    if isinstance(value, _COMPARED_BY_VALUE) and not isinstance(value, enum.Enum):
        return type(value), repr(value)
    return id(value)


class Const:
    """A value that is known while translating."""

    words = ()

    def __init__(self, value: Object) -> None:
        self.value = value
        self.cls = type(value)
        self._key: Hashable = None

    @property
    def key(self) -> Hashable:
        self._key = self._key or (Const, _identity(self.value))
        return self._key

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, Const) and self.cls is other.cls
        return is_alike and (self.value is other.value or self.key == other.key)  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash(self.key)


class Number:
    """A number of exactly this class of Python or NumPy. `NUMBER` has one for each."""

    def __init__(self, cls: type) -> None:
        self.cls = self.key = cls
        self.dtype: np.dtype = np.dtype(cls)
        floats = {"f": SINGLE if cls is np.float32 else DOUBLE, "b": BIT}
        self.words = (floats.get(self.dtype.kind) or ir.IntType(8 * self.dtype.itemsize),)
        self.is_float = self.dtype.kind == "f"
        self.is_signed = self.dtype.kind == "i"


NUMBER = {cls: Number(cls) for cls in NUMBERS}
NUMBER_OF_DTYPE = {kind.dtype: kind for kind in NUMBER.values()}  # NumPy's, as they come last


# An array of single characters holds their codes.
CODE_OF_DTYPE = {np.dtype("U1"): NUMBER[np.uint32], np.dtype("S1"): NUMBER[np.uint8]}
ELEMENT_OF_DTYPE = NUMBER_OF_DTYPE | CODE_OF_DTYPE
FIRST_CHARACTER_TAG: dict[type, int] = {str: 2**32, bytes: 2**33}  # the code is added to it


@dataclass(frozen=True)
class Tuple:
    """A fixed run of values: a tuple, a named tuple, a slice, a range, a method or a closure."""

    items: tuple[Kind, ...]
    cls: type = tuple

    @functools.cached_property
    def words(self) -> tuple:
        return tuple(word for item in self.items for word in item.words)

    @property
    def key(self) -> Hashable:
        return self.cls, len(self.items)


class Node:
    """Objects on the heap that may meet in one variable, and so share one layout.

    Two nodes become one when they meet, so all but `cls` is to be read from `root`.

    Attributes:
        slots: The kind of each attribute, of each key of a record, or of a list's ITEM.
        read: The slots that the code reads. Only they are stored.
        form: A list's length, or a record's keys in order; None if that varies.
        hashed: A dict that is a hash table, and not a record with a slot for each key.
        samples: The Python objects that it stands for, by id.
        shared: Those of them that all episodes share, and so must not be written.
    """

    words = (POINTER,)

    def __init__(self, cls: type, form: Hashable = None) -> None:
        self.cls = self.key = cls
        self.form: Any = form
        self.parent: Node | None = None
        self.slots: dict[Hashable, Kind] = {}
        self.read: set[Hashable] = set()
        self.hashed = False
        self.mutated = False
        self.samples: dict[int, Object] = {}
        self.shared: dict[int, Object] = {}

    @property
    def root(self) -> "Node":
        node = self
        while node.parent is not None:
            node = node.parent
        return node

    @property
    def is_record(self) -> bool:
        return self.cls is dict and not self.root.hashed

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.root is other.root

    def __hash__(self) -> int:
        return hash(self.cls)


ITEM = "[]"
SEQUENCES = (list, tuple)  # as the class of a node, a tuple is one whose length may vary


@dataclass(frozen=True)
class Array:
    """Its words: a block, an offset, each unknown length, and the strides unless `contiguous`."""

    dtype: np.dtype
    shape: tuple[int | None, ...]
    contiguous: bool
    buffer: Node
    cls = np.ndarray

    @functools.cached_property
    def words(self) -> tuple:
        strides = 0 if self.contiguous else len(self.shape)
        return POINTER, *[INT] * (1 + self.shape.count(None) + strides)

    @property
    def key(self) -> Hashable:
        return self.dtype, len(self.shape)


@dataclass(frozen=True)
class Union:
    """One of several kinds. Its words: a tag, one for any number, and those of each other kind."""

    members: tuple[Kind, ...]
    cls = object

    @functools.cached_property
    def numbers(self) -> tuple[Number, ...]:
        return tuple(member for member in self.members if isinstance(member, Number))

    @functools.cached_property
    def others(self) -> tuple[Kind, ...]:
        return self.members[len(self.numbers) :]

    @functools.cached_property
    def words(self) -> tuple:
        number = DOUBLE if any(kind.is_float for kind in self.numbers) else INT
        rest = [word for member in self.others for word in member.words]
        return (INT, number, *rest) if self.numbers else (INT, *rest)

    def __hash__(self) -> int:
        return len(self.members)


NEVER = Union(())  # what an empty list holds


@dataclass(frozen=True)
class Opaque:
    """The result of a harmless expression that did not compile. Only its use is an obstacle."""

    stop: Stop
    words = ()
    cls = object

    @property
    def key(self) -> Hashable:
        return self.stop


@dataclass(frozen=True, eq=False)
class Inlined:
    """A closure or an iterator. It has no form in memory, and its code is emitted at its use.

    A closure's `emit` takes arguments and keywords. An iterator's takes the loop's body.
    """

    cls: type
    emit: Callable
    harmless: Callable[[], bool] = field(default=lambda: False)
    stored: Callable[[], "Value | None"] = field(default=lambda: None)
    words = ()


class Value(NamedTuple):
    kind: Kind
    words: tuple[Word, ...] = ()

    @property
    def word(self) -> Word:
        return self.words[0]

    @property
    def is_const(self) -> bool:
        return isinstance(self.kind, Const)

    @property
    def value(self) -> Object:
        return self.kind.value


def const(value: Object) -> Value:
    return Value(Const(value))


def number(cls: type, word: Word) -> Value:
    return Value(NUMBER[cls], (word,))


NONE = const(None)
TRUE = const(True)
FALSE = const(False)
UNSET = const(Missing.UNSET)


def members(kind: Kind) -> tuple[Kind, ...]:
    return kind.members if isinstance(kind, Union) else (kind,)


def number_kind(value: Object) -> Number | None:
    """The kind of a Python object that is a number that translated code can hold."""
    if type(value) is int:
        return NUMBER[int] if -(2**63) <= value < 2**63 else None
    if isinstance(value, np.generic):
        return NUMBER_OF_DTYPE.get(value.dtype)
    return NUMBER.get(type(value))


def is_number(kind: Kind) -> bool:
    if isinstance(kind, Const):
        return number_kind(kind.value) is not None
    return isinstance(kind, Number) or (isinstance(kind, Union) and not kind.others)


def is_inlined(kind: Kind) -> bool:
    return any(map(is_inlined, kind.items)) if isinstance(kind, Tuple) else type(kind) is Inlined


def make_tuple(items: Sequence[Value], cls: type = tuple) -> Value:
    if cls not in (MethodType, FunctionType, super) and all(item.is_const for item in items):
        values = [item.value for item in items]
        return const(tuple.__new__(cls, values) if issubclass(cls, tuple) else cls(*values))
    kind = Tuple(tuple(item.kind for item in items), cls)
    return Value(kind, tuple(word for item in items for word in item.words))


class Template:
    """The code that closures have in common. Their other parts are their defaults and cells."""

    def __init__(self, code: CodeType, namespace: dict) -> None:
        cells = tuple(CellType() for _ in code.co_freevars)
        self.function = FunctionType(code, namespace, closure=cells)


_TEMPLATES: dict[Hashable, Template] = {}


def template_of(code: CodeType, namespace: dict) -> Template:
    if (code, id(namespace)) not in _TEMPLATES:
        _TEMPLATES[code, id(namespace)] = Template(code, namespace)
    return _TEMPLATES[code, id(namespace)]


def cell_contents(cell: CellType) -> Object:
    try:
        return cell.cell_contents
    except ValueError:
        return Missing.UNSET


def parts_of(value: Object) -> tuple | None:
    """The items of a Python object whose kind is a Tuple."""
    if isinstance(value, slice | range):
        return value.start, value.stop, value.step
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if (
        isinstance(value, FunctionType)
        and "<" in value.__code__.co_qualname
        and not value.__kwdefaults__
    ):
        cells = [cell_contents(cell) for cell in value.__closure__ or ()]
        return template_of(value.__code__, value.__globals__), value.__defaults__ or (), *cells
    return value if isinstance(value, tuple) and not isinstance(value, enum.Enum) else None


def items_of(value: Value) -> list[Value]:
    """The items of a Tuple, or of a constant that could be one."""
    if value.is_const:
        return [const(item) for item in parts_of(value.value) or ()]
    words = iter(value.words)
    return [Value(kind, tuple(next(words) for _ in kind.words)) for kind in value.kind.items]


def describe(kind: Kind) -> str:
    """For messages."""
    return " or ".join(dict.fromkeys(member.cls.__name__ for member in members(kind)))
