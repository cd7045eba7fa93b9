"""Creates the engines and the state of a new run."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from neatgym.config import Config, NameSettings
from neatgym.environment.environment import Environment
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError
from neatgym.evolution.genome import region_names
from neatgym.evolution.population import Population
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.rollout.engines import Engines
from neatgym.training.drift import (
    FIRST_CHECK,
    FIRST_CHECK_OF_PHYSICS,
    FIRST_CHECK_OF_USERS_SIM,
    DriftState,
)
from neatgym.training.named_regions import with_indexed_regions
from neatgym.training.race import RaceState
from neatgym.training.recipes import recipe_for
from neatgym.training.state import Progress, RunState, Setup

SAMPLE_EPISODES = 8  # the first of the training stream; the input scaling is estimated from them


class Run(NamedTuple):
    engines: Engines
    state: RunState


@contextlib.contextmanager
def closing_on_error(engines: Engines) -> Iterator[None]:
    try:
        yield
    except BaseException:
        engines.close()
        raise


def require_trainable(environment: Environment) -> Preprocessor:
    """An unscaled preprocessor for it, or an InputError that says why there can be none."""
    environment.refuse_running_statistics()
    return Preprocessor(environment.observation_space, environment.action_space)


def settings_for(environment: Environment, own: Config, recipe: bool) -> Config:
    """The defaults, then the recipe of a built-in environment, then the user's own."""
    return recipe_for(environment.task if recipe else "").updated(own)


def not_deterministic(name: str) -> InputError:
    return InputError(
        f"env.deterministic is true, but episodes of {name} differ from seed to seed. "
        "Remove that setting: neatgym finds out by itself when one episode is enough."
    )


def new_state(
    engines: Engines,
    own: Config,
    *,
    seed: int,
    recipe: bool,
    ancestor: NeatPolicy | None,
    custom_fitness: bool,
    custom_behaviour: bool = False,
) -> RunState:
    """The state before the first generation. Without an ancestor, inputs are not yet scaled."""
    environment = engines.environment
    habits = engines.real.habits
    config = settings_for(environment, own, recipe)
    if config.env.deterministic and not habits.deterministic:
        raise not_deterministic(environment.name)
    preprocessor = require_trainable(environment)
    if ancestor is not None:
        preprocessor = ancestor.preprocessor
        fits_recipe = set(ancestor.genome.regions) <= set(region_names(config))
        if not fits_recipe and "regions" not in own.model_fields_set:
            config = config.updated({"regions": []})
    preprocessor = preprocessor.with_masks(bool(habits.masks))
    earlier = ancestor.env if ancestor else None
    record = EnvRecord.of(environment).named(environment, config.names, earlier)
    config = with_indexed_regions(config, record, preprocessor)
    first_genome = ancestor.genome if ancestor else None
    # The record holds a run's names. One may stand for a whole choice, which a genome's cannot.
    unnamed = config.model_copy(update={"names": NameSettings()})
    population = Population(
        preprocessor.n_inputs, preprocessor.n_outputs, unnamed, seed, first_genome
    )
    first_check = FIRST_CHECK if environment.is_builtin else FIRST_CHECK_OF_USERS_SIM
    if engines.search_is_physics:
        first_check = FIRST_CHECK_OF_PHYSICS
    return RunState(
        setup=Setup(
            env=record,
            seed=seed,
            engine=engines.search.name,
            custom_fitness=custom_fitness,
            custom_behaviour=custom_behaviour,
            fingerprint=habits.fingerprint,
        ),
        config=population.config.model_copy(update={"names": config.names}),
        preprocessor=preprocessor,
        population=population,
        limit=engines.limit,
        progress=Progress(
            race=RaceState(seeds_used=SAMPLE_EPISODES),
            drift=DriftState(next_check=first_check),
            deterministic=habits.deterministic,
        ),
    )
