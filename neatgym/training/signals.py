"""Ctrl-C and SIGTERM stop a run at once, except while its state is half changed."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Self


class Signals:
    """Inside the block, SIGINT raises KeyboardInterrupt and SIGTERM raises SystemExit(143)."""

    def __init__(self) -> None:
        self._deferring = False
        self._received: int | None = None
        self._previous: dict[int, Callable | int | None] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def _handle(self, number: int, _: FrameType | None) -> None:
        self._received = number
        if not self._deferring:
            self.deliver()

    def deliver(self) -> None:
        """Raise for a signal that has come. It stays noted, as C code may swallow the first."""
        if self._received == signal.SIGINT:
            raise KeyboardInterrupt
        if self._received is not None:
            raise SystemExit(128 + self._received)

    @contextlib.contextmanager
    def deferred(self) -> Iterator[None]:
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = False
        self.deliver()
