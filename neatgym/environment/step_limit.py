"""How long an episode may go on."""

from dataclasses import dataclass
from typing import Self

from neatgym.config import EnvSettings

UNLIMITED = 2**62
DEFAULT_MAX_STEPS = EnvSettings.model_fields["max_steps"].default
# An episode that has not ended after this many steps, or this many seconds, counts as endless.
ENDLESS_STEPS = 1_000_000
ENDLESS_SECONDS = 60.0


@dataclass(frozen=True)
class StepLimit:
    """Episodes stop after `steps`.

    Attributes:
        imposed: The limit is neatgym's, as the environment has no TimeLimit.
        provisional: The environment may yet end its own episodes later. One that reaches the
            limit has to be played on to find out.
    """

    steps: int
    imposed: bool = False
    provisional: bool = False

    @classmethod
    def imposing(cls, max_steps: int) -> Self:
        """For an environment with no limit. Any value but the default is the user's decision."""
        return cls(max_steps, imposed=True, provisional=max_steps == DEFAULT_MAX_STEPS)

    @property
    def cuts(self) -> bool:
        """Whether neatgym cuts episodes that would have gone on."""
        return self.imposed and not self.provisional
