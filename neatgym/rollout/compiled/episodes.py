"""The driver's `advance` for any translated environment. It steps one lane after another.

A lane's STREAM row holds where its episode's root lies on the thread's heap. Before the first
step it holds the complement of a start's index, and once the episode is over, 0. After the
observation come the rows of the mask, the steps that are left, the actions, the ending with two
rows for each float64, and the two rows of the float64 rewards.
"""

import ctypes
import functools
from collections.abc import Sequence

import numpy as np
from numba.core.ccallback import CFunc

from neatgym.compiler.fusion import OBSERVATION, SIGNATURE, STREAM, TERMINATED
from neatgym.compiler.translator import program
from neatgym.compiler.translator.images import Image
from neatgym.native.heap import (
    BOTTOM,
    COLLECT_AT,
    TICKS,
    TOP,
    Heap,
    begin_call,
    collect,
    load_image,
)
from neatgym.native.jit import callback
from neatgym.native.lanes import ROW, VECTOR, rows
from neatgym.native.pointers import Pointer, at_address, call_address, viewed
from neatgym.rollout.compiled.coding import ENDED, FIRST_HEAD, REWARD, Layout
from neatgym.rollout.compiled.driver import World

# The words of `params`. IMAGES has an address and a length for each start; 0 if Python plays it.
_ENTRY, _LINKS, _HEAP, _NUMBERS, _N_HEADS, _N_INPUTS, _N_FLAGS, _ENDING_SIZE = range(8)
_IMAGES, _OFFSETS, _GOES_ON, _ENDLESS_AT = range(8, 12)
# What TERMINATED holds for an episode that is handed back, besides minus the number of a stop.
NO_IMAGE = -(2**20)
NOT_FINITE = NO_IMAGE - 1
_ADVANCE = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)
_MOST_STEPS = np.iinfo(np.int32).max
_LARGEST = float(np.finfo(np.float32).max)


class Thread:
    """The memory of one thread. `params` is what `advance` gets."""

    def __init__(self, code: program.Program, layout: Layout) -> None:
        self._heap = Heap()
        self.numbers = np.zeros(code.size)
        fixed = code.address, code.links.ctypes.data, self._heap.words.ctypes.data
        sizes = layout.n_heads, layout.n_inputs, layout.n_flags, layout.ending_size
        self._words = np.array([*fixed, self.numbers.ctypes.data, *sizes, 0, 0, 1, 0])
        self.params = self._words.view(np.float32)

    def prepare(self, images: np.ndarray, offsets: np.ndarray) -> None:
        """The caller keeps both alive. `offsets` are subtracted from observations."""
        self._heap.clear()
        self._words[_IMAGES] = images.ctypes.data
        self._words[_OFFSETS] = offsets.ctypes.data
        self._words[_GOES_ON:] = 1, 0

    @property
    def endless_at(self) -> int:
        """The number of the stop at which a loop ran out of time, or 0."""
        return int(self._words[_ENDLESS_AT])

    def interrupt(self) -> None:
        self._words[_GOES_ON] = 0


class SingleLane(Thread):
    """Steps one episode from Python, through the same `advance` as the driver does."""

    def __init__(self, code: program.Program, layout: Layout) -> None:
        super().__init__(code, layout)
        self._world = rows(ending_rows(layout).stop + 2)
        self._steps_left = self._world[_steps_row(layout)].view(np.int32)
        self._actions = self._world[_steps_row(layout) + 1 :][: layout.n_heads, 0]
        self._offsets = np.zeros(layout.n_inputs)
        self._arguments = self._world.ctypes.data, self.params.ctypes.data, 1, 0
        self._advance = _ADVANCE(advance_address())

    def begin(self, image: Image | None, max_steps: int) -> None:
        self._steps_left[0] = min(max_steps, _MOST_STEPS)
        self._start = image, image_table([image])
        self.prepare(self._start[1], self._offsets)
        self._world[STREAM].view(np.int32)[0] = ~0
        self._world[TERMINATED, 0] = 0

    def step(self, heads: np.ndarray) -> int:
        """What TERMINATED holds afterwards. The results are in `numbers`."""
        self._actions[:] = heads
        self._advance(*self._arguments)
        return int(self._world[TERMINATED, 0])


def _steps_row(layout: Layout) -> int:
    return OBSERVATION + layout.n_inputs + layout.n_flags


def ending_rows(layout: Layout) -> range:
    first = _steps_row(layout) + 1 + layout.n_heads
    return range(first, first + 2 * layout.ending_size)


def world_of(layout: Layout, inputs_and_flags: np.ndarray, max_steps: int) -> World:
    """With a start for each row of `inputs_and_flags`, and a mask row if the layout has flags."""
    starts = np.empty((len(inputs_and_flags), _steps_row(layout) + 1 - STREAM), np.int32)
    starts[:, 0] = ~np.arange(len(starts))
    starts.view(np.float32)[:, 1:-1] = inputs_and_flags
    starts[:, -1] = min(max_steps, _MOST_STEPS)
    n_rows = ending_rows(layout).stop + 2
    mask_row = OBSERVATION + layout.n_inputs if layout.n_flags else 0
    return World(starts.view(np.uint32), advance_address(), n_rows, VECTOR, True, mask_row)


def image_table(images: Sequence[Image | None]) -> np.ndarray:
    """The address and the length of each."""
    entries = [(image.address, len(image.words)) if image else (0, 0) for image in images]
    return np.array(entries, np.int64)


def _advance(world: Pointer, params: Pointer, count: int, resetting: int) -> int:
    words = viewed(params, np.int64)
    own = at_address(words[_HEAP], np.int64)
    numbers = at_address(words[_NUMBERS], np.float64)
    offsets = at_address(words[_OFFSETS], np.float64)
    n_heads, n_inputs, n_flags = words[_N_HEADS], words[_N_INPUTS], words[_N_FLAGS]
    n_ending_rows = 2 * words[_ENDING_SIZE]
    roots = viewed(world + STREAM * ROW, np.int32)
    terminated = world + TERMINATED * ROW
    inputs = world + OBSERVATION * ROW
    flags = inputs + n_inputs * ROW
    steps_left = viewed(flags + n_flags * ROW, np.int32)
    actions = flags + (n_flags + 1) * ROW
    endings = viewed(actions + n_heads * ROW, np.uint32)
    rewards = viewed(endings + n_ending_rows * ROW, np.float64)
    for lane in range(count):
        if terminated[lane] != 0:
            roots[lane] = 0
            continue
        if own[TOP] > own[COLLECT_AT]:
            collect(own, roots, count)
        if roots[lane] < 0:
            image = at_address(words[_IMAGES], np.int64) + 2 * ~roots[lane]
            root = load_image(own, at_address(image[0], np.int64), image[1]) if image[0] else 0
            if not root:
                roots[lane] = 0
                terminated[lane] = NO_IMAGE
                continue
            roots[lane] = root - own[BOTTOM]
        for head in range(n_heads):
            numbers[FIRST_HEAD + head] = actions[head * ROW + lane]
        steps_left[lane] -= 1
        numbers[ENDED] = steps_left[lane] == 0
        begin_call(own)
        arguments = own, words[_LINKS], own[BOTTOM] + roots[lane], numbers
        stop = call_address(words[_ENTRY], arguments)
        if stop:
            roots[lane] = 0
            terminated[lane] = -stop
            if own[TICKS] <= 0:
                words[_ENDLESS_AT] = stop
                return 0
            continue
        rewards[lane] = numbers[REWARD]
        observation = numbers + (FIRST_HEAD + n_heads)
        is_finite = True
        for index in range(n_inputs):
            value = observation[index] - offsets[index]
            inputs[index * ROW + lane] = value
            is_finite &= abs(value) <= _LARGEST
        for index in range(n_flags):
            flags[index * ROW + lane] = observation[n_inputs + index]
        if numbers[ENDED]:
            terminated[lane] = 1
            ending = viewed(observation + (n_inputs + n_flags), np.uint32)
            for index in range(n_ending_rows):
                endings[index * ROW + lane] = ending[index]
        elif not is_finite:
            terminated[lane] = NOT_FINITE
    return words[_GOES_ON]


@functools.cache
def _compiled() -> CFunc:
    return callback(_advance, SIGNATURE, "advance", "", lambda: None)


def advance_address() -> int:
    return _compiled().address or 0
