"""Measures how close the compiled lander is to Gymnasium's Box2D one.

python scripts/fidelity.py [flight] [ranks] [champions] [--episodes N] [--champions N]
"""

import argparse

import gymnasium as gym
import numpy as np

from neatgym import NeatPolicy, Trainer, evaluate
from neatgym.compiler.random_stream import _unit, episode_keys
from neatgym.sims import lander
from neatgym.training.recipes import recipe_for

RECIPE = recipe_for("LunarLander-v3", "compiled")
WIND = {"enable_wind": True}


class SameNoise:
    """Stands in for Box2D's np_random, and deals what the compiled lander draws for a seed."""

    def __init__(self, seed):
        counters = episode_keys(np.array([seed])) + np.arange(2100, dtype=np.uint32) * 0x9E3779B9
        self._draws = iter(_unit.py_func([counters]).tolist())

    def uniform(self, low, high, size=None):
        if size is not None:
            return np.array([self.uniform(low, high) for _ in range(size[0])])
        return low + (high - low) * next(self._draws)

    def integers(self, low, high):
        return int(low + np.floor(np.float32(high - low) * np.float32(next(self._draws))))


def flight_error(seed, continuous, kwargs, steps=50):
    """The largest gap between the two landers' observations, under one noise and action list."""
    real = gym.make("LunarLander-v3", continuous=continuous, **kwargs).unwrapped
    model = (lander.CONTINUOUS if continuous else lander.SIM)(**kwargs)
    real.np_random = SameNoise(seed)
    worst = np.abs(real.reset()[0] - model.reset(seed=seed)[0]).max()
    real.action_space.seed(seed)
    for _ in range(steps):
        action = real.action_space.sample()
        seen, _, ended, _, _ = real.step(action)
        if ended or seen[6:].any():  # no longer in flight
            break
        worst = max(worst, np.abs(seen - model.step(action)[0]).max())
    return float(worst)


def compiled_lander(**kwargs):
    return gym.wrappers.TimeLimit(lander.SIM(**kwargs), 1000)


def varied_policies(count, seed=100):
    """Genomes from all through some runs, spread evenly from crashing to landing."""
    pool = []
    for run in range(4):
        trainer = Trainer(compiled_lander, seed=seed + run)

        def collect(stats, trainer=trainer):
            best = trainer.champion
            pool.append(best)
            pool.append(NeatPolicy(trainer.population.genomes[-1], best.preprocessor, best.env))

        trainer.train(generations=40, callback=collect)
    means = np.array([evaluate(policy, compiled_lander, 64, 10**6).mean for policy in pool])
    chosen = []
    for level in np.linspace(-400, means.max(), count):
        nearest = int(np.abs(means - level).argmin())
        chosen.append(pool[nearest])
        means[means == means[nearest]] = np.inf
    return chosen


def both_means(policy, episodes, kwargs):
    return [
        evaluate(policy, env, episodes, 0, kwargs).mean
        for env in (compiled_lander, "LunarLander-v3")
    ]


def rank_correlation(pairs):
    ranks = np.argsort(np.argsort(pairs, axis=0), axis=0)
    return float(np.corrcoef(ranks.T)[0, 1])


def champion_above_200(seed, kwargs, generations):
    trainer = Trainer(compiled_lander, RECIPE, seed, env_kwargs=kwargs)
    trainer.train(generations=generations)
    return trainer.train(generations=3000, target=200).champion


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["flight", "ranks", "champions"])
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--champions", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if "flight" in args.parts:
        for kwargs in ({}, WIND, {"gravity": -4.0, **WIND, "wind_power": 20.0}):
            errors = [flight_error(seed, seed % 2 == 1, kwargs) for seed in range(500)]
            print(f"flight {kwargs}: largest error {max(errors):.4f} in 500 flights of 50 steps")
    if "ranks" in args.parts:
        pairs = np.array([both_means(policy, 100, {}) for policy in varied_policies(50, args.seed)])
        print(
            f"50 policies from {pairs[:, 1].min():.0f} to {pairs[:, 1].max():.0f}, 100 episodes "
            f"each: rank correlation {rank_correlation(pairs):.4f}"
        )
    for kwargs in ({}, WIND) if "champions" in args.parts else ():
        gaps = []
        for index in range(args.champions):
            champion = champion_above_200(args.seed + index, kwargs, 20 + 15 * index)
            model, real = both_means(champion, args.episodes, kwargs)
            gaps.append(model - real)
            print(f"  seed {args.seed + index}: compiled {model:.1f}, Box2D {real:.1f}", flush=True)
        sizes = np.abs(gaps)
        print(
            f"champions {kwargs}: the means differ by {sizes.mean():.2f} on average and "
            f"{sizes.max():.2f} at most; compiled minus Box2D is {np.mean(gaps):+.2f}"
        )


if __name__ == "__main__":
    main()
