"""Table cells that summarise an arm's runs, with 95% intervals."""

import numpy as np
from scipy import stats
from support.tables import with_interval

from neatgym.common.formatting import compact
from neatgym.common.statistics import interval, median


def _cost_text(cost: float) -> str:
    return compact(cost) if np.isfinite(cost) else "over budget"


def median_text(costs: np.ndarray) -> str:
    """The median, and its interval from order statistics. Unsolved runs stay in."""
    middle, low, high, _ = median(costs)
    if not np.isfinite(low):
        return _cost_text(middle)
    return f"{_cost_text(middle)} ({_cost_text(low)} to {_cost_text(high)})"


def solved_text(costs: np.ndarray) -> str:
    """How many runs were solved, and Wilson's interval of their share."""
    solved = np.count_nonzero(np.isfinite(costs))
    low, high = stats.binomtest(solved, len(costs)).proportion_ci(method="wilson")
    return f"{solved} of {len(costs)} ({low:.0%} to {high:.0%})"


def mean_text(values: np.ndarray, style: str) -> str:
    """The mean and its interval, in the format specification `style`."""
    return with_interval(values.mean(), interval(values), style)
