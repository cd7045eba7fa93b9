"""NumPy's functions of each item that are not ufuncs, and its comparisons of whole arrays."""

import numpy as np

from neatgym.compiler.library.searching import nonzero
from neatgym.compiler.library.values import (
    Array,
    Value,
    as_numpy,
    as_operand,
    elementwise,
    flat,
    is_scalar,
    promoted_type,
)
from neatgym.compiler.translator.registry import shim


@shim(np.clip, np.ndarray.clip, np.generic.clip)
def clip(
    a: Value,
    a_min: Value = None,
    a_max: Value = None,
    out: Value = None,
    *,
    min: Value = None,
    max: Value = None,
    dtype: Value = None,
) -> Value:
    low = min if a_min is None else a_min
    high = max if a_max is None else a_max
    result = as_numpy(a)
    if low is not None:
        result = np.maximum(result, as_operand(low))
    if high is not None:
        result = np.minimum(result, as_operand(high))
    if out is None:
        return result if dtype is None else result.astype(dtype)
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError
    out[...] = result
    return out


@shim(np.where)
def where(condition: Value, x: Value = None, y: Value = None) -> Value:
    if x is None:
        return nonzero(condition)
    first = as_operand(x)
    second = as_operand(y)
    kind = promoted_type(first, second)
    chosen = elementwise(lambda c, a, b: kind(a) if c else kind(b), kind, condition, first, second)
    return np.asarray(chosen)


@shim(np.round, np.around, np.ndarray.round, np.generic.round)
def round_items(a: Value, decimals: int = 0) -> Value:
    x = as_numpy(a)
    if x.dtype.kind != "f":
        return +x if decimals >= 0 else round_items(x.astype(float), decimals).astype(x.dtype)
    if decimals == 0:
        return np.rint(x)
    scale = 10.0 ** abs(decimals)
    return np.rint(x * scale) / scale if decimals > 0 else np.rint(x / scale) * scale


shim(np.fix)(lambda x: np.trunc(x))


@shim(np.nan_to_num)
def nan_to_num(
    x: Value, copy: bool = True, nan: Value = 0.0, posinf: Value = None, neginf: Value = None
) -> Value:
    source = as_numpy(x)
    if source.dtype.kind != "f":
        return source if is_scalar(source) or not copy else source.copy()
    kind = source.dtype.type

    def finite(item: Value) -> Value:
        if item == np.inf:
            return np.finfo(kind).max if posinf is None else kind(posinf)
        if item == -np.inf:
            return np.finfo(kind).min if neginf is None else kind(neginf)
        return item if item == item else kind(nan)

    result = elementwise(finite, kind, source)
    if copy or is_scalar(source):
        return result
    source[...] = result
    return source


@shim(np.isclose)
def is_close(a: Value, b: Value, rtol: Value = 1e-5, atol: Value = 1e-8) -> Value:
    x = as_operand(a)
    y = as_operand(b) * 1.0
    return ((np.abs(x - y) <= atol + rtol * abs(y)) & np.isfinite(y)) | (x == y)


@shim(np.allclose)
def all_close(a: Value, b: Value, rtol: Value = 1e-5, atol: Value = 1e-8) -> bool:
    return bool(np.all(is_close(a, b, rtol, atol)))


@shim(np.array_equal)
def arrays_equal(a1: Value, a2: Value) -> bool:
    if a1 is None or a2 is None:
        return a1 is None and a2 is None
    first: Array = np.asarray(a1)
    second: Array = np.asarray(a2)
    if first.shape != second.shape:
        return False
    return all(x == y for x, y in zip(flat(first), flat(second)))


@shim(np.poly1d.__call__)
def call_polynomial(polynomial: np.poly1d, val: Value) -> Value:
    return evaluate_polynomial(polynomial.coeffs, val)


@shim(np.polyval)
def evaluate_polynomial(p: Value, x: Value) -> Value:
    coefficients = np.asarray(p)
    at = as_numpy(x)
    result = at * coefficients.dtype.type(0)
    for coefficient in coefficients:
        result = result * at + coefficient
    return result
