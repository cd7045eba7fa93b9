"""The primitives of dicts. One whose keys are strings that the code names is a record.

A record has a slot for each key, and each slot its own kind. Any other use turns all dicts of that
node into hash tables, which `neatgym.compiler.library.dicts` implements.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from neatgym.compiler.translator import calls, folding, memory, operators, unions
from neatgym.compiler.translator.kinds import (
    NONE,
    UNSET,
    Const,
    Node,
    Object,
    Opaque,
    Value,
    const,
    make_tuple,
    members,
)
from neatgym.compiler.translator.registry import primitive
from neatgym.compiler.translator.samples import MAX_RECORD, is_record_key

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter


def _are_record_keys(key: Value) -> bool:
    kinds = members(key.kind)
    return len(kinds) <= MAX_RECORD and all(
        isinstance(kind, Opaque) or (isinstance(kind, Const) and is_record_key(kind.value))
        for kind in kinds
    )


def _known_pairs(e: "Emitter", mapping: Value) -> list[tuple[Value, Value]] | None:
    if mapping.is_const and isinstance(mapping.value, dict):
        return [(const(key), const(value)) for key, value in mapping.value.items()]
    if isinstance(mapping.kind, Node) and mapping.kind.is_record:
        keys = mapping.kind.root.form
        if keys is not None:
            return [(Value(key), _record_get(e, mapping, Value(key), NONE)) for key in keys]
    return None


def as_keywords(e: "Emitter", mapping: Value) -> dict[str, Value]:
    pairs = _known_pairs(e, mapping)
    if pairs is None:
        raise e.unsupported("unpacks with ** a dict whose keys vary", "Name each argument")
    return {key.value: value for key, value in pairs}


def display(e: "Emitter", written: Sequence[tuple[Value | None, Value]]) -> Value:
    """`{key: value, **other}`. The key of `other` is None."""
    pairs: list[tuple[Value | None, Value]] = []
    for key, value in written:
        known = _known_pairs(e, value) if key is None else None
        pairs += [(key, value)] if known is None else known
    if all(key is not None and key.is_const for key, _ in pairs):
        rows = make_tuple([make_tuple(pair) for pair in pairs])  # type: ignore[arg-type]
        if pairs and (folded := folding.fold(e, dict, [rows])) is not None:
            return folded
        if len(pairs) <= MAX_RECORD and all(_are_record_keys(key) for key, _ in pairs):  # type: ignore[arg-type]
            entries = {key.kind: value for key, value in pairs}  # type: ignore[union-attr]
            if not e.kinds.node_at(e.site, dict, tuple(entries)).hashed:
                return memory.new_record(e, entries)
    if any(key is not None and not _are_record_keys(key) for key, _ in pairs):
        e.kinds.make_hashed(e.kinds.node_at(e.site, dict))
    made = memory.new_instance(e, dict, ())
    calls.call_method(e, made, "__init__")
    for index, (key, value) in enumerate(pairs):
        with e.at(index):
            if key is None:
                calls.call_method(e, made, "update", [value])
            else:
                operators.call_special(e, "__setitem__", made, key, value)
    return made


def is_record(mapping: Object, key: Object = "", needs_keys: bool = False) -> bool:
    """Whether it is a record, and can stay one for this key, or for a use of all its keys."""
    return False


@primitive(is_record, split=False)
def _is_record(
    e: "Emitter", mapping: Value, key: Value = const(""), needs_keys: Value = NONE
) -> Value:
    node = mapping.kind.root
    if node.is_record and (not _are_record_keys(key) or (needs_keys.value and node.form is None)):
        e.kinds.make_hashed(node)
    return const(node.is_record)


def record_keys(record: Object) -> Object:
    """A tuple of them."""


@primitive(record_keys)
def _record_keys(e: "Emitter", record: Value) -> Value:
    return const(tuple(key.value for key in record.kind.root.form))


def record_get(record: Object, key: Object, default: Object = None) -> Object:
    """As `dict.get`, or without a default as `[]`."""


def _for_each_key(e: "Emitter", key: Value, emit: Object) -> Value:
    def on_one(case: Value) -> Value:
        if isinstance(case.kind, Opaque):
            raise e.needs(case.kind)
        return emit(case.kind)

    return unions.split(e, [key], on_one)


@primitive(record_get, split=False)
def _record_get(e: "Emitter", record: Value, key: Value, default: Value = UNSET) -> Value:
    def absent() -> Value:
        return e.throw(KeyError) if default == UNSET else default

    return _for_each_key(
        e, key, lambda slot: unions.when_set(e, memory.load(e, record, slot), absent)
    )


def record_has(record: Object, key: Object) -> Object:
    """As `in`."""


@primitive(record_has, split=False)
def _record_has(e: "Emitter", record: Value, key: Value) -> Value:
    return _for_each_key(e, key, lambda slot: unions.is_set(e, memory.load(e, record, slot)))


def record_set(record: Object, key: Object, value: Object = None) -> None:
    """Assign a key, or without a value delete it."""


@primitive(record_set, split=False)
def _record_set(e: "Emitter", record: Value, key: Value, value: Value = UNSET) -> Value:
    def store(slot: Const) -> Value:
        node = record.kind.root
        if value == UNSET or slot not in (node.form or ()):
            e.kinds.allow_form(node, None)
        memory.store(e, record, slot, value)
        return NONE

    return _for_each_key(e, key, store)
