"""The NEAT paper's tasks, XOR and the double pole, with its settings and with ours.

Measures the evaluations to solve them, and what crossover and species add.

    python scripts/experiments.py paper
"""

from functools import partial
from pathlib import Path

import numpy as np
from support.tables import print_table

from neatgym import Config
from neatgym.config import Settings
from neatgym.training.recipes import recipe_for
from studies.arms import Outcomes, combined, run_arms
from studies.plots import plot_solved
from studies.summaries import mean_text
from studies.tasks import double_pole, xor

SEEDS = 100
START_DEGREES = (1, 4)  # of the long pole: in the paper, and in later work
SLOPE = 4.9  # the paper's steep sigmoid is ours with every weight and bias this much larger
ONE_SPECIES_THRESHOLD = 1e6  # no two genomes are this far apart
XOR_RECIPE = {
    "population": {"size": 24},
    "mutation": {
        "weight_shift": 0.9,
        "weight_shift_stddev": 1.1,
        "weight_reset_rate": 0.02,
        "weight_limit": 4.5,
        "bias_shift": 0.45,
        "bias_shift_stddev": 0.2,
        "step_spread": 14,
        "add_node": 0.2,
        "add_connection": 0.8,
        "change_activation": 0.035,
    },
    "crossover": {"blend": 0.4, "blend_reach": 1.0},
    "selection": {"pressure": 8},
}


def like_the_paper(output_activation: str, slope: float) -> Settings:
    """The paper gives no step size or weight range. These, in its units, were tuned on XOR."""
    return {
        "network": {"hidden_activation": "sigmoid", "output_activation": output_activation},
        "mutation": {
            "remove_connection": 0,
            "remove_node": 0,
            "rewire": 0,
            "change_activation": 0,
            "bias_shift": 0.8,
            "weight_shift_stddev": slope * 1.5,
            "bias_shift_stddev": slope * 0.225,
            "new_weight_range": slope * 2,
            "weight_limit": slope * 4,
            "bias_limit": slope * 4,
        },
        "crossover": {"rate": 0.75, "keep_disabled": 0.75, "revive": 0.25, "unmatched": "fitter"},
        "species": {"threshold": 3.0, "weight": 0.4 / slope, "stagnation": 15},
        # Shares in proportion to fitness are nearly equal on these tasks.
        "selection": {"survival": 0.2, "pressure": 0.3},
    }


def paper_arms(paper: Settings, recipe: Settings) -> dict[str, Config]:
    one_species = {"species": {"threshold": ONE_SPECIES_THRESHOLD}}
    return {
        "like the paper": combined(paper),
        "the same, no crossover": combined(paper, {"crossover": {"rate": 0}}),
        "the same, one species": combined(paper, one_species),
        "defaults": Config(),
        "best recipe": combined(recipe),
    }


def cells(outcomes: Outcomes) -> list[str]:
    """The failed runs, and the mean evaluations and hidden nodes of the others."""
    solved = np.isfinite(outcomes.costs)
    failed = str(np.count_nonzero(~solved))
    if not solved.any():
        return [failed, "-", "-"]
    hidden_nodes = outcomes.scores[solved].mean()
    return [failed, mean_text(outcomes.costs[solved], ",.0f"), f"{hidden_nodes:.1f}"]


def run(seeds: range, out: Path) -> None:
    xor_arms = paper_arms(like_the_paper("sigmoid", SLOPE), XOR_RECIPE)
    # A sigmoid output stretched to ±10 N is tanh of half the sum.
    pole_arms = paper_arms(
        like_the_paper("tanh", SLOPE / 2), recipe_for(double_pole.ENV_ID, "compiled")
    )
    panels = {"XOR": run_arms(xor.solve_xor, xor_arms, seeds)}
    for degrees in START_DEGREES:
        task = partial(double_pole.solve_double_pole, start_degrees=degrees)
        panels[f"Double pole, {degrees}°"] = run_arms(task, pole_arms, seeds)
    rows = [
        [title, name, *cells(outcomes)]
        for title, results in panels.items()
        for name, outcomes in results.items()
    ]
    print_table(["Task", "Settings", "Failed", "Mean evaluations", "Hidden nodes"], rows)
    budget = max(xor.MAX_EVALUATIONS, double_pole.MAX_EVALUATIONS)
    plot_solved(panels, "evaluations", budget, out / "paper.png")
