"""Starts or resumes a run, searches, and tests the champion. The loop itself is in search.py."""

import contextlib
import os
import time
import warnings
from dataclasses import replace
from typing import Self

from neatgym.common.scores import Scores
from neatgym.config import Config, Settings, as_config
from neatgym.environment.environment import Environment
from neatgym.environment.factory import Arguments, EnvLike
from neatgym.environment.record import EnvRecord
from neatgym.environment.step_limit import UNLIMITED
from neatgym.errors import whole_number
from neatgym.evolution.population import Population, warm_up
from neatgym.policy.neat_policy import NeatPolicy, PolicyLike, as_policy
from neatgym.rollout.engine import Behaviour, RolloutOptions
from neatgym.rollout.engines import open_engines
from neatgym.rollout.gymnasium.pools import Cluster
from neatgym.storage.run_folder import RunFolder
from neatgym.training.budget import (
    Target,
    revised_budget,
    target_of,
)
from neatgym.training.checking import notes_on, repeat_warning
from neatgym.training.display import Display, open_display
from neatgym.training.race import Fitness
from neatgym.training.recorder import Recorder
from neatgym.training.result import Result, is_solved
from neatgym.training.resume import restore_run
from neatgym.training.search import Callback, Search
from neatgym.training.seeds import TEST, EpisodeSeeds
from neatgym.training.signals import Signals
from neatgym.training.start import (
    Run,
    closing_on_error,
    new_state,
    require_trainable,
)


class Trainer:
    """Evolves an agent for one environment.

    Args:
        env: An id, `module:name`, `file.py`, a function that makes an environment, or a ready
            (vector) one.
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
        recipe: Whether to use what neatgym knows about a built-in task, such as its modules.
        behaviour: `behaviour(last_observation, last_info)` gives a few numbers that say what an
            episode did, for when the search looks for novelty. The default is the observation.

    Raises:
        InputError: An argument or setting is impossible, `out` holds a run, or the environment
            breaks Gymnasium's contract.
        RunError: The environment fails in a few trial episodes.
    """

    def __init__(
        self,
        env: EnvLike | Environment,
        config: Settings = None,
        seed: int = 0,
        engine: str = "auto",
        workers: int | None = None,
        out: str | os.PathLike | None = None,
        env_kwargs: Arguments | None = None,
        fitness: Fitness | None = None,
        start_from: PolicyLike | None = None,
        cluster: Cluster | None = None,
        recipe: bool = True,
        behaviour: Behaviour | None = None,
    ) -> None:
        started = time.perf_counter()
        folder = None if out is None else RunFolder(out)
        if folder:
            folder.require_unused()
        own = as_config(config)
        seed = whole_number("seed", seed, 0)
        ancestor = None if start_from is None else as_policy(start_from)
        if not isinstance(env, Environment):
            env = Environment.open(env, env_kwargs, own.env.max_steps)
        require_trainable(env)
        if ancestor:
            ancestor.preprocessor.require_fit(env.observation_space, env.action_space, env.name)
        engines = open_engines(
            env,
            engine=engine,
            settings=own.env,
            workers=workers,
            cluster=cluster,
            behaviour=behaviour,
        )
        with closing_on_error(engines):
            state = new_state(
                engines,
                own,
                seed=seed,
                recipe=recipe,
                ancestor=ancestor,
                custom_fitness=fitness is not None,
                custom_behaviour=behaviour is not None,
            )
        self._adopt(Run(engines, state), folder, fitness, behaviour, started)
        self._needs_scaling = ancestor is None

    @classmethod
    def resume(
        cls,
        folder: str | os.PathLike,
        env: EnvLike | None = None,
        *,
        config: Settings = None,
        workers: int | None = None,
        env_kwargs: Arguments | None = None,
        fitness: Fitness | None = None,
        cluster: Cluster | None = None,
        behaviour: Behaviour | None = None,
    ) -> Self:
        """Take up a run. It goes on exactly as if it had never stopped.

        Args:
            folder: The run's `out`.
            env: Needed if an id cannot rebuild the environment.
            config: May change only settings that do not steer the search.
            workers: As for a new run.
            env_kwargs: Needed for arguments that were not saved, such as credentials.
            fitness: Needed if the run had one.
            cluster: As for a new run.
            behaviour: Needed if the run had one.

        Raises:
            InputError: There is no run there, something that it needs is not given, or its
                settings or its environment have changed.
        """
        started = time.perf_counter()
        run_folder = RunFolder(folder)
        run = restore_run(
            run_folder,
            env,
            env_kwargs=env_kwargs,
            changes=config,
            workers=workers,
            cluster=cluster,
            custom_fitness=fitness is not None,
            behaviour=behaviour,
        )
        trainer = cls.__new__(cls)
        trainer._adopt(run, run_folder, fitness, behaviour, started)
        generation = run.state.population.generation
        trainer._notes[0] = f"Resuming after generation {generation}. Engine: {trainer.engine}."
        return trainer

    def _adopt(
        self,
        run: Run,
        folder: RunFolder | None,
        fitness: Fitness | None,
        behaviour: Behaviour | None,
        started: float,
    ) -> None:
        self._engines, self._state = run
        self._folder = folder
        self._fitness = fitness
        self._behaviour = behaviour
        self._recorder = Recorder(run.state, folder)
        self._notes = [run.engines.reason, *notes_on(run.engines)]
        self._needs_scaling = False
        self._setup_seconds = time.perf_counter() - started
        if warning := repeat_warning(run.engines):
            warnings.warn(warning, stacklevel=3)

    @property
    def config(self) -> Config:
        """Every setting, resolved."""
        return self._state.config

    @property
    def engine(self) -> str:
        """The one that searches: "compiled" or "gymnasium"."""
        return self._state.engine

    @property
    def env(self) -> EnvRecord:
        """What the run's files say about its environment."""
        return self._state.setup.env

    @property
    def population(self) -> Population:
        return self._state.population

    @property
    def champion(self) -> NeatPolicy:
        """The champion so far, untested. It is there in a callback and after Ctrl-C too."""
        return self._state.policy()

    def spent(self) -> tuple[int, float]:
        """The steps and seconds so far, with those of checks on the real environment."""
        state = self._state
        return state.env_steps + state.counters.check_steps, state.counters.seconds

    def train(
        self,
        generations: int | None = None,
        seconds: float | None = None,
        steps: float | None = None,
        target: Target = "auto",
        callback: Callback | None = None,
        progress: bool | Display = False,
    ) -> Result:
        """Evolve until the target is confirmed or a budget ends, then test the champion.

        Ctrl-C saves a checkpoint and raises KeyboardInterrupt as usual.

        Args:
            generations: A total for the run, like the next two. If none of the three is given,
                the settings' budget holds.
            seconds: Of search and checks, without compilation and the final test.
            steps: Of the environment, in training and validation.
            target: The mean return that counts as solved. "auto" is the run's setting, at first
                the environment's threshold; None trains until a budget ends.
            callback: Gets each generation's `Stats`, and stops the run by returning True.
            progress: Show progress on standard error.

        Returns:
            The champion, its test score, and what the run took.

        Raises:
            InputError: A budget is impossible, another run holds the folder, or the environment
                breaks Gymnasium's contract.
            RunError: The environment raised, crashed or hung, or no return was finite.
        """
        started = time.perf_counter()
        state = self._state
        engines = self._engines
        with contextlib.closing(engines), contextlib.closing(open_display(progress)) as display:
            budget = revised_budget(state.config.budget, generations, seconds, steps, target)
            state.config = state.config.model_copy(update={"budget": budget})
            goal = target_of(budget, engines.environment.threshold)
            if budget.target == "auto" and engines.environment.threshold_note:
                self._notes.append(engines.environment.threshold_note)
            while self._notes:
                display.note(self._notes.pop(0))
            self._warm_up()
            search = Search(engines, state, self._recorder, display, self._fitness, self._behaviour)
            if self._needs_scaling:
                search.estimate_scaling()
                self._needs_scaling = False
            with Signals() as signals, self._recorder.recording():
                try:
                    stopped_by = search.run(goal, callback, signals)
                finally:
                    with signals.deferred():
                        self._recorder.write_checkpoint()
                if engines.search.note:
                    display.note(engines.search.note)
                champion = self._test(display)
        assert champion.test is not None
        return Result(
            champion=champion,
            test=champion.test,
            solved=is_solved(state.progress.solved, goal, champion.test),
            target=goal,
            stopped_by=stopped_by,
            engine=state.engine,
            generations=state.population.generation,
            env_steps=state.env_steps,
            search_seconds=state.counters.search_seconds,
            total_seconds=self._setup_seconds + time.perf_counter() - started,
            history=self._recorder.history,
            folder=self._folder.path if self._folder else None,
        )

    def _warm_up(self) -> None:
        """Compile or load every kernel now, off the run's clock and while Ctrl-C needs no care."""
        warm_up(self.config)
        self.population.ask()
        self._engines.real.warm_up()  # first, since the search's kernel compiles in the background
        self._engines.search.warm_up()

    def _test(self, display: Display) -> NeatPolicy:
        """Score the champion on fresh episodes, and save it with that score."""
        state = self._state
        count = state.config.validation.test_episodes
        seeds = EpisodeSeeds(state.setup.seed).take(TEST, 0, count)
        options = RolloutOptions(UNLIMITED, on_progress=display.activity("Testing the champion"))
        episodes, cut_at = self._engines.score(self.champion.to_agents(), seeds, options)
        champion = state.policy(Scores(episodes.returns[0], episodes.lengths[0], int(seeds[0])))
        if cut_at is not None:
            champion.env = replace(champion.env, max_steps=cut_at)
            display.note(f"Episodes that did not end by themselves were cut at {cut_at:,} steps.")
        self._recorder.write_champion(champion)
        return champion
