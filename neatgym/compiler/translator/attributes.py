"""Reads and assigns attributes as Python does: descriptors, instances, classes and modules."""

import enum
import functools
import inspect
import types
from collections.abc import Callable
from typing import TYPE_CHECKING

from neatgym.common.introspection import package_of
from neatgym.compiler.translator import calls, folding, frames, memory, objects, unions
from neatgym.compiler.translator.kinds import (
    NEVER,
    UNSET,
    Missing,
    Node,
    Object,
    Opaque,
    Tuple,
    Union,
    Value,
    const,
    items_of,
    make_tuple,
)
from neatgym.compiler.translator.objects import class_default
from neatgym.compiler.translator.registry import (
    STAND_INS,
    WHEN_VARYING,
    class_attribute,
    replacement_for,
)
from neatgym.compiler.translator.stops import GENERAL_ADVICE, OUTSIDE_ADVICE

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

_FIELDS = {slice: ("start", "stop", "step"), range: ("start", "stop", "step")}
# Objects of these packages do not change by themselves, so their attributes are constants.
_STILL = ("builtins", "numpy", "pandas", "datetime", "decimal", "fractions", "dataclasses")


def get(e: "Emitter", holder: Value, name: str, default: Value | None = None) -> Value:
    """`default` is as in `getattr`."""

    def missing() -> Value:
        return e.throw(AttributeError) if default is None else default

    if isinstance(holder.kind, Union):
        return unions.split(e, [holder], lambda case: get(e, case, name, default), numbers=True)
    if isinstance(holder.kind, Opaque):
        return holder
    if holder.kind.cls is super:
        after, receiver = items_of(holder)
        cls = receiver.value if issubclass(receiver.kind.cls, type) else receiver.kind.cls
        found = class_attribute(STAND_INS.get(cls) or cls, name, after.value)
        return _bound(e, receiver, found[0], name) if found else missing()
    if name == "__class__":
        return const(holder.kind.cls)
    if holder.is_const and isinstance(holder.value, type | types.ModuleType):
        value = _of_namespace(e, holder.value, name)
        return unions.when_set(e, value, missing)
    if holder.is_const and objects.is_per_episode(holder.value):
        holder = unions.opened(e, holder)
    cls = holder.kind.cls
    if isinstance(holder.kind, Node) and cls not in (list, tuple):
        return _of_instance(e, holder, name, missing, default is not None)
    if holder.is_const and objects.is_plain_class(cls):
        return _of_instance(e, holder, name, missing, default is not None)
    fields: tuple = _FIELDS[cls] if cls in _FIELDS else getattr(cls, "_fields", ())
    if isinstance(holder.kind, Tuple) and name in fields:
        return items_of(holder)[fields.index(name)]
    found = class_attribute(cls, name)
    stand_in = object if cls in WHEN_VARYING else STAND_INS.get(cls, object)
    if holder.is_const and not found and class_attribute(stand_in, name):
        return get(e, unions.opened(e, holder), name, default)
    if holder.is_const and name in getattr(holder.value, "__dict__", ()):
        found = None
    if found is not None:
        return _bound(e, holder, found[0], name)
    if holder.is_const and (hasattr(holder.value, name) or name in _stand_in_names(cls)):
        return _of_foreign(e, holder, name)
    return missing()


def _of_namespace(e: "Emitter", holder: Object, name: str) -> Value:
    def read() -> Object:
        return getattr(holder, name, Missing.UNSET)

    module = holder.__name__ if isinstance(holder, types.ModuleType) else holder.__module__
    is_fixed = package_of(module) in (*objects.FOREIGN_PACKAGES, "math", "sys", "collections")
    if is_fixed or isinstance(holder, enum.EnumType) or inspect.isroutine(read()):
        return const(read())
    return frames.external(e, (id(holder), name), read)


def _of_foreign(e: "Emitter", holder: Value, name: str) -> Value:
    """An attribute of a constant whose code is not translated."""
    cls = holder.kind.cls
    if cls in STAND_INS and cls not in WHEN_VARYING:
        return get(e, unions.opened(e, holder), name)
    if package_of(cls.__module__) in _STILL or issubclass(cls, enum.Enum | tuple | dict):
        return const(folding.evaluate(e, getattr, [holder, const(name)], {}))
    return Value(Opaque(e.stop(f"reads {cls.__name__}.{name}", GENERAL_ADVICE)))


def _bound(e: "Emitter", receiver: Value, member: Object, name: str) -> Value:
    """What a class's attribute gives through an instance."""
    cls = receiver.kind.cls
    if isinstance(member, staticmethod):
        return const(member.__func__)
    if isinstance(member, classmethod):
        owner = receiver if issubclass(cls, type) else const(cls)
        return make_tuple([const(member.__func__), owner], types.MethodType)
    if not hasattr(type(member), "__get__"):
        return const(member)
    if callable(member):
        return make_tuple([const(member), receiver], types.MethodType)
    getter = member.fget if isinstance(member, property) else None
    is_own = inspect.isfunction(getter) and not calls.functions.is_foreign(getter)
    with e.at(name):
        if is_own and not replacement_for(member):
            return calls.call(e, const(getter), [receiver])
        if receiver.is_const and not objects.is_plain_class(cls):
            is_shimmed = replacement_for(member) and package_of(cls.__module__) != "numpy"
            if not is_shimmed:
                return _of_foreign(e, receiver, name)
        if replacement_for(member):
            return calls.call(e, const(member), [receiver])
    if objects.is_plain_class(type(member)):
        return calls.call_method(e, const(member), "__get__", [receiver, const(cls)])
    return Value(Opaque(e.stop(f"reads {cls.__name__}.{name}", GENERAL_ADVICE)))


def _of_instance(
    e: "Emitter", holder: Value, name: str, missing: Callable[[], Value], may_lack: bool
) -> Value:
    cls = holder.kind.cls
    found = class_attribute(STAND_INS.get(cls, cls), name)
    member = found[0] if found else None
    is_slot = isinstance(member, types.MemberDescriptorType)
    if name == "__dict__":
        return calls.call_helper(e, vars, holder)
    if hasattr(type(member), "__set__") and not is_slot:
        return _bound(e, holder, member, name)

    def otherwise() -> Value:
        if isinstance(member, functools.cached_property):
            value = calls.call_helper(e, member.func, holder)
            store(e, holder, name, value)
            return value
        if found and not is_slot:
            return _bound(e, holder, member, name)
        if fallback := class_attribute(STAND_INS.get(cls, cls), "__getattr__"):
            return calls.call_helper(e, fallback[0], holder, const(name))
        return missing()

    if cls in STAND_INS and (original := class_attribute(cls, name)) and not found:
        is_data = not callable(original[0]) and name in _stand_in_names(cls)
        if not is_data:
            return _bound(e, holder, original[0], name)
    if holder.is_const:
        value = const(objects.attribute_of(holder.value, name))
        return unions.when_set(e, value, otherwise)
    node = holder.kind.root
    if (
        callable(member)
        and hasattr(type(member), "__get__")
        and name not in node.slots
        and not any(name in getattr(sample, "__dict__", ()) for sample in node.samples.values())
    ):
        return otherwise()
    is_lazy = may_lack or bool(e.handlers) or isinstance(member, functools.cached_property)
    if e.kinds.slot(node, name) is NEVER or (is_lazy and e.kinds.is_made_by_code(node)):
        default = const(class_default(cls, name))
        if default != UNSET or is_lazy or hasattr(cls, "__getattr__"):
            e.kinds.widen(node, name, default.kind)
    return unions.when_set(e, memory.load(e, holder, name), otherwise)


def _stand_in_names(cls: type) -> set[str]:
    """The attributes that a stand-in's own code assigns."""
    members = [
        member for base in STAND_INS.get(cls, object).__mro__ for member in vars(base).values()
    ]
    return {
        name
        for member in members
        if inspect.isfunction(member)
        for name in objects.stored_names(member.__code__)
    }


def assign(e: "Emitter", holder: Value, name: str, value: Value) -> None:
    def on_one(case: Value) -> None:
        cls = STAND_INS.get(case.kind.cls, case.kind.cls)
        custom = class_attribute(cls, "__setattr__")
        if custom and inspect.isfunction(custom[0]) and objects.is_plain_class(cls):
            calls.call_helper(e, custom[0], case, const(name), value)
        else:
            store(e, case, name, value)

    unions.split(e, [holder], on_one)


def store(e: "Emitter", holder: Value, name: str, value: Value) -> None:
    """As `object.__setattr__`."""
    if isinstance(holder.kind, Opaque):
        raise e.needs(holder.kind)
    if holder.is_const and isinstance(holder.value, type | types.ModuleType):
        raise e.unsupported(f"assigns {holder.value.__name__}.{name}", OUTSIDE_ADVICE)
    if holder.is_const and holder.value is None:
        e.throw(AttributeError)
    holder = unions.opened(e, holder)
    cls = holder.kind.cls
    if not isinstance(holder.kind, Node) or cls in (list, tuple):
        raise e.unsupported(f"assigns {cls.__name__}.{name}")
    member = (class_attribute(STAND_INS.get(cls, cls), name) or (None,))[0]
    if isinstance(member, property):
        if member.fset is None:
            e.throw(AttributeError)
        calls.call_helper(e, member.fset, holder, value)
    elif objects.is_plain_class(type(member)) and hasattr(member, "__set__"):
        calls.call_method(e, const(member), "__set__", [holder, value])
    else:
        memory.store(e, holder, name, value)
