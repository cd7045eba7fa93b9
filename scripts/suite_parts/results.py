"""The folder of results: one JSON file for each task and method, to which runs are added."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from suite_parts.curves import Point


class Run(NamedTuple):
    curve: list[Point]
    blank_score: float  # of a network whose outputs are all 0
    spent: int
    seconds: float  # with those of the curve
    hidden_nodes: int  # of the last answer
    connections: int


@dataclass
class Results:
    """The runs of one method on one task, by seed."""

    task: str
    half: str
    budget: int
    label: str
    settings: dict[str, object]
    runs: dict[int, Run] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = json.loads(path.read_text())
        runs = {int(seed): Run(**run) for seed, run in stored.pop("runs").items()}
        return cls(**stored, runs=runs)

    def path_in(self, folder: Path) -> Path:
        return folder / f"{self.task}.{self.label}.json"

    def add_saved_runs(self, folder: Path) -> None:
        """Take up the folder's runs, unless they were made on other terms."""
        path = self.path_in(folder)
        if not path.exists():
            return
        saved = self.load(path)
        if (saved.budget, saved.settings) != (self.budget, self.settings):
            raise SystemExit(f"{path} has another budget or other settings. Delete it, or relabel.")
        self.runs |= saved.runs

    def save(self, folder: Path) -> None:
        runs = {seed: run._asdict() for seed, run in sorted(self.runs.items())}
        path = self.path_in(folder)
        unfinished = path.with_suffix(".part")
        folder.mkdir(parents=True, exist_ok=True)
        unfinished.write_text(json.dumps(asdict(self) | {"runs": runs}))
        unfinished.replace(path)


def load_all(folder: Path) -> list[Results]:
    return [Results.load(path) for path in sorted(folder.glob("*.json"))]
