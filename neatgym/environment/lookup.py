"""From the text that names an environment to its registration or to the function that makes it."""

import inspect
import os
import re
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, find_highest_version, parse_env_id

from neatgym.common.introspection import names_used
from neatgym.environment import randomness
from neatgym.errors import InputError, users_traceback

Maker = Callable[..., object]
_MAKER_NAME = re.compile(r"(make|create|build|get|new)($|_)|.*env$")
_IDS_BY_FILE: dict[str, list[str]] = {}  # a file registers its ids only when it is first imported


def look_up(text: str) -> EnvSpec | Maker:
    """From an id, `module:Id`, `module:function`, `file.py:name` or `file.py`."""
    _refuse_capital_suffix(text)
    if text.endswith(".py"):
        return _only_environment(text)
    module, _, name = text.rpartition(":")
    if module:
        found = getattr(_import(module), name, None)
        if callable(found) and name not in gym.registry:
            return found
    try:
        namespace, family, version = parse_env_id(name)
        latest = find_highest_version(namespace, family) if version is None else None
        return gym.spec(name if latest is None else f"{name}-v{latest}")
    except gym.error.Error as error:
        raise InputError(f"Cannot use the environment {name!r}. {error}") from None


def _refuse_capital_suffix(text: str) -> None:
    for file in (text, text.rpartition(":")[0]):
        stem, suffix = os.path.splitext(file)
        if suffix != ".py" and suffix.lower() == ".py" and os.path.isfile(file):
            raise InputError(
                f"Python imports only files that end in .py, in small letters. "
                f"Rename {file} to {stem}.py."
            )


def _import(module: str) -> ModuleType:
    """Import a module by name, looking in the working folder too, or a .py file by path."""
    if not module.endswith(".py"):
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
        return _import_by_name(module, module)
    path = Path(module).resolve()
    if not path.is_file():
        raise InputError(f"There is no file {module}.")
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    if "." in path.stem:
        raise InputError(f"Python cannot import a file with a dot in its name. Rename {module}.")
    known_ids = dict(gym.registry)
    loaded = _import_by_name(path.stem, module)
    if Path(getattr(loaded, "__file__", None) or "").resolve() != path:
        raise InputError(f"The name {path.stem!r} belongs to another module. Rename {module}.")
    new_ids = [name for name, spec in gym.registry.items() if known_ids.get(name) is not spec]
    _IDS_BY_FILE.setdefault(str(path), new_ids)
    return loaded


def _import_by_name(name: str, shown: str) -> ModuleType:
    try:
        with randomness.controlled():
            # What the module draws as it loads is then the same in every process and on resume.
            randomness.seed_globals(0)
            return import_module(name)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InputError(f"There is no module {name!r}, here or installed.") from None
        is_old_gym = isinstance(error, ModuleNotFoundError) and error.name == "gym"
        advice = "\nneatgym needs its successor: import gymnasium as gym" if is_old_gym else ""
        raise InputError(f"Importing {shown} failed:\n{users_traceback(error)}{advice}") from error


def _only_environment(file: str) -> EnvSpec | Maker:
    choices = _environments_in(_import(file), _IDS_BY_FILE[str(Path(file).resolve())])
    if len(choices) == 1:
        return next(iter(choices.values()))
    if not choices:
        raise InputError(
            f"{file} has no environment: no subclass of gymnasium.Env, no registered id, "
            "and no function such as make() that returns one."
        )
    listed = ", ".join(f"{file}:{name}" for name in choices)
    raise InputError(f"{file} has several environments. Choose from: {listed}")


def _environments_in(module: ModuleType, new_ids: list[str]) -> dict[str, EnvSpec | Maker]:
    """By name. A class that an id or a function completes, say with a step limit, is left out."""
    own = {
        name: value
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__ and not name.startswith("_")
    }
    classes = {name: value for name, value in own.items() if _is_env_class(value)}
    specs = {
        name: spec
        for name, spec in gym.registry.items()
        if _entry_name(spec, module) or (name in new_ids and _names_id(module, name))
    }
    functions = {
        name: value for name, value in own.items() if _is_env_function(name, value, module)
    }
    completed = {_entry_name(spec, module) for spec in specs.values()}
    for name, function in functions.items():
        completed.update({*names_used(function.__code__), *function.__code__.co_consts} - {name})
    candidates = classes | functions | specs
    return {
        name: candidate
        for name, candidate in candidates.items()
        if name not in completed or (name in specs and not functions)
    }


def _names_id(module: ModuleType, env_id: str) -> bool:
    """Ids that a library registers when the file imports it are not the file's own."""
    return env_id in inspect.getsource(module)


def _is_env_class(value: object) -> bool:
    if not (inspect.isclass(value) and issubclass(value, gym.Env)):
        return False
    is_abstract = inspect.isabstract(value) or value.step is gym.Env.step
    is_wrapper = issubclass(value, gym.Wrapper) and _needs_arguments(value)
    return not (is_abstract or is_wrapper)


def _is_env_function(name: str, value: object, module: ModuleType) -> bool:
    if not inspect.isfunction(value) or not _MAKER_NAME.match(name) or _needs_arguments(value):
        return False
    names = names_used(value.__code__)
    return "make" in names or any(_is_env_class(vars(module).get(used)) for used in names)


def _needs_arguments(maker: Maker) -> bool:
    try:
        inspect.signature(maker).bind()
    except TypeError:
        return True
    return False


def _entry_name(spec: EnvSpec, module: ModuleType) -> str:
    """The name in `module` of the spec's entry point, or "" if that is from elsewhere."""
    entry = spec.entry_point
    if isinstance(entry, str):
        home, _, name = entry.partition(":")
    else:
        code = getattr(entry, "step", entry)  # a Sim is at home where its functions are
        home = getattr(entry if inspect.isclass(entry) else code, "__module__", "")
        name = getattr(entry, "__name__", spec.id)
    return name if home == module.__name__ else ""
