"""Raw pointers for compiled code: `p[i]`, `p[i] = x` and `p + n`, for numbers and records.

A pointer is one machine word where an array is seven, and has no negative indices to test
for. Whoever calls a kernel keeps the arrays alive and large enough.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Pointer: TypeAlias = Any


class PointerType(types.Type):
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"pointer({item})")


@register_model(PointerType)
class _PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: PointerType) -> None:
        super().__init__(manager, kind, manager.lookup(kind.item).get_data_type().as_pointer())


@type_callable(operator.getitem)
def _type_get(_: Any) -> Callable:
    return lambda p, i: p.item if isinstance(p, PointerType) else None


@type_callable(operator.setitem)
def _type_set(_: Any) -> Callable:
    return lambda p, i, value: types.none if isinstance(p, PointerType) else None


@type_callable(operator.add)
def _type_add(_: Any) -> Callable:
    return lambda p, n: p if isinstance(p, PointerType) else None


@lower_builtin(operator.add, PointerType, types.Integer)
def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.gep(args[0], [index], inbounds=True)


@lower_builtin(operator.getitem, PointerType, types.Integer)
def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature, args)
    return context.unpack_value(builder, signature.args[0].item, address)


@lower_builtin(operator.setitem, PointerType, types.Integer, types.Any)
def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    item = signature.args[0].item
    value = context.cast(builder, args[2], signature.args[2], item)
    context.pack_value(builder, item, value, _address(context, builder, signature, args))
    return context.get_dummy_value()


@intrinsic
def pointer(_: Any, array: Any) -> tuple:
    """The first item of a C-contiguous array."""
    if array.layout != "C":
        raise TypeError("pointer() needs a C-contiguous array")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return PointerType(array.dtype)(array), build


@intrinsic
def viewed(_: Any, address: Any, item: Any) -> tuple:
    """The same address, read as another NumPy number type."""
    result = PointerType(item.instance_type)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(result))

    return result(address, item), build


@intrinsic
def fetch_add(_: Any, counter: Any, amount: Any) -> tuple:
    """Add to an int64 that threads share, and return what it held before."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", args[0], args[1], "monotonic")

    return types.int64(counter, types.int64), build
