"""Records the score of a method's current answer, at fixed shares of the budget."""

import numpy as np

from neatgym.network.networks import Networks
from neatgym.rollout.engine import Agents
from suite_parts.problems import Answer, Problem

SPAN = 128  # the budget, as a multiple of the first mark
MARKS = 8
CHEAP_MARKS = 15  # where a score costs next to nothing
Point = tuple[int, float | None]  # steps, and the score if there was an answer by then


def networks_of(answer: Answer) -> Networks:
    return answer.networks if isinstance(answer, Agents) else answer


def _are_same(first: Answer, second: Answer) -> bool:
    if not np.array_equal(networks_of(first).code, networks_of(second).code):
        return False
    if isinstance(first, Agents) and isinstance(second, Agents):
        return np.array_equal(first.preprocessor.table, second.preprocessor.table)
    return True


class Curve:
    """Each mark gets the last answer that cost no more than the mark's steps."""

    def __init__(self, problem: Problem) -> None:
        budget = problem.task.budget
        count = CHEAP_MARKS if problem.is_cheap else MARKS
        self.answer: Answer | None = None
        self._problem = problem
        self._marks = [round(mark) for mark in np.geomspace(budget / SPAN, budget, count)]
        self._scores: list[float | None] = []
        self._scored: Answer | None = None

    def offer(self, answer: Answer, spent: int) -> None:
        """Take a new answer. One that cost more than the budget is ignored."""
        self._score_marks_below(spent)
        if spent <= self._marks[-1]:
            self.answer = answer

    def conclude(self, answer: Answer) -> None:
        """Take the last answer of a method that keeps to the budget by itself."""
        self.offer(answer, self._marks[-1])

    def points(self) -> list[Point]:
        """The whole curve, once the search is over."""
        self._score_marks_below(self._marks[-1] + 1)
        return list(zip(self._marks, self._scores))

    def _score_marks_below(self, spent: int) -> None:
        for mark in self._marks[len(self._scores) :]:
            if mark >= spent:
                return
            self._scores.append(self._current_score())

    def _current_score(self) -> float | None:
        if self.answer is None:
            return None
        if self._scored is not None and _are_same(self._scored, self.answer):
            return self._scores[-1]
        self._scored = self.answer
        return self._problem.score(self.answer)
