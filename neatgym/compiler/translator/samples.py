"""What live objects show: the kinds that slots start with, and what stays constant."""

import datetime
import enum
import types
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from neatgym.compiler.translator import objects
from neatgym.compiler.translator.kinds import (
    CODE_OF_DTYPE,
    ITEM,
    NEVER,
    SEQUENCES,
    Array,
    Const,
    Kind,
    Node,
    Object,
    Opaque,
    Tuple,
    Union,
    members,
    number_kind,
    parts_of,
)
from neatgym.compiler.translator.objects import Root, read_slot
from neatgym.compiler.translator.registry import STAND_INS, WHEN_VARYING
from neatgym.compiler.translator.stops import GENERAL_ADVICE, Stop

if TYPE_CHECKING:
    from neatgym.compiler.translator.inference import Inference

MAX_TUPLE = 32  # items; a longer tuple lies on the heap
MAX_RECORD = 48  # keys; a larger dict is a hash table
_COLLECTIONS = (list, dict, set, frozenset)
_FEW_AT_A_TIME = (
    types.FunctionType,
    datetime.date,
    datetime.timedelta,
)  # but not new in each reset
_MAX_FOREIGN = 8  # objects of one foreign class in one slot
MAX_SYMBOLS = 256  # strings and the like in one slot
_FEW_STRINGS, _MANY_STRINGS = 2, 12  # that resets have put in one slot
_SMALL_TABLE = 64  # items; a larger one is shared if it can be, even if reset assigns it
_CHECKED_ALWAYS = 2**15  # bytes of a constant; a larger one is compared after a few resets only


def is_record_key(key: Object) -> bool:
    return type(key) is str or (isinstance(key, enum.Enum) and not isinstance(key, int | str))


def representatives(items: Sequence[Object]) -> tuple[list[Object], bool]:
    """Those that may differ in kind, and whether constants were left out for their number."""
    by_class = dict(zip(map(type, items), items))
    numbers = [item for item in by_class.values() if number_kind(item)]
    if len(numbers) == len(by_class):
        return numbers, False
    constants: dict[Const, Object] = {}
    others: dict[Hashable, Object] = {}
    for item in items:
        parts = parts_of(item)
        if parts is not None and all(map(number_kind, parts)):
            others[type(item), *map(type, parts)] = item
        elif parts is not None or objects.heap_class(item):
            others[id(item)] = item
        elif not number_kind(item):
            constants[Const(item)] = item
    is_few = len(constants) <= MAX_SYMBOLS
    return [*numbers, *others.values(), *(constants.values() if is_few else ())], not is_few


def _differing(value: Object) -> Opaque:
    what = f"needs a {type(value).__name__} that differs from one episode to the next"
    return Opaque(Stop(what, GENERAL_ADVICE))


class Samples:
    """Widens the kinds to cover live objects, and decides which of those are constants.

    Attributes:
        changing: The objects, by id, that step or reset writes to. They are never constants.
        outside: The objects, by id, that outlive an episode. Step must not write to them.
        digests: Of each constant that holds data, by id, from when it was first seen.
    """

    def __init__(self, kinds: "Inference", outside: dict[int, Object]) -> None:
        self.outside = outside
        self.changing: dict[int, Object] = {}
        self.digests: dict[int, tuple[int, int]] = {}
        self._kinds = kinds
        self._node_of: dict[int, Node] = {}
        self._contents: dict[int, tuple[Object, dict[int, Object]]] = {}
        self._interned: dict[Const, Const] = {}
        self._originals: dict[int, Object] = {}  # of the parts of stand-ins
        self._thawed_once: set[int] = set()
        self._noted: dict[int, Object] = {}
        self._roots: list[Root] = []  # kept, so that no other object gets their ids
        # Of the latest reset:
        self._subject: Object = None
        self._own: dict[int, Object] | None = None
        self._converted: dict[int, Object] = {}
        self._visited: set[int] = set()
        self._thorough = True
        self._is_watching = False

    def interned(self, constant: Const) -> Const:
        """Equal tuples are one object in all passes, and so have one node."""
        return self._interned.setdefault(constant, constant)

    def sequence_of(self, items: tuple) -> Node:
        """The node of a constant tuple that is indexed at run time."""
        return self._add_sample(items, tuple, None)

    def describe(self, value: Object, known: Kind) -> Kind:
        """The kind of a live object. `known` is that of others in the same place."""
        if (kind := number_kind(value)) is not None:
            return kind
        alike = {member.key: member for member in members(known)}
        parts = parts_of(value)
        if type(value) is tuple and (len(value) > MAX_TUPLE or tuple in alike):
            return self._add_sample(value, tuple, alike.get(tuple))
        if parts is not None:
            hint = alike.get((type(value), len(parts)))
            hints = hint.items if hint else [NEVER] * len(parts)
            return Tuple(tuple(map(self.describe, parts, hints)), type(value))
        cls = None if objects.is_symbol(value) else objects.heap_class(value)
        if cls is np.ndarray:
            if value.dtype in CODE_OF_DTYPE:
                self._kinds.characters(value.dtype, np.unique(value).tolist())
            hint = alike.get((value.dtype, value.ndim))
            buffer = self._add_sample(objects.owner(value), cls, hint and hint.buffer)
            return Array(value.dtype, value.shape, value.flags.c_contiguous, buffer)
        if cls is not None:
            return self._add_sample(value, cls, alike.get(cls))
        if known is NEVER or Const(value).key in alike:
            return Const(value)
        peers = [kind for kind in alike.values() if type(kind) is Const and kind.cls is type(value)]
        if not objects.is_symbol(value) and (
            twin := next((kind for kind in peers if self.is_same(kind, value)), None)
        ):
            return twin
        if isinstance(value, enum.Enum | str) and self._is_watching:
            return self._with_its_like(value, len(peers))
        is_value = objects.is_symbol(value) or isinstance(value, _FEW_AT_A_TIME)
        if len(peers) < (MAX_SYMBOLS if is_value else _MAX_FOREIGN):
            return Const(value)
        return _differing(value)

    def _with_its_like(self, value: enum.Enum | str, seen: int) -> Kind:
        """For a string that a later reset has chosen, the others that it may choose.

        One that is in no list, and follows many others, is taken to be new each time.
        """
        choices: Iterable[Object] = type(value) if isinstance(value, enum.Enum) else ()
        if type(value) is str and seen >= _FEW_STRINGS:
            held = (*self.outside.values(), *objects.contents([self._subject]).values())
            lists = (
                each for each in held if type(each) in (list, tuple, dict) and seen < len(each)
            )
            names = (
                each for each in lists if len(each) <= MAX_SYMBOLS and set(map(type, each)) == {str}
            )
            choices = next((each for each in names if value in each), ())
            if not choices and seen >= _MANY_STRINGS:
                return _differing(value)
        kind = Const(value)
        for choice in choices:
            kind = self._kinds.join(kind, Const(choice))
        return kind

    def is_same(self, kind: Const, value: Object) -> bool:
        """Whether a constant can stand for an object, such as its twin in another copy."""
        if kind == Const(value):
            return True
        if kind.cls is type(value) and objects.is_table(value) and not number_kind(value):
            if id(kind.value) not in self.digests:
                self.digests[id(kind.value)] = objects.digest(kind.value)
            return objects.digest(value) == self.digests[id(kind.value)]
        return False

    def _add_sample(self, value: Object, cls: type, node: Node | None) -> Node:
        form: Hashable = len(value) if cls in SEQUENCES else None
        needs_hashing = False
        if cls is dict:
            needs_hashing = len(value) > MAX_RECORD or not all(map(is_record_key, value))
            form = None if needs_hashing else tuple(map(Const, value))
        known = self._node_of.get(id(value))
        node = (node or known or self._kinds.new_node(cls, form)).root
        if known is not None:
            node = self._kinds.unify(node, known)
        if id(value) in self._visited:
            return node
        self._visited.add(id(value))
        self._node_of[id(value)] = node
        node.samples[id(value)] = value
        if needs_hashing:
            self._kinds.make_hashed(node)
        self._kinds.allow_form(node, form)
        if id(value) in self.outside:
            self._mark_shared(node, value)
        for key in list(node.slots):
            self.absorb(node, key, value)
        return node.root

    def share(self, node: Node, value: Object) -> None:
        """Note that the code uses the one copy of a constant."""
        if id(value) not in self.outside and id(value) in self._thawed_once:
            self._add_outside(value)  # nothing that an episode owns holds it
        self._mark_shared(node, value)

    def _mark_shared(self, node: Node, value: Object) -> None:
        self._kinds.changed |= node.root.mutated and not node.root.shared
        node.root.shared[id(value)] = value

    def _add_outside(self, value: Object) -> None:
        for key, part in objects.contents([value]).items():
            self.outside[key] = part
            if key in self._node_of:
                self._mark_shared(self._node_of[key], part)

    def note_outside(self, value: Object) -> None:
        """A global outlives the episode, unless it is a part of the subject."""
        if number_kind(value) or objects.is_symbol(value) or id(value) in self._noted:
            return
        self._noted[id(value)] = value
        if self._own is None:
            self._own = objects.contents([self._subject])
        if self._own.keys().isdisjoint(
            {id(objects.owner(value)), id(getattr(value, "__self__", 0))}
        ) and id(self._subject) not in objects.contents([value]):
            self._add_outside(value)

    def stand_in_for(self, value: Object) -> Object:
        """The object whose attributes are the slots of `value`."""
        if type(value) not in STAND_INS:
            return value
        if id(value) not in self._converted:
            made = self._converted[id(value)] = STAND_INS[type(value)].of(value)  # type: ignore[attr-defined]
            parts = [objects.owner(part) for part in vars(made).values()]
            parts = [part for part in parts if objects.heap_class(part)]
            self._originals |= {id(part): (value, part) for part in parts}
            if id(value) in self.outside:
                self.outside |= {id(part): part for part in parts}
        return self._converted[id(value)]

    def absorb(self, node: Node, key: Hashable, sample: Object) -> None:
        node = node.root
        if key not in node.slots:  # a record has just become a hash table
            return
        values: Iterable[Object]
        if key == ITEM:
            values, has_too_many = representatives(sample)
            if has_too_many:
                what = f"needs one of more than {MAX_SYMBOLS} strings or foreign objects"
                self._kinds.widen(
                    node, key, Opaque(Stop(what, "Keep what it needs of them in an array"))
                )
        else:
            values = [read_slot(sample if node.is_record else self.stand_in_for(sample), key)]
        for value in values:
            known = self._kinds.slot(node, key)
            if key != ITEM and self._stays_constant(node, key, known, value):
                kind = Const(value) if known is NEVER else known
            elif key != ITEM and self._varies(known, value):
                node_before = next((k for k in members(known) if k.key is type(value)), None)
                kind = self._add_sample(value, type(value), node_before)
            else:
                kind = self.describe(value, self._kinds.opened(known))
            if kind != known:
                self._kinds.widen(node, key, kind)

    def _varies(self, known: Kind, value: Object) -> bool:
        """Whether it needs its stand-in, because another of its class has been in its place."""
        return type(value) in WHEN_VARYING and any(
            kind.cls is type(value) and not (isinstance(kind, Const) and self.is_same(kind, value))
            for kind in members(known)
        )

    def _stays_constant(self, node: Node, key: Hashable, known: Kind, value: Object) -> bool:
        if known is not NEVER and not (isinstance(known, Const) and self.is_same(known, value)):
            return False
        cls = objects.heap_class(value)
        if objects.is_per_episode(value) or (node.cls in STAND_INS and not node.is_record):
            return False
        if id(value) not in self.outside:
            size = value.size if cls is np.ndarray else len(value) if cls in _COLLECTIONS else None
            if key == "subject" or (cls and size is None and objects.assigned_names(cls)):
                return False
            if key in objects.assigned_names(node.cls) and (size or 0) <= _SMALL_TABLE:
                return False
        if number_kind(value) or objects.is_symbol(value):
            return True
        first = self.digests.get(id(value))
        if first is None or self._thorough or first[0] <= _CHECKED_ALWAYS:
            found = objects.digest(value)
            if self.digests.setdefault(id(value), found) != found:
                self.changing[id(objects.owner(value))] = value
        return self.is_frozen(value)

    def is_frozen(self, value: Object) -> bool:
        """Whether nothing within it is known to change."""
        if id(value) not in self._contents:
            self._contents[id(value)] = value, objects.contents([value])
        return self._contents[id(value)][1].keys().isdisjoint(self.changing.keys())

    def watch(self, root: Root, thorough: bool) -> None:
        """Widen every slot to cover the objects as they are now."""
        self._thorough = thorough
        self._subject = root.subject
        self._own = None
        self._kinds.root.root.samples.clear()
        self._visited.clear()
        self._converted.clear()
        self._is_watching = True
        self._add_sample(root, Root, self._kinds.root)
        self._is_watching = False
        self._roots.append(root)

    def forget(self) -> None:
        """Once the kinds are final, let go of the objects that were watched."""
        for node in self._kinds.nodes:
            node.samples.clear()
        for held in (self._node_of, self._contents, self._originals, self._converted, self._roots):
            held.clear()
        self.changing.clear()
        self._subject = self._own = None

    def thaw(self) -> None:
        """After a pass, stop treating as constant whatever the code writes to."""
        self._kinds.nodes = [node for node in self._kinds.nodes if node.parent is None]
        written: dict[int, Object] = {}
        for node in self._kinds.nodes:
            written |= node.samples if node.mutated else {}
        for key in written.keys() & self._originals.keys():
            original = self._originals[key][0]
            written[id(original)] = original
        for key in written.keys() - self.outside.keys() - self.changing.keys():
            self.changing[key] = written[key]
        for node in list(self._kinds.nodes):
            stale = (node.shared.keys() & self.changing.keys()) - self.outside.keys()
            self._kinds.changed |= bool(stale)
            self._thawed_once |= stale
            for key in stale:
                del node.shared[key]
            for slot, kind in list(node.slots.items()):
                if (thawed := self._thawed(kind)) != kind:
                    node.slots[slot] = thawed
                    self._kinds.changed = True

    def _thawed(self, kind: Kind) -> Kind:
        if isinstance(kind, Const):
            opened = kind if self.is_frozen(kind.value) else self._kinds.opened(kind)
            return opened if isinstance(opened, Const) else self._thawed(opened)
        if isinstance(kind, Tuple):
            return Tuple(tuple(map(self._thawed, kind.items)), kind.cls)
        return Union(tuple(map(self._thawed, kind.members))) if isinstance(kind, Union) else kind
