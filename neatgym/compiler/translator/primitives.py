"""What shims can use besides ordinary Python. Each function is followed by what it emits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NoReturn

import numpy as np
from llvmlite import ir

from neatgym.compiler.translator import (
    arithmetic,
    arrays,
    comparisons,
    iteration,
    memory,
    numbers,
    sequences,
    unions,
)
from neatgym.compiler.translator.kinds import (
    INT,
    NONE,
    NUMBER,
    Object,
    Value,
    Word,
    const,
    is_number,
    make_tuple,
    number,
)
from neatgym.compiler.translator.registry import primitive
from neatgym.compiler.translator.stops import GENERAL_ADVICE
from neatgym.compiler.translator.views import add, as_value, packed_strides

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter


def unsupported(what: str, advice: str = GENERAL_ADVICE) -> NoReturn:
    """Refuse this path. `what` names the construct, and is printed after "uses"."""
    raise NotImplementedError(what)


@primitive(unsupported)
def _unsupported(e: "Emitter", what: Value, advice: Value = const(GENERAL_ADVICE)) -> Value:
    raise e.unsupported(f"uses {what.value}", advice.value.rstrip("."))


def require(holds: bool, otherwise: str) -> None:
    """Hand the episode back to Python unless this holds. `otherwise` follows "because"."""
    if not holds:
        raise ValueError(otherwise)


@primitive(require)
def _require(e: "Emitter", holds: Value, otherwise: Value) -> Value:
    e.check(unions.opened(e, holds).word, otherwise.value)
    return NONE


def is_constant(value: Object) -> bool:
    return False


primitive(is_constant, split=False)(lambda e, value: const(value.is_const))


def equal(first: Object, second: Object) -> bool:
    """As containers compare their items."""
    return first is second or bool(first == second)


primitive(equal, split=False)(lambda e, first, second: comparisons.equal(e, first, second))


def cast(value: Object, cls: type) -> Object:
    """A number as one of another class, as by `astype`."""
    return cls(np.array(value).astype(cls))


@primitive(cast)
def _cast(e: "Emitter", value: Value, cls: Value) -> Value:
    return number(cls.value, numbers.converted(e, value, NUMBER[cls.value]))


def advanced_get(array: np.ndarray, key: tuple) -> Object:
    """Indexing with arrays or lists. The library has its shim."""
    return array[key]


def advanced_set(array: np.ndarray, key: tuple, value: Object) -> None:
    """As `advanced_get`."""
    array[key] = value


for _placeholder in (advanced_get, advanced_set):
    primitive(_placeholder)(lambda e, *_: _unsupported(e, const("an array as an index")))


def get_from_objects(array: np.ndarray, key: Object) -> Object:
    """Indexing a constant array of strings or objects, as nested lists."""
    part = array.tolist()
    for index in key if isinstance(key, tuple) else (key,):
        if isinstance(index, slice):
            unsupported("a slice of an array of strings")
        part = part[index]
    return part


def call_c(function: str | int, result: Object, *arguments: Object) -> Object:
    """Call a pure C function, by its name in the C library or by its address.

    `result` is a class of number, or None. An array is passed as a pointer to its first element.
    """
    raise NotImplementedError


def call_c_with_effects(function: str | int, result: Object, *arguments: Object) -> Object:
    """As `call_c`, for a function that writes to memory."""
    raise NotImplementedError


def _first_element(e: "Emitter", array: Value, is_written: bool) -> Word:
    view = arrays.view_of(e, array)
    if is_written:
        memory.prepare_write(e, view.kind.buffer, view.block)
    return view.address([])


def _emit_c_call(
    e: "Emitter", is_pure: bool, function: Value, result: Value, *given: Value
) -> Value:
    def emit(*values: Value) -> Value:
        words = [
            unions.opened(e, value).word
            if is_number(value.kind)
            else _first_element(e, value, not is_pure)
            for value in values
        ]
        returned = ir.VoidType() if result == NONE else NUMBER[result.value].words[0]
        types = [word.type for word in words]
        if isinstance(function.value, str):
            reads = not all(is_number(value.kind) for value in values)
            flags = arithmetic.PURE if is_pure and not reads else ()
            callee = e.declared(function.value, returned, types, *flags)
        else:
            address = e.link(("C", function.value), lambda: function.value)
            callee = arithmetic.as_function(e, address, ir.FunctionType(returned, types))
        word = e.builder.call(callee, words)
        return NONE if result == NONE else number(result.value, word)

    return unions.split(e, given, emit, numbers=True)


primitive(call_c)(lambda e, *given: _emit_c_call(e, True, *given))
primitive(call_c_with_effects)(lambda e, *given: _emit_c_call(e, False, *given))


def data_address(array: np.ndarray) -> np.uint64:
    """It holds until the step ends. The array counts as written."""
    return np.uint64(array.ctypes.data)


@primitive(data_address)
def _data_address(e: "Emitter", array: Value) -> Value:
    return number(np.uint64, e.builder.ptrtoint(_first_element(e, array, is_written=True), INT))


def linked(address: int | np.uint64) -> np.uint64:
    """A constant address as a number. Written into the code, it would defeat the cache."""
    return np.uint64(address)


@primitive(linked)
def _linked(e: "Emitter", address: Value) -> Value:
    if not address.is_const:
        return number(np.uint64, numbers.converted(e, address, NUMBER[np.uint64]))
    return number(np.uint64, e.link(("C", address.value), lambda: address.value, INT))


def bits_of(value: float) -> int:
    return int(np.float64(value).view(np.int64))


@primitive(bits_of)
def _bits_of(e: "Emitter", value: Value) -> Value:
    return number(int, e.builder.bitcast(numbers.converted(e, value, NUMBER[float]), INT))


def multiply_high(first: np.uint64, second: np.uint64) -> np.uint64:
    return np.uint64(int(first) * int(second) >> 64)


@primitive(multiply_high)
def _multiply_high(e: "Emitter", *factors: Value) -> Value:
    words = [numbers.converted(e, factor, NUMBER[np.uint64]) for factor in factors]
    return number(np.uint64, arithmetic.high_product(e, *words))


def fused_multiply_add(first: Object, second: Object, addend: Object) -> Object:
    """`first * second + addend`, rounded once, in the class of `addend`."""
    raise NotImplementedError


@primitive(fused_multiply_add)
def _fused_multiply_add(e: "Emitter", first: Value, second: Value, addend: Value) -> Value:
    def emit(case: Value) -> Value:
        (kind,) = numbers.kinds_of(case.kind)
        words = [numbers.converted(e, value, kind) for value in (first, second, case)]
        return Value(kind, (arithmetic.intrinsic(e, "fma", *words),))

    return unions.split(e, [addend], emit, numbers=True)


def strided(
    array: np.ndarray, shape: Sequence[int], strides: Sequence[int] | None = None, offset: int = 0
) -> np.ndarray:
    """An unchecked view. Strides and offset count elements; without strides it is contiguous."""
    raise NotImplementedError


@primitive(strided)
def _strided(
    e: "Emitter", array: Value, shape: Value, strides: Value = NONE, offset: Value = const(0)
) -> Value:
    def indices(values: Value) -> list:
        return [sequences.as_index(e, item) for item in iteration.known_items(e, values)]

    view = arrays.view_of(e, array)
    sizes = indices(shape)
    steps = packed_strides(e, sizes) if strides == NONE else indices(strides)
    start = add(e, view.offset, sequences.as_index(e, offset))
    return replace(view, offset=start, shape=sizes, strides=steps).as_value(strides == NONE)


def item_strides(array: np.ndarray) -> tuple[int, ...]:
    return tuple(stride // array.itemsize for stride in array.strides)


@primitive(item_strides)
def _item_strides(e: "Emitter", array: Value) -> Value:
    return make_tuple([as_value(stride) for stride in arrays.view_of(e, array).strides])


def is_contiguous(array: np.ndarray) -> bool:
    """Whether it is known to be."""
    return array.flags.c_contiguous


primitive(is_contiguous)(lambda e, array: const(arrays.view_of(e, array).kind.contiguous))
