"""Trains one Stable-Baselines3 model within a budget, and keeps its best policy."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from neatgym.baselines.baseline import Baseline
from neatgym.baselines.monitor import Monitor
from neatgym.config import ValidationSettings
from neatgym.environment.actions import Action
from neatgym.environment.observations import Observation
from neatgym.environment.step_limit import UNLIMITED
from neatgym.policy.sb3_adapter import Model
from neatgym.rollout.gymnasium.seeding import Seeder
from neatgym.training.last_round import MAX_SHARE
from neatgym.training.seeds import VALIDATION, EpisodeSeeds

_VALIDATION_EPISODES = 10
_VALIDATION_SPACING = 0.02  # of the budget, at least
_MAX_VALIDATION = MAX_SHARE  # of the budget for one validation, as for NEAT's last round
_NUMPY_SEEDS = 2**32


class _OutOfBudget(Exception):
    """Ends a gradient update or a validation episode, neither of which has a way to stop."""


class Sb3Training:
    """One model's clock, its validations, and its best policy so far."""

    def __init__(self, seed: int, monitor: Monitor, folder: Path) -> None:
        self._monitor = monitor
        self._spec = monitor.spec
        self._folder = folder
        self._seeder = Seeder(monitor.evaluator.environment)
        self._rng = np.random.default_rng(seed)
        count = 1 if monitor.evaluator.habits.deterministic else _VALIDATION_EPISODES
        self._validation_seeds = EpisodeSeeds(seed).take(VALIDATION, 0, count).tolist()
        self._validation_steps = 0
        self._allowed = ValidationSettings().share  # the same as NEAT's
        self._best_returns: list[float] = []
        # These three are shares of the budget.
        self._next_validation = _VALIDATION_SPACING
        self._validation_ends = 0.0
        self._training_ends = 1.0
        self._episode_fits = True  # into one validation
        self._model: Model = None
        self._started = time.perf_counter()

    def spent(self) -> tuple[int, float]:
        """The steps and seconds of training and validation."""
        trained = 0 if self._model is None else self._model.num_timesteps
        return trained + self._validation_steps, time.perf_counter() - self._started

    def used(self, more_steps: int = 0) -> float:
        """The share of the budget that is gone, or will be after `more_steps`."""
        steps, seconds = self.spent()
        return self._spec.share(steps + more_steps, seconds)

    def run(self, model: Model) -> tuple[int, float]:
        """Train until the budget ends, and return the steps and seconds that it took."""
        self._model = model
        self._policy = Baseline(model)
        self.takes_masks = self._policy.takes_masks
        for module in model.policy.modules():
            if getattr(module, "optimizer", None) is not None:
                module.optimizer.register_step_pre_hook(self._before_gradient_step)
        self._started = time.perf_counter()
        with contextlib.suppress(_OutOfBudget):
            model.learn(UNLIMITED, self._after_step)
        self._validate(is_last=True)
        return self.spent()

    def _before_gradient_step(self, *_: object) -> None:
        """One update of PPO can take many seconds, and calls no callback."""
        seconds = time.perf_counter() - self._started
        if self._spec.share(steps=0, seconds=seconds) >= self._training_ends:
            raise _OutOfBudget

    def _after_step(self, *_: object) -> bool:
        """Returns whether there is room for another step."""
        affordable = self._validation_steps <= self._allowed * self._model.num_timesteps
        room_for_two = self.used() + 2 * _MAX_VALIDATION <= 1  # this validation and the last
        if self.used() >= self._next_validation and affordable and room_for_two:
            self._validate(is_last=False)
        steps, seconds = self.spent()
        if self._monitor.quick_eval_is_due(steps):
            with self._off_the_clock():
                self._monitor.quick_eval(self._policy, steps, seconds)
        return self.used(more_steps=self._model.n_envs) <= self._training_ends

    @contextlib.contextmanager
    def _off_the_clock(self) -> Iterator[None]:
        paused = time.perf_counter()
        yield
        # Episodes have seeded the global generators, and training must not repeat their numbers.
        self._seeder.seed_shared(int(self._rng.integers(_NUMPY_SEEDS)))
        self._started += time.perf_counter() - paused

    def predict(
        self,
        observation: Observation,
        state: object = None,
        episode_start: np.ndarray | None = None,
        action_masks: np.ndarray | None = None,
    ) -> tuple[Action, object]:
        """The current policy as validation plays it: each action is charged to the budget."""
        if self.used(more_steps=1) > self._validation_ends:
            raise _OutOfBudget
        self._validation_steps += 1
        return self._policy.predict(
            observation, state, episode_start, deterministic=True, action_masks=action_masks
        )

    def _validate(self, is_last: bool) -> None:
        before = self.used()
        self._validation_ends = min(before + _MAX_VALIDATION, 1.0)
        returns = []
        if self._episode_fits:
            with contextlib.suppress(_OutOfBudget):
                for seed in self._validation_seeds:
                    returns.append(self._monitor.evaluator.play(self, seed))
        self._episode_fits = bool(returns)
        cost = min(self.used() - before, _MAX_VALIDATION) if returns else 0.0
        self._training_ends = 1.0 - cost  # the last validation should cost as much
        self._next_validation = self.used() + _VALIDATION_SPACING
        steps, seconds = self.spent()
        with self._off_the_clock():
            self._monitor.show_progress(steps, seconds)
            worth_keeping = returns or is_last or self._monitor.point_is_due(steps)
            if worth_keeping and not self._trails_best(returns):
                self._best_returns = returns
                self._policy.save(self._folder)
                self._monitor.add_point(self._policy, steps, seconds)

    def _trails_best(self, returns: list[float]) -> bool:
        """On the episodes that both played. With a tie or none, the longer trained is better."""
        count = min(len(returns), len(self._best_returns))
        totals = [sum(returns[:count]), sum(self._best_returns[:count])]
        new, best = np.nan_to_num(totals, nan=-np.inf)
        return bool(new < best)
