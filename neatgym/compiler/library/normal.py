"""SciPy's normal distribution, as option pricing and safety stocks use it."""

import math

import numpy as np
from scipy import special, stats

from neatgym.compiler.library.values import Value
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import shim


def _check(law: Value, scale: Value) -> None:
    if law is not stats.norm:
        unsupported("a distribution of scipy.stats other than norm")
    if np.any(np.less_equal(scale, 0)):
        raise ValueError


def _standardised(law: Value, x: Value, loc: Value, scale: Value) -> Value:
    _check(law, scale)
    return (np.asarray(x, np.float64) - loc) / scale


@shim(stats.rv_continuous.pdf)
def density(law: Value, x: Value, loc: Value = 0, scale: Value = 1) -> Value:
    return np.exp(-(_standardised(law, x, loc, scale) ** 2) / 2) / math.sqrt(math.tau) / scale


@shim(stats.rv_continuous.cdf)
def cumulative(law: Value, x: Value, loc: Value = 0, scale: Value = 1) -> Value:
    return special.ndtr(_standardised(law, x, loc, scale))


@shim(stats.rv_continuous.ppf)
def quantile(law: Value, q: Value, loc: Value = 0, scale: Value = 1) -> Value:
    _check(law, scale)
    return special.ndtri(np.asarray(q, np.float64)) * scale + loc
