"""A pandas Timestamp, known by its place in a constant column or index."""

import numpy as np
import pandas as pd

from neatgym.compiler.library.picked import Picked
from neatgym.compiler.library.values import Array, Value
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import folded, shim

_TIME_FIELDS = (
    *("year", "quarter", "month", "day", "hour", "minute", "second"),
    *("dayofweek", "day_of_week", "dayofyear", "day_of_year"),
)


@folded
def _time_field(times: Value, name: str) -> Array:
    return np.array(getattr(pd.DatetimeIndex(times), name))


class Time:
    def __init__(self, times: Value, place: int) -> None:
        self.times = times
        self.place = range(len(times))[place]

    def __getattr__(self, name: str) -> Value:
        if name not in _TIME_FIELDS:
            unsupported(f"`{name}` of a time", advice="Add a column with what you need of it.")
        return _time_field(self.times, name)[self.place].item()

    def weekday(self) -> int:
        return self.dayofweek


_parsed = folded(lambda texts: pd.to_datetime(list(texts)))


@shim(pd.to_datetime, pd.Timestamp)
def as_time(value: Value) -> Value:
    if isinstance(value, Picked):
        return Time(_parsed(value._table), value._index)
    return value if isinstance(value, Time) else Time(_parsed((value,)), 0)
