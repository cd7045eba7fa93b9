"""Restores a run from its folder, and refuses if its settings or its environment have changed."""

import os
from dataclasses import replace

import numpy as np

from neatgym.config import Config, Settings
from neatgym.environment.environment import Environment
from neatgym.environment.factory import Arguments, EnvLike
from neatgym.environment.names import OwnNames
from neatgym.environment.record import EnvRecord
from neatgym.environment.step_limit import UNLIMITED
from neatgym.errors import InputError
from neatgym.rollout.engine import Agents, Behaviour, RolloutOptions
from neatgym.rollout.engines import Engines, open_engines
from neatgym.rollout.gymnasium.pools import Cluster
from neatgym.storage.run_folder import RunFolder, locked
from neatgym.training.checkpoint import load_checkpoint
from neatgym.training.named_regions import with_indexed_regions
from neatgym.training.seeds import VALIDATION, EpisodeSeeds
from neatgym.training.start import Run, closing_on_error
from neatgym.training.state import RunState

# These never steer the search.
MAY_CHANGE = ("budget", "env.timeout", "names", "validation.test_episodes")
_REPLAYED_EPISODES = 4


def restore_run(
    folder: RunFolder,
    env: EnvLike | None,
    *,
    env_kwargs: Arguments | None,
    changes: Settings,
    workers: int | None,
    cluster: Cluster | None,
    custom_fitness: bool,
    behaviour: Behaviour | None = None,
) -> Run:
    if not os.path.isfile(folder.checkpoint):
        raise InputError(
            f"There is no run to resume in {folder.path}: it has no {folder.checkpoint.name}."
        )
    with locked(folder.path):
        state = load_checkpoint(folder.checkpoint)
        folder.claim_checkpoint()
    setup = state.setup
    _require_same_function("fitness", setup.custom_fitness, custom_fitness)
    _require_same_function("behaviour", setup.custom_behaviour, behaviour is not None)
    edited = Config.load(folder.config) if folder.config.exists() else None
    config = state.config.updated(edited).updated(changes)
    config = with_indexed_regions(config, setup.env, state.preprocessor)
    require_same_search(state.config, config)
    state.config = config

    environment = setup.env.open(env, env_kwargs, config.env.max_steps)
    environment = environment.with_masks(state.preprocessor.masked)
    state.preprocessor.require_fit(
        environment.observation_space, environment.action_space, environment.name
    )
    setup.env.require_same(environment)
    _require_same_definition(state, environment)
    # The run keeps its names unless the settings give others.
    record = EnvRecord.of(environment)
    record = record.named(replace(environment, own_names=OwnNames()), config.names, setup.env)
    # A Sim that an earlier release compiled may now be found to disagree with Python.
    engine = "auto" if state.engine == "compiled" else state.engine
    engines = open_engines(
        environment,
        engine=engine,
        settings=config.env,
        workers=workers,
        cluster=cluster,
        behaviour=behaviour,
    )
    with closing_on_error(engines):
        engines.limit = state.limit or engines.limit
        _require_same_episodes(state, engines)
    if engines.search.name != state.engine:
        drift = replace(state.progress.drift, has_left_model=True)
        state.progress = replace(state.progress, drift=drift).on_other_episodes()
    fingerprint = setup.fingerprint or engines.real.habits.fingerprint
    state.setup = replace(setup, env=record, fingerprint=fingerprint)
    return Run(engines, state)


def _require_same_function(kind: str, had_one: bool, has_one: bool) -> None:
    if had_one and not has_one:
        raise InputError(
            f"This run was started with a {kind} function. Pass it to Trainer.resume again."
        )
    if has_one and not had_one:
        raise InputError(
            f"This run was started without a {kind} function, and cannot take one now."
        )


def dotted_settings(config: Config) -> dict[str, object]:
    settings: dict[str, object] = {}
    for section, values in config.to_dict().items():
        if isinstance(values, dict):
            settings |= {f"{section}.{key}": value for key, value in values.items()}
        else:
            settings[section] = values
    return settings


def require_same_search(old: Config, new: Config) -> None:
    before = dotted_settings(old)
    for name, value in dotted_settings(new).items():
        if value != before[name] and not name.startswith(MAY_CHANGE):
            raise InputError(
                f"{name} cannot change on resume (it is {before[name]!r}, not {value!r}); only "
                f"{', '.join(MAY_CHANGE)} can. To go on with other settings, start a new run "
                "with --from and this run's champion."
            )


def _changed(name: str, evidence: str) -> InputError:
    return InputError(
        f"The environment {name} has changed since this run stopped: {evidence}. Undo the change, "
        "or start a new run with --from and this run's champion."
    )


def _require_same_definition(state: RunState, environment: Environment) -> None:
    if state.setup.env.rebuildable and environment.is_patched:
        raise _changed(environment.name, "this program has changed its code")
    old = state.limit
    new = environment.limit
    if old is not None and not (old.imposed and new.imposed) and old != new:
        raise _changed(environment.name, "it has another step limit")


def _require_same_episodes(state: RunState, engines: Engines) -> None:
    """Random actions reach little of an environment, so the champion's episodes count too."""
    name = engines.environment.name
    if state.preprocessor.masked and not engines.real.habits.masks:
        raise _changed(name, "it gives no action masks")
    stored = state.setup.fingerprint
    if stored is None:
        return
    if not stored.matches(engines.real.fingerprint(stored.steps)):
        raise _changed(name, "the same seeds and actions give other episodes")
    champion = state.ending.champion if state.ending else state.progress.validation.champion
    if champion is None or not np.isfinite(champion.score):
        return
    expected = champion.returns[:_REPLAYED_EPISODES]
    seeds = EpisodeSeeds(state.setup.seed).take(VALIDATION, 0, len(expected))
    agents = Agents(state.preprocessor, champion.genome.network)
    found = engines.rollout(engines.search, agents, seeds, RolloutOptions(UNLIMITED)).returns[0]
    if not np.allclose(found, expected):
        raise _changed(
            name,
            f"its champion now scores {found.mean():.6g} where it scored {expected.mean():.6g}",
        )
