"""A Stable-Baselines3 algorithm as one method of a comparison."""

import contextlib
import json
import math
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from neatgym.baselines.sb3_models import Baseline, build, settings_for
from neatgym.baselines.terms import Observer, Run
from neatgym.config import ValidationSettings
from neatgym.environment.factory import EnvFacts
from neatgym.training.seeds import VALIDATION, EpisodeSeeds

_VALIDATION_EPISODES = 10
_VALIDATION_SPACING = 0.02  # of the budget, at least
_SMALL_POLICY = 20_000  # parameters; below this, torch is slower on several threads than on one


class _Session:
    """One model's training: its clock, its validations, and its best policy so far."""

    model: Any

    def __init__(self, seed: int, observer: Observer, folder: Path) -> None:
        self._observer, self._folder = observer, folder
        self._validation_seed = int(EpisodeSeeds(seed).take(VALIDATION, 0, 1)[0])
        self._allowed = ValidationSettings().share  # the same as NEAT's
        self._best, self._due = -math.inf, _VALIDATION_SPACING
        self._validation_steps = 0
        self.started = time.perf_counter()

    def spent(self) -> tuple[int, float]:
        return self.model.num_timesteps + self._validation_steps, time.perf_counter() - self.started

    def used(self) -> float:
        return self._observer.terms.share(*self.spent())

    @contextlib.contextmanager
    def _off_the_clock(self) -> Iterator[None]:
        paused = time.perf_counter()
        yield
        self.started += time.perf_counter() - paused

    def on_step(self, *_: Any) -> bool:
        used = self.used()
        affordable = self._validation_steps <= self._allowed * self.model.num_timesteps
        if self._due <= used < 1 and affordable:
            self.validate()
        steps, seconds = self.spent()
        if self._observer.wants_glance(steps):
            with self._off_the_clock():
                self._observer.glance(self._policy(), steps, seconds)
        return used < 1

    def _policy(self) -> Baseline:
        return Baseline(self.model, self.model.get_vec_normalize_env())

    def validate(self) -> None:
        policy = self._policy()
        scores = self._observer.score(policy, _VALIDATION_EPISODES, self._validation_seed)
        self._validation_steps += int(scores.lengths.sum())
        self._due = self.used() + _VALIDATION_SPACING
        steps, seconds = self.spent()
        with self._off_the_clock():
            self._observer.on_progress(min(self._observer.terms.share(steps, seconds), 1.0))
            if scores.mean >= self._best:  # on a tie, the one that has trained longer
                self._best = scores.mean
                policy.save(self._folder)
                self._observer.watch(policy, steps, seconds, urgent=True)


class Sb3Method:
    def __init__(self, facts: EnvFacts, name: str, overrides: dict[str, Any]) -> None:
        self.name = name
        self._settings, self.origin = settings_for(name, facts, overrides)
        self.settings = json.loads(json.dumps(self._settings, default=repr))
        build(name, facts, self._settings, 0, lambda: 0.0).get_env().close()  # or refuse now

    def run(self, seed: int, observer: Observer, folder: Path) -> Run:
        import torch
        from stable_baselines3.common.callbacks import ConvertCallback

        shutil.rmtree(folder, ignore_errors=True)  # what an interrupted run left
        session, threads = _Session(seed, observer, folder), torch.get_num_threads()
        session.model = model = build(self.name, observer.facts, self._settings, seed, session.used)
        parameters = Baseline(model).parameter_count()
        torch.set_num_threads(1 if parameters < _SMALL_POLICY else observer.terms.workers)
        try:
            session.started = time.perf_counter()
            model.learn(2**60, ConvertCallback(session.on_step))
            session.validate()
            steps, seconds = session.spent()
            return observer.finish(
                Baseline.load(folder, self.name),
                method=self.name,
                seed=seed,
                settings=self.settings,
                steps=steps,
                seconds=seconds,
                parameters=parameters,
            )
        finally:
            torch.set_num_threads(threads)
            model.get_env().close()
