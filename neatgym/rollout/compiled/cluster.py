"""Spreads the episodes of a compiled engine over the workers of a cluster."""

import functools
import math
import time
import weakref
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neatgym.compiler.translator.stops import NotCompilable
from neatgym.environment.environment import Environment
from neatgym.environment.transfer import TransferError
from neatgym.rollout.compiled.engine import CompiledEngine
from neatgym.rollout.engine import Agents, Behaviour, Episodes, RolloutOptions, seed_grid
from neatgym.rollout.gymnasium.dispatcher import Dispatcher, JobList
from neatgym.rollout.gymnasium.runner import EnvRunner
from neatgym.rollout.gymnasium.worker import Task

Opener = Callable[[Environment], CompiledEngine]
_WORTH_SENDING = 0.05  # seconds on this machine; messages would cost a shorter rollout more
_SAMPLE_EPISODES = 4
# In a worker. An engine lasts for as long as the worker holds its environment.
_ENGINES: weakref.WeakKeyDictionary[EnvRunner, CompiledEngine] = weakref.WeakKeyDictionary()


class _Batch(NamedTuple):
    """Network i plays seed i."""

    agents: Agents
    seeds: np.ndarray
    max_steps: int
    behaviour: Behaviour | None
    visits: bool

    def play(self, engine: CompiledEngine) -> Episodes:
        options = RolloutOptions(self.max_steps, behaviour=self.behaviour, visits=self.visits)
        return engine.rollout(self.agents, self.seeds[:, None], options)


class _Sample(NamedTuple):
    """What a worker has to reproduce before it is trusted."""

    batch: _Batch
    returns: np.ndarray


def _play_in_worker(runner: EnvRunner, opener: Opener, sample: _Sample, batch: _Batch) -> Episodes:
    if runner not in _ENGINES:
        try:
            engine = opener(runner.environment)
        except NotCompilable as cause:
            raise TransferError(f"it does not compile there, because {cause}") from None
        if not np.array_equal(sample.batch.play(engine).returns, sample.returns, equal_nan=True):
            raise TransferError("its compiled episodes there differ from those in this process")
        _ENGINES[runner] = engine
    return batch.play(_ENGINES[runner])


class ClusterRollouts:
    """Gives the same episodes as `engine`, wherever it plays them.

    Args:
        engine: This process's. It plays the first rollout, and those that are too short to send.
        dispatcher: Of the cluster.
        opener: Opens the same engine in a worker.
    """

    def __init__(self, engine: CompiledEngine, dispatcher: Dispatcher, opener: Opener) -> None:
        self.engine = engine
        self._dispatcher = dispatcher
        self._opener = opener
        self._episode_seconds = 0.0
        self._sample: _Sample | None = None

    def rollout(self, agents: Agents, seeds: np.ndarray, options: RolloutOptions) -> Episodes:
        grid = seed_grid(seeds, len(agents.networks))
        if self._episode_seconds * grid.size > _WORTH_SENDING:
            return self._send(agents, grid, options)
        started = time.perf_counter()
        episodes = self.engine.rollout(agents, seeds, options)
        self._episode_seconds = (time.perf_counter() - started) / max(grid.size, 1)
        return episodes

    def _send(self, agents: Agents, grid: np.ndarray, options: RolloutOptions) -> Episodes:
        episodes = Episodes.empty(*grid.shape)
        each = self.engine.fewest_jobs

        def cells(jobs: range) -> np.ndarray:
            return np.arange(jobs.start * each, min(jobs.stop * each, grid.size))

        def batch(chosen: np.ndarray) -> _Batch:
            players = agents.take(chosen // grid.shape[1])
            return _Batch(
                players, grid.flat[chosen], options.max_steps, options.behaviour, options.visits
            )

        if self._sample is None:
            few = batch(np.arange(min(_SAMPLE_EPISODES, grid.size)))
            self._sample = _Sample(few, few.play(self.engine).returns)
        play = functools.partial(_play_in_worker, opener=self._opener, sample=self._sample)

        def task(jobs: range) -> Task[Episodes]:
            return functools.partial(play, batch=batch(cells(jobs)))

        def store(jobs: range, played: Episodes) -> None:
            nonlocal episodes
            episodes = episodes.filled(np.divmod(cells(jobs), grid.shape[1]), played)

        def describe(job: int) -> str:
            return f"compiled episodes from seed {grid.flat[job * each]} on"

        count = math.ceil(grid.size / each)
        self._dispatcher.spread(JobList(count, task, store, describe, options))
        return episodes
