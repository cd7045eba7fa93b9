"""Emits the loads and stores of objects on the heap, and decides where their slots lie."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from llvmlite import ir

from neatgym.compiler.translator import objects, unions
from neatgym.compiler.translator.inference import STORED_CLOSURE
from neatgym.compiler.translator.kinds import (
    BIT,
    BYTE,
    INT,
    ITEM,
    NEVER,
    POINTER,
    UNSET,
    Array,
    Const,
    Inlined,
    Kind,
    Node,
    Object,
    Tuple,
    Value,
    Word,
    const,
    is_inlined,
    items_of,
    make_tuple,
    members,
)
from neatgym.compiler.translator.layout import CAPACITY, DATA, LENGTH, SEQUENCE, Layout, layout_of
from neatgym.compiler.translator.objects import class_default
from neatgym.compiler.translator.stops import OUTSIDE_ADVICE
from neatgym.compiler.translator.views import Index, View, add, as_word, multiply
from neatgym.native import heap

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

OUT_OF_MEMORY = "needs more memory than compiled code has"
_FIRST_CAPACITY = 8


def allocate(e: "Emitter", layout: Layout, count: Index = 1) -> Word:
    """A zeroed block of `count` items."""
    if layout.stride > heap.MAX_STRIDE:
        raise e.unsupported("makes an object with too many parts")
    if not isinstance(count, int) or not 0 <= count < heap.SPACE_BYTES:
        e.check(e.builder.icmp_unsigned("<", as_word(count), INT(heap.SPACE_BYTES)), OUT_OF_MEMORY)
    function = e.declared("allocate", POINTER, [POINTER, INT, INT], *heap.ALLOCATOR_ATTRIBUTES)
    function.return_value.add_attribute("noalias")
    function.args[0].add_attribute("captures(none)")
    size = as_word(multiply(e, count, layout.stride * heap.WORD))
    block = e.builder.call(
        function, [e.function.heap, size, INT(heap.header(0, layout.stride, layout.pointers))]
    )
    e.check(e.builder.icmp_unsigned("!=", block, POINTER(None)), OUT_OF_MEMORY)
    return block


def word_at(e: "Emitter", block: Word, index: Index) -> Word:
    if isinstance(index, int) and index == 0:
        return block
    return e.builder.gep(block, [as_word(index)], inbounds=True, source_etype=INT)


def read(e: "Emitter", block: Word, kind: Kind, offsets: Sequence[int]) -> Value:
    words = []
    for word, offset in zip(kind.words, offsets):
        place = word_at(e, block, offset)
        loaded = e.builder.load(place, typ=BYTE if word is BIT else word)
        words.append(e.builder.trunc(loaded, BIT) if word is BIT else loaded)
    return Value(kind, tuple(words))


def write(e: "Emitter", block: Word, value: Value, offsets: Sequence[int]) -> None:
    for word, offset in zip(value.words, offsets):
        stored = e.builder.zext(word, BYTE) if word.type == BIT else word
        place = e.builder.gep(block, [INT(offset)], inbounds=True, source_etype=INT)
        e.builder.store(stored, place)


def move(e: "Emitter", to: Word, source: Word, size: Index) -> None:
    """Copy bytes. The two runs may overlap."""
    words = [POINTER, POINTER, INT, BIT]
    function = e.declared("llvm.memmove.p0.p0.i64", ir.VoidType(), words)
    e.builder.call(function, [to, source, as_word(size), BIT(0)])


def shared(e: "Emitter", value: Object, kind: Kind) -> Value:
    """A constant object as one on the heap. All episodes use one copy of it."""
    if objects.is_per_episode(value):
        return load_external(e, objects.External(id(value), lambda: value))
    if isinstance(kind, Array):
        e.kinds.samples.share(kind.buffer, objects.owner(value))
        block = e.link(id(value), lambda: e.packer.shared_array(value))
        strides = [stride // value.itemsize for stride in value.strides]
        return View(e, block, 0, list(value.shape), strides, kind).as_kind(kind)
    e.kinds.samples.share(kind, value)
    return Value(kind, (e.link(id(value), lambda: e.packer.shared(value, kind)),))


def load_external(e: "Emitter", key: Hashable) -> Value:
    return load(e, Value(e.kinds.root, (e.function.root,)), key)


def prepare_write(e: "Emitter", node: Node, block: Word) -> None:
    """Note that objects of this node change, and make sure that this one is the episode's own."""
    node = node.root
    e.kinds.changed |= not node.mutated and bool(node.shared)
    node.mutated = True
    if node.shared:
        bottom = e.builder.load(e.heap_word(heap.BOTTOM), typ=INT)
        offset = e.builder.sub(e.builder.ptrtoint(block, INT), bottom)
        stop = e.stop("changes an object that outlives the episode", OUTSIDE_ADVICE)
        e.check(e.builder.icmp_unsigned("<", offset, INT(heap.SPACE_BYTES)), stop)


def storable(e: "Emitter", value: Value) -> Value:
    """The same, with its closures in a form that can be kept, or else opaque."""
    if not is_inlined(value.kind):
        return value
    if isinstance(value.kind, Inlined):
        stored = value.kind.stored()
        return Value(STORED_CLOSURE) if stored is None or is_inlined(stored.kind) else stored
    return make_tuple([storable(e, item) for item in items_of(value)], value.kind.cls)


def _readable(e: "Emitter", node: Node, key: Hashable) -> Kind:
    kind = e.kinds.slot(node, key)
    if key not in node.root.read:
        node.root.read.add(key)
        e.kinds.changed = True
    return kind


def load(e: "Emitter", holder: Value, key: Hashable) -> Value:
    """A slot of an instance or a record. Its kind may include UNSET."""
    kind = _readable(e, holder.kind, key)
    if kind is NEVER or not kind.words:
        return Value(kind)
    value = read(e, holder.word, kind, layout_of(holder.kind).offsets[key])
    if isinstance(key, str) and (word := _never_zero(value)) is not None:
        is_set = e.builder.icmp_unsigned("!=", word, word.type(None))
        e.check(is_set, AttributeError)  # a constructor may have left it out
    return value


def _never_zero(value: Value) -> Word | None:
    """A word of it that tells it from zeroed memory, if it holds any pointer."""
    if POINTER not in value.kind.words or UNSET.kind in members(value.kind):
        return None
    if isinstance(value.kind, Tuple):
        return next((word for word in map(_never_zero, items_of(value)) if word is not None), None)
    return value.word


def store(e: "Emitter", holder: Value, key: Hashable, value: Value, is_new: bool = False) -> None:
    node = holder.kind
    value = storable(e, value)
    if not is_new:
        prepare_write(e, node, holder.word)
    kind = e.kinds.widen(node, key, value.kind)
    if key in node.root.read and kind.words:
        value = unions.widened(e, value, kind)
        write(e, holder.word, value, layout_of(node).offsets.get(key, ()))


def new_instance(e: "Emitter", cls: type, form: Hashable = None) -> Value:
    """An instance or a record, with the defaults of its class."""
    node = e.kinds.node_at(e.site, cls, form)
    made = Value(node, (allocate(e, layout_of(node)),))
    for key in list(node.slots):
        if isinstance(key, str) and (default := const(class_default(cls, key))) != UNSET:
            store(e, made, key, default, is_new=True)
    return made


def new_record(e: "Emitter", entries: dict[Const, Value]) -> Value:
    record = new_instance(e, dict, tuple(entries))
    for key, value in entries.items():
        store(e, record, key, value, is_new=True)
    return record


def new_sequence(e: "Emitter", node: Node, length: Index, capacity: Index) -> Value:
    """A list or tuple whose items are still to be stored."""
    data = allocate(e, layout_of(node), capacity)
    block = allocate(e, SEQUENCE)
    for index, word in ((DATA, data), (LENGTH, as_word(length)), (CAPACITY, as_word(capacity))):
        e.builder.store(word, word_at(e, block, index))
    return Value(node, (block,))


def fill_sequence(e: "Emitter", node: Node, items: Sequence[Value]) -> Value:
    for item in items:
        e.kinds.widen(node, ITEM, storable(e, item).kind)
    sequence = new_sequence(e, node, len(items), len(items) or _FIRST_CAPACITY)
    for index, item in enumerate(items):
        store_item(e, sequence, index, item)
    return sequence


def new_list(e: "Emitter", items: Sequence[Value]) -> Value:
    return fill_sequence(e, e.kinds.node_at(e.site, list, len(items)), items)


def length_of(e: "Emitter", sequence: Value) -> Index:
    form = sequence.kind.root.form
    return form if type(form) is int else e.builder.load(word_at(e, sequence.word, LENGTH), typ=INT)


def item_address(e: "Emitter", sequence: Value, index: Index) -> Word:
    data = e.builder.load(word_at(e, sequence.word, DATA), typ=POINTER)
    return word_at(e, data, multiply(e, index, layout_of(sequence.kind).stride))


def load_item(e: "Emitter", sequence: Value, index: Index) -> Value:
    """The index is known to be in range."""
    kind = _readable(e, sequence.kind, ITEM)
    if kind is NEVER:
        return unions.when_set(e, Value(kind), lambda: UNSET)
    offsets = layout_of(sequence.kind).offsets[ITEM]
    return read(e, item_address(e, sequence, index), kind, offsets)


def store_item(e: "Emitter", sequence: Value, index: Index, item: Value) -> None:
    node = sequence.kind
    item = storable(e, item)
    kind = e.kinds.widen(node, ITEM, item.kind)
    if ITEM in node.root.read and kind.words:
        item = unions.widened(e, item, kind)
        write(e, item_address(e, sequence, index), item, layout_of(node).offsets[ITEM])


def set_length(e: "Emitter", sequence: Value, length: Index, may_grow: bool = True) -> None:
    """The caller keeps the node's form true."""
    builder = e.builder
    capacity = builder.load(word_at(e, sequence.word, CAPACITY), typ=INT)

    def grow() -> None:
        layout = layout_of(sequence.kind)
        larger = add(e, multiply(e, length, 2), _FIRST_CAPACITY)
        data = allocate(e, layout, larger)
        size = multiply(e, capacity, layout.stride * heap.WORD)
        move(e, data, item_address(e, sequence, 0), size)
        builder.store(data, word_at(e, sequence.word, DATA))
        builder.store(as_word(larger), word_at(e, sequence.word, CAPACITY))

    if may_grow:
        e.branch(builder.icmp_signed(">", as_word(length), capacity), grow, lambda: None)
    builder.store(as_word(length), word_at(e, sequence.word, LENGTH))
