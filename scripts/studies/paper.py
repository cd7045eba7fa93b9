"""The NEAT paper's tasks, XOR and the double pole, with its settings and with ours.

Measures the evaluations to solve them, and what crossover and species add to the classic strategy.

    python scripts/experiments.py paper
"""

from functools import partial
from pathlib import Path

import numpy as np
from support.strategies import CLASSIC
from support.tables import print_table

from neatgym import Config
from neatgym.config import Settings
from studies.arms import Outcomes, combined, run_arms
from studies.plots import plot_solved
from studies.summaries import mean_text
from studies.tasks import double_pole, xor

SEEDS = 100
COVERS = ("adaptive", "classic")
START_DEGREES = (1, 4)  # of the long pole: in the paper, and in later work
SLOPE = 4.9  # the paper's steep sigmoid is ours with every weight and bias this much larger
ONE_SPECIES_THRESHOLD = 1e6  # no two genomes are this far apart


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


def paper_arms(paper: Settings, strategies: list[str]) -> dict[str, Config]:
    one_species = {"species": {"threshold": ONE_SPECIES_THRESHOLD}}
    arms = {
        "adaptive": Config(),
        "classic": combined(CLASSIC),
        "classic, like the paper": combined(CLASSIC, paper),
        "the same, no crossover": combined(CLASSIC, paper, {"crossover": {"rate": 0}}),
        "the same, one species": combined(CLASSIC, paper, one_species),
    }
    return {name: arm for name, arm in arms.items() if arm.search.strategy in strategies}


def cells(outcomes: Outcomes) -> list[str]:
    """The failed runs, and the mean evaluations and hidden nodes of the others."""
    solved = np.isfinite(outcomes.costs)
    failed = str(np.count_nonzero(~solved))
    if not solved.any():
        return [failed, "-", "-"]
    hidden_nodes = outcomes.scores[solved].mean()
    return [failed, mean_text(outcomes.costs[solved], ",.0f"), f"{hidden_nodes:.1f}"]


def run(seeds: range, strategies: list[str], out: Path) -> None:
    xor_arms = paper_arms(like_the_paper("sigmoid", SLOPE), strategies)
    # A sigmoid output stretched to ±10 N is tanh of half the sum.
    pole_arms = paper_arms(like_the_paper("tanh", SLOPE / 2), strategies)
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
