"""pandas' `rolling`, on a part of a column."""

from collections.abc import Callable

import numpy as np

from neatgym.compiler.library.labels import ADVICE
from neatgym.compiler.library.values import Value
from neatgym.compiler.translator.primitives import unsupported


def _rolled(name: str) -> Callable:
    def method(rolling: "Rolling") -> Value:
        values = rolling.data.values
        if values.ndim != 1:
            unsupported("rolling on several columns of a part of a table", advice=ADVICE)
        out = np.full(len(values), np.nan)
        for end in range(len(values)):
            part = values[max(end + 1 - rolling.window, 0) : end + 1]
            if np.count_nonzero(part == part) >= max(rolling.least, 1):
                out[end] = getattr(rolling.data.holding(part), name)()
        return rolling.data.holding(out)

    return method


class Rolling:
    """Windows that end at each row. One with fewer than `least` numbers gives NaN."""

    def __init__(self, data: Value, window: int, least: int) -> None:
        self.data = data
        self.window = window
        self.least = least

    sum = _rolled("sum")
    mean = _rolled("mean")
    std = _rolled("std")
    min = _rolled("min")
    max = _rolled("max")
