"""The training loop. `Search._run_generation` is one generation, from top to bottom."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from neatgym.compiler.lanes import CompiledCodeError
from neatgym.rollout.engine import SAMPLE_STEPS, Behaviour, RolloutOptions
from neatgym.rollout.engines import Engines
from neatgym.storage.metrics import Stats
from neatgym.training import last_round
from neatgym.training.budget import BudgetEnded, Meter, share_used
from neatgym.training.champion import (
    Champion,
    Contender,
    Validator,
    contenders_among,
    validate,
    validation_episodes,
)
from neatgym.training.display import Display
from neatgym.training.judging import Judge
from neatgym.training.race import Fitness, RaceUnfinished
from neatgym.training.real_round import real_round
from neatgym.training.recorder import Recorder, describe_generation
from neatgym.training.scoring import Scorer
from neatgym.training.seeds import TRAINING, EpisodeSeeds
from neatgym.training.signals import Signals
from neatgym.training.start import SAMPLE_EPISODES
from neatgym.training.state import Counters, Ending, Progress, RunState
from neatgym.training.thinning import thinned

Callback = Callable[[Stats], bool | None]
# Generations in which the search may catch up with a lucky champion. It is reminded of it then,
# and whenever that age has doubled.
_REMINDER_AGE = 30
_SAMPLING_SHARE = 0.1  # of a budget in seconds, at most, for estimating the input scaling


class _Stop(NamedTuple):
    """Why the search stopped, and what it found in a generation that it left unfinished."""

    reason: str
    contenders: tuple[Contender, ...] = ()
    steps: int = 0


class Search:
    """One call of `Trainer.train`, up to the final test."""

    def __init__(
        self,
        engines: Engines,
        state: RunState,
        recorder: Recorder,
        display: Display,
        fitness: Fitness | None,
        behaviour: Behaviour | None = None,
    ) -> None:
        self._engines = engines
        self._state = state
        self._recorder = recorder
        self._display = display
        self._seeds = EpisodeSeeds(state.setup.seed)
        self._scorer = Scorer(engines, state, self._seeds, fitness, behaviour)

    def estimate_scaling(self) -> None:
        """From a few episodes of random actions."""
        state = self._state
        started = time.perf_counter()
        options = RolloutOptions(
            max_steps=min(self._engines.limit.steps, SAMPLE_STEPS),
            max_seconds=_SAMPLING_SHARE * state.config.budget.seconds / SAMPLE_EPISODES or math.inf,
            on_progress=self._display.activity("Sampling observations"),
        )
        seeds = self._seeds.take(TRAINING, 0, SAMPLE_EPISODES)
        try:
            observations = self._engines.search.sample_observations(seeds, options)
        except CompiledCodeError as error:
            self._leave_model(str(error))
            observations = self._engines.search.sample_observations(seeds, options)
        state.preprocessor = state.preprocessor.scaled_to(observations, state.config.network)
        self._charge(Counters(search_seconds=time.perf_counter() - started))

    def run(self, target: float | None, callback: Callback | None, signals: Signals) -> str:
        """Run generations and then the last round, and return what stopped them."""
        state = self._state
        if not state.progress.solved.reaches(target) and (reason := self._ended_before()):
            return reason
        state.ending = None
        stop = None
        while stop is None:
            if state.progress.solved.reaches(target):
                return "target"
            if 0 < state.config.budget.generations <= state.population.generation:
                stop = _Stop("generations")
                break
            try:
                outcome = self._run_generation(target, signals)
            except CompiledCodeError as error:
                self._leave_model(str(error))
                continue
            if isinstance(outcome, _Stop):
                stop = outcome
                break
            self._display.update(outcome, self._seconds_to_go())
            if state.progress.drift.has_left_model and self._engines.search_is_model:
                self._leave_model(
                    "Champions of the compiled environment keep failing on the real one."
                )
            if callback is not None and callback(outcome):
                stop = _Stop("callback")
        if not state.progress.solved.reaches(target):
            self._run_last_round(stop)
        return stop.reason

    def _run_generation(self, target: float | None, signals: Signals) -> Stats | _Stop:
        """Ask, race, validate, confirm, tell and report.

        Nothing in the run's state changes before `tell`, so a generation that is interrupted or
        runs out of budget leaves no trace, and a resumed run plays it again.
        """
        state = self._state
        engines = self._engines
        population = state.population
        config = state.config
        before = state.progress
        meter = self._meter(self._reserve())
        meter.on_progress = self._display.activity(f"Generation {population.generation + 1}")
        rollout = meter.rollout_on(engines.search)
        judge = Judge(engines, state, self._seeds, meter)
        try:
            race = self._scorer.race(meter)
            inputs = self._scorer.typical_inputs(meter, race.state.seeds_used)
            progress = replace(before, race=race.state)
            validator = Validator(rollout, self._seeds)
            episodes = self._validation_episodes(progress)
            validation = validate(
                before.validation, population, race, validator, episodes, before.deterministic
            )
            champion = validation.champion
            if champion and judge.would_try(progress, champion, target, episodes):
                # A confirmed champion cannot change any more, so it loses its spare genes before.
                validation = replace(validation, champion=self._thinned(champion, validator))
            progress = judge.confirm(replace(progress, validation=validation), target, episodes)
        except BudgetEnded as end:
            self._charge(judge.spent_seconds())
            leaders = end.leaders if isinstance(end, RaceUnfinished) else race.leaders
            contenders = contenders_among(leaders, population, config.validation.candidates)
            return _Stop(end.limit, tuple(contenders), meter.steps + meter.wasted_steps)

        counters = state.counters.plus(judge.spent())
        stats = describe_generation(state, race, validation, counters)
        with signals.deferred():
            self._recorder.log(stats)
            population.tell(
                race.fitness,
                race.behaviours,
                stage=race.stage,
                cost=race.steps,
                patience=race.patience,
                noisy=not before.deterministic,
                inputs=inputs,
                credit=race.credit,
            )
            self._remind_of(progress.validation.champion)
            self._charge(judge.spent())
            state.progress = progress
            state.limit = engines.limit
            started = time.perf_counter()
            self._recorder.after_generation()
            self._charge(Counters(other_seconds=time.perf_counter() - started))
        return stats

    def _remind_of(self, champion: Champion | None) -> None:
        """Its score can be set against the population's fitness only if that is the mean return."""
        population = self._state.population
        if champion is None or self._scorer.fitness is not None:
            return
        periods, rest = divmod(population.generation - champion.generation, _REMINDER_AGE)
        if not rest and periods.bit_count() == 1:
            population.remind(champion.genome, champion.score - champion.bias)

    def _thinned(self, champion: Champion, validator: Validator) -> Champion:
        adaptive = self._state.population.adaptive
        return thinned(champion, validator, adaptive.inputs) if adaptive else champion

    def _run_last_round(self, stop: _Stop) -> None:
        state = self._state
        validation = state.progress.validation
        contenders = [*validation.contenders, *stop.contenders]
        if validation.champion is None and not contenders:  # not one episode was played
            contenders = [Contender(state.population.genomes[0], 1, 0.0, 1)]
        meter = self._meter(Counters(env_steps=stop.steps))
        meter.on_progress = self._display.activity("Choosing the champion")
        validator = Validator(meter.rollout_on(self._engines.search), self._seeds)
        episodes = self._last_round_episodes()
        try:
            winner = last_round.last_round(validation.champion, contenders, validator, episodes)
            champion = self._thinned(winner, validator)
            if self._engines.search_is_physics:
                champion = self._real_choice(champion, winner, contenders, meter)
        except CompiledCodeError as error:
            self._leave_model(str(error))
            self._run_last_round(stop)
            return
        self._charge(Counters(search_seconds=meter.seconds))
        state.ending = Ending(
            champion=champion,
            extra_steps=stop.steps + meter.steps + meter.wasted_steps,
            step_budget=state.config.budget.steps if stop.reason == "steps" else 0,
        )
        if stop.reason == "seconds" and stop.contenders:
            # A resumed run plays the unfinished generation again, but may not get as far.
            kept = replace(validation, contenders=tuple(contenders))
            state.progress = replace(state.progress, validation=kept)
        self._recorder.write_champion(state.policy())

    def _real_choice(
        self, champion: Champion, winner: Champion, contenders: list[Contender], meter: Meter
    ) -> Champion:
        """`winner` is the champion before thinning. Real steps do not count against the budget."""
        earlier = self._state.progress.validation.champion or winner
        others = [Contender(one.genome, one.generation, one.score, 0) for one in (winner, earlier)]
        others += sorted(contenders, key=lambda contender: -contender.mean)
        real = Validator(meter.without_step_limit().rollout_on(self._engines.judge), self._seeds)
        return real_round(champion, others, real)

    def _ended_before(self) -> str | None:
        """The limit that an earlier call used up, unless it has been raised since."""
        state = self._state
        budget = state.config.budget
        if state.ending is None:
            return None
        if 0 < budget.generations <= state.population.generation:
            return "generations"
        if 0 < budget.steps <= max(state.ending.step_budget, state.counters.env_steps):
            return "steps"
        if 0 < (1 - last_round.MAX_SHARE) * budget.seconds <= state.counters.seconds:
            return "seconds"
        return None

    def _validation_episodes(self, progress: Progress) -> int:
        if progress.deterministic:
            return 1
        return validation_episodes(self._state.config, progress.race.episodes)

    def _last_round_episodes(self) -> int:
        progress = self._state.progress
        usual = self._validation_episodes(progress)
        return usual if progress.deterministic else max(usual, last_round.MIN_EPISODES)

    def _reserve(self) -> Counters:
        """The steps and seconds that the search has to leave for the last round."""
        state = self._state
        budget = state.config.budget
        counters = state.counters
        episode_steps = state.progress.race.leader_steps or math.inf
        episodes = self._last_round_episodes()
        steps = last_round.expected_steps(episodes, episode_steps, state.config.is_adaptive)
        # Its few episodes at a time keep workers and lanes about half as busy as a race does.
        seconds = (
            2 * steps * counters.search_seconds / counters.env_steps
            if counters.env_steps
            else math.inf
        )
        if self._engines.search_is_physics:
            seconds = math.inf  # real episodes take all that they are given
        return Counters(
            env_steps=int(min(steps, last_round.MAX_SHARE * budget.steps)),
            search_seconds=min(seconds, last_round.MAX_SHARE * budget.seconds),
        )

    def _meter(self, set_aside: Counters) -> Meter:
        """For what is left of the budget."""
        state = self._state
        budget = state.config.budget
        unavailable = state.counters.plus(set_aside)
        return Meter(
            self._engines,
            state.preprocessor,
            max_steps=(budget.steps or math.inf) - unavailable.env_steps,
            max_seconds=(budget.seconds or math.inf) - unavailable.seconds,
            tolerance=budget.steps // 100,
            longest=math.ceil(state.progress.race.leader_steps),
        )

    def _charge(self, spent: Counters) -> None:
        self._state.counters = self._state.counters.plus(spent)

    def _seconds_to_go(self) -> float:
        state = self._state
        seconds = state.counters.seconds
        used = share_used(
            state.config.budget, state.population.generation, state.env_steps, seconds
        )
        return max(seconds / used - seconds, 0) if used else math.inf

    def _leave_model(self, cause: str) -> None:
        state = self._state
        self._engines.leave_model()
        drift = replace(state.progress.drift, has_left_model=True)
        state.progress = replace(state.progress, drift=drift).on_other_episodes()
        self._display.note(f"{cause} Training carries on there, with the same population.")
