"""The kinds of all that is on the heap. They come from live objects and from the code's stores."""

import itertools
from collections.abc import Hashable, Iterable

import numpy as np

from neatgym.compiler.translator import objects
from neatgym.compiler.translator.kinds import (
    FIRST_CHARACTER_TAG,
    ITEM,
    NEVER,
    NUMBER_TAGS,
    UNSET,
    Array,
    Const,
    Inlined,
    Kind,
    Node,
    Object,
    Opaque,
    Tuple,
    Union,
    members,
    parts_of,
)
from neatgym.compiler.translator.objects import Root
from neatgym.compiler.translator.samples import MAX_TUPLE, Samples
from neatgym.compiler.translator.stops import Stop

UNDECIDED = "undecided"  # the form of a list that is still being built
_MAX_TUPLE_LENGTHS = 3  # in one union, before they become one tuple on the heap
STORED_CLOSURE = Opaque(
    Stop("keeps a function or an iterator that step made", "Call it where it is made")
)


class Inference:
    """All that lasts from one pass over the code to the next.

    Attributes:
        changed: Whether anything has widened since this was last cleared.
        slots_made: How many there have been. A new one has yet to be watched over several resets.
    """

    def __init__(self, outside: dict[int, Object]) -> None:
        self.changed = False
        self.slots_made = 0
        self.samples = Samples(self, outside)
        self.root = Node(Root)
        self.nodes = [self.root]
        self._tags: dict[Hashable, int] = {UNSET.kind.key: 0} | NUMBER_TAGS  # type: ignore[operator]
        self._made_at: dict[Hashable, Node] = {}

    def tag(self, kind: Kind) -> int:
        """The number that stands for it in any union. Zeroed memory reads as UNSET."""
        if isinstance(kind, Const) and kind.cls in FIRST_CHARACTER_TAG and len(kind.value) < 2:
            return FIRST_CHARACTER_TAG[kind.cls] + (ord(kind.value) if kind.value else 0)
        return self._tags.setdefault(kind.key, len(self._tags))

    def node_at(self, site: Hashable, cls: type, form: Hashable = None) -> Node:
        """The node of the objects that one place in the code makes."""
        if (site, cls) not in self._made_at:
            self._made_at[site, cls] = self.new_node(cls, form)
        node = self._made_at[site, cls].root
        self.allow_form(node, form)
        return node

    def characters(self, dtype: np.dtype, more: Iterable[str | bytes] = ()) -> Kind:
        """Those that any array of this dtype may hold."""
        node = self.node_at("characters", dtype.type)
        for character in (dtype.type().item(), *more):
            kind = self.widen(node, ITEM, Const(character))
        return kind

    def is_made_by_code(self, node: Node) -> bool:
        return node in self._made_at.values()

    def new_node(self, cls: type, form: Hashable) -> Node:
        self.nodes.append(Node(cls, form))
        return self.nodes[-1]

    def allow_form(self, node: Node, form: Hashable) -> None:
        if node.form is UNDECIDED:
            node.form = form
        elif node.form is not None and form is not UNDECIDED and node.form != form:
            node.form = None
            self.changed = True
            for key in list(node.slots) if node.is_record else ():
                self.widen(node, key, UNSET.kind)

    def make_hashed(self, node: Node) -> None:
        if not node.hashed:
            node.hashed = self.changed = True
            node.slots.clear()
            node.read.clear()

    def slot(self, node: Node, key: Hashable) -> Kind:
        """The kind of a slot, which starts as that of its samples."""
        node = node.root
        if key not in node.slots:
            self.changed = True
            self.slots_made += 1
            absent = node.is_record and key not in (node.form or ())
            node.slots[key] = UNSET.kind if absent else NEVER
            for sample in list(node.samples.values()):
                self.samples.absorb(node, key, sample)
        return node.root.slots.get(key, NEVER)

    def widen(self, node: Node, key: Hashable, kind: Kind) -> Kind:
        joined = self.join(self.slot(node, key), kind)
        current = self.slot(node, key)  # joining may have widened it too
        joined = self.join(current, joined)
        if joined != current:
            node.root.slots[key] = joined
            self.changed = True
        return joined

    def join(self, first: Kind, second: Kind) -> Kind:
        """The narrowest kind that covers both. Nodes of one class become one."""
        if first is NEVER or second is NEVER or first == second:
            return second if first is NEVER else first
        by_key: dict[Hashable, Kind] = {}
        for member in (*members(first), *members(second)):
            member = self.opened(member) if not isinstance(member, Inlined) else STORED_CLOSURE
            known = by_key.get(member.key)
            by_key[member.key] = member if known is None else self._join_alike(known, member)
        tuples = [kind for kind in by_key.values() if type(kind) is Tuple and kind.cls is tuple]
        if tuples and (tuple in by_key or len(tuples) > _MAX_TUPLE_LENGTHS):
            node = by_key.setdefault(tuple, self.node_at(_last_class(tuples), tuple))
            for kind in tuples:
                self.allow_form(node.root, len(by_key.pop(kind.key).items))
                for item in kind.items:
                    self.widen(node, ITEM, item)
        if len(by_key) == 1:
            return next(iter(by_key.values()))
        # Numbers come first.
        ordered = sorted(by_key.values(), key=lambda kind: self.tag(kind) or len(NUMBER_TAGS) + 0.5)
        return Union(tuple(ordered))

    def _join_alike(self, first: Kind, second: Kind) -> Kind:
        if isinstance(first, Tuple):
            return Tuple(tuple(map(self.join, first.items, second.items)), first.cls)
        if isinstance(first, Array):
            shape = tuple(a if a == b else None for a, b in zip(first.shape, second.shape))
            buffer = self.unify(first.buffer, second.buffer)
            return Array(first.dtype, shape, first.contiguous and second.contiguous, buffer)
        return self.unify(first, second) if isinstance(first, Node) else first

    def unify(self, first: Node, second: Node) -> Node:
        first, second = first.root, second.root
        if first is second:
            return first
        self.changed = True
        if first.hashed or second.hashed:
            self.make_hashed(first)
            self.make_hashed(second)
        second.parent = first
        first.mutated |= second.mutated
        first.read |= second.read
        first.shared |= second.shared
        first.samples |= second.samples
        own_keys = [key for key in first.slots if key not in second.slots]
        self.allow_form(first, second.form)
        for key, kind in list(second.slots.items()):
            self.widen(first, key, kind)
        for key, sample in itertools.product(own_keys, list(second.samples.values())):
            self.samples.absorb(first, key, sample)
        return first.root

    def opened(self, kind: Kind) -> Kind:
        """The kind that a constant has at run time. Symbols and foreign objects stay constants."""
        if not isinstance(kind, Const) or objects.is_symbol(kind.value):
            return kind
        parts = parts_of(kind.value)
        if parts is not None and len(parts) <= MAX_TUPLE:
            return Tuple(tuple(map(Const, parts)), kind.cls)
        return self.samples.describe(self.samples.interned(kind).value, NEVER)


def _last_class(tuples: list[Tuple]) -> type | None:
    return next((kind.items[-1].cls for kind in tuples if kind.items), None)
