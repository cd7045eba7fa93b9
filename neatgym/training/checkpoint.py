"""Turns a run's state into its stored form, and back."""

import os

import numpy as np

from neatgym.environment.habits import Fingerprint
from neatgym.environment.step_limit import StepLimit
from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.evolution.population import Population
from neatgym.storage import env_format
from neatgym.storage.archive import read_archive, write_archive
from neatgym.storage.checkpoint_file import (
    CHAMPION_RETURNS,
    CHECKPOINT_FORMAT,
    ENDING_RETURNS,
    StoredChampion,
    StoredRun,
)
from neatgym.storage.formats import Document
from neatgym.storage.genome_format import genes_from_dict
from neatgym.training.champion import Champion, Contender, ValidationState
from neatgym.training.drift import DriftState
from neatgym.training.race import RaceState
from neatgym.training.solved import SolvedState
from neatgym.training.state import Counters, Ending, Progress, RunState, Setup


def _champion_to_data(champion: Champion) -> Document:
    genome = champion.genome.to_dict()
    return {"genome": genome, "generation": champion.generation, "bias": champion.bias}


def save_checkpoint(path: str | os.PathLike, state: RunState) -> None:
    setup = state.setup
    progress = state.progress
    validation = progress.validation
    document = state.population.to_document()
    ending = None
    if validation.champion:
        document["arrays"][CHAMPION_RETURNS] = validation.champion.returns
    if state.ending:
        document["arrays"][ENDING_RETURNS] = state.ending.champion.returns
        ending = state.ending._asdict() | {"champion": _champion_to_data(state.ending.champion)}
    run = {
        "setup": {
            **vars(setup),
            "env": env_format.record_to_data(setup.env),
            "fingerprint": setup.fingerprint and vars(setup.fingerprint),
        },
        "config": state.config,
        "preprocessor": env_format.preprocessor_to_data(state.preprocessor),
        "limit": state.limit and vars(state.limit),
        "counters": vars(state.counters),
        "race": vars(progress.race),
        "validation": {
            "champion": validation.champion and _champion_to_data(validation.champion),
            "budget": validation.budget,
            "contenders": [
                contender._asdict() | {"genome": contender.genome.to_dict()}
                for contender in validation.contenders
            ],
        },
        "solved": vars(progress.solved),
        "drift": vars(progress.drift),
        "deterministic": progress.deterministic,
        "ending": ending,
    }
    document["run"] = StoredRun.model_validate(run).model_dump(mode="json")
    write_archive(path, CHECKPOINT_FORMAT, document)


def load_checkpoint(path: str | os.PathLike) -> RunState:
    name = str(path)
    document = read_archive(path, CHECKPOINT_FORMAT)
    run = StoredRun.parse(document.get("run"), name)
    population = Population.from_document(document, name)
    sizes = population.genes.n_inputs, population.genes.n_outputs

    def genome_from(data: Document) -> Genome:
        genome = Genome(*genes_from_dict(data, name))
        if (genome.n_inputs, genome.n_outputs) != sizes:
            raise InputError(f"{name} is damaged: its champion does not fit its population.")
        return genome

    def champion_from(stored: StoredChampion, array: str) -> Champion:
        returns = document["arrays"].get(array, np.empty(()))
        if (returns.ndim, returns.dtype) != (1, float):
            raise InputError(f"{name} is damaged: its champion has no returns.")
        return Champion(genome_from(stored.genome), stored.generation, returns, stored.bias)

    validation = run.validation
    contenders = (
        Contender(genome_from(stored.genome), stored.generation, stored.mean, stored.episodes)
        for stored in validation.contenders
    )
    ending = None
    if run.ending:
        champion = champion_from(run.ending.champion, ENDING_RETURNS)
        ending = Ending(champion, run.ending.extra_steps, run.ending.step_budget)
    fingerprint = run.setup.fingerprint
    return RunState(
        setup=Setup(
            env=env_format.record_from_data(run.setup.env, name),
            seed=run.setup.seed,
            engine=run.setup.engine,
            custom_fitness=run.setup.custom_fitness,
            custom_behaviour=run.setup.custom_behaviour,
            fingerprint=None if fingerprint is None else Fingerprint(**dict(fingerprint)),
        ),
        config=run.config,
        preprocessor=env_format.preprocessor_from_data(run.preprocessor, *sizes, name),
        population=population,
        limit=None if run.limit is None else StepLimit(**dict(run.limit)),
        progress=Progress(
            race=RaceState(**dict(run.race)),
            validation=ValidationState(
                champion_from(validation.champion, CHAMPION_RETURNS)
                if validation.champion
                else None,
                validation.budget,
                tuple(contenders),
            ),
            solved=SolvedState(**dict(run.solved)),
            drift=DriftState(**dict(run.drift)),
            deterministic=run.deterministic,
        ),
        counters=Counters(**dict(run.counters)),
        ending=ending,
    )
