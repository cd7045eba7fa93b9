"""The steps that a method needs to reach the best peer's final score, against the peer's own."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from suite_parts.curves import Point
from suite_parts.results import Results, Run

TOLERANCE = 0.01  # of the gap between the peer's final score and that of a blank network
NEVER_BUDGETS = 4  # what a score that is never reached is charged


class Bar(NamedTuple):
    """The best peer, the score to reach, and the steps that the peer took to reach it."""

    peer: str
    score: float
    steps: float


def _final_score(run: Run) -> float:
    _, score = run.curve[-1]
    return -math.inf if score is None or math.isnan(score) else score


def median_final_score(results: Results) -> float:
    return statistics.median(map(_final_score, results.runs.values()))


def steps_to_reach(curve: Sequence[Point], level: float) -> float:
    """Where the curve first gets there, by interpolation on a logarithmic axis, or infinity."""
    earlier_steps = 0
    earlier_score = None
    for steps, score in curve:
        if score is not None and score >= level:
            if earlier_score is None or not math.isfinite(earlier_score):
                return steps
            share = (level - earlier_score) / (score - earlier_score)
            return earlier_steps * (steps / earlier_steps) ** share
        earlier_steps = steps
        earlier_score = score
    return math.inf


def median_steps(results: Results, level: float) -> float:
    """The steps by which half of the seeds have reached the level."""
    return statistics.median_low(steps_to_reach(run.curve, level) for run in results.runs.values())


def _bar_of(peer: Results) -> Bar:
    final = median_final_score(peer)
    blank = statistics.median(run.blank_score for run in peer.runs.values())
    level = final - TOLERANCE * abs(final - blank)
    return Bar(peer.label, level, median_steps(peer, level))


def best_bar(peers: Sequence[Results]) -> Bar:
    """That of the peer with the highest median final score. A tie goes to the quickest."""
    highest = max(map(median_final_score, peers))
    bars = [_bar_of(peer) for peer in peers if median_final_score(peer) == highest]
    return min(bars, key=lambda bar: bar.steps)


def ratio_to(bar: Bar, results: Results) -> float:
    """Below 1 if the method is quicker than the peer."""
    most = NEVER_BUDGETS * results.budget
    return min(median_steps(results, bar.score), most) / min(bar.steps, most)
