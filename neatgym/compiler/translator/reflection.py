"""The builtins that ask about classes and attributes, and those that convert numbers."""

import functools
import operator
from typing import TYPE_CHECKING

import numpy as np

from neatgym.compiler.translator import (
    arrays,
    attributes,
    memory,
    numbers,
    objects,
    operators,
    sequences,
    unions,
)
from neatgym.compiler.translator.kinds import (
    FALSE,
    NONE,
    NUMBER,
    UNSET,
    Node,
    Object,
    Opaque,
    Value,
    const,
    is_number,
    make_tuple,
    members,
)
from neatgym.compiler.translator.registry import ORIGINALS, primitive
from neatgym.compiler.translator.views import View, as_value, compare, product

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter


@primitive(isinstance, split=False)
def _isinstance(e: "Emitter", value: Value, classes: Value) -> Value:
    def on_one(case: Value) -> Value:
        wanted = (
            case.value
            if isinstance(case.value, tuple)
            else getattr(case.value, "__args__", (case.value,))
        )
        wanted = tuple(ORIGINALS.get(cls, cls) if isinstance(cls, type) else cls for cls in wanted)
        chosen = [kind for kind in members(value.kind) if issubclass(kind.cls, wanted)]
        return operators.as_bool(unions.is_any_of(e, value, chosen))

    if any(isinstance(kind, Opaque) for kind in members(value.kind)):
        return unions.split(e, [value], lambda case: _isinstance(e, unions.known(e, case), classes))
    return unions.split(e, [classes], on_one)


@primitive(type)
def _type(e: "Emitter", value: Value) -> Value:
    return unions.split(e, [value], lambda case: const(case.kind.cls), numbers=True)


@primitive(callable)
def _callable(e: "Emitter", value: Value) -> Value:
    return const(any("__call__" in vars(base) for base in value.kind.cls.__mro__))


@primitive(super)
def _super(e: "Emitter", cls: Value, receiver: Value) -> Value:
    return make_tuple([cls, receiver], super)


def _by_name(e: "Emitter", name: Value, emit: Object) -> Value:
    def on_one(case: Value) -> Value:
        if isinstance(case.kind, Opaque):
            raise e.needs(case.kind)
        return emit(case.value) if case.kind.cls is str else e.throw(TypeError)

    return unions.split(e, [name], on_one)


@primitive(getattr, split=False)
def _getattr(e: "Emitter", holder: Value, name: Value, default: Value | None = None) -> Value:
    return _by_name(e, name, lambda text: attributes.get(e, holder, text, default))


@primitive(hasattr)
def _hasattr(e: "Emitter", holder: Value, name: Value) -> Value:
    return unions.is_set(e, _getattr(e, holder, name, UNSET))


def has_own(instance: Object, name: str) -> bool:
    return name in vars(instance)


@primitive(has_own)
def _has_own(e: "Emitter", instance: Value, name: Value) -> Value:
    def is_set(text: str) -> Value:
        if instance.is_const:
            return const(has_own(instance.value, text))
        if objects.class_default(instance.kind.cls, text) is not UNSET.value:
            raise e.unsupported(f"looks for {text} in __dict__, though its class has one")
        if e.kinds.is_made_by_code(instance.kind):
            e.kinds.widen(instance.kind, text, UNSET.kind)
        return unions.is_set(e, memory.load(e, instance, text))

    return _by_name(e, name, is_set)


@primitive(setattr, split=False)
def _setattr(e: "Emitter", holder: Value, name: Value, value: Value) -> Value:
    return _by_name(e, name, lambda text: attributes.assign(e, holder, text, value))


@primitive(object.__setattr__, split=False)
def _store(e: "Emitter", holder: Value, name: Value, value: Value) -> Value:
    return _by_name(e, name, lambda text: attributes.store(e, holder, text, value))


primitive(int.real, float.real)(lambda e, value: value)
primitive(object.__init__)(lambda e, instance: NONE)
primitive(len)(lambda e, value: operators.call_special(e, "__len__", value))
primitive(abs)(lambda e, value: operators.unary(e, operator.abs, value))
primitive(operator.index)(lambda e, value: as_value(sequences.as_index(e, value)))
primitive(bool, split=False)(lambda e, value=FALSE: operators.as_bool(operators.truth(e, value)))


def blank_copy(instance: Object) -> Object:
    """A new instance of the same class, with the names of the attributes that the code uses."""


@primitive(blank_copy)
def _blank_copy(e: "Emitter", instance: Value) -> Value:
    instance = unions.opened(e, instance)
    if not isinstance(instance.kind, Node):
        raise e.unsupported(f"copies a {instance.kind.cls.__name__}")
    node = e.kinds.unify(instance.kind, e.kinds.node_at(e.site, instance.kind.cls))
    made = memory.new_instance(e, node.cls)
    names = tuple(name for name in node.slots if name in node.read)
    for name in names:
        memory.store(e, made, name, memory.load(e, instance, name), is_new=True)
    return make_tuple([made, const(names)])


def _only_element(e: "Emitter", array: Value) -> Value:
    view = arrays.view_of(e, array)
    e.check(compare(e, product(e, view.shape), "==", 1), TypeError)
    return view.load([])


@primitive(np.ndarray.__bool__)
def _array_truth(e: "Emitter", array: Value) -> Value:
    return operators.as_bool(operators.truth(e, _only_element(e, array)))


def _convert(cls: type, e: "Emitter", value: Value) -> Value:
    """`int(x)`, `float(x)`, `np.float32(x)` and the like."""
    kind = NUMBER[cls]
    value = operators.plain_number(value)
    if is_number(value.kind):
        return Value(kind, (numbers.converted(e, value, kind, checked=True),))
    if cls not in (int, float):
        return unions.split(
            e,
            [arrays.as_array(e, value, kind.dtype)],
            lambda array: array if array.kind.shape else View.of(e, array).load([]),
        )
    if value.kind.cls is np.ndarray:
        if arrays.view_of(e, value).shape and not _CONVERTS_VECTORS:
            e.throw(TypeError)
        return _convert(cls, e, _only_element(e, value))
    return operators.call_special(e, f"__{cls.__name__}__", value)


_CONVERTS_VECTORS = np.lib.NumpyVersion(np.__version__) < "2.4.0"  # float(np.ones(1))
for _cls in NUMBER.keys() - {bool}:
    primitive(_cls)(functools.partial(_convert, _cls))
