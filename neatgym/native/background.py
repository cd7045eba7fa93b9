"""Compiles a kernel in a second process, while this one compiles the others."""

import contextlib
import subprocess
import sys
from collections.abc import Callable

from neatgym.native.aliases import Dispatcher
from neatgym.native.cache import awaits_compiling

# It skips the search for cycles and the orderly exit, which would take a tenth of its time.
_PROGRAM = """
import gc, importlib, os, sys
gc.disable()
module, function, *sys.path[:] = sys.argv[1:]
getattr(importlib.import_module(module), function)()
os._exit(0)
"""


class BackgroundCompile:
    """The result arrives through the disk cache. If it does not, the kernel compiles as usual.

    Args:
        kernel: What is compiled.
        warm_up: A function of a module, which calls the kernel.
    """

    def __init__(self, kernel: Dispatcher, warm_up: Callable[[], None]) -> None:
        self._kernel = kernel
        self._names = warm_up.__module__, warm_up.__name__
        self._process: subprocess.Popen | None = None

    def start(self) -> None:
        """Does nothing if the kernel is cached, or cannot be."""
        if self._process is None and awaits_compiling(self._kernel):
            command = [sys.executable, "-c", _PROGRAM, *self._names, *map(str, sys.path)]
            nowhere = subprocess.DEVNULL
            with contextlib.suppress(OSError):
                self._process = subprocess.Popen(
                    command, stdin=nowhere, stdout=nowhere, stderr=nowhere
                )

    def wait(self) -> None:
        """Call this before the kernel."""
        if process := self._process:
            process.wait()
            self._process = None

    def stop(self) -> None:
        if process := self._process:
            process.kill()
            self.wait()
