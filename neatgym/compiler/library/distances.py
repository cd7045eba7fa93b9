"""SciPy's common distances."""

import numpy as np
from scipy.spatial import distance

from neatgym.compiler.library.values import Array, Value
from neatgym.compiler.translator.registry import shim


@shim(distance.euclidean)
def euclidean(u: Value, v: Value) -> float:
    return float(np.linalg.norm(np.subtract(u, v)))


@shim(distance.cityblock)
def city_block(u: Value, v: Value) -> Value:
    return np.abs(np.subtract(u, v)).sum()


@shim(distance.cdist)
def all_distances(XA: Value, XB: Value) -> Array:
    return np.linalg.norm(np.asarray(XA, float)[:, None] - np.asarray(XB, float), axis=2)
