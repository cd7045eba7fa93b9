"""Measures a run from outside: its curve, when it reaches the threshold, and its test."""

import functools
import math
import time
from collections.abc import Callable
from copy import deepcopy

import numpy as np

from neatgym.baselines.evaluator import Evaluator
from neatgym.baselines.method import Method, Trained
from neatgym.baselines.spec import CURVE_SEED, TEST_SEED, ComparisonSpec, Point, Run
from neatgym.common.statistics import deviation
from neatgym.environment.masks import MaskFormat
from neatgym.errors import RunError
from neatgym.rollout.gymnasium.batch_policies import Predictor

_QUICK_EPISODES = 3  # enough to see that the threshold is out of reach, as it mostly is
_CURVE_EPISODES = 20
_THRESHOLD_EPISODES = 100  # the number that Gymnasium's thresholds are meant for
_ALIKE_EPISODES = 12  # a trained policy may meet chance that random actions never reached
_WITHIN_REACH = 2.0  # standard errors
# The factors by which steps grow between two points. Up to the threshold, the time matters more.
_GROWTH_BEFORE = 1.1
_GROWTH_AFTER = 1.6
_FIRST_QUICK_EVAL = 1000  # steps; no gradient method has learnt anything before
_TIMING_LAPS = 5  # the fastest counts, since other work only ever adds time
_CALLS_A_LAP = 200


class Monitor:
    """None of its work counts against the run's budget."""

    def __init__(
        self, evaluator: Evaluator, spec: ComparisonSpec, on_progress: Callable[[float], None]
    ) -> None:
        self.evaluator = evaluator
        self.spec = spec
        self._on_progress = on_progress
        self._curve: list[Point] = []
        self._reached: Point | None = None
        self._last_quick_eval = _FIRST_QUICK_EVAL

    def show_progress(self, steps: int, seconds: float) -> None:
        self._on_progress(min(self.spec.share(steps, seconds), 1.0))

    @property
    def _awaits_threshold(self) -> bool:
        return self._reached is None and self.spec.threshold is not None

    def point_is_due(self, steps: int) -> bool:
        growth = _GROWTH_BEFORE if self._awaits_threshold else _GROWTH_AFTER
        return not self._curve or steps >= growth * self._curve[-1].steps

    def add_point(self, policy: Predictor, steps: int, seconds: float) -> None:
        """Put the best policy so far on the curve."""
        count = _QUICK_EPISODES if self.evaluator.habits.deterministic else _CURVE_EPISODES
        returns = self.evaluator.returns(policy, count, CURVE_SEED)
        if np.isfinite(returns).all():
            self._curve.append(Point(steps=steps, seconds=seconds, score=returns.mean()))
            self._try_threshold(policy, steps, seconds, returns)

    def quick_eval_is_due(self, steps: int) -> bool:
        return self._awaits_threshold and steps >= _GROWTH_BEFORE * self._last_quick_eval

    def quick_eval(self, policy: Predictor, steps: int, seconds: float) -> None:
        """Try a policy that is still in training, so that rare validations do not delay it."""
        self._last_quick_eval = steps
        returns = self.evaluator.returns(policy, _QUICK_EPISODES, CURVE_SEED)
        self._try_threshold(policy, steps, seconds, returns)

    def _try_threshold(
        self, policy: Predictor, steps: int, seconds: float, returns: np.ndarray
    ) -> None:
        """Play on from the first `returns` for as long as the threshold is within reach."""
        threshold = self.spec.threshold
        if threshold is None or self._reached is not None or self.spec.share(steps, seconds) > 1:
            return
        while len(returns) < _THRESHOLD_EPISODES and not self._is_one_episode(returns):
            count = len(returns)
            error = deviation(returns) / math.sqrt(count)
            if not returns.mean() + _WITHIN_REACH * error >= threshold:  # NaN is out of reach too
                return
            wanted = min(count, _THRESHOLD_EPISODES - count)
            returns = np.append(returns, self.evaluator.returns(policy, wanted, CURVE_SEED + count))
        if threshold <= returns.mean() < math.inf:
            self._reached = Point(steps=steps, seconds=seconds, score=returns.mean())

    def _is_one_episode(self, returns: np.ndarray) -> bool:
        alike = len(returns) >= _ALIKE_EPISODES and bool((returns == returns[0]).all())
        return alike and self.evaluator.habits.deterministic

    def finish(self, method: Method, seed: int, trained: Trained) -> Run:
        """Test the policy that the method chose, and put the run's record together."""
        test = self.evaluator.test(trained.policy, self.spec.episodes, TEST_SEED)
        if not math.isfinite(test.mean):
            raise RunError(
                f"{method.name} scored {test.mean} on seed {seed}: the rewards of "
                f"{self.spec.env} are not all finite."
            )
        return Run(
            method=method.name,
            seed=seed,
            settings=method.settings,
            score=test.mean,
            test_episodes=len(test.returns),
            steps=trained.steps,
            seconds=trained.seconds,
            reached=self._reached,
            curve=self._curve,
            parameters=trained.parameters,
            action_seconds=self._time_an_action(trained.policy),
        )

    def _time_an_action(self, policy: Predictor) -> float:
        space = deepcopy(self.evaluator.environment.observation_space)  # it may be the user's own
        space.seed(0)
        observation = space.sample()
        predict = policy.predict
        if getattr(policy, "masked", False) or getattr(policy, "takes_masks", False):
            allowed = MaskFormat(self.evaluator.environment.action_space).all_allowed
            predict = functools.partial(predict, action_masks=allowed)
        state = None
        laps = []
        for _ in range(_TIMING_LAPS):
            started = time.perf_counter()
            for _ in range(_CALLS_A_LAP):
                _, state = predict(observation, state, deterministic=True)
            laps.append((time.perf_counter() - started) / _CALLS_A_LAP)
        return min(laps)
