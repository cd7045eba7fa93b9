"""The numbers that a lookup in a pandas table gives: a column, a row, or a block of both."""

import operator
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from neatgym.compiler.library.labels import (
    ADVICE,
    ALL,
    COUNTING,
    column_places,
    first_label,
    names_at,
    other_places,
    searched_places,
)
from neatgym.compiler.library.reductions import reduce
from neatgym.compiler.library.rolling import Rolling
from neatgym.compiler.library.values import Array, Value, as_inexact, as_operand, is_scalar
from neatgym.compiler.translator.primitives import is_constant, unsupported


def _plain(cell: Value) -> Value:
    return cell.item() if isinstance(cell, np.generic) else cell


class Locator:
    """`.iloc`, `.loc`, `.iat` or `.at`."""

    def __init__(self, data: "Labelled", by_label: bool) -> None:
        self.data = data
        self.by_label = by_label

    def __getitem__(self, key: Value) -> Value:
        data = self.data
        if data.is_row:
            return data.select(ALL, column_places(data.names, key) if self.by_label else key)
        rows, columns = key if isinstance(key, tuple) else (key, ALL)
        if not self.by_label:
            return data.select(rows, columns)
        places = ALL if data.names is None else column_places(data.names, columns)
        return data.select(data.row_places(rows), places)


def _arithmetic(operation: Callable) -> Callable:
    def method(data: "Labelled", other: Value) -> "Labelled":
        if isinstance(other, (pd.Series, pd.DataFrame)) and not is_constant(other):
            other = other.holding(other.values)
        if isinstance(other, pd.Series) and data.names is not None:
            other = Labelled(other.to_numpy(), tuple(other.index), None, None)
        if isinstance(other, (pd.Series, pd.DataFrame)):
            unsupported("arithmetic between a part of a table and a whole one", advice=ADVICE)
        if not isinstance(other, Labelled):
            return data.holding(operation(data.values, other))
        have_same_rows = data.start == other.start and len(data) == len(other)
        are_aligned = data.is_row or other.is_row or have_same_rows
        if data.names != other.names or not are_aligned:
            unsupported("arithmetic that pandas has to align by labels", advice=ADVICE)
        return (other if data.is_row else data).holding(operation(data.values, other.values))

    return method


def _reflected(operation: Callable) -> Callable:
    return _arithmetic(lambda a, b: operation(b, a))


def _statistic(function: Callable) -> Callable:
    """Of each column or row, without its NaN."""

    def method(data: "Labelled", axis: int = 0, **options: Value) -> Value:
        values = data.values
        if values.ndim == 1:
            return function(values[values == values], **options)
        results = reduce(lambda x: function(x[x == x], **options), as_inexact(values), axis, False)
        if axis == 1:
            return Labelled(results, None, data.labels, data.start)
        return Labelled(results, data.names, None, None)

    return method


class Labelled:
    """An array with the labels of a Series or a DataFrame.

    Attributes:
        names: Those of the columns, or None if it is one column.
        labels: The constant index of the table that it comes from, or None if its rows have none.
        start: The position of its first row in `labels`, or None if it is one row.
    """

    def __init__(self, values: Array, names: Value, labels: Value, start: Value) -> None:
        self.numbers = values
        self.names = names
        self.labels = labels
        self.start = start

    @property
    def values(self) -> Array:
        return self.numbers

    @property
    def is_row(self) -> bool:
        return self.start is None

    def holding(self, values: Array) -> "Labelled":
        return Labelled(values, self.names, self.labels, self.start)

    def row_places(self, key: Value) -> Value:
        """The position of a label, or those of a range of labels, which includes its end."""
        if isinstance(key, slice) and key.start is None and key.stop is None:
            return key
        first = first_label(self.labels)
        if first is None:
            return searched_places(self.labels, self.start, len(self), key)
        first += self.start
        if isinstance(key, slice):
            start = 0 if key.start is None else max(key.start - first, 0)
            return slice(
                start, None if key.stop is None else max(key.stop - first + 1, 0), key.step
            )
        if key < first:
            raise KeyError
        return key - first

    def labels_of(self, rows: Value) -> tuple:
        """`labels` and `start` of a selection of rows."""
        if self.is_row or is_scalar(rows):
            return None, None
        if not isinstance(rows, slice) or rows.step is not None:
            return None, 0
        start = rows.start or 0
        return self.labels, self.start + (max(start + len(self), 0) if start < 0 else start)

    def select(self, rows: Value, columns: Value) -> Value:
        """By position."""
        values = self.values if self.is_row else self.values[rows]
        if self.names is not None:
            values = values[..., columns]
        if values.ndim == 0:
            return values if is_scalar(values) else values[()]
        is_column = self.names is None or is_scalar(columns)
        return Labelled(
            values, None if is_column else names_at(self.names, columns), *self.labels_of(rows)
        )

    iloc = iat = property(lambda data: Locator(data, False))
    loc = at = property(lambda data: Locator(data, True))

    def __getitem__(self, key: Value) -> Value:
        if isinstance(key, Labelled):
            return self.select(key.values, ALL)
        if isinstance(key, slice):
            return (self.loc if isinstance(key.start or key.stop, str) else self.iloc)[key]
        if self.names is None:
            return self.loc[key]
        return self.select(ALL, column_places(self.names, key))

    def __setitem__(self, key: Value, value: Value) -> None:
        if type(self) is not Labelled or self.names is None:
            unsupported("an assignment to a part of a table", advice="Assign to its .to_numpy().")
        self.numbers = as_inexact(self.numbers).copy()  # others may share the old ones
        self.numbers[..., column_places(self.names, key)] = as_operand(value)

    def __getattr__(self, name: str) -> Value:
        if self.names is None or name not in self.names:
            unsupported(f"pandas' `{name}` on a part of a table", advice=ADVICE)
        return self[name]

    def get(self, key: str, default: Value = None) -> Value:
        return self[key] if key in self.names else default

    def __contains__(self, key: str) -> bool:
        return key in self.names

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator:
        return iter(self.tolist() if self.values.ndim == 1 else self.names)

    def __array__(self) -> Array:
        return self.values

    def to_numpy(self, dtype: Value = None, copy: bool = False) -> Array:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def tolist(self) -> list:
        return self.values.tolist()

    def item(self) -> Value:
        return self.values.item()

    def to_dict(self) -> dict:
        return {name: _plain(self[name]) for name in self.names}

    to_list = tolist
    size = property(lambda data: data.values.size)
    shape = property(lambda data: data.values.shape)
    columns = property(lambda data: data.names)
    empty = property(lambda data: len(data) == 0)

    def copy(self) -> "Labelled":
        return self.holding(self.values)

    def reset_index(self, drop: bool = False) -> "Labelled":
        if not drop:
            unsupported("reset_index without drop=True", advice=ADVICE)
        return Labelled(self.values, self.names, COUNTING, 0)

    def head(self, n: int = 5) -> "Labelled":
        return self.iloc[:n]

    def tail(self, n: int = 5) -> "Labelled":
        return self.iloc[max(len(self) - n, 0) :]

    def drop(self, labels: Value = None, *, columns: Value = None, axis: int = 0) -> "Labelled":
        if not self.is_row and columns is None and axis != 1:
            unsupported("dropping rows of a table", advice=ADVICE)
        return self.select(ALL, other_places(self.names, labels if columns is None else columns))

    def astype(self, dtype: Value) -> "Labelled":
        return self.holding(self.values.astype(dtype))

    def abs(self) -> "Labelled":
        return self.holding(np.abs(self.values))

    def clip(self, lower: Value = None, upper: Value = None) -> "Labelled":
        return self.holding(np.clip(self.values, lower, upper))

    def fillna(self, value: Value) -> "Labelled":
        return self.holding(np.where(self.values == self.values, self.values, value))

    def isna(self) -> "Labelled":
        return self.holding(self.values != self.values)

    isnull = isna

    def any(self) -> Value:
        return self.sum() > 0

    def rolling(self, window: int, min_periods: Value = None) -> Rolling:
        return Rolling(self, window, window if min_periods is None else min_periods)

    def dropna(self) -> "Labelled":
        present = self.values == self.values
        return self.select(present if present.ndim == 1 else present.all(axis=1), ALL)

    def shift(self, periods: int = 1) -> "Labelled":
        values = as_inexact(self.values)
        moved = np.full_like(values, np.nan)
        for row in range(max(periods, 0), len(values) + min(periods, 0)):
            moved[row] = values[row - periods]
        return self.holding(moved)

    def diff(self, periods: int = 1) -> "Labelled":
        return self - self.shift(periods)

    def pct_change(self, periods: int = 1) -> "Labelled":
        return self / self.shift(periods) - 1

    sum = _statistic(np.sum)
    mean = _statistic(np.mean)
    median = _statistic(np.median)
    min = _statistic(np.min)
    max = _statistic(np.max)
    std = _statistic(lambda x, ddof=1: np.std(x, ddof=ddof))
    var = _statistic(lambda x, ddof=1: np.var(x, ddof=ddof))

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _reflected(operator.sub)
    __truediv__ = _arithmetic(operator.truediv)
    __rtruediv__ = _reflected(operator.truediv)
    __pow__ = _arithmetic(operator.pow)
    __eq__ = _arithmetic(operator.eq)
    __and__ = _arithmetic(operator.and_)
    __lt__ = _arithmetic(operator.lt)
    __le__ = _arithmetic(operator.le)
    __gt__ = _arithmetic(operator.gt)
    __ge__ = _arithmetic(operator.ge)

    def __neg__(self) -> "Labelled":
        return self.holding(-self.values)
