"""The disk cache of compiled functions.

It replaces two choices of numba's own cache:

- numba notices edits only to the file that defines a function, and not to the functions and
  constants that were compiled into it. Here the key covers every source file of the package.
- numba writes beside the source, where pip leaves the files behind on uninstall. Here they go
  under NUMBA_CACHE_DIR, or else under the user's cache directory.
"""

import contextlib
import functools
import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from numba.core import caching, codegen, compiler, config

from neatgym.native.aliases import Context, Dispatcher, Signature

_PACKAGE = Path(__file__).parents[1]
_KEY_DIGITS = 16


def _short_hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:_KEY_DIGITS]


def _source_files(folder: str) -> Iterator[str]:
    """The paths of all Python files under a folder, in a fixed order."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.endswith(".py") and entry.is_file():
            yield entry.path
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _source_files(entry.path)


@functools.cache
def source_hash() -> str:
    """A hash of all of neatgym's source files."""
    digest = hashlib.sha256()
    for path in _source_files(str(_PACKAGE)):
        with open(path, "rb", buffering=0) as file:
            digest.update(file.read())
    return digest.hexdigest()


def _user_cache_directory() -> str:
    if sys.platform == "win32":
        return os.environ.get("LOCALAPPDATA", "")
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Caches")
    return os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")


@functools.cache
def cache_folder() -> Path | None:
    """The folder for this installation's compiled functions, or None if none can be written."""
    roots = []
    if config.CACHE_DIR:
        roots.append(os.path.abspath(config.CACHE_DIR))
    if os.path.isabs(_user_cache_directory()):  # a user without a home has none
        roots.append(_user_cache_directory())
    for root in roots:
        # Each installation has a folder, so that two versions do not delete each other's files.
        folder = Path(root, "neatgym-kernels", _short_hash(str(_PACKAGE)))
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


class _Locator(caching._CacheLocator):
    """Points numba at `cache_folder`."""

    def __init__(self, source_file: str) -> None:
        self._py_file = source_file  # numba names it in warnings

    @classmethod
    def from_function(cls, function: Callable, source_file: str) -> "_Locator":
        return cls(source_file)

    def get_cache_path(self) -> str:
        return str(cache_folder())

    def get_source_stamp(self) -> str:
        return source_hash()

    def get_disambiguator(self) -> str:
        return ""


class _Serializer(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _FunctionCache(caching.FunctionCache):
    """One function's files: `<module>.<name>-<Python version>-<key>`, ending in .nbi or .N.nbc."""

    _impl_class = _Serializer

    def __init__(self, function: Callable, name: str, fingerprint: str) -> None:
        super().__init__(function)
        python = f"{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}"
        self._prefix = f"{function.__module__}.{name}-{python}-"
        self._key = _short_hash(source_hash() + fingerprint)
        self._cache_file = caching.IndexDataCacheFile(
            self._cache_path, self._prefix + self._key, self._key
        )

    def _index_key(self, signature: Signature, target: codegen.Codegen) -> tuple:
        return str(signature), target.magic_tuple()

    def load_overload(
        self, signature: Signature, context: Context
    ) -> compiler.CompileResult | None:
        # The base class first imports all of numba's library, which takes 0.3 s.
        try:
            return self._load_overload(signature, context)
        except Exception:  # whatever is wrong with a cache file, compiling again replaces it
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Signature, result: compiler.CompileResult) -> None:
        with contextlib.suppress(OSError):
            self._save_overload(signature, result)
            self._delete_outdated_files()

    def _delete_outdated_files(self) -> None:
        """Delete the files that this function was cached in under other keys, and no others."""
        own_name = re.compile(
            rf"{re.escape(self._prefix)}(?P<key>[0-9a-f]{{{_KEY_DIGITS}}})\.(nbi|\d+\.nbc)"
        )
        for path in Path(self._cache_path).iterdir():
            match = own_name.fullmatch(path.name)
            if match and match["key"] != self._key:
                path.unlink(missing_ok=True)


def awaits_compiling(kernel: Dispatcher) -> bool:
    """Whether a kernel has a place in the cache, and is neither there nor in this process."""
    cache = kernel._cache
    if kernel.overloads or not isinstance(cache, _FunctionCache):
        return False
    return not os.path.exists(cache._cache_file._index_path)


def cache_for(function: Callable, name: str, fingerprint: str = "") -> caching._Cache:
    """The cache of one function. It stores nothing if no folder can be written.

    Args:
        function: The Python function that is compiled.
        name: Names its files. It must be unique in the function's module.
        fingerprint: A hash of whatever it uses from outside neatgym's source files.
    """
    if cache_folder() is None:
        return caching.NullCache()
    return _FunctionCache(function, name, fingerprint)
