"""Which calls have no effects. Those may be evaluated on constants, and dropped if unused."""

import ast
import builtins
import collections
import copy
import datetime
import enum
import functools
import inspect
import logging
import time
import types
import uuid
from collections.abc import Callable

import numpy as np

from neatgym.common.introspection import package_of
from neatgym.compiler.translator import objects, source
from neatgym.compiler.translator.kinds import NUMBERS, Missing, Object
from neatgym.compiler.translator.registry import PER_EPISODE, class_attribute


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BUILTINS = _words(
    "abs all any ascii bin bool bytes callable chr complex dict divmod enumerate filter float "
    "format frozenset hex int isinstance issubclass len list map max min oct ord pow range repr "
    "reversed round set slice sorted str sum tuple type zip"
)
_PURE_PACKAGES = _words(
    "math cmath operator _operator statistics itertools numpy scipy pandas datetime _datetime "
    "fractions decimal json re textwrap"
)
_VALUE_CLASSES = (
    *(*NUMBERS, complex, str, bytes, tuple, frozenset, range, slice),
    *(list, dict, set, collections.deque, collections.OrderedDict, types.MappingProxyType),
)
# Methods and functions of the above that write to an argument, or to something outside.
_WRITERS = _words(
    "append appendleft extend extendleft insert remove pop popleft popitem clear sort reverse "
    "rotate update setdefault add discard move_to_end difference_update intersection_update "
    "symmetric_difference_update fill resize partition setfield setflags byteswap itemset"
)
_EFFECTS = _words(
    "put putmask put_along_axis place copyto fill_diagonal at dump tofile fromfile genfromtxt "
    "memmap fromregex info show_config show_runtime test plot hist boxplot sample eval query "
    "now today utcnow call setitem delitem __setitem__ __delitem__ __setattr__ __delattr__ "
    "__init__ __next__ iadd isub imul itruediv ifloordiv imod ipow iand ior ixor iconcat "
    "ilshift irshift imatmul"
)
_PANDAS_CONVERSIONS = _words("to_numpy to_list to_dict to_frame to_datetime to_pydatetime")
_PRINTS = _words("debug info warn warning error critical exception")
_READERS = _words(
    "copy get keys values items index count format join split strip upper lower startswith "
    "endswith replace item tolist astype reshape flatten ravel squeeze sum mean std var min max "
    "any all round clip dot argmax argmin cumsum median nonzero strftime isoformat date "
    "weekday hex total_seconds to_numpy to_list to_dict pct_change diff dropna fillna abs "
    "tail head title"
)
_FRESH = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.Constant)
# These have no effects, but are no constants either.
_CLOCKS = _words(
    "time time_ns perf_counter perf_counter_ns monotonic process_time strftime ctime "
    "now today utcnow"
)


def is_clock(function: Object) -> bool:
    owner = getattr(function, "__self__", None)
    is_timely = owner is time or (isinstance(owner, type) and issubclass(owner, datetime.date))
    return (is_timely and function.__name__ in _CLOCKS) or any(
        function is other for other in (id, uuid.uuid4)
    )


def is_pure(function: Object) -> bool:
    """Whether a function or method of a library gives a result and does nothing else."""
    is_static = isinstance(function, _STATIC) or inspect.ismodule(getattr(function, "__self__", 0))
    return _is_pure_for_good(function) if is_static else _is_pure(function)


def _is_pure(function: Object) -> bool:
    name = getattr(function, "__name__", "")
    if isinstance(function, np.ufunc | enum.EnumType):
        return True
    if any(function is other for other in (copy.copy, copy.deepcopy, logging.getLogger)):
        return True
    if isinstance(function, type) and function.__module__ == "collections":
        return True
    if isinstance(function, type) and issubclass(function, BaseException):
        return True
    if name in _BUILTINS and getattr(builtins, name) is function:
        return True
    receiver = getattr(function, "__self__", None)
    owner = getattr(function, "__objclass__", receiver if isinstance(receiver, type) else None)
    if owner is None and not isinstance(receiver, types.ModuleType | None):
        owner = type(receiver)
    module = str(getattr(owner or function, "__module__", ""))
    is_method = owner is not None or "." in getattr(function, "__qualname__", "")
    if is_method and (name in _WRITERS or (name[:3] == "__i" and name[3:-2] in _IN_PLACE)):
        return False
    if name in _EFFECTS or name.startswith(("save", "load", "read_", "set_", "seterr", "setbuf")):
        return False
    if name.startswith("to_") and name not in _PANDAS_CONVERSIONS:
        return False
    if owner in _VALUE_CLASSES:
        return True
    is_impure_part = module.startswith(("numpy.random", "scipy.stats", "scipy.io", "pandas.io"))
    return package_of(module) in _PURE_PACKAGES and not is_impure_part and owner not in PER_EPISODE


_is_pure_for_good = functools.lru_cache(4096)(_is_pure)
_STATIC = (type, types.FunctionType, types.WrapperDescriptorType, types.MethodDescriptorType)
_IN_PLACE = _words("add sub mul truediv floordiv mod pow and or xor lshift rshift matmul")


def is_reader(method: str) -> bool:
    """Whether a method of this name leaves alone an object whose class is not known."""
    return method in _READERS


def writes_by_keyword(keywords: Object) -> bool:
    return "out" in keywords or "inplace" in keywords


def _fresh_names(function: ast.AST) -> set[str]:
    """The variables that only ever hold something that the function itself wrote out."""
    stores: collections.Counter[str] = collections.Counter()
    for node in source.own_nodes(function):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            stores[node.id] += 1
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            stores[node.target.id] -= 1
        elif isinstance(node, ast.arg):
            stores[node.arg] += 1
        elif isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, _FRESH):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            stores.subtract(target.id for target in targets if isinstance(target, ast.Name))
    return {name for name, count in stores.items() if count == 0}


class Harmless:
    """Tells from its syntax alone whether code has no effects but on its own variables.

    Args:
        function: The definition that the code is in.
        resolve: Gives the object that a global name stands for.
        receiver: The function's `self`, or one like it, or else its class.
    """

    def __init__(
        self,
        function: ast.AST,
        resolve: Callable[[str], Object],
        receiver: Object,
        seen: set | None = None,
    ) -> None:
        self.written: set[str] = set()  # the variables whose contents it changes
        self._fresh = _fresh_names(function)
        self._locals = source.scope_of(function).names
        self._resolve = resolve
        self._receiver = receiver
        self._seen = {function} if seen is None else seen

    def holds_for(self, code: ast.AST) -> bool:
        return all(map(self._allows, ast.walk(code)))

    def _is_own(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Name) and node.id in self._fresh:
            self.written.add(node.id)
            return True
        return False

    def _allows(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
            return self._is_own(node.value)
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            return self._is_own(node.target)
        if isinstance(node, ast.Attribute) and isinstance(self._constant(node), property):
            return self._is_harmless(self._constant(node).fget, self._constant(node.value))
        if isinstance(node, ast.Call):
            return self._allows_call(node)
        return not isinstance(node, ast.Global | ast.Nonlocal | ast.Raise | ast.While | ast.With)

    def _constant(self, node: ast.AST) -> Object:
        """What a dotted name stands for, if that is known."""
        if isinstance(node, ast.Name) and node.id == "self":
            return self._receiver
        if isinstance(node, ast.Name) and node.id not in self._locals:
            return self._resolve(node.id)
        if isinstance(node, ast.Attribute):
            holder = self._constant(node.value)
            if inspect.ismodule(holder):
                return getattr(holder, node.attr, Missing.UNSET)
            if holder is not Missing.UNSET and not isinstance(holder, property | None):
                found = class_attribute(holder if type(holder) is type else type(holder), node.attr)
                own = objects.attribute_of(holder, node.attr)
                return found[0] if own is Missing.UNSET and found else own
        return Missing.UNSET

    def _allows_call(self, call: ast.Call) -> bool:
        keywords = [keyword.arg for keyword in call.keywords]
        function = self._constant(call.func)
        passed = [self._constant(node) for node in (*call.args, *(k.value for k in call.keywords))]
        if writes_by_keyword(keywords) or not all(map(self._is_harmless, filter(callable, passed))):
            return False
        if function is print:
            return "file" not in keywords
        if function is not Missing.UNSET:
            holder = self._constant(getattr(call.func, "value", call))
            return self._is_harmless(getattr(function, "__func__", function), holder)
        if not isinstance(call.func, ast.Attribute):
            return False
        name = call.func.attr
        is_log = name in _PRINTS and "log" in ast.unparse(call.func.value).lower()
        return is_reader(name) or is_log or (name in _WRITERS and self._is_own(call.func.value))

    def _is_harmless(self, function: Object, receiver: Object = Missing.UNSET) -> bool:
        if is_pure(function) or is_clock(function) or function in (getattr, hasattr, vars):
            return True
        if not isinstance(function, types.FunctionType):
            return False
        if objects.is_foreign(function.__module__):
            return package_of(function.__module__) == "logging" and function.__name__ in _PRINTS
        try:
            definition = source.definition_of(function)
        except source.NoSource:
            return False
        if definition in self._seen:
            return True
        self._seen.add(definition)
        namespace = collections.ChainMap(function.__globals__, vars(builtins))
        inner = Harmless(
            definition, lambda name: namespace.get(name, Missing.UNSET), receiver, self._seen
        )
        return all(map(inner.holds_for, body_of(definition)))


def body_of(definition: ast.AST) -> list[ast.AST]:
    body = definition.body  # type: ignore[attr-defined]
    return body if isinstance(body, list) else [body]
