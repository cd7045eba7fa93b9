"""Brings a run to life: its environment, engines and state, new or from a checkpoint."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neatgym.config import Config, Settings, as_config
from neatgym.environment.factory import EnvFactory, EnvFacts, EnvLike
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError, whole_number
from neatgym.evolution.genome import region_names
from neatgym.evolution.innovations import Numbering
from neatgym.evolution.population import Population
from neatgym.policy.neat_policy import PolicyLike, as_policy
from neatgym.rollout.compiled.engine import CompiledEngine
from neatgym.rollout.engine import Engine, core_count
from neatgym.rollout.engines import choose, make_engines
from neatgym.rollout.gymnasium.worker import warm_up
from neatgym.rollout.twins import Twin
from neatgym.storage.run_folder import RunFolder, locked
from neatgym.training.budget import Deadline
from neatgym.training.recipes import recipe_for
from neatgym.training.seeds import TRAINING, EpisodeSeeds
from neatgym.training.standing import Standing
from neatgym.training.state import RunState, Setup

_SURVEY_EPISODES = 8
_MAY_CHANGE = ("budget", "env.timeout", "validation.test_episodes")  # these never steer the search


@dataclass
class Arena:
    """Where a run's episodes are played."""

    facts: EnvFacts
    search: Engine
    real: Engine
    seeds: EpisodeSeeds
    deadline: Deadline
    notes: list[str] = field(default_factory=list)  # for the user, in order
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def open(
        cls,
        facts: EnvFacts,
        twin: Twin | None,
        config: Config,
        seed: int,
        workers: int | None,
        cluster: Any,
    ) -> "Arena":
        count = core_count() if workers is None else whole_number("workers", workers, 1, 4096)
        deadline = Deadline()
        engines = make_engines(facts, twin, config.env, count, cluster, deadline)
        arena = cls(facts, *engines, EpisodeSeeds(seed), deadline)
        if facts.limit_is_ours:
            arena.notes.append(
                f"{facts.source.name} has no step limit, so episodes end after {facts.limit:,} "
                "steps at the latest (env.max_steps)."
            )
        return arena

    def survey(self) -> np.ndarray:
        try:
            observations = self.search.survey(self.seeds.take(TRAINING, 0, _SURVEY_EPISODES))
        except BaseException:
            self.close()
            raise
        if not getattr(self.search, "repeats", True):
            self.warnings.append(
                f"{self.facts.source.name} does not repeat under a seed, so neither will this run. "
                "Call super().reset(seed=seed), and draw from self.np_random only."
            )
        return observations

    def close(self) -> None:
        self.search.close()
        self.real.close()


def settings_for(facts: EnvFacts, engine: str, own: Config, recipe: bool) -> Config:
    """The defaults, then the recipe of a stock environment, then the user's own."""
    return recipe_for(facts.task if recipe else "", engine).updated(own)


def begin(
    env: EnvLike,
    env_kwargs: Mapping[str, Any] | None,
    settings: Settings,
    recipe: bool,
    seed: int,
    engine: str,
    workers: int | None,
    cluster: Any,
    start_from: PolicyLike | None,
    custom_fitness: bool,
) -> tuple[Arena, RunState]:
    own, seed = as_config(settings), whole_number("seed", seed, 0)
    ancestor = None if start_from is None else as_policy(start_from)
    facts = EnvFactory.resolve(env, env_kwargs).inspect(own.env.max_steps)
    facts.refuse_running_statistics()
    preprocessor = Preprocessor(facts.observation_space, facts.action_space)
    twin, why = choose(facts, engine, cluster)
    chosen: Any = "compiled" if twin else "gymnasium"
    config = settings_for(facts, chosen, own, recipe)
    if ancestor is not None:
        ancestor.preprocessor.require_fit(
            facts.observation_space, facts.action_space, facts.source.name
        )
        foreign = not set(ancestor.genome.regions) <= set(region_names(config))
        if foreign and "regions" not in own.model_fields_set:  # the recipe's cannot hold it
            config = config.updated({"regions": []})
    population = Population(
        preprocessor.n_inputs,
        preprocessor.n_outputs,
        config,
        seed,
        ancestor.genome if ancestor else None,
    )
    arena = Arena.open(facts, twin, config, seed, workers, cluster)
    arena.notes.insert(0, why)
    warm_up()  # here, once, and not in every worker
    started = time.perf_counter()
    scaled = preprocessor.scaled_to(arena.survey(), config.network)
    standing = Standing(
        training_seeds=_SURVEY_EPISODES, search_seconds=time.perf_counter() - started
    )
    setup = Setup(env=EnvRecord.of(facts), seed=seed, engine=chosen, custom_fitness=custom_fitness)
    return arena, RunState(
        setup, config, ancestor.preprocessor if ancestor else scaled, population, standing
    )


def restore(
    folder: RunFolder,
    env: EnvLike | None,
    env_kwargs: Mapping[str, Any] | None,
    changes: Settings,
    workers: int | None,
    cluster: Any,
    custom_fitness: bool,
) -> tuple[Arena, RunState]:
    if not os.path.isfile(folder.checkpoint):
        raise InputError(
            f"There is no run to resume in {folder.path}: it has no {folder.checkpoint.name}."
        )
    with locked(folder.path):
        state = RunState.load(folder.checkpoint)
        folder.remember()
    setup = state.setup
    if custom_fitness != setup.custom_fitness:
        raise InputError(
            "This run was started with a fitness function. Pass it to Trainer.resume again."
            if setup.custom_fitness
            else "This run was started without a fitness function, and cannot take one now."
        )
    edited = Config.load(folder.config) if folder.config.exists() else None
    state.config = _changed(state.config, state.config.updated(edited).updated(changes))
    facts = setup.env.source(env, env_kwargs).inspect(state.config.env.max_steps)
    state.preprocessor.require_fit(facts.observation_space, facts.action_space, facts.source.name)
    _require_same(setup.env, EnvRecord.of(facts), named=facts.source.spec is not None)
    twin, _ = choose(facts, state.engine, cluster)
    arena = Arena.open(facts, twin, state.config, setup.seed, workers, cluster)
    arena.notes.insert(
        0, f"Resuming after generation {state.population.generation}. Engine: {state.engine}."
    )
    warm_up()
    arena.survey()
    return arena, state


def rehearse(arena: Arena, state: RunState) -> None:
    """Compile or load every kernel now, off the run's clock and while Ctrl-C needs no care."""
    cast = Population(1, 1, state.config.updated({"population": {"size": 2}, "regions": []}))
    cast.tell([0.0, 1.0])
    Numbering(1, np.zeros((1, 2), np.int64))
    state.population.ask()
    if isinstance(arena.search, CompiledEngine):
        arena.search.warm_up()


def _changed(old: Config, new: Config) -> Config:
    before = old.to_dict()
    for section, values in new.to_dict().items():
        keys = values if isinstance(values, dict) else {"": None}
        for key in keys:
            name = f"{section}.{key}".rstrip(".")
            was, now = (before[section][key], values[key]) if key else (before[section], values)
            if was != now and not name.startswith(_MAY_CHANGE):
                raise InputError(
                    f"{name} cannot change on resume (it is {was!r}, not {now!r}); only "
                    f"{', '.join(_MAY_CHANGE)} can. To go on with other settings, start a new run "
                    "with --from and this run's champion."
                )
    return new


def _require_same(old: EnvRecord, new: EnvRecord, named: bool) -> None:
    """A function may have been renamed, but an id, arguments and wrappers must match."""
    for what, was, now in (
        ("id", old.id, new.id if named else old.id),
        ("arguments", old.kwargs, new.kwargs),
        ("wrappers", old.wrappers, new.wrappers),
    ):
        if was != now:
            raise InputError(
                f"The environment's {what} cannot change on resume: "
                f"the run has {was!r}, not {now!r}."
            )
