"""The files, seeds and budgets of the champions in agents/.

A budget in steps gives the same champions every time on one platform. The long runs on the compiled
physics have one in seconds, since they also show what a user gets for that wait.
"""

from pathlib import Path
from typing import NamedTuple

from support.paths import AGENTS


class Plan(NamedTuple):
    steps: float | None
    seeds: int = 3  # 0, 1, 2 and so on
    episodes: int = 1000  # of the real environment, from seed 0, which no training stream has
    pruning_episodes: int = 16_384  # with 0, the run's own pruning and test stand
    target: str | None = None
    seconds: float | None = None


def _walking(minutes: float, seeds: int) -> Plan:
    return Plan(None, seeds, episodes=100, pruning_episodes=0, seconds=60 * minutes)


PLANS = {
    "CartPole-v1": Plan(2e7),
    "LunarLander-v3": Plan(5e8),
    "LunarLanderContinuous-v3": Plan(3e8),
    "Acrobot-v1": Plan(2e8, pruning_episodes=4096),
    "MountainCar-v0": Plan(5e7),
    "MountainCarContinuous-v0": Plan(5e7),
    "Pendulum-v1": Plan(4e8, episodes=10_000),
    "neatgym/DoublePole-v0": Plan(1e9, episodes=1, pruning_episodes=1, target="auto"),
    "neatgym/MultiPendulum-v0": Plan(1.5e8, pruning_episodes=4096),
    "InvertedPendulum-v5": Plan(2e6, episodes=100, pruning_episodes=1024),
    "InvertedDoublePendulum-v5": Plan(5e7, episodes=100, pruning_episodes=1024),
    "Reacher-v5": Plan(6e8, seeds=1, pruning_episodes=1024),
    "Swimmer-v5": Plan(5e7, episodes=100, pruning_episodes=64),
    "Hopper-v5": _walking(3, seeds=1),
    "Walker2d-v5": _walking(10, seeds=1),
    "HalfCheetah-v5": _walking(5, seeds=1),
    "BipedalWalker-v3": _walking(3, seeds=3),
    "BipedalWalkerHardcore-v3": _walking(10, seeds=1),
}


def file_of(env_id: str) -> Path:
    """The shipped champion of an environment. Its name leaves out the id's namespace."""
    return AGENTS / f"{env_id.rpartition('/')[2]}.json"
