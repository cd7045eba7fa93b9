"""Keeps NumPy's linear algebra on one thread, where its matrices are small.

BLAS threads spin for a while after each call, on the very cores that episodes are about to need.
"""

import contextlib
import functools
import threading
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController

_LOCK = threading.RLock()  # the number of threads is one setting for the whole process


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    with _LOCK, _libraries().limit(limits=1):
        yield
