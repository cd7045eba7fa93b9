"""The statistics of a comparison, as data and as a table."""

import csv
import io
import math
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neatgym.baselines.terms import TEST_SEED, Run, Terms
from neatgym.common.formatting import compact, counted, duration, score
from neatgym.common.scores import finite_or_none
from neatgym.common.statistics import interval

OVER_BUDGET = "over budget"
LEGEND = (
    "Scores are means over the test episodes, and the interval is over seeds. Seconds and steps "
    "to the threshold are medians over all seeds, unsolved ones included."
)


@dataclass(frozen=True)
class Comparison:
    terms: Terms
    runs: dict[str, list[Run]]  # by method, in order of seed
    origins: dict[str, str]  # where each method's settings come from
    folder: Path

    def summary(self, method: str) -> dict[str, Any]:
        """None stands for a median that is out of reach, or for the lack of a threshold."""
        runs, threshold = self.runs[method], self.terms.threshold
        scores = np.array([run.score for run in runs])

        def to_threshold(unit: str) -> float | None:
            spent = [getattr(run.reached, unit) if run.reached else math.inf for run in runs]
            return finite_or_none(float(np.median(spent)))

        return {
            "method": method,
            "settings_from": self.origins[method],
            "scores": scores.tolist(),
            "mean": float(scores.mean()),
            "ci": list(interval(scores)) if len(runs) > 1 else None,
            "solved_share": None if threshold is None else float((scores >= threshold).mean()),
            "seconds_to_threshold": to_threshold("seconds"),
            "steps_to_threshold": to_threshold("steps"),
            **{
                name: float(np.median([getattr(run, name) for run in runs]))
                for name in ("seconds", "steps", "parameters", "action_seconds")
            },
        }

    def to_dict(self) -> dict[str, Any]:
        methods = [
            self.summary(method) | {"runs": [run.model_dump() for run in runs]}
            for method, runs in self.runs.items()
        ]
        return {**self.terms.model_dump(), "test_seed": TEST_SEED, "methods": methods}

    def to_csv(self) -> str:
        """One row for each method, with a column for each seed's score."""
        rows = []
        for method, runs in self.runs.items():
            row = self.summary(method)
            row["ci_low"], row["ci_high"] = row.pop("ci") or (None, None)
            row |= {f"score_seed_{run.seed}": value for run, value in zip(runs, row.pop("scores"))}
            for key in ("seconds_to_threshold", "steps_to_threshold"):
                if row[key] is None and self.terms.threshold is not None:
                    row[key] = OVER_BUDGET
            rows.append(row)
        text = io.StringIO()
        writer = csv.DictWriter(text, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    def facts(self) -> dict[str, str]:
        terms = self.terms
        cores = counted(terms.workers, "core")
        limits = [f"{terms.seconds:g} seconds"] if terms.seconds else []
        limits += [f"{terms.steps:,} steps"] if terms.steps else []
        return {
            "Budget": f"{' or '.join(limits)} a run, on {cores}",
            "Test": f"{terms.episodes} episodes of the real environment, from seed {TEST_SEED}",
            "Threshold": "none" if terms.threshold is None else f"{terms.threshold:g}",
        } | ({"Arguments": terms.env_kwargs} if terms.env_kwargs != "{}" else {})

    def table(self) -> list[dict[str, str]]:
        """The summaries as text."""
        rows, missing = [], "-" if self.terms.threshold is None else OVER_BUDGET
        for row in map(self.summary, self.runs):
            seconds, steps, count = (
                row["seconds_to_threshold"],
                row["steps_to_threshold"],
                len(row["scores"]),
            )
            rows.append(
                {
                    "Method": row["method"],
                    "Settings": row["settings_from"],
                    "Mean score": score(row["mean"]),
                    "95% interval": " to ".join(map(score, row["ci"] or ())) or "-",
                    "Each seed": ", ".join(map(score, row["scores"])),
                    "Solved": "-"
                    if missing == "-"
                    else f"{row['solved_share'] * count:.0f} of {count}",
                    "Time to threshold": missing if seconds is None else duration(seconds),
                    "Steps to threshold": missing if steps is None else compact(steps),
                    "Time used": duration(row["seconds"]),
                    "Steps used": compact(row["steps"]),
                    "Parameters": f"{row['parameters']:,.0f}",
                    "One action": f"{row['action_seconds'] * 1e6:,.1f} µs",
                }
            )
        return rows

    def __str__(self) -> str:
        """A column for each method, and a line for each seed, so that it fits a terminal."""
        columns = []
        for row, runs in zip(self.table(), self.runs.values()):
            cells: dict[str, str] = {}
            for name, text in row.items():
                seeds = {f"  seed {run.seed}": score(run.score) for run in runs}
                cells |= seeds if name == "Each seed" else {name: text}
            columns.append(cells)
        widths = [max(map(len, cells.values())) + 3 for cells in columns]
        lines = [
            f"{name:18}"
            + "".join(f"{cells[name]:>{width}}" for cells, width in zip(columns, widths))
            for name in columns[0]
        ]
        heading = [self.terms.env, *(f"{name}: {text}" for name, text in self.facts().items())]
        return "\n".join([*heading, "", *lines, "", textwrap.fill(LEGEND, 80)])
