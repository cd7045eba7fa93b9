"""What `Trainer.train` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from neatgym.common.scores import Scores
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.storage.metrics import Stats
from neatgym.storage.run_folder import CHAMPION
from neatgym.training.solved import SolvedState


def is_solved(confirmation: SolvedState, target: float | None, test: Scores) -> bool:
    """Only the test is sure to come from a plain loop, so a clear failure in it overrules."""
    return target is not None and confirmation.reaches(target) and not test.ci[1] < target


@dataclass(frozen=True)
class Result:
    """The outcome of a run. docs/commands.md defines the counts and times.

    Attributes:
        test: The champion's score on fresh episodes of the real environment.
        solved: Whether the target was confirmed, and the test does not contradict that.
        stopped_by: "target", "generations", "steps", "seconds" or "callback".
        engine: The one that was searching at the end.
        history: The statistics of each generation.
        folder: The run's `out`.
    """

    champion: NeatPolicy
    test: Scores
    solved: bool
    target: float | None
    stopped_by: str
    engine: str
    generations: int
    env_steps: int
    search_seconds: float
    total_seconds: float
    history: Sequence[Stats]
    folder: Path | None

    def _repr_svg_(self) -> str:
        """The champion's drawing, which a notebook shows."""
        return self.champion._repr_svg_()

    def to_dict(self) -> dict[str, object]:
        """What `neatgym train --json` prints."""
        test = self.test.to_dict()
        hidden, connections = self.champion.genome.size
        return {
            "env": self.champion.env.id,
            "engine": self.engine,
            "solved": self.solved,
            "target": self.target,
            "stopped_by": self.stopped_by,
            "generations": self.generations,
            "env_steps": self.env_steps,
            "search_seconds": self.search_seconds,
            "total_seconds": self.total_seconds,
            "champion": self.folder and str(self.folder / CHAMPION),
            "hidden_nodes": hidden,
            "connections": connections,
            "test_mean": test["mean"],
            "test_ci": test["ci"],
            "test_seed": self.test.seed,
            "test_episodes": len(self.test.returns),
        }
