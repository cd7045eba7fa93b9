"""Raw pointers for compiled code: `p[i]`, `p[i] = x` and `p + n`, for numbers and records.

A pointer is one machine word where an array is seven, and has no negative indices to test
for. Whoever calls a kernel keeps the arrays alive and large enough.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import DataModelManager
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from neatgym.native.aliases import (
    Builder,
    Context,
    Implementation,
    NumbaType,
    Signature,
    TypingContext,
    Value,
    Values,
)

# These two exist only inside compiled code, so Python has no class for them. A Record is an item
# of a structured array, with its fields as attributes. It refers to the array's own memory.
Pointer: TypeAlias = Any
Record: TypeAlias = Any


class PointerType(types.Type):
    """The numba type of a pointer to items of type `item`."""

    def __init__(self, item: NumbaType) -> None:
        self.item = item
        super().__init__(f"pointer({item})")


@register_model(PointerType)
class _PointerModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, kind: PointerType) -> None:
        super().__init__(manager, kind, manager.lookup(kind.item).get_data_type().as_pointer())


@type_callable(operator.getitem)
def _type_getitem(_: TypingContext) -> Callable:
    return lambda base, index: base.item if isinstance(base, PointerType) else None


@type_callable(operator.setitem)
def _type_setitem(_: TypingContext) -> Callable:
    return lambda base, index, value: types.none if isinstance(base, PointerType) else None


@type_callable(operator.add)
def _type_add(_: TypingContext) -> Callable:
    return lambda base, offset: base if isinstance(base, PointerType) else None


@lower_builtin(operator.add, PointerType, types.Integer)
def _address(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
    """The address of an item, where the first two arguments are a pointer and an index."""
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.gep(args[0], [index], inbounds=True)


@lower_builtin(operator.getitem, PointerType, types.Integer)
def _getitem(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
    pointer_type, _ = signature.args
    address = _address(context, builder, signature, args)
    return context.unpack_value(builder, pointer_type.item, address)


@lower_builtin(operator.setitem, PointerType, types.Integer, types.Any)
def _setitem(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
    pointer_type, _, value_type = signature.args
    _, _, value = args
    item = context.cast(builder, value, value_type, pointer_type.item)
    address = _address(context, builder, signature, args)
    context.pack_value(builder, pointer_type.item, item, address)
    return context.get_dummy_value()


@intrinsic
def pointer(_: TypingContext, array: types.Array) -> Implementation:
    """A pointer to the first item of a C-contiguous array."""
    if array.layout != "C":
        raise TypeError("pointer() needs a C-contiguous array")

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        return context.make_array(array)(context, builder, args[0]).data

    return PointerType(array.dtype)(array), build


@intrinsic
def viewed(_: TypingContext, address: PointerType, item: types.NumberClass) -> Implementation:
    """The same address as a pointer to another NumPy number type, like `ndarray.view`."""
    result = PointerType(item.instance_type)

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        return builder.bitcast(args[0], context.get_value_type(result))

    return result(address, item), build


@intrinsic
def fetch_add(_: TypingContext, counter: PointerType, amount: NumbaType) -> Implementation:
    """Atomically add to an int64 that threads share, and return what it held before."""

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        address, increment = args
        return builder.atomic_rmw("add", address, increment, "monotonic")

    return types.int64(counter, types.int64), build


@intrinsic
def at_address(_: TypingContext, address: NumbaType, item: types.NumberClass) -> Implementation:
    """An integer as a pointer to a NumPy number type."""
    result = PointerType(item.instance_type)

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        return builder.inttoptr(args[0], context.get_value_type(result))

    return result(types.int64, item), build


@intrinsic
def call_address(
    _: TypingContext, address: NumbaType, arguments: types.BaseTuple
) -> Implementation:
    """Call the C function at `address` with a tuple of pointers and int64. It returns an int64."""
    words = types.Tuple([types.unliteral(kind) for kind in arguments])

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        values = cgutils.unpack_tuple(builder, args[1])
        function_type = ir.FunctionType(ir.IntType(64), [value.type for value in values])
        return builder.call(builder.inttoptr(args[0], function_type.as_pointer()), values)

    return types.int64(types.int64, words), build
