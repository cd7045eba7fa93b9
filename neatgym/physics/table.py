"""Constant numbers that each lane reads at an index of its own."""

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from neatgym.native.aliases import Value
from neatgym.physics.vectors import FLOATS, WIDTH, Number, Vector, clip, current_builder, floats

_INTEGERS = ir.VectorType(cgutils.int32_t, WIDTH)


class Table:
    """Constant numbers that all lanes share. They become part of the machine code."""

    def __init__(self, numbers: np.ndarray) -> None:
        module = current_builder().module
        content = cgutils.make_bytearray(numbers.astype(np.float32).tobytes())
        self._data = cgutils.global_constant(module, module.get_unique_name("table"), content)
        self._data.align = 64
        self._size = numbers.size

    def read(self, index: Number, count: int) -> list[Number]:
        """`count` adjacent numbers from each lane's index on. No index reaches past the table."""
        builder = current_builder()
        indices = builder.fptosi(floats(clip(index, 0.0, self._size - count)), _INTEGERS)
        numbers = builder.bitcast(self._data, FLOATS.element.as_pointer())
        run = ir.VectorType(FLOATS.element, count)
        # One load for each lane and a transposition are quicker than `count` gathers.
        runs = []
        for lane in range(WIDTH):
            first = builder.gep(numbers, [builder.extract_element(indices, cgutils.int32_t(lane))])
            runs.append(builder.load(builder.bitcast(first, run.as_pointer()), align=4))
        while len(runs) > 1:
            both = range(2 * runs[0].type.count)
            runs = [_shuffle(a, b, both) for a, b in zip(runs[::2], runs[1::2])]
        places = range(count * WIDTH)
        return [Vector(_shuffle(runs[0], runs[0], places[n::count])) for n in range(count)]


def _shuffle(a: Value, b: Value, places: range) -> Value:
    chosen = ir.VectorType(cgutils.int32_t, len(places))(list(places))
    return current_builder().shuffle_vector(a, b, chosen)
