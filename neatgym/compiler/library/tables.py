"""Lookups in constant pandas tables, at rows that are known only while an episode runs."""

import operator
from collections.abc import Callable

import numpy as np
import pandas as pd
from pandas.core import indexing

from neatgym.compiler.library.labelled import Labelled
from neatgym.compiler.library.labels import ADVICE, ALL, COUNTING
from neatgym.compiler.library.timestamps import Time
from neatgym.compiler.library.values import Array, Value, as_operand, is_scalar
from neatgym.compiler.translator.primitives import is_constant, unsupported
from neatgym.compiler.translator.registry import folded, shim


@folded
def _as_array(table: Value) -> Array:
    """Its numbers, in floats if the columns' types differ, or None if it holds anything else."""
    dtypes = table.dtypes if isinstance(table, pd.DataFrame) else [table.dtype]
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return None
    values = table.to_numpy()
    return np.ascontiguousarray(values, float if values.dtype == object else None)


@folded
def _part(frame: pd.DataFrame, columns: Value) -> Value:
    return frame if isinstance(columns, slice) and columns == ALL else frame.iloc[:, columns]


@folded
def _names(frame: pd.DataFrame) -> tuple:
    return tuple(frame.columns)


@folded
def _row_type(frame: pd.DataFrame) -> type | None:
    """The one type of all numbers in a row. With text in it, each keeps that of its column."""
    common = frame.iloc[0].dtype
    return common.type if common.kind in "biuf" else None


@folded
def _items(column: Value) -> tuple:
    return tuple(column)


def _cell(column: Value, place: int) -> Value:
    """Of a Series or an Index."""
    numbers = _as_array(column)
    if numbers is not None:
        return numbers[place]
    return Time(column, place) if column.dtype.kind == "M" else _items(column)[place]


def _numbers(table: Value) -> Array:
    numbers = _as_array(table)
    if numbers is None:
        unsupported(
            "the values of rows that hold text or times", advice="Select the columns first."
        )
    return numbers


class Row(Labelled):
    """A row of a constant frame, which need not be all numbers."""

    def __init__(self, frame: pd.DataFrame, place: int, whole: pd.DataFrame) -> None:
        self.frame = frame
        self.whole = whole  # the frame that the row was taken from
        self.place = range(len(frame))[place]
        self.names = _names(frame)
        self.labels = self.start = None

    @property
    def values(self) -> Array:
        return self._in_row_type(_numbers(self.frame)[self.place])

    @property
    def name(self) -> Value:
        return _cell(self.frame.index, self.place)

    index = Labelled.columns

    def copy(self) -> Labelled:
        return self if _as_array(self.frame) is None else super().copy()

    def _in_row_type(self, value: Value) -> Value:
        kind = _row_type(self.whole)
        if kind is None:
            return value
        return kind(value) if is_scalar(value) else np.asarray(value, kind)

    def select(self, rows: Value, columns: Value) -> Value:
        if not is_constant(columns):
            return super().select(rows, columns)
        part = _part(self.frame, columns)
        if is_scalar(columns):
            return self._in_row_type(_cell(part, self.place))
        return Row(part, self.place, self.whole)


class Rows(Labelled):
    """Consecutive rows of a constant Series or frame, which need not be all numbers."""

    def __init__(self, table: Value, start: int, length: int) -> None:
        self.table = table
        self.length = length
        self.names = _names(table) if isinstance(table, pd.DataFrame) else None
        self.labels = table.index
        self.start = start

    @property
    def values(self) -> Array:
        return _numbers(self.table)[self.start : self.start + self.length]

    def __len__(self) -> int:
        return self.length

    def select(self, rows: Value, columns: Value) -> Value:
        is_range = isinstance(rows, slice) and rows.step is None
        if not (is_constant(columns) and (is_range or is_scalar(rows))):
            return super().select(rows, columns)
        part = self.table if self.names is None else _part(self.table, columns)
        if is_range:
            start, stop, _ = rows.indices(self.length)
            return Rows(part, self.start + start, max(stop - start, 0))
        chosen = self.start + range(self.length)[rows]
        return Row(part, chosen, part) if isinstance(part, pd.DataFrame) else _cell(part, chosen)

    def copy(self) -> Labelled:
        return self if _as_array(self.table) is None else super().copy()

    def iterrows(self) -> Value:
        for place in range(len(self)):
            row = self.iloc[place]
            yield row.name, row


def _whole(table: Value) -> Rows:
    return Rows(table, 0, len(table))


@shim(
    indexing._LocationIndexer.__getitem__,
    indexing._ScalarAccessIndexer.__getitem__,
    indexing._AtIndexer.__getitem__,
)
def locate(indexer: Value, key: Value) -> Value:
    return getattr(_whole(indexer.obj), indexer.name)[key]


@shim(pd.Series.__getitem__, pd.DataFrame.__getitem__)
def get_item(table: Value, key: Value) -> Value:
    return _whole(table)[key]


@shim(pd.Series)
def new_series(data: Value, *, dtype: Value = None) -> Labelled:
    return Labelled(np.array(data, dtype), None, COUNTING, 0)


def _comparison(operation: Callable) -> Callable:
    return lambda column, other: operation(_whole(column), other)


for _name in ("eq", "lt", "le", "gt", "ge"):
    shim(getattr(pd.Series, f"__{_name}__"))(_comparison(getattr(operator, _name)))


@shim(pd.DataFrame.iterrows)
def each_row(frame: pd.DataFrame) -> Value:
    return _whole(frame).iterrows()


@shim(pd.Index.__getitem__, pd.RangeIndex.__getitem__, pd.DatetimeIndex.__getitem__)
def label_at(index: pd.Index, key: Value) -> Value:
    if not is_scalar(key):
        unsupported("a part of a table's index", advice=ADVICE)
    return _cell(index, key)


@shim(pd.isna)
def is_missing(obj: Value) -> Value:
    if obj is None or isinstance(obj, (str, Time)):
        return obj is None
    return bool(obj != obj) if is_scalar(obj) else np.isnan(as_operand(obj))


@shim(pd.notna)
def is_present(obj: Value) -> Value:
    missing = is_missing(obj)
    return not missing if isinstance(missing, bool) else ~missing
