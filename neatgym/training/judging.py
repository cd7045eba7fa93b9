"""Plays a generation's champion on the real environment, for "solved" and for drift."""

import math
import time
from dataclasses import replace

import numpy as np

from neatgym.rollout.engine import Agents, Comparable
from neatgym.rollout.engines import Engines
from neatgym.training.budget import Meter
from neatgym.training.champion import Champion
from neatgym.training.drift import check_drift, check_steps
from neatgym.training.seeds import CONFIRMATION, VALIDATION, EpisodeSeeds
from neatgym.training.solved import (
    LOOP_EPISODES,
    Confirmation,
    confirm,
    confirm_in_one_loop,
    episode_allowance,
    is_promising,
)
from neatgym.training.start import not_deterministic
from neatgym.training.state import Counters, Progress, RunState

_REPEAT_EPISODES = 2  # on which a new champion shows that the environment is still deterministic


class Judge:
    """For one generation. While a model searches, real steps do not count against the budget."""

    def __init__(
        self, engines: Engines, state: RunState, seeds: EpisodeSeeds, meter: Meter
    ) -> None:
        self._engines = engines
        self._state = state
        self._seeds = seeds
        self._search_meter = meter
        self._on_model = engines.search_is_model
        self._check_steps = 0
        self._check_seconds = 0.0

    def spent(self) -> Counters:
        """By the whole generation so far."""
        steps = self._search_meter.steps
        return replace(self.spent_seconds(), env_steps=steps, check_steps=self._check_steps)

    def spent_seconds(self) -> Counters:
        search_seconds = self._search_meter.seconds - self._check_seconds
        return Counters(search_seconds=search_seconds, other_seconds=self._check_seconds)

    def confirm(self, progress: Progress, target: float | None, episodes: int) -> Progress:
        """The progress after whatever checks are due. `episodes` are those of a validation."""
        champion = progress.validation.champion
        assert champion is not None
        generation = self._state.population.generation + 1
        if champion.generation == generation:
            progress = replace(progress, solved=progress.solved.for_new_champion())
            if progress.deterministic and not self._repeats(champion):
                return self._not_deterministic(progress)

        allowance = self._allowance(episodes)
        solved, returns = self._attempt(progress, champion, target, allowance)
        progress = replace(progress, solved=solved)
        if progress.deterministic and len(returns) > 1:
            return self._not_deterministic(progress)
        if solved.reaches(target):
            return progress
        if len(returns) and math.isfinite(bias := champion.score - returns.mean()):
            overrated = replace(champion, bias=max(float(bias), 0.0))
            progress = replace(
                progress, validation=replace(progress.validation, champion=overrated)
            )

        if isinstance(engine := self._engines.search, Comparable):
            counters = self._state.counters
            drift = check_steps(
                progress.drift,
                lambda index, steps: self._compare(engine, champion, index, steps),
                generation=generation,
                share_checked=counters.check_steps / max(counters.env_steps, 1),
                suspect=self._first_differing(champion, solved.seeds_used - len(returns), returns),
            )
            progress = replace(progress, drift=drift)
        elif self._on_model:
            drift = check_drift(
                progress.drift,
                lambda first, count: self._sample_model(champion, first, count),
                lambda first, count: self._sample(champion, first, count),
                generation=generation,
                failed_returns=returns,
                failed_target=math.inf if target is None else target,
                failure_return=progress.race.failure_return,
                max_episodes=1 if progress.deterministic else 2 * allowance,
                is_physics=self._engines.search_is_physics,
            )
            progress = replace(progress, drift=drift)
        return progress

    def would_try(
        self, progress: Progress, champion: Champion, target: float | None, episodes: int
    ) -> bool:
        """Whether the champion is this generation's, and good enough for an attempt to confirm."""
        if target is None or champion.generation <= self._state.population.generation:
            return False
        allowance = self._allowance(episodes)
        solved = progress.solved.for_new_champion()
        return is_promising(solved, champion, target, progress.race.failure_return, allowance)

    def _allowance(self, episodes: int) -> int:
        settings = self._state.config.validation
        is_physics = self._engines.search_is_physics
        return episode_allowance(settings, episodes, self._on_model, is_physics)

    def _attempt(
        self, progress: Progress, champion: Champion, target: float | None, allowance: int
    ) -> Confirmation:
        in_order = self._engines.real.habits.carries_state
        loop_steps = max(LOOP_EPISODES, allowance) * progress.race.leader_steps
        if target is None or (in_order and loop_steps > self._search_meter.steps_left):
            return Confirmation(progress.solved, np.empty(0))
        as_loop = in_order or progress.deterministic
        return (confirm_in_one_loop if as_loop else confirm)(
            progress.solved,
            champion,
            lambda first, count: self._sample(champion, first, count, as_loop),
            target=target,
            failure_return=progress.race.failure_return,
            allowance=allowance,
        )

    def _sample(
        self, champion: Champion, first: int, count: int, as_loop: bool = False
    ) -> np.ndarray:
        """Returns on the confirmation stream."""
        engines = self._engines
        seeds = self._seeds.take(CONFIRMATION, first, count)
        network = champion.genome.network
        meter = self._search_meter.without_step_limit() if self._on_model else self._search_meter
        try:
            if as_loop:
                agents = Agents(self._state.preprocessor, network)
                episodes = meter.count(engines.score(agents, seeds, meter.options()).episodes)
            else:
                episodes = meter.rollout_on(engines.judge)(network, seeds)
        finally:
            if self._on_model:
                self._check_steps += meter.steps
                self._check_seconds += meter.seconds
        return episodes.returns[0]

    def _sample_model(self, champion: Champion, first: int, count: int) -> np.ndarray:
        """Returns of the search engine on the confirmation stream. They cost no budget in steps."""
        rollout = self._search_meter.without_step_limit().rollout_on(self._engines.search)
        seeds = self._seeds.take(CONFIRMATION, first, count)
        return rollout(champion.genome.network, seeds).returns[0]

    def _first_differing(self, champion: Champion, first: int, real: np.ndarray) -> int | None:
        """Where in the confirmation stream the search engine first gives another return."""
        if not len(real):
            return None
        differing = np.flatnonzero(self._sample_model(champion, first, len(real)) != real)
        return first + int(differing[0]) if len(differing) else None

    def _compare(self, engine: Comparable, champion: Champion, index: int, most: int) -> int:
        """Play an episode of the confirmation stream in step with Python, and return its steps."""
        started = time.perf_counter()
        agent = Agents(self._state.preprocessor, champion.genome.network)
        (seed,) = self._seeds.take(CONFIRMATION, index, 1).tolist()
        steps = engine.compare(agent, seed, min(most, self._engines.limit.steps))
        self._check_steps += steps
        self._check_seconds += time.perf_counter() - started
        return steps

    def _repeats(self, champion: Champion) -> bool:
        """A good policy reaches parts of an environment that random actions did not."""
        if self._state.config.env.deterministic and self._engines.environment.is_builtin:
            return True
        seeds = self._seeds.take(
            VALIDATION, 1 + champion.generation * _REPEAT_EPISODES, _REPEAT_EPISODES
        )
        rollout = self._search_meter.rollout_on(self._engines.search)
        returns = rollout(champion.genome.network, seeds).returns
        return bool((returns == champion.returns[0]).all()) or math.isnan(champion.score)

    def _not_deterministic(self, progress: Progress) -> Progress:
        if self._state.config.env.deterministic:
            raise not_deterministic(self._engines.environment.name)
        return replace(progress, deterministic=False).on_other_episodes()
