"""Plays the episodes by which the methods of a comparison are validated and measured."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from neatgym.common.scores import Scores
from neatgym.environment.environment import Environment
from neatgym.environment.habits import Habits
from neatgym.environment.step_limit import ENDLESS_STEPS, UNLIMITED
from neatgym.policy.evaluation import episode_seeds, score_policy
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.rollout.engine import RolloutOptions
from neatgym.rollout.engines import open_engines
from neatgym.rollout.gymnasium.batch_policies import (
    BatchPolicy,
    ForeignPolicy,
    Predictor,
    RandomPolicy,
)
from neatgym.rollout.gymnasium.plain_loop import PlainLoop


class Evaluator:
    """Remembers that episodes have proved endless, since finding that out can take a minute."""

    def __init__(self, environment: Environment, habits: Habits) -> None:
        self.environment = environment
        self.habits = habits
        self._limit = environment.limit
        self._loop: PlainLoop | None = None

    def max_steps(self) -> int:
        """Where a training episode is cut."""
        return ENDLESS_STEPS if self._limit.provisional else self._limit.steps

    def test(self, policy: Predictor, episodes: int, seed: int) -> Scores:
        """Exactly what `neatgym.evaluate` gives."""
        return score_policy(policy, self.environment, episode_seeds(seed, episodes), workers=1)

    def returns(self, policy: Predictor, episodes: int, seed: int) -> np.ndarray:
        """The return (episodes,) on each seed from `seed` on, even if all are one episode."""
        seeds = episode_seeds(seed, episodes)
        if self._loop is not None and not self.habits.carries_state:
            return np.array([self.play(policy, one) for one in seeds.tolist()])
        agent = policy.to_agents() if isinstance(policy, NeatPolicy) else policy
        engines = open_engines(self._with_known_limit(), workers=1, for_search=False)
        with contextlib.closing(engines):
            played, cut_at = engines.score(agent, seeds, RolloutOptions(UNLIMITED))
        if cut_at is not None:
            self._limit = replace(self._limit, provisional=False)
        return np.broadcast_to(played.returns[0], episodes)

    @contextlib.contextmanager
    def one_copy(self) -> Iterator[None]:
        """Keep one copy open while a model trains. Closing it earlier may break the model's."""
        loop = PlainLoop(self._with_known_limit())
        with loop.opened():
            self._loop = loop
            try:
                if self._limit.provisional:  # find out now, off the clock, whether episodes end
                    self._play(RandomPolicy(self.environment.action_space), seed=0)
                yield
            finally:
                self._loop = None

    def play(self, policy: Predictor, seed: int) -> float:
        """The return of one episode. It needs `one_copy`."""
        return self._play(ForeignPolicy(policy), seed)

    def _play(self, policy: BatchPolicy, seed: int) -> float:
        assert self._loop is not None
        self._loop.limit = self._limit
        played = self._loop.play_episode(policy, seed)
        self._limit = self._loop.limit
        return float(played.returns[0])

    def _with_known_limit(self) -> Environment:
        return replace(self.environment, limit=self._limit)
