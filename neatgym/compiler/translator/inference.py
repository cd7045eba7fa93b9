"""The kinds of all that is on the heap. They come from live objects and from the code's stores."""

import datetime
import enum
import itertools
import types
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from neatgym.compiler.translator import objects
from neatgym.compiler.translator.kinds import (
    CODE_OF_DTYPE,
    FIRST_CHARACTER_TAG,
    ITEM,
    NEVER,
    NUMBER_TAGS,
    SEQUENCES,
    UNSET,
    Array,
    Const,
    Inlined,
    Kind,
    Missing,
    Node,
    Object,
    Opaque,
    Tuple,
    Union,
    members,
    number_kind,
    parts_of,
)
from neatgym.compiler.translator.objects import External, Root
from neatgym.compiler.translator.registry import ORIGINALS, STAND_INS, WHEN_VARYING, class_attribute
from neatgym.compiler.translator.stops import GENERAL_ADVICE, Stop

MAX_TUPLE = 32  # items; a longer tuple lies on the heap
MAX_RECORD = 48  # keys; a larger dict is a hash table
UNDECIDED = "undecided"  # the form of a list that is still being built
_MAX_TUPLE_LENGTHS = 3  # in one union, before they become one tuple on the heap
_COLLECTIONS = (list, dict, set, frozenset)
_FEW_AT_A_TIME = (
    types.FunctionType,
    datetime.date,
    datetime.timedelta,
)  # but not new in each reset
_MAX_FOREIGN = 8  # objects of one foreign class in one slot
MAX_SYMBOLS = 256  # strings and the like in one slot
_SMALL_TABLE = 64  # items; a larger one is shared if it can be, even if reset assigns it
_CHECKED_ALWAYS = 2**15  # bytes of a constant; a larger one is compared after a few resets only
STORED_CLOSURE = Opaque(
    Stop("keeps a function or an iterator that step made", "Call it where it is made")
)


def is_record_key(key: Object) -> bool:
    return type(key) is str or (isinstance(key, enum.Enum) and not isinstance(key, int | str))


class Inference:
    """All that lasts from one pass over the code to the next.

    Attributes:
        changed: Whether anything has widened since this was last cleared.
        changing: The objects, by id, that step or reset writes to. They are never constants.
        outside: The objects, by id, that outlive an episode. Step must not write to them.
    """

    def __init__(self, outside: dict[int, Object]) -> None:
        self.changed = False
        self.slots_made = 0
        self.outside = outside
        self.changing: dict[int, Object] = {}
        self.digests: dict[int, tuple[int, int]] = {}
        self.root = Node(Root)
        self._tags: dict[Hashable, int] = {UNSET.kind.key: 0} | NUMBER_TAGS  # type: ignore[operator]
        self._nodes = [self.root]
        self._made_at: dict[Hashable, Node] = {}
        self._node_of: dict[int, Node] = {}
        self._converted: dict[int, Object] = {}
        self._contents: dict[int, tuple[Object, dict[int, Object]]] = {}
        self._visited: set[int] = set()
        self._thorough = True
        self._originals: dict[int, Object] = {}  # of the parts of stand-ins
        self._thawed_once: set[int] = set()
        self._interned: dict[Const, Const] = {}
        self._roots: list[Root] = []  # kept, so that no other object gets their ids
        self._noted: dict[int, Object] = {}
        self._subject: Object = None
        self._own: dict[int, Object] | None = None

    def tag(self, kind: Kind) -> int:
        """The number that stands for it in any union. Zeroed memory reads as UNSET."""
        if isinstance(kind, Const) and kind.cls in FIRST_CHARACTER_TAG and len(kind.value) < 2:
            return FIRST_CHARACTER_TAG[kind.cls] + (ord(kind.value) if kind.value else 0)
        return self._tags.setdefault(kind.key, len(self._tags))

    def node_at(self, site: Hashable, cls: type, form: Hashable = None) -> Node:
        """The node of the objects that one place in the code makes."""
        if (site, cls) not in self._made_at:
            self._made_at[site, cls] = self._new_node(cls, form)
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

    def _new_node(self, cls: type, form: Hashable) -> Node:
        self._nodes.append(Node(cls, form))
        return self._nodes[-1]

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
                self._absorb_slot(node, key, sample)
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
            self._absorb_slot(first, key, sample)
        return first.root

    def opened(self, kind: Kind) -> Kind:
        """The kind that a constant has at run time. Symbols and foreign objects stay constants."""
        if not isinstance(kind, Const) or objects.is_symbol(kind.value):
            return kind
        parts = parts_of(kind.value)
        if parts is not None and len(parts) <= MAX_TUPLE:
            return Tuple(tuple(map(Const, parts)), kind.cls)
        return self._describe(self.interned(kind).value, NEVER)

    def interned(self, constant: Const) -> Const:
        """Equal tuples are one object in all passes, and so have one node."""
        return self._interned.setdefault(constant, constant)

    def sequence_of(self, items: tuple) -> Node:
        """The node of a constant tuple that is indexed at run time."""
        return self._add_sample(items, tuple, None)

    def _describe(self, value: Object, known: Kind) -> Kind:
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
            return Tuple(tuple(map(self._describe, parts, hints)), type(value))
        cls = None if objects.is_symbol(value) else objects.heap_class(value)
        if cls is np.ndarray:
            if value.dtype in CODE_OF_DTYPE:
                self.characters(value.dtype, np.unique(value).tolist())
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
        is_value = objects.is_symbol(value) or isinstance(value, _FEW_AT_A_TIME)
        if len(peers) < (MAX_SYMBOLS if is_value else _MAX_FOREIGN):
            return Const(value)
        what = f"needs a {type(value).__name__} that differs from one episode to the next"
        return Opaque(Stop(what, GENERAL_ADVICE))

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
        node = (node or known or self._new_node(cls, form)).root
        if known is not None:
            node = self.unify(node, known)
        if id(value) in self._visited:
            return node
        self._visited.add(id(value))
        self._node_of[id(value)] = node
        node.samples[id(value)] = value
        if needs_hashing:
            self.make_hashed(node)
        self.allow_form(node, form)
        if id(value) in self.outside:
            self._mark_shared(node, value)
        for key in list(node.slots):
            self._absorb_slot(node, key, value)
        return node.root

    def share(self, node: Node, value: Object) -> None:
        """Note that the code uses the one copy of a constant."""
        if id(value) not in self.outside and id(value) in self._thawed_once:
            self._add_outside(value)  # nothing that an episode owns holds it
        self._mark_shared(node, value)

    def _mark_shared(self, node: Node, value: Object) -> None:
        self.changed |= node.root.mutated and not node.root.shared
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

    def _absorb_slot(self, node: Node, key: Hashable, sample: Object) -> None:
        node = node.root
        if key not in node.slots:  # a record has just become a hash table
            return
        values: Iterable[Object]
        if key == ITEM:
            values, has_too_many = representatives(sample)
            if has_too_many:
                what = f"needs one of more than {MAX_SYMBOLS} strings or foreign objects"
                self.widen(node, key, Opaque(Stop(what, "Keep what it needs of them in an array")))
        else:
            values = [read_slot(sample if node.is_record else self.stand_in_for(sample), key)]
        for value in values:
            known = self.slot(node, key)
            if key != ITEM and self._stays_constant(node, key, known, value):
                kind = Const(value) if known is NEVER else known
            elif key != ITEM and self._varies(known, value):
                node_before = next((k for k in members(known) if k.key is type(value)), None)
                kind = self._add_sample(value, type(value), node_before)
            else:
                kind = self._describe(value, self.opened(known))
            if kind != known:
                self.widen(node, key, kind)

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
        self.root.root.samples.clear()
        self._visited.clear()
        self._converted.clear()
        self._add_sample(root, Root, self.root)
        self._roots.append(root)

    def thaw(self) -> None:
        """After a pass, stop treating as constant whatever the code writes to."""
        self._nodes = [node for node in self._nodes if node.parent is None]
        written: dict[int, Object] = {}
        for node in self._nodes:
            written |= node.samples if node.mutated else {}
        for key in written.keys() & self._originals.keys():
            original = self._originals[key][0]
            written[id(original)] = original
        for key in written.keys() - self.outside.keys() - self.changing.keys():
            self.changing[key] = written[key]
        for node in list(self._nodes):
            stale = (node.shared.keys() & self.changing.keys()) - self.outside.keys()
            self.changed |= bool(stale)
            self._thawed_once |= stale
            for key in stale:
                del node.shared[key]
            for slot, kind in list(node.slots.items()):
                if (thawed := self._thawed(kind)) != kind:
                    node.slots[slot] = thawed
                    self.changed = True

    def _thawed(self, kind: Kind) -> Kind:
        if isinstance(kind, Const):
            opened = kind if self.is_frozen(kind.value) else self.opened(kind)
            return opened if isinstance(opened, Const) else self._thawed(opened)
        if isinstance(kind, Tuple):
            return Tuple(tuple(map(self._thawed, kind.items)), kind.cls)
        return Union(tuple(map(self._thawed, kind.members))) if isinstance(kind, Union) else kind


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


def _last_class(tuples: list[Tuple]) -> type | None:
    return next((kind.items[-1].cls for kind in tuples if kind.items), None)


def read_slot(holder: Object, key: Hashable) -> Object:
    """What a live object has in a slot."""
    if isinstance(key, External):
        return key.read()
    if isinstance(key, Const):
        return holder.get(key.value, Missing.UNSET)
    return objects.attribute_of(holder, str(key))


def class_default(cls: type, name: str) -> Object:
    """What a new instance has under a name before anything is assigned."""
    found = class_attribute(STAND_INS.get(ORIGINALS.get(cls, cls), cls), name)
    return found[0] if found and not hasattr(found[0], "__get__") else Missing.UNSET
