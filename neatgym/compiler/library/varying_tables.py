"""A DataFrame or a Series that differs from one episode to the next."""

import ast

import numpy as np
import pandas as pd

from neatgym.compiler.library.labelled import Labelled
from neatgym.compiler.library.labels import ALL, COUNTING, first_label
from neatgym.compiler.library.values import Array, Value, is_scalar
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import folded, stand_in

_read = folded(lambda text: ast.literal_eval(text))


@folded
def _common_dtype(dtypes: str, columns: Value) -> np.dtype | None:
    """That of the chosen columns, or None if one of them does not hold numbers."""
    every = ast.literal_eval(dtypes)
    chosen = [every[place] for place in np.atleast_1d(np.arange(len(every))[columns])]
    return None if None in chosen else np.result_type(*map(np.dtype, chosen))


def _dtype_name(dtype: Value) -> str | None:
    return dtype.name if isinstance(dtype, np.dtype) and dtype.kind in "biuf" else None


class Varying(Labelled):
    """Its names and dtypes are kept as text, which the translator treats as a constant.

    Attributes:
        cells: float64, with NaN for whatever is not a number.
        first: The label of the first row, if the labels count up.
    """

    cells: Array
    name_text: str
    dtype_text: str
    first: int | None

    def load(self, cells: Array, names: Value, dtypes: list, index: Value) -> "Varying":
        self.cells = cells
        self.name_text = repr(None if names is None else tuple(names.tolist()))
        self.dtype_text = repr([_dtype_name(dtype) for dtype in dtypes])
        self.first = first_label(index)
        return self

    names = property(lambda table: _read(table.name_text))
    labels = property(lambda table: None if table.first is None else COUNTING)
    start = property(
        lambda table: None if table.cells.ndim == 1 and table.names else table.first or 0
    )

    def __len__(self) -> int:
        return len(self.cells)

    def _typed(self, cells: Value, columns: Value) -> Value:
        dtype = _common_dtype(self.dtype_text, columns)
        if dtype is None:
            unsupported("text or times in a table that differs between episodes")
        return dtype.type(cells) if is_scalar(cells) else np.asarray(cells, dtype)

    @property
    def values(self) -> Array:
        return self._typed(self.cells, ALL)

    def select(self, rows: Value, columns: Value) -> Value:
        plain = Labelled(self.cells, self.names, self.labels, self.start)
        part = plain.select(rows, columns)
        if is_scalar(part):
            return self._typed(part, columns)
        is_whole_row = part.is_row and columns == ALL
        if is_whole_row and _common_dtype(self.dtype_text, ALL) is None:
            return _MixedRow(self, rows)
        return part.holding(self._typed(part.values, columns))


class _MixedRow(Labelled):
    """A row with text in it, of which only numbers can be taken."""

    def __init__(self, table: Varying, row: int) -> None:
        self.table = table
        self.row = row
        self.names = table.names
        self.labels = self.start = None

    values = property(lambda row: row.table.values[row.row])

    def select(self, rows: Value, columns: Value) -> Value:
        return self.table.select(self.row, columns)


@stand_in(pd.DataFrame, when_varying=True)
class VaryingFrame(Varying):
    @staticmethod
    def of(real: pd.DataFrame) -> Varying:
        dtypes = real.dtypes.tolist()
        numeric = [_dtype_name(dtype) is not None for dtype in dtypes]
        cells = np.full(real.shape, np.nan)
        cells[:, numeric] = (real if all(numeric) else real.iloc[:, numeric]).to_numpy(float)
        return object.__new__(VaryingFrame).load(cells, real.columns, dtypes, real.index)


@stand_in(pd.Series, when_varying=True)
class VaryingSeries(Varying):
    @staticmethod
    def of(real: pd.Series) -> Varying:
        new = object.__new__(VaryingSeries)
        if real.index.inferred_type != "string":
            is_numeric = _dtype_name(real.dtype) is not None
            cells = np.array(real, float) if is_numeric else np.full(len(real), np.nan)
            return new.load(cells, None, [real.dtype], real.index)
        items = real.to_numpy()
        cells = np.array([item if is_scalar(item) else np.nan for item in items], float)
        return new.load(cells, real.index, [np.asarray(item).dtype for item in items], None)
