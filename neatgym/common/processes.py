"""Keeps a child process from outliving its parent."""

import contextlib
import ctypes
import os
import signal
import sys
import threading

_PR_SET_PDEATHSIG = 1  # from Linux's prctl.h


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
