"""The arms that `retina` and `pendulums` compare, and their table."""

from collections.abc import Mapping, Sequence

from support.tables import print_table

from neatgym import Config
from neatgym.config import Settings
from studies.arms import Outcomes, combined
from studies.summaries import mean_text, median_text, solved_text

InputGroups = Sequence[Sequence[int]]
REGION_NODES = 2  # that each region starts with


def region_arms(base: Settings, *, modules: InputGroups, across: InputGroups) -> dict[str, Config]:
    """Settings with no regions, with the task's true modules, and with wrong ones.

    Args:
        base: What all arms share.
        modules: The inputs of each true module. Module n owns output n.
        across: As many groups, each with inputs of several modules.
    """

    def region(index: int) -> dict[str, object]:
        return {"name": f"r{index}", "nodes": REGION_NODES}

    def owning(groups: InputGroups) -> Settings:
        regions = [
            region(index) | {"inputs": inputs, "outputs": [index]}
            for index, inputs in enumerate(groups)
        ]
        return {"regions": regions}

    nodes_only = {"regions": [region(index) for index in range(len(modules))]}
    arms = {
        "no regions": combined(base),
        "hidden nodes only": combined(base, nodes_only),
        "modules": combined(base, owning(modules)),
        "across the modules": combined(base, owning(across)),
    }
    if not arms["modules"].is_adaptive:
        arms["modules, locality 0"] = arms["modules"].updated({"mutation": {"region_locality": 0}})
    return arms


def print_arms(results: Mapping[str, Mapping[str, Outcomes]], unit: str, score_style: str) -> None:
    """`results` are by strategy, and then by arm."""
    rows = [
        [strategy, name, solved_text(costs), median_text(costs), mean_text(scores, score_style)]
        for strategy, arms in results.items()
        for name, (costs, scores) in arms.items()
    ]
    print_table(["Strategy", "Arm", "Solved", f"Median {unit} to solve", "Final score"], rows)
