"""From the labels of a table's rows and columns to their positions."""

import numpy as np
import pandas as pd

from neatgym.compiler.library.picked import Picked
from neatgym.compiler.library.searching import insertion_point
from neatgym.compiler.library.timestamps import Time
from neatgym.compiler.library.values import Array, Value
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import folded

ALL = slice(None)
COUNTING = pd.RangeIndex(1)  # labels from 0, for any number of rows
ADVICE = "Look it up by position, or take .to_numpy() of the table in __init__."


@folded
def first_label(index: pd.Index | None) -> int | None:
    """That of an index that counts up by one."""
    if (
        index is None
        or index.dtype.kind not in "iu"
        or index.empty
        or not (np.diff(index) == 1).all()
    ):
        return None
    return int(index[0])


@folded
def _rising_labels(index: pd.Index | None) -> Array:
    is_rising = index is not None and index.dtype.kind in "iu" and index.is_monotonic_increasing
    return np.array(index) if is_rising else None


@folded
def column_places(names: tuple, key: Value) -> Value:
    """The position of a name, or those of a list or a range of names."""
    if isinstance(key, slice):
        return pd.Index(names).slice_indexer(key.start, key.stop, key.step)
    is_one = isinstance(key, tuple) and key in names  # of columns with several levels
    if isinstance(key, (list, tuple, pd.Index, np.ndarray)) and not is_one:
        return [names.index(name) for name in key]
    return names.index(key)


@folded
def names_at(names: tuple, places: Value) -> tuple:
    return tuple(pd.Index(names)[places])


@folded
def other_places(names: tuple, dropped: Value) -> list[int]:
    return [names.index(name) for name in pd.Index(names).drop(dropped)]


@folded
def _places_of(index: pd.Index, labels: Value) -> Array:
    """-1 for a label that the index lacks."""
    return index.get_indexer(pd.Index(labels))


def _place_of(index: Value, first: int, length: int, label: Value) -> int:
    """Of a time or a text."""
    if isinstance(label, Time):
        place = _places_of(index, label.times)[label.place]
    elif isinstance(label, Picked):
        place = _places_of(index, label._table)[label._index]
    else:
        place = _places_of(index, (label,))[0]
    if not first <= place < first + length:
        raise KeyError
    return int(place) - first


def searched_places(index: Value, first: int, length: int, key: Value) -> Value:
    """Among `length` rows from `first` on, whose labels do not count up by one."""
    if index is not None and index.dtype.kind not in "iu" and index.is_unique:
        if not isinstance(key, slice):
            return _place_of(index, first, length, key)
        start = None if key.start is None else _place_of(index, first, length, key.start)
        stop = None if key.stop is None else _place_of(index, first, length, key.stop) + 1
        return slice(start, stop, key.step)
    rising = _rising_labels(index)
    if rising is None or (isinstance(key, slice) and key.step is not None):
        unsupported("a lookup by labels that repeat out of order", advice=ADVICE)
    labels = rising[first : first + length]
    low, high = (key.start, key.stop) if isinstance(key, slice) else (key, key)
    start = 0 if low is None else insertion_point(labels, low, False)
    stop = len(labels) if high is None else insertion_point(labels, high, True)
    if isinstance(key, slice):
        return slice(start, stop)
    if stop - start < (1 if index.is_unique else 2):  # pandas gives one row as a Series
        raise KeyError
    return start if index.is_unique else slice(start, stop)
