"""Products, norms and small linear systems.

NumPy leaves these to BLAS and LAPACK, whose rounding depends on the processor. The results here
may differ from theirs in the last digits.
"""

import numpy as np

from neatgym.compiler.library.values import (
    Array,
    Value,
    as_inexact,
    as_numpy,
    flat,
    is_scalar,
)
from neatgym.compiler.translator.primitives import fused_multiply_add, unsupported
from neatgym.compiler.translator.registry import outlined, shim


@outlined
def _inner(x: Array, y: Array) -> Value:
    if len(x) != len(y):
        raise ValueError
    kind = np.promote_types(x.dtype, y.dtype).type
    if kind is np.float64 or kind is np.float32:
        total = 0.0
        for a, b in zip(x, y):
            if kind is np.float64:
                total = float(fused_multiply_add(float(a), float(b), total))
            else:
                total += float(a * b)
        return kind(total)
    count = kind(0)
    for a, b in zip(x, y):
        count += a * b
    return count


@shim(np.matmul, np.ndarray.__matmul__)
def matmul(x1: Value, x2: Value) -> Value:
    a = np.asarray(x1)
    b = np.asarray(x2)
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError
    if b.ndim > 2:
        unsupported("a product with a stack of matrices on its right")
    if a.ndim == 1 and b.ndim == 1:
        return _inner(a, b)
    if a.ndim == 1:
        return matmul(b.T, a)
    out = np.empty(a.shape[:-1] + b.shape[1:], np.promote_types(a.dtype, b.dtype))
    for row in range(len(a)):
        out[row] = matmul(a[row], b)
    return out


@shim(np.ndarray.__rmatmul__)
def matmul_reflected(b: Array, a: Value) -> Value:
    return matmul(a, b)


@shim(np.dot, np.ndarray.dot)
def dot(a: Value, b: Value) -> Value:
    return as_numpy(a) * as_numpy(b) if is_scalar(a) or is_scalar(b) else matmul(a, b)


@shim(np.inner)
def inner(a: Value, b: Value) -> Value:
    return dot(a, b if is_scalar(b) else np.asarray(b).T)


@shim(np.vdot)
def flat_dot(a: Value, b: Value) -> Value:
    return _inner(flat(a), flat(b))


@shim(np.outer)
def outer(a: Value, b: Value) -> Array:
    return flat(a)[:, None] * flat(b)


@shim(np.cross)
def cross(a: Value, b: Value) -> Array:
    u = np.asarray(a)
    v = np.asarray(b)
    if u.shape[-1] != 3 or v.shape[-1] != 3:
        unsupported(
            "np.cross of vectors that do not have three numbers",
            advice="In the plane, write a[0] * b[1] - a[1] * b[0].",
        )
    pairs = ((1, 2), (2, 0), (0, 1))
    return np.stack(tuple(u[..., i] * v[..., j] - u[..., j] * v[..., i] for i, j in pairs), -1)


@shim(np.trace, np.ndarray.trace)
def trace(a: Value) -> Value:
    return np.diagonal(a).sum()


@shim(np.linalg.norm)
def norm(x: Value, ord: Value = None, axis: Value = None, keepdims: bool = False) -> Value:
    a = as_inexact(np.asarray(x))
    is_of_vectors = axis is not None or a.ndim == 1
    if ord is None or ord == (2 if is_of_vectors else "fro"):
        if axis is None and not keepdims:
            items = flat(a)
            return np.sqrt(_inner(items, items))
        return np.sqrt(np.sum(a * a, axis, keepdims=keepdims))
    if not is_of_vectors:
        unsupported("a matrix norm other than Frobenius's")
    if ord == np.inf:
        return np.max(np.abs(a), axis, keepdims=keepdims)
    if ord == 1:
        return np.sum(np.abs(a), axis, keepdims=keepdims)
    if ord <= 0:
        unsupported("np.linalg.norm of an order below 1")
    return np.sum(np.abs(a) ** ord, axis, keepdims=keepdims) ** (1 / ord)


@outlined
def _eliminate(rows: Array) -> float:
    """Bring (n, n + k) to upper triangular form in place, and give its square's determinant."""
    determinant = 1.0
    for column in range(len(rows)):
        pivot = column + int(np.argmax(np.abs(rows[column:, column])))
        if pivot != column:
            swapped = rows[pivot].copy()
            rows[pivot] = rows[column]
            rows[column] = swapped
            determinant = -determinant
        determinant *= float(rows[column, column])
        if rows[column, column] == 0:
            return 0.0
        for below in range(column + 1, len(rows)):
            rows[below] -= rows[below, column] / rows[column, column] * rows[column]
    return determinant


def _square(a: Value) -> Array:
    matrix = as_inexact(np.asarray(a))
    if matrix.ndim != 2:
        unsupported("np.linalg on a stack of matrices")
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError
    return matrix


@shim(np.linalg.det)
def determinant(a: Value) -> Value:
    matrix = _square(a)
    return matrix.dtype.type(_eliminate(matrix.astype(np.float64)))


@shim(np.linalg.solve)
def solve(a: Value, b: Value) -> Array:
    matrix = _square(a)
    right = as_inexact(np.asarray(b))
    n = len(matrix)
    rows = np.column_stack((matrix, right)).astype(np.float64)
    if _eliminate(rows) == 0:
        raise ValueError
    solution = rows[:, n:]
    for row in range(n - 1, -1, -1):
        for later in range(row + 1, n):
            solution[row] -= rows[row, later] * solution[later]
        solution[row] /= rows[row, row]
    result = solution[:, 0] if right.ndim == 1 else solution
    return result.astype(np.promote_types(matrix.dtype, right.dtype))


@shim(np.linalg.inv)
def inverse(a: Value) -> Array:
    matrix = _square(a)
    return solve(matrix, np.eye(len(matrix), dtype=matrix.dtype))


@shim(np.convolve)
def convolve(a: Value, v: Value, mode: str = "full") -> Array:
    x = flat(a)
    y = flat(v)
    shorter = min(len(x), len(y))
    if shorter == 0:
        raise ValueError
    out = np.empty(len(x) + len(y) - 1, np.promote_types(x.dtype, y.dtype))
    for index in range(len(out)):
        start = max(index - len(y) + 1, 0)
        stop = min(index + 1, len(x))
        out[index] = _inner(x[start:stop], y[index - stop + 1 : index - start + 1][::-1])
    if mode == "same":
        return out[(shorter - 1) // 2 :][: max(len(x), len(y))]
    return out[shorter - 1 : len(out) - shorter + 1] if mode == "valid" else out


@shim(np.polyfit)
def fit_line(x: Value, y: Value, deg: int) -> Array:
    if deg != 1:
        unsupported("np.polyfit of a degree other than 1")
    places = np.asarray(x, np.float64)
    values = np.asarray(y, np.float64)
    centred = places - places.mean()
    slope = float(centred @ (values - values.mean())) / float(centred @ centred)
    return np.array((slope, values.mean() - slope * places.mean()))
