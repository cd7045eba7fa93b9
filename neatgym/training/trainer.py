"""The training loop."""

import contextlib
import functools
import math
import os
import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from neatgym.common.scores import Scores
from neatgym.config import Config, Settings
from neatgym.environment.factory import EnvLike
from neatgym.evolution.population import Population
from neatgym.policy.neat_policy import NeatPolicy, PolicyLike
from neatgym.storage.metrics import Stats
from neatgym.storage.run_folder import RunFolder
from neatgym.training import session
from neatgym.training.budget import OutOfTime, revised, share_used, target_of
from neatgym.training.confirmation import STRIKES_TO_SWITCH, bad_return, confirm
from neatgym.training.display import Silent, open_display
from neatgym.training.race import Fitness, run_race
from neatgym.training.recorder import Recorder, describe
from neatgym.training.result import Result
from neatgym.training.seeds import TEST
from neatgym.training.signals import Signals
from neatgym.training.state import RunState
from neatgym.training.validation import challenge

Callback = Callable[[Stats], bool | None]


class Trainer:
    """Evolves an agent for one environment.

    Args:
        env: An id, `module:Id`, a function that makes an environment, or a ready (vector) one.
        config: A `Config`, a dict or a TOML file. What it sets overrides the recipe.
        seed: Decides the whole run.
        engine: "auto", "compiled" or "gymnasium".
        workers: Threads or processes; every core by default. The result does not depend on it.
        out: A folder for the champion, the metrics and checkpoints. None writes no folder.
        env_kwargs: Passed to the environment.
        fitness: `fitness(returns, lengths, size)` gives the number that selection uses for a
            genome; `size` counts its hidden nodes and connections. The default is the mean return.
        start_from: A champion or its file, to start the population from.
        cluster: The address of a Dask scheduler, or a `distributed.Client`.
        recipe: Whether to start from the environment's tuned settings, if it has any.
    """

    def __init__(
        self,
        env: EnvLike,
        config: Settings = None,
        seed: int = 0,
        engine: str = "auto",
        workers: int | None = None,
        out: str | os.PathLike | None = None,
        env_kwargs: Mapping[str, Any] | None = None,
        fitness: Fitness | None = None,
        start_from: PolicyLike | None = None,
        cluster: Any = None,
        recipe: bool = True,
    ) -> None:
        started, folder = time.perf_counter(), None if out is None else RunFolder(out)
        if folder:
            folder.require_unused()
        shaped = fitness is not None
        run = session.begin(
            env, env_kwargs, config, recipe, seed, engine, workers, cluster, start_from, shaped
        )
        self._adopt(*run, folder, fitness, started)

    @classmethod
    def resume(
        cls,
        folder: str | os.PathLike,
        env: EnvLike | None = None,
        *,
        config: Settings = None,
        workers: int | None = None,
        env_kwargs: Mapping[str, Any] | None = None,
        fitness: Fitness | None = None,
        cluster: Any = None,
    ) -> Self:
        """Take up the run in `folder`. It goes on exactly as if it had never stopped.

        `env` is needed if an id cannot rebuild the environment, and `fitness` if the run had one.
        `config` may change only settings that do not steer the search.
        """
        started, place, trainer = time.perf_counter(), RunFolder(folder), cls.__new__(cls)
        run = session.restore(place, env, env_kwargs, config, workers, cluster, fitness is not None)
        trainer._adopt(*run, place, fitness, started)
        return trainer

    def _adopt(
        self,
        arena: session.Arena,
        state: RunState,
        folder: RunFolder | None,
        fitness: Fitness | None,
        started: float,
    ) -> None:
        self._arena, self._state, self._folder, self._fitness = arena, state, folder, fitness
        self._recorder = Recorder(state, folder)
        self._setup_seconds = time.perf_counter() - started
        for text in arena.warnings:
            warnings.warn(text, stacklevel=3)

    @property
    def config(self) -> Config:
        """Every setting, resolved."""
        return self._state.config

    @property
    def engine(self) -> str:
        return self._state.engine

    @property
    def population(self) -> Population:
        return self._state.population

    @property
    def champion(self) -> NeatPolicy:
        """The champion so far, untested. It is there in a callback and after Ctrl-C too."""
        return self._state.champion()

    def spent(self) -> tuple[int, float]:
        """The steps and seconds so far, with those of checks on the real environment."""
        standing = self._state.standing
        return standing.env_steps + standing.check_steps, standing.seconds

    def train(
        self,
        generations: int | None = None,
        seconds: float | None = None,
        steps: float | None = None,
        target: float | str | None = "auto",
        callback: Callback | None = None,
        progress: bool = False,
    ) -> Result:
        """Evolve until the target is confirmed or a budget ends, then test the champion.

        Args:
            generations: A total for the run, like the next two. If none of the three is given,
                the settings' budget holds.
            seconds: Of search and checks, without compilation and the final test.
            steps: Of the environment, in training and validation.
            target: The mean return that counts as solved. "auto" is the run's setting, at first
                the environment's threshold; None trains until a budget ends.
            callback: Gets each generation's `Stats`, and stops the run by returning True.
            progress: Show progress on standard error.

        Ctrl-C saves a checkpoint and raises KeyboardInterrupt as usual.
        """
        started, state, arena = time.perf_counter(), self._state, self._arena
        with contextlib.closing(arena), contextlib.closing(open_display(progress)) as display:
            state.set_budget(revised(state.config.budget, generations, seconds, steps, target))
            goal = target_of(state.config.budget, arena.facts.threshold)
            while arena.notes:
                display.note(arena.notes.pop(0))
            session.rehearse(arena, state)
            with Signals() as signals, self._recorder.recording():
                try:
                    stopped_by = self._evolve(goal, callback, display, signals)
                finally:
                    arena.deadline.disarm()
                    with signals.deferred():
                        self._recorder.checkpoint()
                display.close()
                champion = state.champion(test := self._test())
                self._recorder.champion(champion)
        return Result(
            champion,
            test,
            self._solved(goal),
            goal,
            stopped_by,
            state.engine,
            state.population.generation,
            state.standing.env_steps,
            state.standing.search_seconds,
            self._setup_seconds + time.perf_counter() - started,
            self._recorder.history,
            self._folder.path if self._folder else None,
        )

    def _solved(self, goal: float | None) -> bool:
        confirmed = self._state.standing.confirmed
        return goal is not None and confirmed is not None and confirmed >= goal

    def _evolve(
        self, goal: float | None, callback: Callback | None, display: Silent, signals: Signals
    ) -> str:
        """Run generations, and return what stopped them."""
        state = self._state
        while not self._solved(goal):
            used, limit = share_used(state)
            if used >= 1 and state.holder is not None:
                return limit
            engine, started = state.engine, time.perf_counter()
            self._arena.deadline.arm(state)
            try:
                stats = self._generation(goal, signals)
            except OutOfTime:
                state.standing.search_seconds += time.perf_counter() - started
                return "seconds"
            if state.engine != engine:
                display.note(
                    "Champions of the compiled environment keep failing on the real one. "
                    "Training carries on there, with the same population."
                )
            used, spent = share_used(state)[0], state.standing.seconds
            display.update(stats, max(spent / used - spent, 0) if used else math.inf)
            if callback is not None and callback(stats):
                return "callback"
        return "target"

    def _generation(self, goal: float | None, signals: Signals) -> Stats:
        """One generation. The run's state changes all at once at the end, or not at all."""
        started, state, arena = time.perf_counter(), self._state, self._arena
        population, standing, seeds = state.population, state.standing.model_copy(), arena.seeds
        engine = arena.real if standing.switched else arena.search
        play, play_real = (
            functools.partial(e.play, state.preprocessor) for e in (engine, arena.real)
        )
        modelled, number = engine is not arena.real, population.generation + 1
        reigning = state.holder.genome if state.holder else None

        race = run_race(population, play, engine.name, self._fitness, reigning, seeds, standing)
        if number == 1:
            standing.failure = bad_return(race, state.config.race.max_steps, arena.facts.limit)
        holder = challenge(state.holder, population, race.leaders, play, seeds, standing)
        checking = time.perf_counter()
        confirm(holder, goal, number, play_real, modelled, population.config, seeds, standing)
        checks = time.perf_counter() - checking if modelled else 0.0
        standing.check_seconds += checks
        standing.search_seconds += time.perf_counter() - started - checks
        stats = describe(state, race, holder, standing)
        if modelled and standing.strikes >= STRIKES_TO_SWITCH:
            standing.switch_to_real()
            holder = holder._replace(returns=np.empty(0))

        with signals.deferred():
            self._recorder.log(stats)
            breeding = time.perf_counter()
            population.tell(race.fitness, race.stage)
            standing.search_seconds += time.perf_counter() - breeding
            state.standing, state.holder = standing, holder
            self._recorder.keep_up()
        return stats

    def _test(self) -> Scores:
        state, config = self._state, self._state.config
        count = 1 if config.env.deterministic else config.validation.test_episodes
        seeds = self._arena.seeds.take(TEST, 0, count)
        played = self._arena.real.play(state.preprocessor, self.champion.genome.network, seeds)
        return Scores(played.returns[0], played.lengths[0], int(seeds[0]))
