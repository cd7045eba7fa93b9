"""What structure, species and regions each add to the default search, for docs/search.md.

    python scripts/ablation.py [TASK ...] [--seeds N] [--workers N] [--out FOLDER]

The tasks, the budgets and the folder of results are those of scripts/suite.py. Runs that the
folder has are not played again, so empty it after a change to the search.
"""

import math
from collections.abc import Mapping
from pathlib import Path

from studies.retina import HALVES
from studies.tasks import multi_pendulum
from suite_parts import comparison
from suite_parts.command_line import FOLDER, SEEDS
from suite_parts.results import Results, load_all
from suite_parts.running import OWN, Method, run_missing
from suite_parts.tasks import TASKS
from support.parts import new_parser, one_of
from support.strategies import CLASSIC
from support.tables import print_table

from neatgym.common.formatting import compact
from neatgym.training.recipes import recipe_for

QUICK_TASKS = "Pendulum Acrobot MountainCar LunarLander DoublePole4 XOR Retina Sine MultiPendulum"
ARMS = (
    Method(OWN, {}),
    Method("no-structure", {"search": {"max_hidden": 0}}),
    Method("one-species", {"search": {"restarts": False}}),
    Method("classic", CLASSIC),
)
WITH_REGIONS = "regions"
REGIONS = {
    "Retina": [
        {"name": f"half{index}", "inputs": inputs, "outputs": [index]}
        for index, inputs in enumerate(HALVES)
    ],
    "MultiPendulum": recipe_for(multi_pendulum.ENV_ID).to_dict()["regions"],
}
LABELS = [*(arm.label for arm in ARMS), WITH_REGIONS]


def cell(results: Results | None, level: float) -> str:
    """The median final score, and the steps by which half of the seeds reached the level."""
    if results is None:
        return ""
    steps = comparison.median_steps(results, level)
    reached = compact(steps) if math.isfinite(steps) else "never"
    return f"{comparison.median_final_score(results):.4g} ({reached})"


def row(by_label: Mapping[str, Results]) -> list[str]:
    default = by_label[OWN]
    level = comparison.best_bar([default]).score
    cells = [cell(by_label.get(label), level) for label in LABELS]
    return [default.task, compact(default.budget), *cells]


def main() -> None:
    parser = new_parser(__doc__)
    names = [task.name for task in TASKS]
    parser.add_argument(
        "tasks", nargs="*", type=one_of(names), default=QUICK_TASKS.split(), help=QUICK_TASKS
    )
    parser.add_argument("--seeds", type=int, default=SEEDS)
    parser.add_argument("--workers", type=int, default=1, help="runs at a time")
    parser.add_argument("--out", type=Path, default=FOLDER, help=f"{FOLDER} by default")
    args = parser.parse_args()
    seeds = range(args.seeds)
    tasks = [task for task in TASKS if task.name in args.tasks]
    run_missing(tasks, ARMS, seeds, args.out, args.workers)
    for task in tasks:
        if task.name in REGIONS:
            arm = Method(WITH_REGIONS, {"regions": REGIONS[task.name]})
            run_missing([task], [arm], seeds, args.out, workers=1)

    saved = load_all(args.out)
    for results in saved:  # the folder may hold more seeds of some arms
        results.runs = {seed: run for seed, run in results.runs.items() if seed in seeds}
    rows = [row({each.label: each for each in saved if each.task == task.name}) for task in tasks]
    print_table(["Task", "Budget", "default", *LABELS[1:]], rows)


if __name__ == "__main__":
    main()
