"""SciPy's `interp1d` between straight lines, as engine maps and load curves use it."""

import numpy as np
from scipy.interpolate import interp1d

from neatgym.compiler.library.values import Array, Value, elementwise
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import folded, shim


@folded
def _points(curve: Value) -> tuple[Array, Array] | None:
    is_linear = curve._kind == "linear" and curve.y.ndim == 1
    return (curve.x.astype(float), curve.y.astype(float)) if is_linear else None


@folded
def _beyond(curve: Value, side: int) -> tuple[float, float] | None:
    """The value at one end (0 or -1) and the slope beyond it, or None if that is an error."""
    if curve.bounds_error:
        return None
    if not isinstance(curve.fill_value, str):
        return float(curve(curve.x[side] + (1 if side else -1))), 0.0
    return float(curve.y[side]), float((np.diff(curve.y) / np.diff(curve.x))[side])


@shim(interp1d.__call__)
def evaluate(curve: Value, x: Value) -> Array:
    points = _points(curve)
    if points is None:
        unsupported("interp1d of any kind but linear, or of several curves")
    places, values = points

    def outside(place: Value, side: int) -> Value:
        line = _beyond(curve, side)
        if line is None:
            raise ValueError
        return line[0] + line[1] * (place - places[side])

    def at(place: Value) -> Value:
        if place < places[0]:
            return outside(place, 0)
        return outside(place, -1) if place > places[-1] else np.interp(place, places, values)

    return np.asarray(elementwise(at, np.float64, x))
