"""NumPy's means, spreads, quantiles and correlations."""

from collections.abc import Callable

import numpy as np

from neatgym.compiler.library.reductions import any_true, largest, reduce, smallest, total
from neatgym.compiler.library.searching import insertion_point, sort
from neatgym.compiler.library.values import Array, Value, as_inexact, elementwise, flat, is_scalar
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import shim


def _divided_sum(a: Array, axis: Value, keepdims: bool, less: Value = 0) -> Value:
    sums = total(a, axis, keepdims=keepdims)
    count = a.size if is_scalar(sums) else a.size // sums.size
    quotient = sums / np.float64(max(count - less, 0))
    return a.dtype.type(quotient) if is_scalar(quotient) else quotient.astype(a.dtype)


@shim(np.mean, np.ndarray.mean, np.generic.mean)
def mean(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: bool = False) -> Value:
    return _divided_sum(as_inexact(np.asarray(a, dtype)), axis, keepdims)


@shim(np.var, np.ndarray.var)
def variance(a: Value, axis: Value = None, *, ddof: int = 0, keepdims: bool = False) -> Value:
    source = as_inexact(np.asarray(a))
    deviations = source - _divided_sum(source, axis, axis is not None)
    return _divided_sum(deviations * deviations, axis, keepdims, ddof)


@shim(np.std, np.ndarray.std)
def deviation(a: Value, axis: Value = None, *, ddof: int = 0, keepdims: bool = False) -> Value:
    return np.sqrt(variance(a, axis, ddof=ddof, keepdims=keepdims))


@shim(np.average)
def average(a: Value, axis: Value = None, weights: Value = None) -> Value:
    if weights is None:
        return mean(a, axis)
    source = as_inexact(np.asarray(a))
    given = np.asarray(weights)
    if given.shape != source.shape:
        unsupported("np.average with weights of another shape than the values")
    weighted = source * given
    scale = total(given, axis, weighted.dtype)
    if any_true(scale == 0):
        raise ZeroDivisionError
    return total(weighted, axis) / scale


@shim(np.median)
def median(a: Value, axis: Value = None) -> Value:
    def middle(lane: Array) -> Value:
        items = sort(lane)
        if items[-1] != items[-1]:
            return items[-1]
        return mean(items[(len(items) - 1) // 2 : len(items) // 2 + 1])

    return reduce(middle, as_inexact(np.asarray(a)), axis, False)


@shim(np.quantile)
def quantile(a: Value, q: Value) -> Value:
    items = sort(as_inexact(flat(a)))

    def at(share: Value) -> Value:
        if not 0 <= share <= 1:
            raise ValueError
        place = (len(items) - 1) * float(share)
        low = items[int(place)]
        high = items[min(int(place) + 1, len(items) - 1)]
        part = place - int(place)
        if items[-1] != items[-1]:
            return items[-1]
        return low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part)

    return elementwise(at, items.dtype if is_scalar(q) else np.float64, q)


@shim(np.percentile)
def percentile(a: Value, q: Value) -> Value:
    return quantile(a, np.true_divide(q, 100))


@shim(np.cov)
def covariance(m: Value, y: Value = None, rowvar: bool = True) -> Array:
    parts = tuple(np.asarray(part, np.float64) for part in (m, y) if part is not None)
    rows = np.vstack(tuple(part if rowvar else part.T for part in parts))
    centred = rows - mean(rows, 1, keepdims=True)
    matrix = centred @ centred.T * (1 / np.float64(rows.shape[1] - 1))
    return matrix[0, 0, ...] if y is None and parts[0].ndim == 1 else matrix


@shim(np.corrcoef)
def correlation(x: Value, y: Value = None, rowvar: bool = True) -> Array:
    matrix = covariance(x, y, rowvar)
    deviations = np.sqrt(np.diag(matrix))
    return np.clip(matrix / deviations[:, None] / deviations, -1, 1)


@shim(np.histogram)
def histogram(a: Value, bins: Value = 10, range: Value = None) -> tuple[Array, Array]:
    items = flat(a)
    if is_scalar(bins):
        low, high = (items.min(), items.max()) if range is None else range
        margin = 0.5 if low == high else 0.0
        edges = np.linspace(low - margin, high + margin, bins + 1)
    else:
        edges = np.asarray(bins)
    counts = np.zeros(len(edges) - 1, np.int64)
    for item in items:
        if edges[0] <= item <= edges[-1]:
            counts[min(insertion_point(edges, item, True), len(counts)) - 1] += 1
    return counts, edges


def _ignoring_nan(function: Callable) -> Callable:
    def reduction(a: Value, axis: Value = None, **options: Value) -> Value:
        source = np.asarray(a)
        if source.dtype.kind != "f":
            return function(source, axis, **options)
        return reduce(lambda x: function(x[x == x], **options), source, axis, False)

    return reduction


shim(np.nansum)(_ignoring_nan(total))
shim(np.nanmean)(_ignoring_nan(mean))
shim(np.nanstd)(_ignoring_nan(deviation))
shim(np.nanmax)(_ignoring_nan(largest))
shim(np.nanmin)(_ignoring_nan(smallest))
shim(np.nanmedian)(_ignoring_nan(median))
