"""The functions of `scipy.special` that are not ufuncs."""

import numpy as np
from scipy import special

from neatgym.compiler.library.values import Array, Value
from neatgym.compiler.translator.registry import shim


@shim(special.softmax)
def softmax(x: Value, axis: Value = None) -> Array:
    powers = np.exp(x - np.max(x, axis, keepdims=True))
    return powers / np.sum(powers, axis, keepdims=True)
