"""Trains the champions in agents/ again, from the recorded seeds and budgets.

python scripts/train_agents.py [ENV ...]    train, prune, score and write; prints a Markdown table
python scripts/train_agents.py --score      only score the files that are there

Budgets are in steps, so that one platform gives the same champions every time.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

from neatgym import NeatPolicy, Trainer, evaluate
from neatgym.common.formatting import compact
from neatgym.pruning import prune

AGENTS = Path(__file__).parents[1] / "agents"


class Plan(NamedTuple):
    steps: float
    seeds: int = 5  # 0, 1, 2 and so on
    episodes: int = 1000  # of the real environment, from seed 0, which no training stream has
    pruning_episodes: int = 16_384
    target: str | None = None


PLANS = {
    "CartPole-v1": Plan(2e7),
    "LunarLander-v3": Plan(1e9),
    "LunarLanderContinuous-v3": Plan(3e8),
    "Acrobot-v1": Plan(1.7e9),
    "MountainCar-v0": Plan(4e8),
    "MountainCarContinuous-v0": Plan(2e8),
    "Pendulum-v1": Plan(4e9, episodes=10_000),
    "neatgym/DoublePole-v0": Plan(1e9, episodes=1, pruning_episodes=1, target="auto"),
    "neatgym/MultiPendulum-v0": Plan(1.5e8),
    "Swimmer-v5": Plan(2.5e6, pruning_episodes=64),
    "BipedalWalker-v3": Plan(1.2e7, seeds=1, pruning_episodes=64),
}


def file_of(env_id):
    return AGENTS / f"{env_id.rpartition('/')[2]}.json"


def keep_median(env_id, results, plan):
    """Prune and score every seed's champion, and write the median one with that score."""
    champions = []
    for result in results:
        champion = prune(result.champion, episodes=plan.pruning_episodes)
        champion.test = evaluate(champion, episodes=plan.episodes)
        champions.append(champion)
    champions.sort(key=lambda champion: (champion.test.mean, -champion.genome.size[1]))
    champion = champions[len(champions) // 2]
    champion.save(file_of(env_id))
    cells = [
        env_id,
        f"{champion.test.mean:.2f}",
        f"{champions[0].test.mean:.2f}",
        str(champion.origin.seed),
        "{} / {}".format(*champion.genome.size),
        compact(max(result.env_steps for result in results)),
        f"{max(result.total_seconds for result in results):.1f}",
    ]
    print("| " + " | ".join(cells) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("envs", nargs="*", default=list(PLANS))
    parser.add_argument("--score", action="store_true")
    args = parser.parse_args()
    if not args.score:
        print("| Environment | Median | Worst | Seed | Hidden / connections | Steps | Seconds |")
    for env_id in args.envs:
        plan = PLANS[env_id]
        if args.score:
            print(env_id, evaluate(NeatPolicy.load(file_of(env_id)), episodes=plan.episodes))
            continue
        trainers = (Trainer(env_id, seed=seed) for seed in range(plan.seeds))
        keep_median(env_id, [t.train(steps=plan.steps, target=plan.target) for t in trainers], plan)


if __name__ == "__main__":
    main()
