"""An array's memory, shape and strides, and arithmetic on indices that folds what is known."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, TypeAlias

from llvmlite import ir

from neatgym.compiler.translator.kinds import (
    BIT,
    BYTE,
    CODE_OF_DTYPE,
    ELEMENT_OF_DTYPE,
    FIRST_CHARACTER_TAG,
    INT,
    Array,
    Value,
    Word,
    const,
    members,
    number,
)

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

Index: TypeAlias = Word  # an int if it is known, and otherwise an int64 of LLVM
_UNROLLED = 4  # elements
_COMPARISONS = {"==": int.__eq__, "!=": int.__ne__, "<": int.__lt__, "<=": int.__le__}


def as_word(index: Index) -> Word:
    return INT(index) if isinstance(index, int) else index


def as_value(index: Index) -> Value:
    return const(index) if isinstance(index, int) else number(int, index)


def add(e: "Emitter", a: Index, b: Index) -> Index:
    if isinstance(a, int) and isinstance(b, int):
        return a + b
    if isinstance(a, int) or isinstance(b, int):
        known, other = (a, b) if isinstance(a, int) else (b, a)
        if known == 0:
            return other
    return e.builder.add(as_word(a), as_word(b))


def multiply(e: "Emitter", a: Index, b: Index) -> Index:
    if isinstance(a, int) and isinstance(b, int):
        return a * b
    if isinstance(a, int) or isinstance(b, int):
        known, other = (a, b) if isinstance(a, int) else (b, a)
        if known in (0, 1):
            return other if known else 0
    return e.builder.mul(as_word(a), as_word(b))


def compare(e: "Emitter", a: Index, relation: str, b: Index) -> Word:
    if isinstance(a, int) and isinstance(b, int):
        return BIT(_COMPARISONS[relation](a, b))
    return e.builder.icmp_signed(relation, as_word(a), as_word(b))


def choose(e: "Emitter", condition: Word, a: Index, b: Index) -> Index:
    if isinstance(condition, ir.Constant):
        return a if condition.constant else b
    return e.builder.select(condition, as_word(a), as_word(b))


def product(e: "Emitter", factors: Sequence[Index]) -> Index:
    result = 1
    for factor in factors:
        result = multiply(e, result, factor)
    return result


def packed_strides(e: "Emitter", shape: Sequence[Index]) -> list[Index]:
    return [product(e, shape[axis + 1 :]) for axis in range(len(shape))]


def each_index(e: "Emitter", shape: Sequence[Index], body: Callable[[list[Index]], None]) -> None:
    """Emit `body` for every position in a shape. It must not assign variables."""
    if all(isinstance(size, int) for size in shape) and product(e, shape) <= _UNROLLED:
        for position in itertools.product(*map(range, shape)):
            body(list(position))
        return
    builder = e.builder
    entry = builder.block
    head = builder.append_basic_block()
    builder.branch(head)
    builder.position_at_end(head)
    index = builder.phi(INT)
    index.add_incoming(INT(0), entry)
    inside, done = builder.append_basic_block(), builder.append_basic_block()
    builder.cbranch(compare(e, index, "<", shape[0]), inside, done)

    def iteration() -> None:
        each_index(e, shape[1:], lambda rest: body([index, *rest]))
        index.add_incoming(builder.add(index, INT(1)), builder.block)
        builder.branch(head)

    variables = e.variables
    builder.position_at_end(inside)
    e.attempt(iteration, [])
    builder.position_at_end(done)
    e.variables = variables


@dataclass
class View:
    """An array, taken apart. Offset and strides count elements. `kind` gives dtype and buffer."""

    e: "Emitter"
    block: Word
    offset: Index
    shape: list[Index]
    strides: list[Index]
    kind: Array

    @classmethod
    def of(cls, e: "Emitter", array: Value) -> Self:
        block, *rest = array.words
        words = (word.constant or 0 if isinstance(word, ir.Constant) else word for word in rest)
        offset = next(words)
        shape = [next(words) if size is None else size for size in array.kind.shape]
        strides = packed_strides(e, shape) if array.kind.contiguous else list(words)
        return cls(e, block, offset, shape, strides, array.kind)

    def as_kind(self, kind: Array) -> Value:
        unknown = [size for size, known in zip(self.shape, kind.shape) if known is None]
        indices = [self.offset, *unknown, *([] if kind.contiguous else self.strides)]
        return Value(kind, (self.block, *map(as_word, indices)))

    def as_value(self, contiguous: bool = False) -> Value:
        """It is contiguous if the caller says so, or if its strides are known to be."""
        shape = tuple(size if isinstance(size, int) else None for size in self.shape)
        if not contiguous and None not in shape[1:]:
            pairs = zip(self.strides, packed_strides(self.e, self.shape), shape)
            contiguous = all(size == 1 or (type(a) is int and a == b) for a, b, size in pairs)
        return self.as_kind(replace(self.kind, shape=shape, contiguous=contiguous))

    def address(self, position: Sequence[Index]) -> Word:
        offset = self.part(position).offset
        word = ELEMENT_OF_DTYPE[self.kind.dtype].words[0]
        element = BYTE if word is BIT else word
        return self.e.builder.gep(self.block, [as_word(offset)], source_etype=element)

    def part(self, position: Sequence[Index]) -> Self:
        """What lies at the given indices of the first axes."""
        offset = self.offset
        for index, stride in zip(position, self.strides):
            offset = add(self.e, offset, multiply(self.e, index, stride))
        depth = len(position)
        return replace(self, offset=offset, shape=self.shape[depth:], strides=self.strides[depth:])

    def load(self, position: Sequence[Index]) -> Value:
        kind = ELEMENT_OF_DTYPE[self.kind.dtype]
        builder = self.e.builder
        if kind.words[0] is BIT:
            stored = builder.load(self.address(position), typ=BYTE)
            return Value(kind, (builder.icmp_unsigned("!=", stored, BYTE(0)),))
        word = builder.load(self.address(position), typ=kind.words[0])
        if self.kind.dtype not in CODE_OF_DTYPE:
            return Value(kind, (word,))
        characters = self.e.kinds.characters(self.kind.dtype)
        first = FIRST_CHARACTER_TAG[members(characters)[0].cls]
        tag = builder.add(builder.zext(word, INT), INT(first))
        return Value(characters, (tag,) if characters.words else ())

    def as_numbers(self) -> Self:
        """The same, but with codes in place of characters."""
        return replace(self, kind=replace(self.kind, dtype=ELEMENT_OF_DTYPE[self.kind.dtype].dtype))

    def store(self, position: Sequence[Index], word: Word) -> None:
        builder = self.e.builder
        stored = builder.zext(word, BYTE) if word.type == BIT else word
        builder.store(stored, self.address(position))

    def broadcast_to(self, shape: Sequence[Index]) -> Self:
        e = self.e
        extra = len(shape) - len(self.shape)
        strides: list[Index] = [0] * extra
        for own, stride, size in zip(self.shape, self.strides, shape[extra:]):
            if own is not size:
                repeats = compare(e, own, "==", 1)
                e.check(either(e, repeats, compare(e, own, "==", size)), ValueError)
                stride = choose(e, repeats, 0, stride)
            strides.append(stride)
        return replace(self, shape=list(shape), strides=strides)


def either(e: "Emitter", first: Word, second: Word) -> Word:
    """Whether either holds."""
    for known, other in ((first, second), (second, first)):
        if isinstance(known, ir.Constant):
            return known if known.constant else other
    return e.builder.or_(first, second)
