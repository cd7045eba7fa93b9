"""What `Trainer.train` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neatgym.common.scores import Scores
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.storage.metrics import Stats
from neatgym.storage.run_folder import CHAMPION


@dataclass(frozen=True)
class Result:
    """docs/commands.md defines the counts and times."""

    champion: NeatPolicy
    test: Scores  # on fresh episodes of the real environment
    solved: bool
    target: float | None
    stopped_by: str  # target, generations, steps, seconds or callback
    engine: str
    generations: int
    env_steps: int
    search_seconds: float
    total_seconds: float
    history: Sequence[Stats]
    folder: Path | None

    def to_dict(self) -> dict[str, Any]:
        """What `neatgym train --json` prints."""
        names = "engine solved target stopped_by generations env_steps search_seconds total_seconds"
        test, (hidden, connections) = self.test.to_dict(), self.champion.genome.size
        return {
            "env": self.champion.env.id,
            **{name: getattr(self, name) for name in names.split()},
            "champion": self.folder and str(self.folder / CHAMPION),
            "hidden_nodes": hidden,
            "connections": connections,
            "test_mean": test["mean"],
            "test_ci": test["ci"],
            "test_seed": test["seed"],
            "test_episodes": len(test["returns"]),
        }
