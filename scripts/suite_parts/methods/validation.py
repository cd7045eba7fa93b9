"""Picks a population's answer under noise, where the best of a generation is often only lucky."""

import numpy as np

from neatgym.network.networks import Networks
from suite_parts.curves import Curve
from suite_parts.methods.record import Record
from suite_parts.problems import Problem

LEADERS = 3  # of each generation
EPISODES_FACTOR = 5  # episodes of a validation, for each one in training
SHARE = 0.1  # of the steps so far that validations may take
LAST_ROUND_SHARE = 0.05  # of the budget


class Validation:
    """Plays leaders on one list of episodes. Its steps are charged to the budget."""

    def __init__(self, problem: Problem, curve: Curve) -> None:
        self.reserve = int(LAST_ROUND_SHARE * problem.task.budget)
        self._problem = problem
        self._curve = curve
        self._seeds = problem.new_episodes(EPISODES_FACTOR * problem.task.episodes)
        self._record = Record()
        self._spent = 0

    def challenge(self, networks: Networks, fitness: np.ndarray) -> None:
        """Validate as many of a generation's leaders as can be afforded."""
        problem = self._problem
        leaders = _leaders(networks, fitness)
        if self._record.network is None:
            self._curve.offer(leaders[0], problem.spent)
        for leader in leaders:
            before = problem.spent
            if self._spent > SHARE * before:
                return
            validated = problem.fitness(leader, self._seeds)
            self._spent += problem.spent - before
            self._curve.offer(self._record.best_after(leader, validated), problem.spent)

    def last_round(self, networks: Networks, fitness: np.ndarray) -> None:
        """Spend what is left on new episodes for the best so far and the last leaders."""
        problem = self._problem
        finalists = _leaders(networks, fitness)
        if self._record.network is None:
            self._curve.offer(finalists[0], problem.spent)
        else:
            finalists.insert(0, self._record.network)
        totals = np.zeros(len(finalists))
        while problem.has_budget:
            seeds = problem.new_episodes(problem.task.episodes)
            totals += [problem.fitness(finalist, seeds)[0] for finalist in finalists]
            self._curve.offer(finalists[totals.argmax()], problem.spent)


def _leaders(networks: Networks, fitness: np.ndarray) -> list[Networks]:
    return [networks.take([index]) for index in np.argsort(-fitness, kind="stable")[:LEADERS]]
