"""Whether champions of the compiled lander score the same on Box2D.

Measures the difference in mean return for champions above 200, with and without wind.

    python scripts/fidelity.py champions [--champions N] [--episodes N]
"""

import numpy as np

from lander_fidelity.landers import WIND, compiled_lander, mean_returns
from neatgym import NeatPolicy, Trainer
from neatgym.environment.factory import Arguments

COUNT = 20
EPISODES = 1000
TARGET = 200
# Each champion trains for longer than the one before, so that they differ in skill.
FIRST_GENERATIONS = 20
EXTRA_GENERATIONS = 15
MAX_GENERATIONS = 3000


def train_champion(seed: int, kwargs: Arguments, generations: int) -> NeatPolicy:
    """Train for these generations, and then on until the target is confirmed."""
    trainer = Trainer(compiled_lander, seed=seed, env_kwargs=kwargs)
    trainer.train(generations=generations)
    return trainer.train(generations=MAX_GENERATIONS, target=TARGET).champion


def run(first_seed: int, count: int, episodes: int) -> None:
    for kwargs in ({}, WIND):
        differences = []
        for index in range(count):
            seed = first_seed + index
            champion = train_champion(seed, kwargs, FIRST_GENERATIONS + EXTRA_GENERATIONS * index)
            compiled, box2d = mean_returns(champion, episodes, kwargs)
            differences.append(compiled - box2d)
            print(f"  seed {seed}: compiled {compiled:.1f}, Box2D {box2d:.1f}", flush=True)
        sizes = np.abs(differences)
        print(
            f"champions {kwargs}: the means differ by {sizes.mean():.2f} on average and "
            f"{sizes.max():.2f} at most; compiled minus Box2D is {np.mean(differences):+.2f}"
        )
