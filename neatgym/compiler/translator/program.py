"""Repeats the pass over a function until no kind widens, and compiles what the last one emitted."""

import contextlib
import ctypes
import gc
import sys
import time
import types
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from neatgym.compiler import library
from neatgym.compiler.translator import (  # noqa: F401 - the last ones register their primitives
    calls,
    indexing,
    memory,
    objects,
    reflection,
)
from neatgym.compiler.translator.emitter import Emitter
from neatgym.compiler.translator.frames import Frame
from neatgym.compiler.translator.images import Image, Misfit
from neatgym.compiler.translator.inference import Inference
from neatgym.compiler.translator.kinds import INT, Array, Object, Value, const
from neatgym.compiler.translator.packing import Packer
from neatgym.compiler.translator.passes import Function, Notes
from neatgym.compiler.translator.source import definition_of
from neatgym.compiler.translator.stops import ENDLESS, NotCompilable, Stop
from neatgym.native import heap
from neatgym.native.machine_code import MachineCode

_MAX_PASSES = 40
_PYTHON_FRAMES = 20_000  # each level of the user's code takes a few dozen
_WATCHED = 24  # resets that each look at the objects takes
_THOROUGH = 3  # of those compare even large constants
_WATCH_SECONDS = 0.03  # after the thorough ones
_ENTRY = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)


@contextlib.contextmanager
def _translating() -> Iterator[None]:
    """Python's collector would take a third of the time, and find little."""
    limit, was_collecting = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(limit, _PYTHON_FRAMES))
    gc.disable()
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        if was_collecting:
            gc.enable()


class Program:
    """Machine code for `function(subject, numbers, *constants)`.

    Its C function takes a heap's words, `links`, the root of a loaded image, and the address of
    `numbers`. It returns 0, or the number of a stop, after which the heap's objects are of no use.

    Args:
        function: Plain Python. `numbers` is a float64 array, for input and output.
        constants: More arguments.
        size: The length of `numbers`.
        prepare: From a count, gives the subject in some state that a call may start from.
        outside: Objects that outlive the subject.
        watched: The fewest states to look at, however long that takes.

    Raises:
        NotCompilable: No call of it could return.
    """

    def __init__(
        self,
        function: Callable,
        constants: Sequence[Object],
        size: int,
        prepare: Callable[[int], Object],
        outside: Iterable[Object] = (),
        watched: int = 0,
    ) -> None:
        library.load()
        self.size = size
        self._watched = watched
        self._call = function, constants
        self._prepare = prepare
        self.kinds = Inference(objects.contents(outside))
        self._packer = Packer(self.kinds)
        with _translating():
            e = self._settle()
            source = str(e.module)
        try:
            self.links = np.array([0, *(address() for _, address in e.links.values())], np.uint64)[
                1:
            ]
        except Misfit as error:
            raise NotCompilable(f"a constant of it {error}") from None
        self.kinds.samples.forget()
        self._stops = list(e.stops)
        self._code = MachineCode(source, heap.RUNTIME)
        self.address = self._code.address

    def _settle(self) -> Emitter:
        kinds = self.kinds
        remembered = Notes()
        kinds.samples.watch(objects.Root(self._prepare(0)), thorough=True)
        watched_slots = 0
        for _ in range(_MAX_PASSES):
            kinds.changed = False
            e = Emitter(kinds, remembered, self._packer)
            returns = e.emit_function(Function(e.module, "entry", []), lambda e=e: self._emit(e))  # type: ignore[misc]
            kinds.samples.thaw()
            if kinds.slots_made != watched_slots:
                self._watch()
                watched_slots = kinds.slots_made
                kinds.samples.thaw()
            if not kinds.changed:
                if not returns:
                    raise NotCompilable(str(e.obstacle or f"its step {ENDLESS}"))
                return e
        raise NotCompilable("the types of its attributes keep changing")

    def _emit(self, e: Emitter) -> None:
        function, constants = self._call
        assert isinstance(function, types.FunctionType)
        e.frame = Frame(definition_of(function), 0, function, is_library=True)
        kind = Array(np.dtype(float), (self.size,), True, e.kinds.node_at("numbers", np.ndarray))
        numbers = Value(kind, (e.function.result, INT(0)))
        subject = memory.load_external(e, "subject")
        calls.call(e, const(function), [subject, numbers, *map(const, constants)])

    def _watch(self) -> None:
        time_up = time.perf_counter() + _WATCH_SECONDS
        for count in range(1, max(_WATCHED, self._watched + 1)):
            if count > max(_THOROUGH, self._watched) and time.perf_counter() > time_up:
                break
            self.kinds.samples.watch(objects.Root(self._prepare(count)), count <= _THOROUGH)

    def pack(self, subject: Object, is_twin: bool = False) -> Image:
        """Raises Misfit. A twin is another copy, whose constants are taken on trust."""
        return self._packer.pack(objects.Root(subject), is_twin)

    def stop(self, number: int) -> Stop:
        return self._stops[number - 1]

    def run(self, own: heap.Heap, root: int, numbers: np.ndarray) -> Stop | None:
        """One call from Python, on an image that `Heap.load` has put at `root`."""
        addresses = own.words.ctypes.data, self.links.ctypes.data, root, numbers.ctypes.data
        status = _ENTRY(self.address)(*addresses)
        return self.stop(status) if status else None
