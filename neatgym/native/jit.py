"""The decorators that compile functions, and every numba option.

Compiled code never allocates: Python hands each kernel its scratch arrays. That removes
reference counting, halves the compile time, and lets a cached kernel load without numba's
runtime. `fastmath` stays off, because a result must not depend on its SIMD lane.
"""

import contextlib
from collections.abc import Callable, Iterator

from numba import types
from numba.core import compiler, event
from numba.core.ccallback import CFunc
from numba.core.registry import CPUDispatcher

from neatgym.native.aliases import Dispatcher, Signature
from neatgym.native.cache import cache_for
from neatgym.native.pipelines import CallbackPipeline, HelperPipeline, KernelPipeline

_OPTIONS = {"_nrt": False, "error_model": "numpy", "boundscheck": False}
INLINED_OPTIONS = {**_OPTIONS, "forceinline": True}  # for numba's overload decorators


class _Dispatcher(CPUDispatcher):
    def get_call_template(self, args: tuple, kws: dict) -> tuple:
        # numba would compile a callee once more for each literal that it is called with.
        return super().get_call_template(tuple(types.unliteral(arg) for arg in args), kws)


def _dispatcher(function: Callable, pipeline: type, **options: bool) -> Dispatcher:
    all_options = {**_OPTIONS, "nopython": True, "no_cfunc_wrapper": True, **options}
    return _Dispatcher(function, targetoptions=all_options, pipeline_class=pipeline)


def helper(function: Callable) -> Dispatcher:
    """Compile a function that only other compiled code calls."""
    return _dispatcher(function, HelperPipeline, no_cpython_wrapper=True)


def inlined(function: Callable, pipeline: type = HelperPipeline, **options: bool) -> Dispatcher:
    """Compile a helper that is always inlined. A lane loop with a call in it is not vectorised."""
    return _dispatcher(function, pipeline, no_cpython_wrapper=True, forceinline=True, **options)


def kernel(function: Callable, nogil: bool = True) -> Dispatcher:
    """Compile a function that Python calls, and cache it on disk."""
    dispatcher = _dispatcher(function, KernelPipeline, nogil=nogil)
    dispatcher._cache = cache_for(function, function.__name__)
    return dispatcher


def locked_kernel(function: Callable) -> Dispatcher:
    """Compile a kernel that holds the GIL: quicker to call, and threads may share its scratch."""
    return kernel(function, nogil=False)


def callback(
    function: Callable,
    signature: Signature,
    name: str,
    fingerprint: str,
    before: Callable[[], None],
) -> CFunc:
    """Compile a closure to a C function, or load it from the disk cache.

    Args:
        function: The closure.
        signature: Its argument and return types.
        name: An identifier for its symbol and its cache files.
        fingerprint: A hash of all that it calls and reads.
        before: Called before compiling, so only if the cache misses.

    Returns:
        The compiled function. Its `address` can be called from C or from a kernel.
    """

    class Callback(CFunc):
        def _compile_uncached(self) -> compiler.CompileResult:
            before()
            return super()._compile_uncached()  # type: ignore[misc]

    function.__qualname__ = f"{name}_{fingerprint[:16]}"
    types_of_call = signature.args, signature.return_type
    compiled = Callback(function, types_of_call, {}, _OPTIONS, CallbackPipeline)
    compiled._cache = cache_for(function, name, fingerprint)  # type: ignore[attr-defined]
    compiled.compile()
    return compiled


@contextlib.contextmanager
def on_first_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if anything has to be compiled inside the block."""

    class Listener(event.Listener):
        announced = False

        def on_start(self, _: event.Event) -> None:
            if not self.announced:
                self.announced = True
                announce()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:run_pass", Listener()):
        yield
