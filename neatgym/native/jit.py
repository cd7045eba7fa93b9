"""Every numba option, and the disk cache.

Compiled code never allocates: Python hands each kernel its scratch arrays. That removes
reference counting, halves the compile time, and lets a cached kernel load without numba's
runtime. `fastmath` stays off, because a result must not depend on its lane.
"""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from numba import types
from numba.core import caching, compiler, event
from numba.core.ccallback import CFunc
from numba.core.registry import CPUDispatcher

_OPTIONS = {"_nrt": False, "error_model": "numpy", "boundscheck": False}
INLINED_OPTIONS = {**_OPTIONS, "forceinline": True}  # for numba's overload decorators
_KERNEL_PACKAGES = (
    "native",
    "network",
    "evolution",
    "storage",
    "compiler",
    "sims",
    "rollout/compiled",
)


@functools.cache
def _source_stamp() -> str:
    """A hash of all kernel sources. numba's own misses edits to a callee in another file."""
    digest = hashlib.sha256()
    for package in _KERNEL_PACKAGES:
        for path in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


class _Cache(caching.FunctionCache):
    """One file for each kernel, named after the sources that it was built from."""

    def __init__(self, function: Callable, name: str, fingerprint: str) -> None:
        super().__init__(function)
        stamp = hashlib.sha256((_source_stamp() + fingerprint).encode()).hexdigest()[:16]
        self._family = f"{name}-{self._impl.filename_base.rpartition('.')[2]}-"
        self._base = self._family + stamp
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, self._base, stamp)

    def _index_key(self, signature: Any, codegen: Any) -> tuple:
        return str(signature), codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base class first imports all of numba's library, which takes 0.3 s.
        try:
            return self._load_overload(signature, context)
        except Exception:  # whatever is wrong with a cache file, compiling again mends it
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):
            self._save_overload(signature, result)
            for path in Path(self._cache_path).glob(f"{self._family}*"):
                if not path.name.startswith(self._base):
                    path.unlink()


def _cache_for(function: Callable, name: str, fingerprint: str = "") -> Any:
    try:
        return _Cache(function, name, fingerprint)
    except RuntimeError:  # no folder can be written
        return caching.NullCache()


class _Dispatcher(CPUDispatcher):
    def get_call_template(self, args: tuple, kws: dict) -> Any:
        # numba would compile a callee once more for each literal that it is called with.
        return super().get_call_template(tuple(types.unliteral(arg) for arg in args), kws)


def _dispatcher(function: Callable, pipeline: type = compiler.Compiler, **options: bool) -> Any:
    options = {**_OPTIONS, "nopython": True, "no_cfunc_wrapper": True, **options}  # type: ignore[dict-item]
    return _Dispatcher(function, targetoptions=options, pipeline_class=pipeline)


def helper(function: Callable) -> Any:
    """Compile a function that only other compiled code calls."""
    return _dispatcher(function, no_cpython_wrapper=True)


def inlined(function: Callable, pipeline: type = compiler.Compiler, **options: bool) -> Any:
    """A helper that always melts into its caller, as the body of a lane loop must."""
    return _dispatcher(function, pipeline, no_cpython_wrapper=True, forceinline=True, **options)


def kernel(function: Callable, nogil: bool = True) -> Any:
    """Compile a function that Python calls, and cache it on disk."""
    dispatcher = _dispatcher(function, nogil=nogil)
    dispatcher._cache = _cache_for(function, function.__name__)
    return dispatcher


def locked_kernel(function: Callable) -> Any:
    """A kernel that keeps the GIL: quicker to call, and threads may share its scratch."""
    return kernel(function, nogil=False)


def callback(
    function: Callable, signature: Any, name: str, fingerprint: str, before: Callable[[], None]
) -> Any:
    """Compile a closure to a C function, cached under a fingerprint of all that it calls.

    `before` runs only if the cache misses.
    """

    class Callback(CFunc):
        def _compile_uncached(self) -> Any:
            before()
            return super()._compile_uncached()  # type: ignore[misc]

    function.__qualname__ = f"{name}_{fingerprint[:16]}"
    compiled: Any = Callback(function, (signature.args, signature.return_type), {}, _OPTIONS)
    compiled._cache = _cache_for(function, name, fingerprint)
    compiled.compile()
    return compiled


@contextlib.contextmanager
def on_first_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if anything has to be compiled inside the block."""
    pending = [announce]

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            if pending:
                pending.pop()()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:run_pass", Listener()):
        yield
