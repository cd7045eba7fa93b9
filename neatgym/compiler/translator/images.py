"""An image of the heap while it is written, and how the words of an item are laid out in it."""

import operator
import struct
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from neatgym.compiler.translator import objects
from neatgym.compiler.translator.kinds import (
    DOUBLE,
    SINGLE,
    Const,
    Kind,
    Node,
)
from neatgym.compiler.translator.layout import Layout
from neatgym.native.heap import WORD, header

_INT64 = struct.Struct("q")


class Misfit(Exception):
    """The objects are not of the kinds that the code was made for. The text says where."""

    def within(self, key: Hashable) -> "Misfit":
        if isinstance(key, objects.External):
            name = key.key[1] if isinstance(key.key, tuple) else "a random generator"
        else:
            name = f"[{key.value!r}]" if isinstance(key, Const) else f".{key}"
        name = "self" if key == "subject" else name
        return Misfit(f"{name}{'' if str(self)[0] in '.[' else ' '}{self}")


class Image(NamedTuple):
    words: np.ndarray
    address: int
    kept: list  # what its pointers to the outside need


class Writer:
    def __init__(self, is_twin: bool = False) -> None:
        self.is_twin = is_twin
        self.content = bytearray()
        self.placed: dict[int, tuple[int, Node]] = {}
        self.kept: list = []  # what pointers to the outside need
        self.seen: list = []  # so that no other object takes an id in `placed`

    def reserve(self, layout: Layout, words: int) -> int:
        self.content += _INT64.pack(header(words, layout.stride, layout.pointers))
        self.content += bytes(words * WORD)
        return len(self.content) - words * WORD

    def image(self) -> Image:
        words = np.frombuffer(self.content, np.int64)
        return Image(words, words.ctypes.data, self.kept)


def item_format(kinds: list[Kind], layout: Layout) -> tuple[struct.Struct, Callable]:
    """How to write the words of an item's slots: a format, and their order in memory."""
    words = [word for kind in kinds for word in kind.words]
    offsets = [offset for own in layout.offsets.values() for offset in own]
    order = sorted(range(len(words)), key=offsets.__getitem__)
    codes = ("d" if words[i] is DOUBLE else "f4x" if words[i] is SINGLE else "q" for i in order)
    is_sorted = order == sorted(order)
    return struct.Struct("=" + "".join(codes)), tuple if is_sorted else operator.itemgetter(*order)
