"""What a comparison needs of NEAT and of each Stable-Baselines3 algorithm."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from neatgym.rollout.gymnasium.batch_policies import Predictor
from neatgym.storage.formats import Document

if TYPE_CHECKING:
    from neatgym.baselines.monitor import Monitor


class Trained(NamedTuple):
    """The policy that a method chose as its best, and what training took."""

    policy: Predictor
    steps: int
    seconds: float
    parameters: int


class Method(Protocol):
    """One row of a comparison. Making one checks it, so that nothing is refused after training."""

    name: str
    origin: str  # where its settings come from

    @property
    def settings(self) -> Document:
        """As JSON holds them."""

    def adopt(self, stored: Document, origin: str) -> Document:
        """Go on with the settings of another release's run, and return them in today's form."""

    def train(self, seed: int, monitor: "Monitor", folder: Path) -> Trained:
        """Use up the budget, and keep the best policy in `folder`."""


def origin_text(source: str, overrides: Mapping[str, object]) -> str:
    return f"{source}, overridden" if overrides else source
