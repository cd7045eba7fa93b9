"""Copies live Python objects into an image of the heap, in the layouts that the code expects."""

import functools
import math
import operator
import struct
from collections.abc import Callable, Hashable

import numpy as np

from neatgym.compiler.translator import objects
from neatgym.compiler.translator.images import Image, Misfit, Writer, item_format
from neatgym.compiler.translator.inference import Inference
from neatgym.compiler.translator.kinds import (
    CODE_OF_DTYPE,
    DOUBLE,
    ITEM,
    NEVER,
    SEQUENCES,
    Array,
    Const,
    Kind,
    Missing,
    Node,
    Number,
    Object,
    Opaque,
    Tuple,
    Union,
    members,
    number_kind,
    parts_of,
)
from neatgym.compiler.translator.layout import RAW, SEQUENCE, layout_of
from neatgym.compiler.translator.numbers import fits_payload
from neatgym.compiler.translator.objects import read_slot
from neatgym.compiler.translator.registry import STAND_INS, WHEN_VARYING
from neatgym.native.heap import WORD, fix_in_place

_COMPARED_BYTES = 1024  # a constant up to this size is compared after every reset
_INSIDE_BYTES = 512  # a larger array that the code only reads stays outside the image
# Appends the words of a value to a list, and whatever they point at to the image.
Encoder = Callable[[Object, "Writer", list], None]


def _reader(key: Hashable) -> Callable[[Object], Object]:
    if isinstance(key, objects.External):
        return lambda root: key.read()
    if isinstance(key, str):
        return functools.partial(objects.attribute_of, name=key)
    return functools.partial(read_slot, key=key)


def _signed(value: Object) -> int:
    return int(value) - (int(value) >> 63 > 0) * 2**64


class Packer:
    """Is used once the kinds are final. It keeps alive all that the episodes share."""

    def __init__(self, kinds: Inference) -> None:
        self._kinds = kinds
        self._shared: dict[int, tuple[int, Node]] = {}
        self._kept: list = []
        self._writers: dict[int, Callable[[Object, Writer], int]] = {}

    def pack(self, root: objects.Root, is_twin: bool) -> Image:
        """Its first block is the root. Raises Misfit."""
        writer = Writer(is_twin)
        try:
            self._place(root, self._kinds.root, writer)
        except (RecursionError, NotImplementedError, struct.error) as error:
            raise Misfit(f"its state cannot be copied ({error})") from None
        return writer.image()

    def shared(self, value: Object, node: Node) -> int:
        """The address of the one copy of a constant."""
        if id(value) not in self._shared:
            writer, address = self._apart(value, node)
            self._kept += [writer, value]
            for key, (offset, own) in writer.placed.items():
                self._shared[key] = address + offset - 1, own
        return self._shared[id(value)][0]

    def shared_array(self, array: np.ndarray) -> int:
        self._kept.append(array)
        return array.ctypes.data

    def _apart(self, value: Object, node: Node) -> tuple[Writer, int]:
        """An image of its own, outside any heap, and the address of that."""
        writer = Writer()
        self._writer_for(node.root)(value, writer)
        words = writer.image().words
        fix_in_place(words, words.ctypes.data)
        return writer, words.ctypes.data

    def _place(self, value: Object, node: Node, writer: Writer) -> int:
        known = writer.placed.get(id(value)) or self._shared.get(id(value))
        if known is not None and known[1] == node:
            return known[0]
        if known is not None and (node.root.mutated or known[1].root.mutated):
            raise Misfit("is the same object as another")
        node = node.root
        if node.mutated and id(value) in self._kinds.samples.outside:
            if not node.shared:
                raise Misfit("is an object that outlives the episode")
            other, address = self._apart(value, node)
            writer.kept.append(other)
            return address + WORD
        return self._writer_for(node)(value, writer)

    def _writer_for(self, node: Node) -> Callable[[Object, Writer], int]:
        if id(node) not in self._writers:
            make = self._sequence_writer if node.cls in SEQUENCES else self._instance_writer
            self._writers[id(node)] = make(node)
        return self._writers[id(node)]

    def _instance_writer(self, node: Node) -> Callable[[Object, Writer], int]:
        layout = layout_of(node)
        kinds = {key: node.slots[key] for key in layout.offsets}
        form, order = item_format([kind for kind in kinds.values() if kind is not NEVER], layout)
        slots = [(key, _reader(key), self._encoder(kind)) for key, kind in kinds.items()]
        # Most slots are attributes that hold the very constant that they always hold.
        fixed = {
            key: kind.value
            for key, kind in kinds.items()
            if isinstance(key, str)
            and isinstance(kind, Const)
            and kind.value is not Missing.UNSET
            and not self._is_compared(kind)
        }
        defaults = [objects.class_default(node.cls, name) for name in fixed]
        varying = [slot for slot in slots if slot[0] not in fixed]
        has_form = node.is_record and node.form is not None
        keys = [key.value for key in node.form] if has_form else None
        convert = None if node.is_record or node.cls not in STAND_INS else STAND_INS[node.cls].of  # type: ignore[attr-defined]

        def write(value: Object, writer: Writer) -> int:
            if type(value) is not node.cls and objects.heap_class(value) is not node.cls:
                raise Misfit(f"is a {type(value).__name__}")
            if keys is not None and list(value) != keys:
                raise Misfit("has other keys")
            offset = writer.reserve(layout, layout.stride)
            writer.placed[id(value)] = offset + 1, node
            holder = convert(value) if convert else value
            writer.seen.append(holder)
            found = map(getattr(holder, "__dict__", {}).get, fixed, defaults)
            words: list = []
            for key, read, encode in (
                varying if all(map(operator.is_, found, fixed.values())) else slots
            ):
                try:
                    encode(read(holder), writer, words)
                except Misfit as error:
                    raise error.within(key) from None
            form.pack_into(writer.content, offset, *order(words))
            return offset + 1

        return write

    def _sequence_writer(self, node: Node) -> Callable[[Object, Writer], int]:
        layout = layout_of(node)
        kind = node.slots[ITEM] if ITEM in layout.offsets else None
        encode = kind and self._encoder(kind)
        form, order = item_format([] if kind in (None, NEVER) else [kind], layout)
        is_plain = isinstance(kind, Number) and kind.cls in (int, float, np.int64, np.float64)

        def write(value: Object, writer: Writer) -> int:
            if not issubclass(type(value), node.cls) or node.form not in (None, len(value)):
                raise Misfit(f"is a {type(value).__name__} of another length or class")
            offset = writer.reserve(SEQUENCE, SEQUENCE.stride)
            writer.placed[id(value)] = offset + 1, node
            at = writer.reserve(layout, len(value) * layout.stride)
            struct.pack_into("3q", writer.content, offset, at + 1, len(value), len(value))
            if is_plain and set(map(type, value)) <= {kind.cls}:  # type: ignore[union-attr]
                struct.pack_into(f"{len(value)}{form.format[1:]}", writer.content, at, *value)
                return offset + 1
            for index, item in enumerate(value if encode else ()):
                words: list = []
                encode(item, writer, words)  # type: ignore[misc]
                form.pack_into(writer.content, at + index * form.size, *order(words))
            return offset + 1

        return write

    def _encoder(self, kind: Kind) -> Encoder:
        makers: dict[type, Callable] = {
            Const: self._constant,
            Number: _number,
            Tuple: self._tuple,
            Array: self._array,
            Union: self._union,
            Opaque: lambda kind: lambda value, writer, words: None,
            Node: lambda kind: (
                lambda value, writer, words: words.append(self._place(value, kind, writer))
            ),
        }
        return makers[type(kind)](kind)

    def _is_compared(self, kind: Const) -> bool:
        """Small containers are looked into after every reset, and others only while watching."""
        size, _ = self._kinds.samples.digests.get(id(kind.value), (math.inf, 0))
        return size <= _COMPARED_BYTES and kind.cls in (list, dict, set, np.ndarray)

    def _constant(self, kind: Const) -> Encoder:
        held = kind.value
        expected = self._kinds.samples.digests.get(id(held))
        is_compared = self._is_compared(kind)

        def encode(value: Object, writer: Writer, words: list) -> None:
            if writer.is_twin:
                return
            is_same = value is held or self._kinds.samples.is_same(kind, value)
            if not is_same or (is_compared and objects.digest(value) != expected):
                raise Misfit("has changed")

        return encode

    def _tuple(self, kind: Tuple) -> Encoder:
        encoders = [self._encoder(item) for item in kind.items]

        def encode(value: Object, writer: Writer, words: list) -> None:
            parts = value if type(value) is tuple else parts_of(value)
            if type(value) is not kind.cls or len(parts) != len(encoders):  # type: ignore[arg-type]
                raise Misfit(f"is a {type(value).__name__} of another length or class")
            for part, encode_part in zip(parts, encoders):  # type: ignore[arg-type]
                encode_part(part, writer, words)

        return encode

    def _union(self, kind: Union) -> Encoder:
        start = 2 if kind.numbers else 1
        tags = {number: self._kinds.tag(number) for number in kind.numbers}
        as_payload = float if kind.numbers and kind.words[1] is DOUBLE else _signed
        cases: dict[Hashable, tuple[int, int, Encoder]] = {}
        for member in kind.others:
            case = self._kinds.tag(member), start, self._encoder(member)
            cases[Opaque if isinstance(member, Opaque) else member.key] = case
            start += len(member.words)
        twins = [member for member in kind.others if isinstance(member, Const)]

        def case_of(value: Object) -> tuple[int, int, Encoder]:
            if type(value) is np.ndarray:
                keys: list = [(value.dtype, value.ndim)]
            elif (parts := parts_of(value)) is not None:
                keys = [(type(value), len(parts)), type(value)]
            else:
                cls = type(value) if type(value) in WHEN_VARYING else objects.heap_class(value)
                keys = [cls, Const(value).key]
            found = next((cases[key] for key in keys if key in cases), None)
            found = found or next(
                (cases[t.key] for t in twins if self._kinds.samples.is_same(t, value)), None
            )
            if not (found := found or cases.get(Opaque)):
                raise Misfit(f"is a {type(value).__name__} that was not seen before")
            return found

        def encode(value: Object, writer: Writer, words: list) -> None:
            own: list = [0] * start
            if (number := number_kind(value)) in tags:
                own[:2] = tags[number], as_payload(value)  # type: ignore[index, list-item]
                if as_payload is float and not number.is_float and not fits_payload(int(value)):  # type: ignore[union-attr]
                    raise Misfit("is too large")
            else:
                own[0], at, encode_member = case_of(value)
                part: list = []
                encode_member(value, writer, part)
                own[at : at + len(part)] = part
            words += own

        return encode

    def _array(self, kind: Array) -> Encoder:
        buffer = kind.buffer.root
        unknown = [axis for axis, size in enumerate(kind.shape) if size is None]

        is_text = kind.dtype in CODE_OF_DTYPE
        known = (
            {each.value for each in members(self._kinds.characters(kind.dtype))}
            if is_text
            else set()
        )

        def encode(value: Object, writer: Writer, words: list) -> None:
            if type(value) is not np.ndarray or (value.dtype, value.ndim) != kind.key:
                raise Misfit("is not an array of the same dtype and axes")
            if value.shape != kind.shape and any(
                k not in (None, n) for k, n in zip(kind.shape, value.shape)
            ):
                raise Misfit("has another shape")
            if is_text and not known.issuperset(value.ravel().tolist()):
                raise Misfit("holds a character that was not seen before")
            whole = objects.owner(value)
            if writer.placed.get(id(whole), (0, buffer))[1] != buffer:
                raise Misfit("shares its memory with another array")
            if not buffer.mutated and not (whole is value and value.flags.c_contiguous):
                whole = value = value.copy()
            if not whole.flags.forc or (kind.contiguous and not value.flags.c_contiguous):
                raise Misfit("has another layout")
            offset = (
                0 if whole is value else (value.ctypes.data - whole.ctypes.data) // value.itemsize
            )
            words += self._array_block(whole, buffer, writer), offset
            words += [value.shape[axis] for axis in unknown]
            words += () if kind.contiguous else [step // value.itemsize for step in value.strides]

        return encode

    def _array_block(self, whole: np.ndarray, buffer: Node, writer: Writer) -> int:
        if id(whole) in writer.placed:
            return writer.placed[id(whole)][0]
        is_outside = buffer.mutated and id(whole) in self._kinds.samples.outside
        if is_outside and not buffer.shared:
            raise Misfit("is an array that outlives the episode")
        writer.seen.append(whole)
        if is_outside or (whole.nbytes > _INSIDE_BYTES and not buffer.mutated):
            writer.kept.append(copy := whole.copy("K"))
            return copy.ctypes.data
        offset = writer.reserve(RAW, -(-whole.nbytes // WORD))
        writer.content[offset : offset + whole.nbytes] = whole.tobytes("A")
        writer.placed[id(whole)] = offset + 1, buffer
        return offset + 1


def _number(kind: Number) -> Encoder:
    convert = float if kind.is_float else _signed if kind.cls is np.uint64 else int

    def encode(value: Object, writer: Writer, words: list) -> None:
        if (type(value) is not kind.cls or kind.cls is int) and number_kind(value) is not kind:
            raise Misfit(f"is a {type(value).__name__}, not a {kind.cls.__name__}")
        words.append(convert(value))

    return encode
