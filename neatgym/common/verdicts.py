"""Puts statistics over seeds into words, for studies, reports and comparisons alike."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from neatgym.common.formatting import compact
from neatgym.common.statistics import RISK, Cost, median, rank_test


def median_text(values: Sequence[float], show: Callable[[float], str]) -> str:
    """Such as "500 (95% interval 480 to 510)". Infinity is the cost of an unsolved seed."""
    *numbers, level = median(np.array(values, float))
    middle, low, high = ("unsolved" if number == math.inf else show(number) for number in numbers)
    if len(values) == 1 or numbers[1] == math.inf:
        return middle
    return f"{middle} ({math.floor(100 * level)}% interval {low} to {high})"


def verdict(samples: Mapping[str, Sequence[float]], higher: str, n_verdicts: int) -> str:
    """Whether two samples, with a value for each seed, clearly differ.

    Args:
        samples: The two, by their names.
        higher: What the one with higher values does, such as "scores higher".
        n_verdicts: Those on this measure that are shown together, and share its risk.
    """
    (first_name, first), (second_name, second) = samples.items()
    m = len(first)
    n = len(second)
    level = RISK / n_verdicts
    if 2 / math.comb(m + n, m) > level:
        enough = next(size for size in range(2, 99) if 2 / math.comb(2 * size, size) <= level)
        return f"Too few seeds to tell ({m} and {n}). It takes at least {enough} of each."
    if len({*first, *second}) == 1:
        return "No clear difference: all seeds are tied."
    test = rank_test(np.array(first, float), np.array(second, float))
    p = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.2g}"
    if test.p > level:
        return f"No clear difference ({p})."
    name = first_name if test.share_higher > 0.5 else second_name
    share = max(test.share_higher, 1 - test.share_higher)
    return f"Clear: {name} {higher}, in {share:.0%} of pairs of seeds ({p})."


def cost_verdict(samples: Mapping[str, Sequence[Cost]], unit: str, n_verdicts: int) -> str:
    """As `verdict`. Unsolved seeds rank last, so they must all have had the same chance.

    Costs are therefore told apart only up to where the first unsolved seed stopped.
    """
    every_cost = [cost for costs in samples.values() for cost in costs]
    if not any(cost.solved for cost in every_cost):
        return "No seed has solved the task."
    reach = min((cost.spent for cost in every_cost if not cost.solved), default=math.inf)
    ranked = {name: [-cost.to_solve(reach) for cost in costs] for name, costs in samples.items()}
    text = verdict(ranked, f"needs fewer {unit}", n_verdicts)
    if any(cost.solved and cost.spent > reach for cost in every_cost):
        text += f" Costs beyond {compact(reach)} {unit}, where an unsolved seed stopped, are tied."
    return text
