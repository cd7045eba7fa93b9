"""NumPy's elementwise functions and the operators of arrays, with broadcasting.

Arithmetic and comparisons are instructions. Any other function calls NumPy's own inner loop on one
element, and so rounds exactly as it does in Python.
"""

import ctypes
import functools
import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from llvmlite import ir

from neatgym.compiler.translator import (
    arithmetic,
    arrays,
    calls,
    memory,
    numbers,
    operators,
    passes,
    unions,
)
from neatgym.compiler.translator.kinds import (
    CODE_OF_DTYPE,
    INT,
    NONE,
    NUMBER,
    NUMBER_OF_DTYPE,
    POINTER,
    Array,
    Number,
    Object,
    Value,
    Word,
    is_number,
)
from neatgym.compiler.translator.registry import primitive
from neatgym.compiler.translator.views import Index, View, choose, compare, each_index

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

_OF_OPERATOR: dict[Callable, np.ufunc] = {
    operator.add: np.add,
    operator.sub: np.subtract,
    operator.mul: np.multiply,
    operator.truediv: np.true_divide,
    operator.floordiv: np.floor_divide,
    operator.mod: np.remainder,
    operator.pow: np.power,
    operator.lshift: np.left_shift,
    operator.rshift: np.right_shift,
    operator.and_: np.bitwise_and,
    operator.or_: np.bitwise_or,
    operator.xor: np.bitwise_xor,
    operator.eq: np.equal,
    operator.ne: np.not_equal,
    operator.lt: np.less,
    operator.le: np.less_equal,
    operator.gt: np.greater,
    operator.ge: np.greater_equal,
    operator.neg: np.negative,
    operator.pos: np.positive,
    operator.abs: np.absolute,
    operator.invert: np.invert,
}
_OPERATOR_OF = {ufunc: function for function, ufunc in _OF_OPERATOR.items()}
_LOGICAL = {
    np.logical_and: "and_",
    np.logical_or: "or_",
    np.logical_xor: "xor",
    np.logical_not: "not_",
}
_INTRINSICS = {
    np.sqrt: "sqrt",
    np.floor: "floor",
    np.ceil: "ceil",
    np.trunc: "trunc",
    np.rint: "rint",
    np.fabs: "fabs",
}
_SPACING = 16  # words between the operands of an inner loop, which must not seem to overlap


def _instructions(e: "Emitter", ufunc: np.ufunc, kind: Number, *words: Word) -> Word | None:
    """None if it takes NumPy's own loop."""
    builder = e.builder
    function = _OPERATOR_OF.get(ufunc)
    first = words[0]
    relation = functools.partial(arithmetic.compare, e)
    if function in arithmetic.RELATIONS:
        return relation(function, kind, *words)
    if ufunc is np.square or (ufunc is np.power and getattr(words[1], "constant", None) == 2):
        return arithmetic.multiply(e, kind, False, first, first)
    if function is not None and not (ufunc is np.power and kind.is_float):
        return arithmetic.OPERATORS[function](e, kind, False, *words)
    if ufunc in _LOGICAL:
        bits = [numbers.cast(e, word, kind, NUMBER[bool]) for word in words]
        return getattr(builder, _LOGICAL[ufunc])(*bits)
    if ufunc in _INTRINSICS:
        return arithmetic.intrinsic(e, _INTRINSICS[ufunc], first) if kind.is_float else first
    if ufunc in (np.minimum, np.maximum):
        wins = relation(operator.lt if ufunc is np.minimum else operator.gt, kind, *words)
        is_nan = relation(operator.ne, kind, first, first)
        return builder.select(builder.or_(wins, is_nan), *words)
    if ufunc is np.isnan:
        return relation(operator.ne, kind, first, first)
    if ufunc in (np.isfinite, np.isinf) and kind.is_float:
        size = arithmetic.intrinsic(e, "fabs", first)
        return relation(
            operator.eq if ufunc is np.isinf else operator.lt, kind, size, first.type(np.inf)
        )
    return None


@functools.cache
def _inner_loop(ufunc: np.ufunc, dtypes: tuple[np.dtype, ...]) -> tuple[object, list[int]] | None:
    """Its capsule, and its address, context and data; None if it needs Python."""
    _, capsule = ufunc._resolve_dtypes_and_context(dtypes)  # type: ignore[attr-defined]
    ufunc._get_strided_loop(capsule)  # type: ignore[attr-defined]
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    info = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(
        capsule, b"numpy_1.24_ufunc_call_info"
    )
    addresses = (ctypes.c_size_t * 3).from_address(info)
    needs_python = ctypes.c_bool.from_address(info + ctypes.sizeof(addresses)).value
    return None if needs_python else (capsule, list(addresses))


def _loop_caller(e: "Emitter", kinds: Sequence[Number], repeated: Sequence[bool]) -> ir.Function:
    """A pure function that calls an inner loop once. `repeated` operands have stride 0."""
    name = "loop." + ".".join(f"{kind.dtype}{flag:d}" for kind, flag in zip(kinds, repeated))
    words = [kind.words[0] for kind in kinds]
    function = e.declared(name, words[-1], [POINTER] * 3 + words[:-1], *arithmetic.PURE, "noinline")
    if function.blocks:
        return function
    function.linkage = "internal"
    loop, context, data, *inputs = function.args
    with e.changed(builder=ir.IRBuilder(function.append_basic_block())):
        builder = e.builder
        cells = passes.on_stack(builder, _SPACING * (len(kinds) + 1))
        places = [memory.word_at(e, cells, _SPACING * (1 + index)) for index in range(len(kinds))]
        strides = [INT(0 if flag else kind.dtype.itemsize) for kind, flag in zip(kinds, repeated)]
        header = (*places, *strides, INT(1))
        memory.write(e, cells, Value(None, header), range(len(header)))
        for place, word in zip(places, inputs):
            memory.write(e, place, Value(None, (word,)), [0])
        signature = ir.FunctionType(ir.IntType(32), [POINTER] * 5)
        count, steps = (memory.word_at(e, cells, n * len(kinds)) for n in (2, 1))
        builder.call(
            arithmetic.as_function(e, loop, signature), [context, cells, count, steps, data]
        )
        builder.ret(memory.read(e, places[-1], kinds[-1], [0]).word)
    return function


def _element(
    e: "Emitter",
    ufunc: np.ufunc,
    kinds: list[Number],
    values: Sequence[Value],
    repeated: list[bool],
) -> Word:
    words = [numbers.converted(e, value, kind, checked=True) for value, kind in zip(values, kinds)]
    if (
        all(kind is kinds[0] for kind in kinds[:-1])
        and (word := _instructions(e, ufunc, kinds[0], *words)) is not None
    ):
        return word
    dtypes = tuple(kind.dtype for kind in kinds)
    loop = _inner_loop(ufunc, dtypes)
    if loop is None:
        raise e.unsupported(f"calls {ufunc.__name__}")
    links = [e.link((ufunc, dtypes, n), functools.partial(int, at)) for n, at in enumerate(loop[1])]
    return e.builder.call(_loop_caller(e, kinds, [*repeated, False]), [*links, *words])


@functools.lru_cache(None, typed=True)
def _resolved(ufunc: np.ufunc, *given: Object) -> tuple[np.dtype, ...] | None:
    try:
        return ufunc.resolve_dtypes((*given, None))
    except TypeError:
        return None


def _as_given(value: Value) -> list[object]:
    """What NumPy may see of it. Python's numbers are weak, and give way to the other operand."""
    if isinstance(value.kind, Array):
        return [value.kind.dtype]
    return [
        kind.cls if kind.cls in (int, float) else kind.dtype
        for kind in numbers.kinds_of(value.kind)
    ]


def _broadcast_shape(e: "Emitter", views: Sequence[View]) -> list[Index]:
    shape: list[Index] = []
    for sizes in itertools.zip_longest(*(view.shape[::-1] for view in views), fillvalue=1):
        known = [size for size in sizes if isinstance(size, int) and size != 1]
        unknown = [size for size in sizes if not isinstance(size, int)]
        size = (known or unknown or [1])[0]
        for other in () if known else unknown[1:]:
            size = choose(e, compare(e, size, "==", 1), other, size)
        shape.insert(0, size)
    return shape


def _apply(e: "Emitter", ufunc: np.ufunc, values: Sequence[Value], out: Value) -> Value:
    combinations = itertools.product(*map(_as_given, values))
    found = {_resolved(ufunc, *given) for given in combinations}
    if len(found) > 1:
        return unions.split(e, values, lambda *cases: _apply(e, ufunc, cases, out), numbers=True)
    (dtypes,) = found
    if dtypes is None:
        e.throw(TypeError)
    if not all(dtype in NUMBER_OF_DTYPE for dtype in dtypes):
        raise e.unsupported(f"calls {ufunc.__name__} for a result in {dtypes[-1]}")
    kinds = [NUMBER_OF_DTYPE[dtype] for dtype in dtypes]
    operands = [View.of(e, value) if isinstance(value.kind, Array) else value for value in values]
    repeated = [not getattr(operand, "shape", None) for operand in operands]
    if all(repeated) and out == NONE:
        scalars = [each.load([]) if isinstance(each, View) else each for each in operands]
        return Value(kinds[-1], (_element(e, ufunc, kinds, scalars, repeated),))
    if out == NONE:
        shape = _broadcast_shape(e, [each for each in operands if isinstance(each, View)])
        target = arrays.new_array(e, shape, dtypes[-1])
    else:
        target = arrays.view_of(e, out)
        if not np.can_cast(dtypes[-1], target.kind.dtype, "same_kind"):
            e.throw(TypeError)
        memory.prepare_write(e, target.kind.buffer, target.block)
    for index, (operand, value) in enumerate(zip(operands, values)):
        if isinstance(operand, View):
            if len(operand.shape) > len(target.shape):
                e.throw(ValueError)
            if out != NONE and operand.kind.buffer == target.kind.buffer and value != out:
                operand = arrays.copied(e, operand)
            operands[index] = operand.broadcast_to(target.shape)

    def one_element(at: list[Index]) -> None:
        scalars = [each.load(at) if isinstance(each, View) else each for each in operands]
        word = _element(e, ufunc, kinds, scalars, repeated)
        target.store(at, numbers.cast(e, word, kinds[-1], NUMBER_OF_DTYPE[target.kind.dtype]))

    each_index(e, target.shape, one_element)
    return target.as_value(contiguous=True) if out == NONE else out


def _store_where(out: Object, where: Object, result: Object) -> Object:
    if out is None:
        return result
    out[...] = np.where(where, result, out)
    return out


def call(
    e: "Emitter", ufunc: np.ufunc, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    out = keywords.get("out", arguments[ufunc.nin] if len(arguments) > ufunc.nin else NONE)
    if ufunc.nout != 1 or ufunc.signature or keywords.keys() - {"out", "dtype", "where"}:
        raise e.unsupported(f"calls {ufunc.__name__} with these arguments")
    if len(arguments) < ufunc.nin:
        e.throw(TypeError)
    if "where" in keywords:
        rest = {key: value for key, value in keywords.items() if key == "dtype"}
        result = call(e, ufunc, arguments[: ufunc.nin], rest)
        return calls.call_helper(e, _store_where, out, keywords["where"], result)
    dtype = arrays.as_dtype(e, keywords["dtype"]) if keywords.get("dtype", NONE) != NONE else None

    def prepared(target: Value, *cases: Value) -> Value:
        values = []
        for index, case in enumerate(map(operators.plain_number, cases)):
            with e.at(("operand", index)):
                is_ready = is_number(case.kind) and dtype is None
                values.append(case if is_ready else arrays.as_operand(e, case, dtype))
        return unions.split(
            e,
            values,
            lambda *ready: _apply(
                e, ufunc, ready, unions.opened(e, target) if target != NONE else NONE
            ),
        )

    return unions.split(e, [out, *arguments[: ufunc.nin]], prepared)


def operate(e: "Emitter", function: Callable, *operands: Value, out: Value = NONE) -> Value:
    if function in (operator.eq, operator.ne) and NONE in operands:
        raise e.unsupported("compares an array with None by ==", "Use `is`")
    first = unions.opened(e, operands[0]).kind if operands[0].kind.cls is np.ndarray else None
    if function in (operator.eq, operator.ne) and getattr(first, "dtype", None) in CODE_OF_DTYPE:
        operands = tuple(arrays.as_code(e, each, first.dtype, False) for each in operands)  # type: ignore[union-attr]
    return call(e, _OF_OPERATOR[function], operands, {"out": out})


def _register(function: Callable) -> None:
    name = function.__name__.strip("_")

    def plain(e: "Emitter", *operands: Value) -> Value:
        return operate(e, function, *operands)

    def mirrored(e: "Emitter", array: Value, other: Value) -> Value:
        return operate(e, function, other, array)

    def in_place(e: "Emitter", array: Value, other: Value) -> Value:
        return operate(e, function, array, other, out=array)

    forms: dict[str, Callable] = {name: plain, f"r{name}": mirrored, f"i{name}": in_place}
    for form, emit in forms.items():
        if method := vars(np.ndarray).get(f"__{form}__"):
            primitive(method)(emit)


for _function in _OF_OPERATOR:
    _register(_function)
