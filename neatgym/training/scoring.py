"""Plays a generation as its strategy needs, and collects what the strategy is to be told."""

from dataclasses import dataclass

import numpy as np
from gymnasium.spaces import Discrete

from neatgym.evolution.strategies.moments import padded
from neatgym.physics.vectors import WIDTH
from neatgym.rollout.engine import Behaviour, last_observation
from neatgym.rollout.engines import Engines
from neatgym.training.budget import Meter
from neatgym.training.effort import effort_for
from neatgym.training.race import Fitness, RaceResult, run_race, schedule_for
from neatgym.training.seeds import TRAINING, EpisodeSeeds
from neatgym.training.state import RunState
from neatgym.training.trial import run_trial

OBSERVED_EPISODES = 3  # for the typical inputs
_PHYSICS_BATCH = 2 * WIDTH  # a vector for each of two threads, however many the run has
_SMALL_TABLE = 32  # observations; an episode meets so many of these that credit adds nothing


@dataclass(frozen=True)
class Scorer:
    """`fitness` and `behaviour` are the user's functions, if there are any."""

    engines: Engines
    state: RunState
    seeds: EpisodeSeeds
    fitness: Fitness | None
    behaviour: Behaviour | None

    def race(self, meter: Meter) -> RaceResult:
        """Raises RaceUnfinished if the budget ends."""
        state = self.state
        progress = state.progress
        population = state.population
        engine = self.engines.search
        if adaptive := population.adaptive:
            steps = progress.race.leader_steps
            has_costly_steps = self.engines.search_is_physics and engine.lanes == 1
            batch = _PHYSICS_BATCH if has_costly_steps else 1
            effort = effort_for(population, engine.lanes, steps, not progress.deterministic, batch)
            population.resize(effort.size)
            visits = self._learns_table() and not adaptive.exploration.is_on
            return run_trial(
                progress.race,
                population,
                meter.rollout_on(engine, self._wanted_behaviour(adaptive.uses_behaviours), visits),
                effort.episodes,
                self.seeds,
                limit=self.engines.limit,
                deterministic=progress.deterministic,
                fitness=self.fitness,
            )
        own_applies = not progress.drift.has_left_model
        champion = progress.validation.champion
        return run_race(
            progress.race,
            population,
            meter.rollout_on(engine, self.behaviour),
            schedule_for(state.config, state.engine, own_applies, progress.deterministic),
            self.seeds,
            step_limit=self.engines.limit.steps,
            champion=champion.genome if champion else None,
            fitness=self.fitness,
        )

    def typical_inputs(self, meter: Meter, seeds_used: int) -> np.ndarray | None:
        """What a few of the generation's samples see, if the strategy is about to use that."""
        state = self.state
        adaptive = state.population.adaptive
        if adaptive is None or not adaptive.uses_inputs or self._learns_table():
            return None
        rows = np.arange(adaptive.n_means, adaptive.size, 2)[:OBSERVED_EPISODES]
        networks = state.population.ask().take(rows)
        seeds = self.seeds.take(TRAINING, seeds_used, len(rows))
        engine = self.engines.search
        if state.config.network.recurrent:
            episodes = [
                meter.observe(engine, networks.take([n]), seeds[[n]]) for n in range(len(rows))
            ]
            observations = padded(episodes, networks.n_inputs)
        else:
            observations = meter.observe(engine, networks, seeds)
        return (observations - state.preprocessor.shift) * state.preprocessor.scale

    def _wanted_behaviour(self, is_used: bool) -> Behaviour | None:
        if is_used:
            return self.behaviour or last_observation
        # A user's function is tried at once, so that a fault in it does not show late in the run.
        return None if self.state.population.generation else self.behaviour

    def _learns_table(self) -> bool:
        """Whether the weights are a table, of which each episode tests another small part."""
        state = self.state
        return (
            isinstance(state.preprocessor.observation_space, Discrete)
            and state.preprocessor.n_inputs > _SMALL_TABLE
            and not (state.config.network.recurrent or state.progress.deterministic)
            and self.fitness is None
        )
