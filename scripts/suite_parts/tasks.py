"""The table of tasks. Settings may be chosen on the tuning half, and never on the other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from suite_parts import datasets
from suite_parts.datasets import Dataset

TUNING = "tuning"
HELD_OUT = "held-out"
EXTRA = "extra"
HALVES = (TUNING, HELD_OUT, EXTRA)
EXTRA_EPISODES = 1
EXTRA_TEST_EPISODES = 8


@dataclass(frozen=True)
class Task:
    """One row of the table.

    Attributes:
        source: An environment's id or file, or a data set.
        budget: Steps of the environment, or evaluations of a network on the data.
        episodes: That a peer plays with each candidate. neatgym decides this for itself.
        test_episodes: Behind each point of a curve.
        arguments: For the environment.
        engine: MuJoCo's tasks ask for the real simulator, where a step is worth saving.
    """

    name: str
    half: str
    source: str | Dataset
    budget: int
    episodes: int = 1
    test_episodes: int = 1
    arguments: Mapping[str, object] = field(default_factory=dict)
    engine: str = "auto"


_LANDER = "LunarLander-v3"
_POLES = "neatgym/DoublePole-v0"
_TARGET = str(Path(__file__).with_name("plain_target.py"))
_REAL = "gymnasium"
_WIND = {"enable_wind": True}
# At their registered lengths, a few episodes of these would use up the budget.
_FOUR_DEGREES = {"start_degrees": 4.0, "max_episode_steps": 1000}
_ONE_DEGREE = {"start_degrees": 1.0, "max_episode_steps": 1000}
_SHORT_SWIM = {"max_episode_steps": 200}

TASKS = (
    Task("CartPole", TUNING, "CartPole-v1", 500_000, 2, 256),
    Task("Pendulum", TUNING, "Pendulum-v1", 20_000_000, 5, 256),
    Task("Acrobot", TUNING, "Acrobot-v1", 5_000_000, 5, 256),
    Task("MountainCar", TUNING, "MountainCar-v0", 5_000_000, 5, 256),
    Task("LunarLander", TUNING, _LANDER, 15_000_000, 5, 256),
    Task("DoublePole4", TUNING, _POLES, 400_000, 1, 1, _FOUR_DEGREES),
    Task("XOR", TUNING, datasets.XOR, 5_000),
    Task("Retina", TUNING, datasets.RETINA, 8_000),
    Task("Sine", TUNING, datasets.SINE, 5_000),
    Task("FrozenLake", TUNING, "FrozenLake-v1", 100_000, 8, 100),
    Task("InvertedDoublePendulum", TUNING, "InvertedDoublePendulum-v5", 60_000, 1, 4, engine=_REAL),
    Task("Hopper", TUNING, "Hopper-v5", 40_000, 1, 3, engine=_REAL),
    Task("MountainCarContinuous", HELD_OUT, "MountainCarContinuous-v0", 5_000_000, 2, 256),
    Task("LunarLanderContinuous", HELD_OUT, "LunarLanderContinuous-v3", 15_000_000, 5, 256),
    Task("LunarLanderWind", HELD_OUT, _LANDER, 15_000_000, 5, 256, _WIND),
    Task("MultiPendulum", HELD_OUT, "neatgym/MultiPendulum-v0", 20_000_000, 5, 256),
    Task("DoublePole1", HELD_OUT, _POLES, 400_000, 1, 1, _ONE_DEGREE),
    Task("Saddle", HELD_OUT, datasets.SADDLE, 5_000),
    Task("FrozenLake8x8", HELD_OUT, "FrozenLake8x8-v1", 150_000, 4, 50),
    Task("Blackjack", HELD_OUT, "Blackjack-v1", 20_000, 16, 1000),
    Task("PlainTarget", HELD_OUT, _TARGET, 60_000, 2, 32),
    Task("InvertedPendulum", HELD_OUT, "InvertedPendulum-v5", 20_000, 1, 3, engine=_REAL),
    Task("Swimmer", HELD_OUT, "Swimmer-v5", 40_000, 1, 4, _SHORT_SWIM, engine=_REAL),
    Task("Reacher", HELD_OUT, "Reacher-v5", 40_000, 1, 16, engine=_REAL),
)


def extra_task(text: str) -> Task:
    """A further task, from FILE.py:STEPS. It is named after the file."""
    source, _, steps = text.rpartition(":")
    if not source or int(steps) < 1:
        raise ValueError(f"{text!r} is not FILE.py:STEPS")
    name = Path(source).stem
    return Task(name, EXTRA, source, int(steps), EXTRA_EPISODES, EXTRA_TEST_EPISODES)
