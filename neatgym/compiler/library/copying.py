"""The module `copy`, and the functions that copy dataclasses and named tuples."""

import collections
import copy
import dataclasses

import numpy as np

from neatgym.compiler.translator import objects
from neatgym.compiler.translator.kinds import Missing, Object
from neatgym.compiler.translator.reflection import blank_copy
from neatgym.compiler.translator.registry import STAND_INS, folded, shim

_CONTAINERS = (list, dict, set, collections.deque, np.ndarray)


@folded
def _has_attributes(cls: type) -> bool:
    return cls in STAND_INS or objects.is_plain_class(cls)


@folded
def _field_names(cls: type, for_constructor: bool = False) -> tuple[str, ...]:
    fields = dataclasses.fields(cls)
    return tuple(field.name for field in fields if field.init or not for_constructor)


@shim(copy.copy)
def _copy(value: Object) -> Object:
    if isinstance(value, _CONTAINERS):
        return value.copy()
    if not _has_attributes(type(value)):
        return value
    return value.__copy__() if hasattr(value, "__copy__") else blank_copy(value)[0]


@shim(copy.deepcopy)
def _deep_copy(value: Object) -> Object:
    """Unlike Python's, it copies an object twice if it meets it twice."""
    if isinstance(value, list):
        return [copy.deepcopy(item) for item in value]
    if type(value) is tuple:
        return tuple([copy.deepcopy(item) for item in value])
    if type(value) is dict:
        result = value.copy()
        for key, item in value.items():
            result[key] = copy.deepcopy(item)
        return result
    if isinstance(value, np.ndarray):
        return value.copy()
    if not _has_attributes(type(value)):
        return value
    made, names = blank_copy(value)
    for name in names:
        part = getattr(made, name, Missing.NOT_GIVEN)
        if part is not Missing.NOT_GIVEN:
            object.__setattr__(made, name, copy.deepcopy(part))
    return made


def _chosen(value: Object, names: tuple, changes: dict) -> tuple:
    if not names:
        return ()
    part = changes[names[0]] if names[0] in changes else getattr(value, names[0])
    return (part, *_chosen(value, names[1:], changes))


@shim(dataclasses.replace)
def _replace(value: Object, /, **changes: Object) -> Object:
    return type(value)(*_chosen(value, _field_names(type(value), True), changes))


@shim(collections.namedtuple("Any", "")._replace.__code__)  # type: ignore[attr-defined]
def _replace_fields(value: Object, /, **changes: Object) -> Object:
    return type(value)(*_chosen(value, value._fields, changes))


@shim(collections.namedtuple("Any", "")._make.__code__)  # type: ignore[attr-defined]
def _from_items(cls: Object, items: Object) -> Object:
    return cls(*items)


@shim(dataclasses.astuple)
def _as_tuple(value: Object) -> tuple:
    return copy.deepcopy(_chosen(value, _field_names(type(value)), {}))


@shim(dataclasses.asdict)
def _as_dict(value: Object) -> dict:
    return {name: copy.deepcopy(getattr(value, name)) for name in _field_names(type(value))}
