"""The terms that every method of a comparison runs under, and the record of one run."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import Field

from neatgym.common.schema import Schema
from neatgym.common.scores import Scores
from neatgym.common.statistics import deviation
from neatgym.environment.factory import EnvFacts
from neatgym.policy.evaluation import evaluate
from neatgym.training.seeds import CONFIRMATION, TEST, EpisodeSeeds

# No method trains or validates on these, and all are measured on the same ones.
_SEEDS = EpisodeSeeds(2**62)
TEST_SEED, _CURVE_SEED = (int(_SEEDS.take(stream, 0, 1)[0]) for stream in (TEST, CONFIRMATION))
_CURVE_EPISODES, _THRESHOLD_EPISODES = 20, 100
_GROWTH_BEFORE, _GROWTH_AFTER = 1.1, 1.6  # in steps, between points before and after the threshold


class Terms(Schema):
    env: str
    env_kwargs: str
    seconds: float | None = Field(gt=0)
    steps: int | None = Field(ge=1)
    workers: int = Field(ge=1)
    episodes: int = Field(ge=1)
    threshold: float | None

    def share(self, steps: int, seconds: float) -> float:
        """How much of the budget is used up."""
        return max(steps / (self.steps or math.inf), seconds / (self.seconds or math.inf))


class Point(Schema):
    steps: int
    seconds: float
    score: float


class Run(Schema):
    """One method on one seed."""

    method: str
    seed: int
    settings: dict[str, Any]
    score: float
    steps: int
    seconds: float
    reached: Point | None  # when a policy of its first averaged the threshold
    curve: list[Point]
    parameters: int
    action_seconds: float


@dataclass
class Observer:
    """Measures a run from outside. None of its work is on the run's clock."""

    facts: EnvFacts
    terms: Terms
    on_progress: Callable[[float], None]
    curve: list[Point] = field(default_factory=list)
    reached: Point | None = None
    _measured: Any = None
    _glanced: int = 1000  # steps; no method has learnt anything before

    def score(self, policy: Any, episodes: int, seed: int) -> Scores:
        return evaluate(policy, self.facts.source, episodes, seed, workers=1)

    def watch(self, policy: Any, steps: int, seconds: float, urgent: bool) -> None:
        """Measure the best policy so far, if it is new and the last point is not too near."""
        self.on_progress(min(self.terms.share(steps, seconds), 1.0))
        threshold, identity = self.terms.threshold, getattr(policy, "genome", policy)
        growth = _GROWTH_AFTER if self.reached or threshold is None else _GROWTH_BEFORE
        too_near = self.curve and steps < growth * self.curve[-1].steps
        if identity is self._measured or (too_near and not urgent):
            return
        self._measured = identity
        returns = self.score(policy, _CURVE_EPISODES, _CURVE_SEED).returns
        self.curve.append(Point(steps=steps, seconds=seconds, score=returns.mean()))
        self._try_threshold(policy, steps, seconds, returns)

    def wants_glance(self, steps: int) -> bool:
        searching = self.reached is None and self.terms.threshold is not None
        return searching and steps >= _GROWTH_BEFORE * self._glanced

    def glance(self, policy: Any, steps: int, seconds: float) -> None:
        """Try a policy that is still in training, so that rare validations do not delay it."""
        self._glanced = steps
        self._try_threshold(policy, steps, seconds, self.score(policy, 3, _CURVE_SEED).returns)

    def _try_threshold(self, policy: Any, steps: int, seconds: float, returns: np.ndarray) -> None:
        """Play on from the first `returns` for as long as the threshold is within reach."""
        threshold = self.terms.threshold
        while threshold is not None and self.reached is None:
            count, mean = len(returns), returns.mean()
            if count == _THRESHOLD_EPISODES:
                if mean >= threshold:
                    self.reached = Point(steps=steps, seconds=seconds, score=mean)
                return
            if not mean + 2 * deviation(returns) / count**0.5 >= threshold:
                return
            more = self.score(policy, min(count, _THRESHOLD_EPISODES - count), _CURVE_SEED + count)
            returns = np.concatenate((returns, more.returns))

    def finish(self, policy: Any, **fields: Any) -> Run:
        space = self.facts.observation_space
        space.seed(0)
        observation, laps = space.sample(), []
        for _ in range(5):
            started = time.perf_counter()
            for _ in range(200):
                policy.predict(observation, deterministic=True)
            laps.append((time.perf_counter() - started) / 200)
        score = self.score(policy, self.terms.episodes, TEST_SEED).mean
        return Run(
            score=score, reached=self.reached, curve=self.curve, action_seconds=min(laps), **fields
        )
