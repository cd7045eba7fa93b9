"""One run's view of a task: fitness that is charged to the budget, and a score that is not."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from neatgym.config import NetworkSettings
from neatgym.environment.environment import Environment
from neatgym.environment.habits import BATCH
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.step_limit import UNLIMITED
from neatgym.network.networks import Networks
from neatgym.rollout.engine import SAMPLE_STEPS, Agents, Episodes, RolloutOptions
from neatgym.rollout.engines import Engines, open_engines
from neatgym.training.seeds import TRAINING, EpisodeSeeds
from neatgym.training.start import SAMPLE_EPISODES
from suite_parts.datasets import Dataset
from suite_parts.tasks import Task

FIRST_TEST_SEED = 1_000_000  # far below every seed that a search plays
WORST_FITNESS = -1e30  # stands for one that is not finite
Answer = Agents | Networks  # bare networks get the problem's own input scaling


class Problem(ABC):
    """Attributes: `spent` counts the steps or evaluations so far."""

    n_inputs: int
    n_outputs: int
    is_noisy = False
    is_cheap = True

    def __init__(self, task: Task, seed: int) -> None:
        self.task = task
        self.seed = seed
        self.spent = 0
        self._episodes_drawn = SAMPLE_EPISODES

    @property
    def has_budget(self) -> bool:
        return self.spent < self.task.budget

    def new_episodes(self, count: int) -> np.ndarray:
        """Seeds that the run has not played yet."""
        seeds = EpisodeSeeds(self.seed).take(TRAINING, self._episodes_drawn, count)
        self._episodes_drawn += count
        return seeds

    def fitness(
        self, networks: Networks, seeds: np.ndarray | None = None, reserve: int = 0
    ) -> np.ndarray:
        """The fitness of each network on the same episodes, which are new unless given.

        The result may lack the last networks, if no more than `reserve` is left of the budget.
        """
        if seeds is None:
            seeds = self.new_episodes(self.task.episodes if self.is_noisy else 1)
        size = len(networks)
        batch = size if self.is_cheap else BATCH
        parts = []
        for first in range(0, size, batch):
            chosen = networks.take(np.arange(first, min(first + batch, size)))
            parts.append(self._charged_fitness(chosen, seeds))
            if self.spent + reserve >= self.task.budget:
                break
        fitness = np.concatenate(parts)
        return np.where(np.isfinite(fitness), fitness, WORST_FITNESS)

    @abstractmethod
    def _charged_fitness(self, networks: Networks, seeds: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def score(self, answer: Answer) -> float:
        """Of one network, on episodes or samples that are the same for every run."""


class DataProblem(Problem):
    def __init__(self, data: Dataset, task: Task, seed: int) -> None:
        super().__init__(task, seed)
        self.n_inputs = data.training.inputs.shape[1]
        self.n_outputs = data.training.targets.shape[1]
        self._data = data

    def _charged_fitness(self, networks: Networks, seeds: np.ndarray) -> np.ndarray:
        inputs, targets = self._data.training
        self.spent += len(networks)
        return self._data.fitness(networks.activate(inputs), targets)

    def score(self, answer: Answer) -> float:
        assert isinstance(answer, Networks)
        inputs, targets = self._data.test
        return float(self._data.score(answer.activate(inputs), targets)[0])


class ControlProblem(Problem):
    def __init__(self, engines: Engines, task: Task, seed: int) -> None:
        super().__init__(task, seed)
        self.environment = engines.environment
        self._engines = engines
        self._unscaled = Preprocessor(
            self.environment.observation_space, self.environment.action_space
        )
        self.n_inputs = self._unscaled.n_inputs
        self.n_outputs = self._unscaled.n_outputs
        self.is_noisy = not engines.real.habits.deterministic
        self.is_cheap = engines.search.lanes > 1

    @cached_property
    def preprocessor(self) -> Preprocessor:
        """The scaling that a `Trainer` with this seed estimates. Neither pays steps for it."""
        seeds = EpisodeSeeds(self.seed).take(TRAINING, 0, SAMPLE_EPISODES)
        options = RolloutOptions(min(self._engines.limit.steps, SAMPLE_STEPS))
        observations = self._engines.search.sample_observations(seeds, options)
        return self._unscaled.scaled_to(observations, NetworkSettings())

    def _play(self, answer: Answer, seeds: np.ndarray) -> Episodes:
        agents = answer if isinstance(answer, Agents) else Agents(self.preprocessor, answer)
        return self._engines.rollout(self._engines.search, agents, seeds, RolloutOptions(UNLIMITED))

    def _charged_fitness(self, networks: Networks, seeds: np.ndarray) -> np.ndarray:
        episodes = self._play(networks, seeds)
        self.spent += episodes.steps
        return episodes.returns.mean(axis=1)

    def score(self, answer: Answer) -> float:
        count = self.task.test_episodes if self.is_noisy else 1
        return float(self._play(answer, FIRST_TEST_SEED + np.arange(count)).returns.mean())


@contextlib.contextmanager
def open_task(task: Task) -> Iterator[Callable[[int], Problem]]:
    """Gives a function that makes the problem for a seed. All of them share one set of engines."""
    if isinstance(task.source, Dataset):
        yield partial(DataProblem, task.source, task)
        return
    environment = Environment.open(task.source, dict(task.arguments))
    with contextlib.closing(open_engines(environment, engine=task.engine, workers=1)) as engines:
        yield partial(ControlProblem, engines, task)
