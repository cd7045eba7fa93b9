"""Where the slots of a node lie in its block. Translated code and the packer both go by this."""

from collections.abc import Hashable
from typing import NamedTuple

from neatgym.compiler.translator.kinds import NEVER, POINTER, Node


class Layout(NamedTuple):
    """Of one item of a block, in words. `offsets` has one for each word of each slot."""

    stride: int
    pointers: int
    offsets: dict[Hashable, list[int]]


# A list is a block of these three words. Its items are in another.
DATA, LENGTH, CAPACITY = range(3)
SEQUENCE = Layout(3, 1, {})
RAW = Layout(1, 0, {})


def layout_of(node: Node) -> Layout:
    """Pointers come first, and slots that the code never reads take no room."""
    node = node.root
    slots = [(key, kind) for key, kind in node.slots.items() if key in node.read]
    slots = [(key, () if kind is NEVER else kind.words) for key, kind in slots]
    pointers = sum(word is POINTER for _, words in slots for word in words)
    following = {True: 0, False: pointers}
    offsets: dict[Hashable, list[int]] = {}
    for key, words in slots:
        offsets[key] = []
        for word in words:
            offsets[key].append(following[word is POINTER])
            following[word is POINTER] += 1
    return Layout(following[False], pointers, offsets)
