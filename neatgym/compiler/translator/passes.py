"""What the passes over the code share: their notes on places in it, and the form of a function."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from llvmlite import ir

from neatgym.compiler.translator.kinds import (
    INT,
    POINTER,
    Kind,
    Object,
    Word,
)
from neatgym.compiler.translator.stops import (
    Stop,
)

if TYPE_CHECKING:
    pass


@dataclass
class Notes:
    """What one pass leaves to the next about places in the code."""

    work: int = 0  # expressions so far
    sites: dict[Hashable, int] = field(default_factory=dict)
    loops: dict[int, dict[Hashable, Kind]] = field(default_factory=dict)
    rolled: set[Hashable] = field(default_factory=set)  # loops that are too large to unroll
    unrolled: set[int] = field(default_factory=set)  # those that have to be, all the same
    enumerated: set[Stop] = field(default_factory=set)  # at which small numbers are tried in turn
    folds: dict[Hashable, Object] = field(default_factory=dict)
    maybe_unset: dict[tuple, None] = field(default_factory=dict)
    inlined: set[Hashable] = field(default_factory=set)
    results: dict[Hashable, Kind] = field(default_factory=dict)  # of recursive functions


class Function:
    """A function of LLVM. It returns 0, or the number of the stop at which it gave up."""

    def __init__(self, module: ir.Module, name: str, words: Sequence[ir.Type]) -> None:
        signature = ir.FunctionType(INT, [POINTER] * 4 + list(words))
        self.code = ir.Function(module, signature, name)
        self.code.linkage = "internal" if name != "entry" else ""
        self.code.attributes.add("nounwind")
        self.heap, self.links, self.root, self.result, *self.words = self.code.args
        self.heap.add_attribute("noalias")
        self.entry = ir.IRBuilder(self.code.append_basic_block())
        self.start = self.code.append_basic_block()
        self.exits: dict[int, ir.Block] = {}

    def exit(self, number: int) -> ir.Block:
        if number not in self.exits:
            self.exits[number] = ir.Block(self.code)
            ir.IRBuilder(self.exits[number]).ret(INT(number))
        return self.exits[number]

    def finish(self) -> None:
        self.entry.branch(self.start)
        self.code.blocks.extend(self.exits.values())


def on_stack(builder: ir.IRBuilder, words: int) -> Word:
    place = builder.alloca(INT, max(words, 1))
    place.type = POINTER  # llvmlite still gives it the type of what it points at
    return place
