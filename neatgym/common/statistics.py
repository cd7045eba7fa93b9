"""The spread of a sample and the confidence interval of its mean, without importing SciPy."""

import math

import numpy as np

# Student's two-sided 95% factor for 1 to 4 degrees of freedom, where the series is too coarse.
_T_TABLE = (12.7062, 4.3027, 3.1824, 2.7764)
# The same factor as a series in 1 / degrees of freedom (Abramowitz and Stegun 26.7.5).
_T_SERIES = (1.959964, 2.372271, 2.822499, 2.555850, 1.589534)


def t_quantile(degrees_of_freedom: int) -> float:
    """The 97.5% quantile of Student's t distribution."""
    if degrees_of_freedom <= len(_T_TABLE):
        return _T_TABLE[degrees_of_freedom - 1]
    return sum(term / degrees_of_freedom**power for power, term in enumerate(_T_SERIES))


def deviation(values: np.ndarray) -> float:
    """The sample standard deviation; 0 for one value, and NaN if any is not finite."""
    if not np.isfinite(values).all():
        return math.nan
    return float(values.std(ddof=1)) if len(values) > 1 else 0.0


def interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% t interval of the mean. One value gives itself at both ends."""
    mean = float(values.mean())
    factor = t_quantile(max(len(values) - 1, 1))
    half_width = factor * deviation(values) / math.sqrt(len(values))
    return mean - half_width, mean + half_width
