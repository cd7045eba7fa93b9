"""What every method of a comparison is held to, and the record of one run."""

import json
import math

from pydantic import Field

from neatgym.common.schema import Schema
from neatgym.environment.record import EnvRecord
from neatgym.storage.formats import Document
from neatgym.training.seeds import CONFIRMATION, TEST, EpisodeSeeds

# No method trains or validates on these, and all are measured on the same ones.
_SEEDS = EpisodeSeeds(2**62)
TEST_SEED = int(_SEEDS.take(TEST, 0, 1)[0])
CURVE_SEED = int(_SEEDS.take(CONFIRMATION, 0, 1)[0])
WITHHELD = "..."  # in place of a credential, or of a value that no file can hold


class ComparisonSpec(Schema):
    """The environment, the budget of each run, and the test.

    Attributes:
        env_kwargs: The environment's arguments as JSON text, without credentials.
        episodes: The test episodes that were asked for.
    """

    env: str
    env_kwargs: str
    seconds: float | None = Field(gt=0)
    steps: int | None = Field(ge=1)
    workers: int = Field(ge=1)
    episodes: int = Field(ge=1)
    threshold: float | None

    def share(self, steps: int, seconds: float) -> float:
        """How much of the budget is used up; 1 is all of it."""
        return max(steps / (self.steps or math.inf), seconds / (self.seconds or math.inf))


class Point(Schema):
    """A policy's mean return, and what training had taken by then."""

    steps: int
    seconds: float
    score: float


class Run(Schema):
    """One method on one seed.

    Attributes:
        score: The mean return in the test.
        test_episodes: 1 if the test's episodes were one and the same.
        reached: When one of its policies first averaged the threshold.
        curve: Its best policy so far, now and then.
        action_seconds: The time of one call of `predict`.
    """

    method: str
    seed: int
    settings: Document
    score: float
    test_episodes: int
    steps: int
    seconds: float
    reached: Point | None
    curve: list[Point]
    parameters: int
    action_seconds: float


def arguments_text(record: EnvRecord) -> str:
    """An environment's arguments as JSON text that is safe to show."""
    public = record.public()
    shown: Document = dict.fromkeys(public.withheld, WITHHELD)
    for name, value in public.kwargs.items():
        try:
            shown[name] = json.loads(json.dumps(value, default=repr))
        except TypeError:  # a dict whose keys JSON cannot hold
            shown[name] = repr(value)
    return json.dumps(shown, sort_keys=True)
