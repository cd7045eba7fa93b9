"""The stored form of a run's state: a saved population with the key "run" added to its header."""

from typing import Annotated, Literal

from pydantic import Field

from neatgym.common.schema import Schema
from neatgym.config import Config
from neatgym.storage.env_format import env_to_v2
from neatgym.storage.formats import Document, Format
from neatgym.storage.population_file import population_to_v2

Count = Annotated[int, Field(ge=0, lt=2**62)]
Seconds = Annotated[float, Field(ge=0)]
# The arrays with the validation returns of the champion, and of the last round's
CHAMPION_RETURNS = "validation"
ENDING_RETURNS = "ending_validation"


class StoredFingerprint(Schema):
    steps: int = Field(ge=1, le=10**6)
    values: list[float]


class StoredSetup(Schema):
    env: Document
    seed: int = Field(ge=0)
    engine: Literal["compiled", "gymnasium"]
    custom_fitness: bool
    custom_behaviour: bool = False
    fingerprint: StoredFingerprint | None


class StoredLimit(Schema):
    steps: Count = Field(ge=1)
    imposed: bool
    provisional: bool


class StoredCounters(Schema):
    env_steps: Count
    search_seconds: Seconds
    check_steps: Count
    other_seconds: Seconds


class StoredRace(Schema):
    seeds_used: Count
    episodes: Count
    first_genes: Count
    effort: float = Field(ge=1, le=4096)
    failure_return: float
    leader_steps: float = Field(ge=0)


class StoredChampion(Schema):
    genome: Document
    generation: Count
    bias: float


class StoredContender(Schema):
    genome: Document
    generation: Count
    mean: float
    episodes: Count = Field(ge=1)


class StoredValidation(Schema):
    champion: StoredChampion | None
    budget: float
    contenders: list[StoredContender]


class StoredSolved(Schema):
    seeds_used: Count
    attempts: Count
    tried_with: Count
    confirmed: float | None


class StoredDrift(Schema):
    next_check: Count
    seeds_used: Count
    points: Count
    has_left_model: bool


class StoredEnding(Schema):
    champion: StoredChampion
    extra_steps: Count
    step_budget: Count


class StoredRun(Schema):
    setup: StoredSetup
    config: Config
    preprocessor: Document
    limit: StoredLimit | None
    counters: StoredCounters
    race: StoredRace
    validation: StoredValidation
    solved: StoredSolved
    drift: StoredDrift
    deterministic: bool
    ending: StoredEnding | None


def _checkpoint_to_v2(document: Document) -> Document:
    """Version 1 kept one flat record, "standing", and nothing about how the environment acts."""
    old = document["run"]
    standing = old["standing"]

    def renamed(**new_names: str) -> Document:
        return {name: standing[old_name] for name, old_name in new_names.items()}

    champion = old["champion"] and {
        "genome": old["champion"],
        **renamed(generation="champion_generation", bias="discount"),
    }
    run = {
        "setup": old["setup"] | {"env": env_to_v2(old["setup"]["env"]), "fingerprint": None},
        "config": old["config"],
        "preprocessor": old["interface"],
        "limit": None,
        "counters": renamed(
            env_steps="env_steps",
            search_seconds="search_seconds",
            check_steps="check_steps",
            other_seconds="check_seconds",
        ),
        "race": renamed(
            seeds_used="training_seeds",
            episodes="training_episodes",
            first_genes="first_genes",
            effort="effort",
            failure_return="failure",
        )
        | {"leader_steps": 0.0},
        "validation": {"champion": champion, "contenders": [], **renamed(budget="credit")},
        "solved": renamed(
            seeds_used="confirmation_seeds",
            attempts="attempts",
            tried_with="tried_with",
            confirmed="confirmed",
        ),
        "drift": {
            "seeds_used": 0,
            **renamed(next_check="next_watch", points="strikes", has_left_model="switched"),
        },
        "deterministic": old["config"]["env"]["deterministic"],
        "ending": None,
    }
    return population_to_v2(document) | {"run": run}


CHECKPOINT_FORMAT = Format("neatgym-checkpoint", (_checkpoint_to_v2,))
