"""Where a run stands after a generation: all that is not in the population."""

from typing import Annotated

from pydantic import ConfigDict, Field

from neatgym.common.schema import Schema

Count = Annotated[int, Field(ge=0, lt=2**62)]


class Standing(Schema):
    """A generation works on a copy, which replaces the run's own only once it is complete."""

    model_config = ConfigDict(frozen=False)

    env_steps: Count = 0
    search_seconds: float = Field(default=0.0, ge=0)
    # On the real environment, after a compiled search
    check_seconds: float = Field(default=0.0, ge=0)
    check_steps: Count = 0
    # The race
    training_seeds: Count = 0  # used so far
    training_episodes: Count = 0  # on the present engine
    first_genes: Count = 0  # in a genome of the first generation
    effort: float = Field(default=1.0, ge=1, le=4096)
    failure: float = 0.0  # what a bad episode returns: the first generation's median
    # Validation
    credit: float = 0.0  # steps that it may spend
    champion_generation: Count = 0
    discount: float = 0.0  # by how much confirmation found the champion overrated
    # Confirmation
    confirmation_seeds: Count = 0
    attempts: Count = 0
    tried_with: Count = 0  # the allowance of episodes at this champion's last attempt
    confirmed: float | None = None  # the target that the champion is known to reach
    # Trust in the compiled environment
    strikes: Count = 0
    next_watch: Count = 64
    switched: bool = False

    @property
    def seconds(self) -> float:
        """What counts against a budget in seconds."""
        return self.search_seconds + self.check_seconds

    def switch_to_real(self) -> None:
        """Forget what was learnt about episodes of the compiled environment."""
        self.switched, self.effort, self.training_episodes = True, 1.0, 0
        self.credit, self.discount, self.tried_with = 0.0, 0.0, 0
