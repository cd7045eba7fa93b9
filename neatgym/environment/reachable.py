"""Walks the objects that an environment can reach, always in the same order."""

import collections
import functools
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType

import numpy as np

from neatgym.common.introspection import names_used, package_of

_MAX_OBJECTS = 20_000
_MAX_ITEMS = 256  # of one container
_PLAIN_DATA = (type(None), int, float, complex, str, bytes, np.generic, np.ndarray)
# Their code is the same in every process, and keeps no state for an environment.
_FRAMEWORKS = {"gymnasium", "neatgym", "numpy", "numba", *sys.stdlib_module_names}


@functools.cache
def _library_folders() -> tuple[str, ...]:
    return (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


def _is_installed(module_name: str) -> bool:
    path = getattr(sys.modules.get(module_name), "__file__", None) or ""
    return path.startswith(_library_folders()) or "site-packages" in path


class Walk:
    """Follows attributes and containers, and with `packages` also the user's code.

    The user's code is that of `packages` and of any module that is not installed. Following it
    means following its classes, and the globals that its functions name.
    """

    def __init__(self, packages: Iterable[str] | None = None) -> None:
        self._packages = None if packages is None else set(packages)

    def is_users(self, module_name: object) -> bool:
        package = package_of(module_name)
        if self._packages is None or package in _FRAMEWORKS:
            return False
        return package in self._packages or not _is_installed(str(module_name))

    def objects(self, roots: Iterable[object]) -> Iterator[object]:
        """Each object once, nearest first, without numbers, text and arrays."""
        queue = collections.deque(roots)
        seen: dict[int, object] = {}
        while queue and len(seen) < _MAX_OBJECTS:
            value = queue.popleft()
            if not isinstance(value, _PLAIN_DATA) and id(value) not in seen:
                seen[id(value)] = value
                yield value
                queue.extend(self._neighbours(value))

    def _neighbours(self, value: object) -> Iterable[object]:
        if isinstance(value, dict):
            return list(value.values())[:_MAX_ITEMS]
        if isinstance(value, list | tuple | collections.deque):
            return list(value)[:_MAX_ITEMS]
        if isinstance(value, ModuleType):
            return ()  # only the attributes that some function names
        if isinstance(value, FunctionType):
            return self._used_by(value)
        if isinstance(value, type):
            users = self.is_users(value.__module__)
            return [*vars(value).values(), *value.__bases__] if users else ()
        if isinstance(value, MethodType | BuiltinMethodType):
            return value.__self__, getattr(value, "__func__", None)
        if isinstance(value, staticmethod | classmethod):
            return (value.__func__,)
        if isinstance(value, property):
            return (value.fget,)
        if isinstance(value, functools.partial):
            return value.func, value.args, value.keywords
        return [*_attributes(value), type(value)]

    def _used_by(self, function: FunctionType) -> Iterator[object]:
        yield function.__defaults__
        yield function.__kwdefaults__
        for cell in function.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # the variable is not set yet
                continue
        if not self.is_users(function.__module__):
            return
        names = names_used(function.__code__)
        used = [function.__globals__.get(name) for name in names]
        used += [sys.modules.get(name) for name in names]  # imported inside the function
        modules_seen = set()
        for value in used:  # which grows, for `package.module.CONSTANT`
            if not isinstance(value, ModuleType):
                yield value
            elif self.is_users(value.__name__) and value not in modules_seen:
                modules_seen.add(value)
                used.extend(vars(value).get(name) for name in names)
                yield value


def _attributes(value: object) -> Iterator[object]:
    """Read without running the object's own `__getattr__` or properties."""
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except AttributeError:
        attributes = {}
    yield from list(attributes.values())
    if hasattr(type(value), "__slots__"):
        for _, slot in inspect.getmembers(type(value), inspect.ismemberdescriptor):
            try:
                yield slot.__get__(value)
            except (AttributeError, TypeError):
                continue
