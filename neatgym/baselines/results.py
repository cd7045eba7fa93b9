"""The statistics of a comparison, as data and as a table."""

import csv
import io
import math
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neatgym.baselines.spec import TEST_SEED, ComparisonSpec, Point, Run
from neatgym.common.formatting import compact, counted, duration, score
from neatgym.common.scores import finite_or_none
from neatgym.common.statistics import interval
from neatgym.common.verdicts import verdict
from neatgym.storage.formats import Document

OVER_BUDGET = "over budget"
_MAX_USED = 1.05  # of the budget; a run that took more may have solved its task only afterwards
_MEDIANS = ("seconds", "steps", "parameters", "action_seconds")
_LABEL_WIDTH = 18
_COLUMN_GAP = 3
_LINE_WIDTH = 80
LEGEND = (
    "Scores are means over the test episodes, and the interval is over seeds. Seconds and steps "
    "to the threshold are medians over all seeds, unsolved ones included."
)


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns. `print` shows it as a table.

    Attributes:
        spec: The environment, the budget and the test.
        runs: By method, in order of seed.
        origins: Where each method's settings come from.
        folder: Holds the runs and the results.
    """

    spec: ComparisonSpec
    runs: dict[str, list[Run]]
    origins: dict[str, str]
    folder: Path

    @property
    def test_episodes(self) -> int:
        """1 if every run's test episodes were one and the same."""
        return max(run.test_episodes for runs in self.runs.values() for run in runs)

    def reached(self, run: Run) -> Point | None:
        """Where it met the threshold. Earlier releases also recorded points past the budget."""
        point = run.reached
        if point is None or self.spec.threshold is None:
            return None
        return point if self.spec.share(point.steps, point.seconds) <= 1 else None

    def _solved_share(self, runs: list[Run]) -> float | None:
        if self.spec.threshold is None:
            return None
        solved = [
            run
            for run in runs
            if run.score >= self.spec.threshold
            and (self.reached(run) or self.spec.share(run.steps, run.seconds) <= _MAX_USED)
        ]
        return len(solved) / len(runs)

    def _to_threshold(self, runs: list[Run], unit: str) -> float | None:
        points = [self.reached(run) for run in runs]
        spent = [getattr(point, unit) if point else math.inf for point in points]
        return finite_or_none(float(np.median(spent)))

    def summary(self, method: str) -> Document:
        """One method's statistics over its seeds.

        Args:
            method: A key of `runs`.

        Returns:
            Plain data. None stands for a median that is out of reach, for the lack of a
            threshold, or for the interval of a single seed.
        """
        runs = self.runs[method]
        scores = np.array([run.score for run in runs])
        return {
            "method": method,
            "settings_from": self.origins[method],
            "scores": scores.tolist(),
            "mean": float(scores.mean()),
            "ci": list(interval(scores)) if len(runs) > 1 else None,
            "solved_share": self._solved_share(runs),
            "seconds_to_threshold": self._to_threshold(runs, "seconds"),
            "steps_to_threshold": self._to_threshold(runs, "steps"),
            **{name: float(np.median([getattr(run, name) for run in runs])) for name in _MEDIANS},
        }

    def to_dict(self) -> Document:
        """What `neatgym compare --json` prints."""
        methods = []
        for method, runs in self.runs.items():
            counted_runs = [run.model_copy(update={"reached": self.reached(run)}) for run in runs]
            dumped = [run.model_dump() for run in counted_runs]
            methods.append(self.summary(method) | {"runs": dumped})
        test = {"episodes": self.test_episodes, "test_seed": TEST_SEED}
        return self.spec.model_dump() | test | {"methods": methods}

    def to_csv(self) -> str:
        """One row for each method, with a column for each seed's score."""
        rows = []
        for method, runs in self.runs.items():
            row = self.summary(method)
            row["ci_low"], row["ci_high"] = row.pop("ci") or (None, None)
            del row["scores"]
            row |= {f"score_seed_{run.seed}": run.score for run in runs}
            for key in ("seconds_to_threshold", "steps_to_threshold"):
                if row[key] is None and self.spec.threshold is not None:
                    row[key] = OVER_BUDGET
            rows.append(row)
        text = io.StringIO()
        writer = csv.DictWriter(text, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    def facts(self) -> dict[str, str]:
        """The lines above the table, by their labels."""
        spec = self.spec
        limits = []
        if spec.seconds:
            limits.append(f"{spec.seconds:g} seconds")
        if spec.steps:
            limits.append(f"{spec.steps:,} steps")
        episodes = counted(self.test_episodes, "episode")
        test = f"{episodes} of the real environment, from seed {TEST_SEED}"
        if self.test_episodes < spec.episodes:
            test += " (every seed gave the same one)"
        facts = {
            "Budget": f"{' or '.join(limits)} a run, on {counted(spec.workers, 'core')}",
            "Test": test,
            "Threshold": "none" if spec.threshold is None else f"{spec.threshold:g}",
        }
        if spec.env_kwargs != "{}":
            facts["Arguments"] = spec.env_kwargs
        return facts

    def verdicts(self) -> list[str]:
        """For each method but the first, whether its scores clearly differ from the first's."""
        scores = {method: [run.score for run in runs] for method, runs in self.runs.items()}
        first, *others = scores
        return [
            f"Scores of {first} and {other}: "
            + verdict({first: scores[first], other: scores[other]}, "scores higher", len(others))
            for other in others
        ]

    def table(self) -> list[dict[str, str]]:
        """For each method, its summary as text, by the columns' headings."""
        return [self._row(self.summary(method)) for method in self.runs]

    def _row(self, summary: Document) -> dict[str, str]:
        seconds = summary["seconds_to_threshold"]
        steps = summary["steps_to_threshold"]
        missing = "-"
        solved = "-"
        if self.spec.threshold is not None:
            count = len(summary["scores"])
            missing = OVER_BUDGET
            solved = f"{summary['solved_share'] * count:.0f} of {count}"
        return {
            "Method": summary["method"],
            "Settings": summary["settings_from"],
            "Mean score": score(summary["mean"]),
            "95% interval": " to ".join(map(score, summary["ci"] or ())) or "-",
            "Each seed": ", ".join(map(score, summary["scores"])),
            "Solved": solved,
            "Time to threshold": missing if seconds is None else duration(seconds),
            "Steps to threshold": missing if steps is None else compact(steps),
            "Time used": duration(summary["seconds"]),
            "Steps used": compact(summary["steps"]),
            "Parameters": f"{summary['parameters']:,.0f}",
            "One action": f"{summary['action_seconds'] * 1e6:,.1f} µs",
        }

    def __str__(self) -> str:
        """A column for each method, and a line for each seed, so that it fits a terminal."""
        columns = []
        for row, runs in zip(self.table(), self.runs.values()):
            cells: dict[str, str] = {}
            for name, text in row.items():
                seeds = {f"  seed {run.seed}": score(run.score) for run in runs}
                cells |= seeds if name == "Each seed" else {name: text}
            columns.append(cells)
        widths = [max(map(len, cells.values())) + _COLUMN_GAP for cells in columns]
        lines = [
            f"{name:{_LABEL_WIDTH}}"
            + "".join(f"{cells[name]:>{width}}" for cells, width in zip(columns, widths))
            for name in columns[0]
        ]
        heading = [self.spec.env, *(f"{name}: {text}" for name, text in self.facts().items())]
        notes = [textwrap.fill(text, _LINE_WIDTH) for text in (LEGEND, *self.verdicts())]
        return "\n".join([*heading, "", *lines, "", *notes])
