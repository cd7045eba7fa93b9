"""The five arms that `retina` and `pendulums` compare, and their table."""

from collections.abc import Mapping, Sequence

from support.tables import print_table

from neatgym import Config
from neatgym.config import Settings
from studies.arms import Outcomes, combined
from studies.summaries import mean_text, median_text, solved_text

InputGroups = Sequence[Sequence[int]]


def region_arms(
    base: Settings, *, modules: InputGroups, across: InputGroups, nodes: int, activation: str
) -> dict[str, Config]:
    """Settings with no regions, with the task's true modules, and with wrong ones.

    Args:
        base: What all arms share.
        modules: The inputs of each true module. Module n owns output n.
        across: As many groups, each with inputs of several modules.
        nodes: The hidden nodes that each region starts with.
        activation: Of hidden nodes.
    """

    def region(index: int) -> dict[str, object]:
        return {"name": f"r{index}", "nodes": nodes, "activation": activation}

    def owning(groups: InputGroups) -> Settings:
        regions = [
            region(index) | {"inputs": inputs, "outputs": [index]}
            for index, inputs in enumerate(groups)
        ]
        return {"regions": regions}

    no_regions = {"regions": [], "network": {"hidden_activation": activation}}
    nodes_only = {"regions": [region(index) for index in range(len(modules))]}
    no_locality = {"mutation": {"region_locality": 0}}
    return {
        "no regions": combined(base, no_regions),
        "hidden nodes only": combined(base, nodes_only),
        "modules, locality 0.8": combined(base, owning(modules)),
        "modules, locality 0": combined(base, owning(modules), no_locality),
        "across the modules": combined(base, owning(across)),
    }


def print_arms(results: Mapping[str, Outcomes], unit: str, score_style: str) -> None:
    rows = [
        [name, solved_text(costs), median_text(costs), mean_text(scores, score_style)]
        for name, (costs, scores) in results.items()
    ]
    print_table(["Arm", "Solved", f"Median {unit} to solve", "Final score"], rows)
