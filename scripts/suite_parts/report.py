"""Prints a Markdown table for each half of the suite."""

import math
import statistics
from collections.abc import Mapping, Sequence

from support.tables import print_table

from suite_parts import comparison
from suite_parts.results import Results
from suite_parts.running import PEERS
from suite_parts.tasks import HALVES, TASKS

ABSENT = "–"
RULES = (
    "Scores are medians over seeds. Steps are those by which half of the seeds first reached the "
    f"best peer's score, less {comparison.TOLERANCE:.0%} of its distance from that of a network "
    f'whose outputs are 0. In a ratio, "never" counts as {comparison.NEVER_BUDGETS} budgets.'
)
ByLabel = Mapping[str, Results]


def _steps(steps: float) -> str:
    return "never" if math.isinf(steps) else f"{float(f'{steps:.3g}'):,.0f}"


def _score(results: Results | None) -> str:
    return ABSENT if results is None else f"{comparison.median_final_score(results):.4g}"


def _compared(task: ByLabel, label: str) -> tuple[list[str], float | None]:
    """The last four cells of a row, and the ratio if both sides have been run."""
    peers = [task[name] for name in PEERS if name in task]
    if not peers:
        return [ABSENT] * 4, None
    bar = comparison.best_bar(peers)
    cells = [bar.peer, _steps(bar.steps)]
    if label not in task:
        return [*cells, ABSENT, ABSENT], None
    steps = comparison.median_steps(task[label], bar.score)
    ratio = comparison.ratio_to(bar, task[label])
    return [*cells, _steps(steps), f"{ratio:.2f}"], ratio


def _print_half(results: Sequence[Results], label: str) -> None:
    labels = [*PEERS, label]
    present = {each.task for each in results}
    known = [task.name for task in TASKS if task.name in present]
    rows = []
    ratios = {}
    for name in [*known, *sorted(present - set(known))]:
        task = {each.label: each for each in results if each.task == name}
        budgets = {each.budget for each in task.values()}
        if len(budgets) > 1:
            raise SystemExit(f"The results for {name} have different budgets.")
        seeds = sorted({len(each.runs) for each in task.values()})
        cells, ratio = _compared(task, label)
        scores = [_score(task.get(each)) for each in labels]
        rows.append([name, f"{budgets.pop():,}", ", ".join(map(str, seeds)), *scores, *cells])
        if ratio is not None:
            ratios[name] = ratio
    header = ["Task", "Budget", "Seeds", *labels, "Best peer", "Its steps"]
    print_table([*header, f"Steps of {label}", "Ratio"], rows)
    if ratios:
        mean = statistics.geometric_mean(ratios.values())
        worst = max(ratios, key=ratios.__getitem__)
        print(f"Geometric mean of {len(ratios)} ratios: {mean:.2f}.", end=" ")
        print(f"Worst: {ratios[worst]:.2f}, on {worst}.\n")


def print_report(results: Sequence[Results], label: str) -> None:
    """Compare the method with this label to the peers."""
    shown = [each for each in results if each.label in (*PEERS, label)]
    for half in HALVES:
        if of_half := [each for each in shown if each.half == half]:
            print(f"## {half.capitalize()}\n")
            _print_half(of_half, label)
    print(RULES)
