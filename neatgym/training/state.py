"""Everything that a run needs in order to go on."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from neatgym.common.scores import Scores
from neatgym.config import Config
from neatgym.environment.habits import Fingerprint
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.environment.step_limit import StepLimit
from neatgym.errors import InputError
from neatgym.evolution.population import Population
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.storage.champion_file import Origin, library_versions
from neatgym.training.champion import Champion, ValidationState
from neatgym.training.drift import DriftState
from neatgym.training.race import RaceState
from neatgym.training.solved import SolvedState


@dataclass(frozen=True)
class Setup:
    """What a run was started with, besides its settings."""

    env: EnvRecord
    seed: int
    engine: str
    custom_fitness: bool
    fingerprint: Fingerprint | None
    custom_behaviour: bool = False


@dataclass(frozen=True)
class Counters:
    """Steps are those of whole generations, so that a resumed run counts as an unbroken one."""

    env_steps: int = 0
    search_seconds: float = 0.0
    check_steps: int = 0  # on the real environment, while a model searches
    other_seconds: float = 0.0  # for those checks, and for writing files

    @property
    def seconds(self) -> float:
        """What counts against a budget in seconds."""
        return self.search_seconds + self.other_seconds

    def plus(self, other: "Counters") -> Self:
        return type(self)(
            env_steps=self.env_steps + other.env_steps,
            search_seconds=self.search_seconds + other.search_seconds,
            check_steps=self.check_steps + other.check_steps,
            other_seconds=self.other_seconds + other.other_seconds,
        )


@dataclass(frozen=True)
class Progress:
    """The state of each part of a generation. A generation that finishes replaces all at once."""

    race: RaceState = field(default_factory=RaceState)
    validation: ValidationState = field(default_factory=ValidationState)
    solved: SolvedState = field(default_factory=SolvedState)
    drift: DriftState = field(default_factory=DriftState)
    deterministic: bool = False  # one episode is enough to score a network

    def on_other_episodes(self) -> Self:
        """Without what was learnt about the episodes so far."""
        return replace(
            self,
            race=self.race.on_new_engine(),
            validation=self.validation.without_returns(),
            solved=self.solved.for_new_champion(),
        )


class Ending(NamedTuple):
    """How the search last stopped. It does not affect how the search goes on."""

    champion: Champion  # after the last round
    extra_steps: int  # of an unfinished generation and of the last round
    step_budget: int  # the one that ran out; 0 if the search stopped for another reason


@dataclass
class RunState:
    setup: Setup
    config: Config
    preprocessor: Preprocessor
    population: Population
    limit: StepLimit | None  # as far as the search has found it
    progress: Progress
    counters: Counters = field(default_factory=Counters)
    ending: Ending | None = None

    @property
    def engine(self) -> str:
        return "gymnasium" if self.progress.drift.has_left_model else self.setup.engine

    @property
    def env_steps(self) -> int:
        return self.counters.env_steps + (self.ending.extra_steps if self.ending else 0)

    def policy(self, test: Scores | None = None) -> NeatPolicy:
        """The champion as an agent."""
        champion = self.ending.champion if self.ending else self.progress.validation.champion
        if champion is None:
            raise InputError("There is no champion before the first generation has run.")
        origin = Origin(
            seed=self.setup.seed,
            generation=champion.generation,
            engine=self.engine,
            # Without the budget, a run that was stopped on the way writes the very same file.
            settings=self.config.model_dump(mode="json", exclude={"budget"}),
            versions=library_versions(),
        )
        return NeatPolicy(champion.genome, self.preprocessor, self.setup.env, test, origin)
