"""neat-python's settings, tuned for LunarLander.

They are close to neatgym's defaults. With those of its own lander example it does not solve the
task.
"""

import tempfile
from pathlib import Path

import neat

from benchmarks.workloads import LANDER_INPUTS, LANDER_OUTPUTS, LANDER_THRESHOLD

POPULATION = 150
_VALUE_LIMIT = 30


def _prefixed(prefix: str, **values: object) -> dict[str, object]:
    return {f"{prefix}_{key}": value for key, value in values.items()}


def _float_attribute(
    name: str, *, stdev: float, power: float, rate: float, replace: float, mean: float = 0.0
) -> dict[str, object]:
    return _prefixed(
        name,
        min_value=-_VALUE_LIMIT,
        max_value=_VALUE_LIMIT,
        init_mean=mean,
        init_stdev=stdev,
        init_type="gaussian",
        mutate_power=power,
        mutate_rate=rate,
        replace_rate=replace,
    )


def _sections(size: int) -> dict[str, dict[str, object]]:
    return {
        "NEAT": {
            "pop_size": size,
            **_prefixed("fitness", criterion="max", threshold=LANDER_THRESHOLD),
            "no_fitness_termination": True,  # the benchmarks decide when a run ends
            "reset_on_extinction": False,
        },
        "DefaultGenome": {
            **_prefixed("num", inputs=LANDER_INPUTS, outputs=LANDER_OUTPUTS, hidden=0),
            **_prefixed("activation", default="identity", options="identity", mutate_rate=0),
            **_prefixed("aggregation", default="sum", options="sum", mutate_rate=0),
            **_float_attribute("weight", stdev=0.8, power=0.15, rate=0.8, replace=0.08),
            **_float_attribute("bias", stdev=0.05, power=0.05, rate=0.1, replace=0.02),
            **_float_attribute("response", stdev=0.0, power=0.01, rate=0.1, replace=0.0, mean=1.0),
            **_prefixed("compatibility", disjoint_coefficient=1, weight_coefficient=1),
            **_prefixed("conn", add_prob=0.05, delete_prob=0.03),
            **_prefixed("node", add_prob=0.03, delete_prob=0.01),
            **_prefixed(
                "enabled", default=True, mutate_rate=0.01, rate_to_false_add=0, rate_to_true_add=0
            ),
            "feed_forward": True,
            "initial_connection": "full_direct",
            "single_structural_mutation": False,
            "structural_mutation_surer": "default",
        },
        "DefaultSpeciesSet": {"compatibility_threshold": 1.1},
        "DefaultStagnation": {
            "max_stagnation": 15,
            "species_elitism": 4,
            "species_fitness_func": "mean",
        },
        "DefaultReproduction": {"elitism": 2, "min_species_size": 2, "survival_threshold": 0.2},
    }


def make_config(size: int = POPULATION) -> neat.Config:
    lines = []
    for name, values in _sections(size).items():
        lines.append(f"[{name}]")
        lines.extend(f"{key} = {value}" for key, value in values.items())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "neat.ini")
        path.write_text("\n".join(lines))
        return neat.Config(
            neat.DefaultGenome,
            neat.DefaultReproduction,
            neat.DefaultSpeciesSet,
            neat.DefaultStagnation,
            str(path),
        )
