"""Sets up worker processes, and keeps a child process from outliving its parent."""

import contextlib
import ctypes
import multiprocessing
import os
import signal
import sys
import threading

_PR_SET_PDEATHSIG = 1  # from Linux's prctl.h
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def single_threaded() -> dict[str, str]:
    """Environment variables for a worker, so that its libraries do not each take every core."""
    return {name: os.environ.get(name, "1") for name in _THREAD_VARIABLES}


def start_method() -> str:
    """The one that `multiprocessing` would use in this process."""
    default = multiprocessing.get_all_start_methods()[0]
    return multiprocessing.get_start_method(allow_none=True) or default


def become_worker(parent: int, parents_start_method: str) -> None:
    """Call it first in a process that loky has started."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent saves, and then ends its workers
    end_with_parent(parent)
    # loky's own method cannot start a plain multiprocessing.Process, as some environments do.
    multiprocessing.set_start_method(parents_start_method, force=True)


def end_with_parent(parent: int) -> None:
    """Call it in the child. Linux does this itself, even for one that is stuck in native code."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(1)
        return
    import psutil

    def wait_for_parent() -> None:
        with contextlib.suppress(psutil.Error):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=wait_for_parent, daemon=True).start()
