"""The experiments behind docs/regions.md and docs/search.md.

python scripts/experiments.py retina|pendulums|paper|unmatched|walker [--seeds N] [--first-seed N]

Each prints a Markdown table, and all but `unmatched` draw a plot into --out.
"""

import argparse
import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from neatgym import Config, Population, Trainer, evaluate
from neatgym.common.formatting import compact
from neatgym.common.statistics import interval
from neatgym.rollout.engine import core_count
from neatgym.storage.run_folder import unused_folder
from neatgym.training.recipes import recipe_for
from neatgym.viz.style import SERIES, log_x, styled


class Outcome(NamedTuple):
    cost: float  # evaluations or steps until solved; infinite if it never was
    score: float


def arms_on_all_cores(run, arms, seeds):
    """For each arm, the outcome of `run(settings, seed)` on every seed."""
    with ProcessPoolExecutor(core_count(), multiprocessing.get_context("spawn")) as pool:
        futures = {
            name: [pool.submit(run, arm, seed) for seed in seeds] for name, arm in arms.items()
        }
        return {
            name: np.array([future.result() for future in runs]) for name, runs in futures.items()
        }


def stacked(*layers):
    config = Config()
    for layer in layers:
        config = config.updated(layer)
    return config


def cost_text(cost):
    return compact(cost) if np.isfinite(cost) else "over budget"


def median_text(costs):
    """The median, and its 95% interval from order statistics. Unsolved runs stay in."""
    ordered, skip = np.sort(costs), int(stats.binom.ppf(0.025, len(costs), 0.5))
    ends = f" ({cost_text(ordered[max(skip - 1, 0)])} to {cost_text(ordered[-max(skip, 1)])})"
    return cost_text(np.median(costs)) + ends * bool(np.isfinite(ordered[max(skip - 1, 0)]))


def solved_text(costs):
    solved = int(np.isfinite(costs).sum())
    low, high = stats.binomtest(solved, len(costs)).proportion_ci(method="wilson")
    return f"{solved} of {len(costs)} ({low:.0%} to {high:.0%})"


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |", flush=True)
    print()


@styled()
def plot_solved(panels, unit, path):
    """The share of runs solved against their cost, a panel for each task."""
    figure = Figure((max(7, 3.7 * len(panels)), 3.9), layout="constrained")
    for ax, (title, results) in zip(
        figure.subplots(1, len(panels), squeeze=False, sharey=True)[0], panels.items()
    ):
        every = np.concatenate([outcomes[:, 0] for outcomes in results.values()])
        every = every[np.isfinite(every)]
        for (name, outcomes), colour in zip(results.items(), SERIES):
            grid = np.geomspace(every.min() * 0.9, every.max() * 1.1, 400)
            ax.step(grid, (outcomes[:, :1] <= grid).mean(axis=0), color=colour, label=name)
        ax.set(title=title, ylim=(-0.02, 1.02))
        log_x(ax, unit)
    figure.axes[0].set_ylabel("share of runs solved")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, fontsize=9
    )
    figure.savefig(path, dpi=110)


# Regions


def region_arms(base, modules, crossed, nodes, activation):
    """`modules` and `crossed` give each region's inputs; region n owns output n."""

    def regions(groups, own):
        parts = [
            {"inputs": inputs, "outputs": [n]} if own else {} for n, inputs in enumerate(groups)
        ]
        common = {"nodes": nodes, "activation": activation}
        return {"regions": [{"name": f"r{n}", **common, **part} for n, part in enumerate(parts)]}

    return {
        "no regions": stacked(base, {"regions": [], "network": {"hidden_activation": activation}}),
        "hidden nodes only": stacked(base, regions(modules, False)),
        "modules, locality 0.8": stacked(base, regions(modules, True)),
        "modules, locality 0": stacked(
            base, regions(modules, True), {"mutation": {"region_locality": 0}}
        ),
        "across the modules": stacked(base, regions(crossed, True)),
    }


def report_regions(title, results, unit, digits, path):
    rows = []
    for name, (costs, scores) in ((name, outcomes.T) for name, outcomes in results.items()):
        final = "{:.{d}f} ({:.{d}f} to {:.{d}f})".format(scores.mean(), *interval(scores), d=digits)
        rows.append([name, solved_text(costs), median_text(costs), final])
    print_table(["Arm", "Solved", f"Median {unit} to solve", "Final score"], rows)
    plot_solved({title: results}, unit, path)


# Each half's first two pixels are its outer column.
PIXELS = np.array(list(itertools.product((0, 1), repeat=8)))
HALVES = PIXELS.reshape(-1, 2, 4)
OBJECTS = (HALVES.sum(axis=2) >= 3) | (HALVES[..., :2].any(axis=2) & ~HALVES[..., 2:].any(axis=2))
RETINA_EVALUATIONS = 75_000
RETINA = {
    "network": {"output_activation": "tanh"},
    "mutation": {
        "weight_shift_stddev": 0.5,
        "weight_reset_rate": 0.02,
        "weight_limit": 8,
        "bias_shift": 0.8,
        "bias_shift_stddev": 0.5,
        "bias_limit": 8,
        "step_spread": 10,
        "add_node": 0.1,
        "add_connection": 0.4,
    },
}


def run_retina(config, seed):
    """Solved when both outputs have the right sign on all 256 patterns."""
    population, best = Population(8, 2, config, seed), 0.0
    x, wanted = np.float32(2 * PIXELS - 1), np.float32(2 * OBJECTS - 1)
    for spent in range(len(population), RETINA_EVALUATIONS + 1, len(population)):
        margins = (population.ask().activate(x) * wanted).reshape(len(population), -1)
        best = max(best, np.count_nonzero(margins > 0, axis=1).max() / wanted.size)
        if best == 1:
            return Outcome(spent, best)
        population.tell(-((1 - margins) ** 2).sum(axis=1))
    return Outcome(np.inf, best)


def retina(seeds, out):
    arms = region_arms(
        RETINA, [[0, 1, 2, 3], [4, 5, 6, 7]], [[0, 2, 5, 7], [1, 3, 4, 6]], 2, "tanh"
    )
    report_regions(
        "Retina", arms_on_all_cores(run_retina, arms, seeds), "evaluations", 3, out / "retina.png"
    )


PENDULUMS, PENDULUM_STEPS = "neatgym/MultiPendulum-v0", 20_000_000


def run_pendulums(config, seed):
    """Solved when the trainer confirms the registered threshold. Then it uses up the budget."""
    trainer = Trainer(PENDULUMS, config, seed, workers=1, recipe=False)
    first = trainer.train(steps=PENDULUM_STEPS)
    final = evaluate(trainer.train(target=None).champion, episodes=1000, workers=1)
    return Outcome(first.env_steps if first.solved else np.inf, final.mean)


def pendulums(seeds, out):
    recipe = recipe_for(PENDULUMS, "compiled")
    modules = [region.inputs for region in recipe.regions]
    crossed = [[(3 * n + 4 * k) % 12 for k in range(3)] for n in range(4)]
    arms = region_arms(
        recipe, modules, crossed, recipe.regions[0].nodes, recipe.regions[0].activation
    )
    results = arms_on_all_cores(run_pendulums, arms, seeds)
    report_regions("MultiPendulum", results, "steps", 0, out / "pendulums.png")


@styled()
def walker(seeds, out):
    runs = {}
    for name, settings in (("regions", None), ("no regions", {"regions": []})):
        folder = unused_folder(Path("runs"), f"walker-{name}")
        result = Trainer("BipedalWalker-v3", settings, seeds[0], out=folder).train(
            seconds=1200, target=None
        )
        runs[name] = result.to_dict(), result.history
    figure, rows = Figure((7, 3.4), layout="constrained"), []
    ax = figure.add_subplot(
        xlabel="minutes", ylabel="champion's validation return", title="BipedalWalker"
    )
    for (name, (result, history)), colour in zip(runs.items(), SERIES):
        ax.plot(
            [s.search_seconds / 60 for s in history],
            [s.validation for s in history],
            color=colour,
            label=name,
        )
        test = "{:.1f} ({:.1f} to {:.1f})".format(result["test_mean"], *result["test_ci"])
        rows.append(
            [
                name,
                test,
                compact(result["env_steps"]),
                str(result["hidden_nodes"]),
                str(result["connections"]),
            ]
        )
    print_table(["Run", "Test score", "Steps", "Hidden nodes", "Connections"], rows)
    ax.legend()
    ax.grid(alpha=0.25)
    figure.savefig(out / "walker.png", dpi=110)


# The paper's tasks

DOUBLE_POLE, MOST_EVALUATIONS = "neatgym/DoublePole-v0", 60_000
SLOPE = 4.9  # the paper's steep sigmoid is ours with every weight and bias this much larger


def like_the_paper(output, slope):
    """The paper gives no step size or weight range. These, in its units, were tuned on XOR."""
    unused = dict.fromkeys(("remove_connection", "remove_node", "rewire", "change_activation"), 0)
    sizes = {"weight_shift_stddev": 1.5, "bias_shift_stddev": 0.225, "new_weight_range": 2}
    sizes |= {"weight_limit": 4, "bias_limit": 4}
    return {
        "network": {"hidden_activation": "sigmoid", "output_activation": output},
        "mutation": {
            **unused,
            "bias_shift": 0.8,
            **{key: slope * size for key, size in sizes.items()},
        },
        "crossover": {"rate": 0.75, "keep_disabled": 0.75, "revive": 0.25, "unmatched": "fitter"},
        "species": {"threshold": 3.0, "weight": 0.4 / slope, "stagnation": 15},
        # Shares in proportion to fitness are nearly equal on these tasks.
        "selection": {"survival": 0.2, "pressure": 0.3},
    }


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


def run_xor(config, seed):
    x, wanted = np.float32([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    population = Population(2, 1, config, seed)
    for spent in range(len(population), MOST_EVALUATIONS + 1, len(population)):
        networks = population.ask()
        outputs = networks.activate(x)[..., 0]
        if (right := ((outputs > 0.5) == wanted).all(axis=1)).any():
            return Outcome(spent, networks.sizes()[0][right.argmax()])
        population.tell((4 - np.abs(outputs - wanted).sum(axis=1)).clip(0) ** 2)
    return Outcome(np.inf, np.nan)


def run_double_pole(arm, seed):
    """Each generation is charged its population, and the most that validation could add."""
    config, degrees = arm
    config = config.updated({"env": {"deterministic": True}})
    each = config.population.size + config.validation.candidates
    trainer = Trainer(
        DOUBLE_POLE, config, seed, workers=1, env_kwargs={"start_degrees": degrees}, recipe=False
    )
    result = trainer.train(generations=MOST_EVALUATIONS // each)
    return Outcome(
        result.generations * each + 1 if result.solved else np.inf, result.champion.genome.size[0]
    )


def paper_arms(paper, recipe):
    return {
        "like the paper": stacked(paper),
        "the same, no crossover": stacked(paper, {"crossover": {"rate": 0}}),
        "the same, one species": stacked(paper, {"species": {"threshold": 1e6}}),
        "defaults": Config(),
        "best recipe": stacked(recipe),
    }


def paper(seeds, out):
    xor = paper_arms(like_the_paper("sigmoid", SLOPE), XOR_RECIPE)
    # A sigmoid output stretched to ±10 N is tanh of half the sum.
    pole = paper_arms(like_the_paper("tanh", SLOPE / 2), recipe_for(DOUBLE_POLE, "compiled"))
    panels = {"XOR": arms_on_all_cores(run_xor, xor, seeds)}
    for degrees in (1, 4):
        arms = {name: (config, degrees) for name, config in pole.items()}
        panels[f"Double pole, {degrees}°"] = arms_on_all_cores(run_double_pole, arms, seeds)
    rows = []
    for task, results in panels.items():
        for name, (costs, hidden) in ((name, outcomes.T) for name, outcomes in results.items()):
            solved, cells = np.isfinite(costs), ["-", "-"]
            if solved.any():
                mean = "{:,.0f} ({:,.0f} to {:,.0f})".format(
                    costs[solved].mean(), *interval(costs[solved])
                )
                cells = [mean, f"{hidden[solved].mean():.1f}"]
            rows.append([task, name, str((~solved).sum()), *cells])
    print_table(["Task", "Settings", "Failed", "Mean evaluations", "Hidden nodes"], rows)
    plot_solved(panels, "evaluations", out / "paper.png")


def run_stock(arm, seed):
    env_id, config = arm
    result = Trainer(env_id, config, seed, workers=1, recipe=False).train(steps=50_000_000)
    return Outcome(result.env_steps if result.solved else np.inf, result.test.mean)


def unmatched(seeds, out):
    """Both ways to inherit unmatched genes, with everything else at its default."""
    modes = {mode: stacked({"crossover": {"unmatched": mode}}) for mode in ("fitter", "random")}
    tasks = {
        "XOR, evaluations": (run_xor, lambda config: config),
        "Double pole at 4°, evaluations": (run_double_pole, lambda config: (config, 4)),
        "MountainCar, steps": (run_stock, lambda config: ("MountainCar-v0", config)),
    }
    rows = []
    for task, (run, arm) in tasks.items():
        results = arms_on_all_cores(
            run, {mode: arm(config) for mode, config in modes.items()}, seeds
        )
        rows.append([task, *(median_text(outcomes[:, 0]) for outcomes in results.values())])
    print_table(["Median cost to solve", *modes], rows)


def main():
    parts = {retina: 30, pendulums: 30, paper: 100, unmatched: 50, walker: 1}
    known = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=known)
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    part = known[args.part]
    part(list(range(args.first_seed, args.first_seed + (args.seeds or parts[part]))), args.out)


if __name__ == "__main__":
    main()
