"""The memory of translated code: blocks of 64-bit words, a bump allocator and a copying collector.

A block holds items of `stride` words, and each item's pointers come first. The word before a
block, its header, gives all three numbers, so the collector needs no types. A pointer that leads
outside the heap, as to a shared table, is left alone. An image is a run of blocks that can be
copied anywhere: its pointers to itself are byte offsets with the lowest bit set.
"""

import mmap
import sys

import numpy as np

from neatgym.native.jit import helper, inlined, kernel
from neatgym.native.pointers import Pointer, at_address, pointer

WORD = 8
MAX_STRIDE = 2**16 - 1
SPACE_BYTES = 2**27  # each of a heap's two spaces; only the pages in use take memory
_MIN_GARBAGE = 2**17  # bytes between two collections, which then stay in the processor's cache

# The words that describe a heap. FUEL and DEPTH count down in loops and in recursion. Each time
# FUEL runs out, TICKS counts down if the clock's SECOND has changed.
TOP, LIMIT, BOTTOM, OTHER_BOTTOM, COLLECT_AT, FUEL, DEPTH, TICKS, SECOND, HEAP_WORDS = range(10)
_FUEL = 4096
_DEPTH = 900  # Python's own limit is 1000
_TICKS = 4  # so a call ends after two to three seconds, and not for being suspended
_TIME = "_time64" if sys.platform == "win32" else "time"

# Translated code is optimised against the declaration, which lets LLVM remove blocks that never
# outlive a call. The definition is linked in afterwards.
ALLOCATOR_ATTRIBUTES = (
    'allockind("alloc,zeroed")',
    "allocsize(1)",
    '"alloc-family"="neatgym"',
    "memory(argmem: readwrite)",
    "nounwind",
    "willreturn",
)
REFUEL_ATTRIBUTES = ("cold", "memory(argmem: readwrite, inaccessiblemem: readwrite)", "nounwind")
RUNTIME = f"""
declare i64 @{_TIME}(ptr)
define i1 @refuel(ptr %heap) cold nounwind {{
  %fuel.at = getelementptr i64, ptr %heap, i64 {FUEL}
  %ticks.at = getelementptr i64, ptr %heap, i64 {TICKS}
  %second.at = getelementptr i64, ptr %heap, i64 {SECOND}
  %now = call i64 @{_TIME}(ptr null)
  %before = load i64, ptr %second.at
  %has.changed = icmp ne i64 %now, %before
  %tick = zext i1 %has.changed to i64
  %ticks = load i64, ptr %ticks.at
  %left = sub i64 %ticks, %tick
  store i64 {_FUEL}, ptr %fuel.at
  store i64 %left, ptr %ticks.at
  store i64 %now, ptr %second.at
  %goes.on = icmp sgt i64 %left, 0
  ret i1 %goes.on
}}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define ptr @allocate(ptr %heap, i64 %bytes, i64 %layout) alwaysinline nounwind {{
  %top = load ptr, ptr %heap
  %limit.at = getelementptr i64, ptr %heap, i64 {LIMIT}
  %limit = load ptr, ptr %limit.at
  %block = getelementptr inbounds i8, ptr %top, i64 {WORD}
  %end = getelementptr i8, ptr %block, i64 %bytes
  %fits = icmp ult ptr %end, %limit
  br i1 %fits, label %room, label %full, !prof !{{!"branch_weights", i32 2000, i32 1}}
room:
  store ptr %end, ptr %heap
  %size = shl i64 %bytes, 29
  %header = or i64 %size, %layout
  store i64 %header, ptr %top
  call void @llvm.memset.p0.i64(ptr align 8 %block, i8 0, i64 %bytes, i1 false)
  ret ptr %block
full:
  ret ptr null
}}
"""


def header(words: int, stride: int, pointers: int) -> int:
    return words << 32 | stride << 16 | pointers


class Heap:
    """One thread's memory. Compiled code gets the address of `words`."""

    def __init__(self) -> None:
        # NumPy would ask for huge pages, of which the first touch takes megabytes.
        self._memory = np.frombuffer(
            mmap.mmap(-1, 2 * SPACE_BYTES, access=mmap.ACCESS_COPY), np.uint8
        )
        self.words = np.zeros(HEAP_WORDS, np.int64)
        self.clear()

    def clear(self) -> None:
        bottom = self._memory.ctypes.data
        self.words[:SECOND] = (
            bottom,
            bottom + SPACE_BYTES,
            bottom,
            bottom + SPACE_BYTES,
            bottom + _MIN_GARBAGE,
            _FUEL,
            _DEPTH,
            _TICKS,
        )

    def load(self, image: np.ndarray) -> int:
        """Empty the heap, copy an image into it, and return the address of its first block."""
        self.clear()
        return _load(self.words, image)


@inlined
def begin_call(heap: Pointer) -> None:
    heap[DEPTH] = _DEPTH
    heap[TICKS] = _TICKS


@helper
def _relocate(source: Pointer, words: Pointer, count: int, address: int) -> None:
    """Copy an image to `words`, whose address is `address`. The two may be the same."""
    for index in range(count):
        words[index] = source[index]
    at = 0
    while at < count:
        end = at + 1 + (words[at] >> 32)
        pointers = words[at] & 0xFFFF
        if pointers:
            for item in range(at + 1, end, (words[at] >> 16) & 0xFFFF):
                for index in range(item, item + pointers):
                    if words[index] & 1:
                        words[index] += address - 1
        at = end


@helper
def load_image(heap: Pointer, image: Pointer, count: int) -> int:
    """Copy an image of `count` words, and return its first block; 0 if there is no room."""
    address = heap[TOP]
    if address + count * WORD >= heap[LIMIT]:
        return 0
    heap[TOP] = address + count * WORD
    _relocate(image, at_address(address, np.int64), count, address)
    return address + WORD


@kernel
def _load(heap: np.ndarray, image: np.ndarray) -> int:
    return load_image(pointer(heap), pointer(image), len(image))


@kernel
def fix_in_place(image: np.ndarray, address: int) -> None:
    """Make the pointers of an image real where it lies."""
    _relocate(pointer(image), pointer(image), len(image), address)


@helper
def _evacuate(heap: Pointer, address: int) -> int:
    """Where a block lies in the new space. A moved block's header is minus that address."""
    if not heap[OTHER_BOTTOM] < address < heap[OTHER_BOTTOM] + SPACE_BYTES:
        return address
    old = at_address(address - WORD, np.int64)
    if old[0] >= 0:
        count = 1 + (old[0] >> 32)
        new = at_address(heap[TOP], np.int64)
        for index in range(count):
            new[index] = old[index]
        old[0] = -(heap[TOP] + WORD)
        heap[TOP] += count * WORD
    return -old[0]


@helper
def collect(heap: Pointer, roots: Pointer, count: int) -> None:
    """Keep only what `roots` reach. They are offsets from BOTTOM, 0 for none, and are updated."""
    old_bottom = heap[BOTTOM]
    bottom = heap[OTHER_BOTTOM]
    heap[OTHER_BOTTOM] = old_bottom
    heap[BOTTOM] = bottom
    heap[TOP] = bottom
    heap[LIMIT] = bottom + SPACE_BYTES
    for index in range(count):
        if roots[index] > 0:
            roots[index] = _evacuate(heap, old_bottom + roots[index]) - bottom
    scanned = bottom
    while scanned < heap[TOP]:
        words = at_address(scanned, np.int64)
        end = 1 + (words[0] >> 32)
        pointers = words[0] & 0xFFFF
        if pointers:
            for item in range(1, end, (words[0] >> 16) & 0xFFFF):
                for index in range(item, item + pointers):
                    words[index] = _evacuate(heap, words[index])
        scanned += end * WORD
    live = heap[TOP] - bottom
    heap[COLLECT_AT] = heap[TOP] + min(2 * live + _MIN_GARBAGE, (SPACE_BYTES - live) // 2)
