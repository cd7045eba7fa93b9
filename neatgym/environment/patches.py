"""Constants and functions that a program has changed in a module since importing it.

A worker imports modules afresh, and a compiled model has the constants of the original code.
Neither would otherwise see such a change.
"""

import contextlib
import importlib
import pickle
import sys
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType

from neatgym.environment.arguments import is_storable, same_value

# By (module, class or ""), each attribute's pickle.
ModuleState = dict[tuple[str, str], dict[str, bytes]]


def _namespaces(module: ModuleType) -> Iterator[tuple[str, object]]:
    """The module itself under "", and each class that it defines."""
    yield "", module
    for name, value in list(vars(module).items()):
        if isinstance(value, type) and value.__module__ == module.__name__:
            yield name, value


def _attributes(namespace: object) -> dict[str, object]:
    return {
        name: value
        for name, value in vars(namespace).items()
        if isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))
    }


def _pickled(value: object) -> bytes | None:
    import cloudpickle

    try:
        return cloudpickle.dumps(value)
    except Exception:  # such as a lock or a window, which the worker's own import makes
        return None


def capture(module_names: Iterable[str]) -> ModuleState:
    """The globals of these modules and the attributes of their classes, as they are now."""
    state: ModuleState = {}
    for module_name in module_names:
        for class_name, namespace in _namespaces(sys.modules[module_name]):
            pickles = {name: _pickled(value) for name, value in _attributes(namespace).items()}
            state[module_name, class_name] = {name: data for name, data in pickles.items() if data}
    return state


def apply(state: ModuleState) -> None:
    """Import the modules, and set whatever differs from `state`.

    What cannot be set is left to the comparison of episodes that follows.
    """
    for (module_name, class_name), pickles in state.items():
        with contextlib.suppress(ImportError, AttributeError):
            module = importlib.import_module(module_name)
            namespace = getattr(module, class_name) if class_name else module
            for name, data in pickles.items():
                if name not in vars(namespace) or _pickled(vars(namespace)[name]) != data:
                    with contextlib.suppress(Exception):
                        setattr(namespace, name, pickle.loads(data))


def is_patched(module_name: str) -> bool:
    """Whether a module differs from its source. It is run again, so it must be a harmless one."""
    module = sys.modules[module_name]
    original = ModuleType(module_name)
    original.__file__ = module.__file__
    original.__package__ = module.__package__
    exec(module.__loader__.get_code(module_name), vars(original))  # type: ignore[union-attr]
    for class_name, expected in _namespaces(original):
        namespace = getattr(module, class_name, None) if class_name else module
        if getattr(namespace, "__module__", module_name) != module_name:
            return True
        found = _attributes(namespace)
        if class_name and found.keys() != _attributes(expected).keys():
            return True
        if not all(
            _is_same(value, found.get(name)) for name, value in _attributes(expected).items()
        ):
            return True
    return False


def _is_same(expected: object, found: object) -> bool:
    if isinstance(expected, FunctionType):
        return expected.__code__ == getattr(found, "__code__", None)
    if isinstance(expected, dict) and "render_modes" in expected:  # `metadata`, which callers edit
        return True
    return not is_storable(expected) or same_value(expected, found)
