"""The Gymnasium engine: any environment, with whole episodes sent to workers."""

import functools
from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from neatgym.compiler.python_env import SimEnv
from neatgym.config import EnvSettings
from neatgym.environment.environment import Environment
from neatgym.environment.habits import Fingerprint, Habits
from neatgym.errors import InputError, RunError
from neatgym.rollout.engine import Agents, Episodes, RolloutOptions, last_observation, seed_grid
from neatgym.rollout.gymnasium.batch_policies import BatchPolicy, NetworkPolicy, RandomPolicy
from neatgym.rollout.gymnasium.dispatcher import Dispatcher, JobList, WorkerFailure
from neatgym.rollout.gymnasium.pools import Cluster
from neatgym.rollout.gymnasium.probe import probe, take_fingerprint
from neatgym.rollout.gymnasium.runner import EnvRunner, Jobs, Played
from neatgym.rollout.gymnasium.trace import Trace
from neatgym.rollout.gymnasium.worker import Task, warm_up

_PROBE_TIMEOUTS = 3  # its many episodes are short


class RealEngine(ABC):
    """An engine that plays the environment itself, and so can play any policy."""

    name = "gymnasium"
    lanes = 1
    note = ""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    @functools.cached_property
    def habits(self) -> Habits:
        """Found by trial episodes when first needed. Those also check the contract."""
        return self._probe()

    @abstractmethod
    def _probe(self) -> Habits: ...

    @abstractmethod
    def fingerprint(self, steps: int) -> Fingerprint:
        """Of the environment as this process has it."""

    @abstractmethod
    def play(
        self,
        policy: BatchPolicy,
        seeds: np.ndarray,
        options: RolloutOptions,
        traces: list[Trace] | None = None,
    ) -> Episodes:
        """As `rollout`. If given, `traces` gets one for each episode, in order."""

    @abstractmethod
    def close(self) -> None: ...

    def warm_up(self) -> None:
        warm_up()

    def rollout(self, agents: Agents, seeds: np.ndarray, options: RolloutOptions) -> Episodes:
        return self.play(NetworkPolicy(agents), seeds, options)

    def sample_observations(
        self, seeds: np.ndarray, options: RolloutOptions, agents: Agents | None = None
    ) -> np.ndarray:
        traces: list[Trace] = []
        if agents is None:
            self.play(RandomPolicy(self._environment.action_space), seeds, options, traces)
        else:
            self.play(NetworkPolicy(agents), seeds[:, None], options, traces)
        return np.array([observation for trace in traces for observation in trace.observations])


class GymnasiumEngine(RealEngine):
    """`isolate` keeps a user's code out of this process until it has run in a worker."""

    def __init__(
        self,
        environment: Environment,
        settings: EnvSettings,
        workers: int,
        cluster: Cluster | None,
        isolate: bool,
    ) -> None:
        super().__init__(environment)
        self._settings = settings
        is_ready = environment.factory.is_ready
        cannot_crash = environment.is_builtin or issubclass(environment.classes[-1], SimEnv)
        self._isolated = cluster is not None or (isolate and not (is_ready or cannot_crash))
        self.dispatcher = Dispatcher(
            environment, 1 if is_ready else workers, cluster, self._isolated, settings.timeout
        )

    def _probe(self) -> Habits:
        in_worker = self._isolated and not self._environment.is_builtin
        habits = self._probe_in_worker() if in_worker else None
        habits = habits or probe(self.dispatcher.runner)
        self.dispatcher.fingerprint = habits.fingerprint
        if self._settings.fresh is True:
            return replace(habits, fresh=True, batch=1)
        return replace(habits, fresh=False) if self._settings.fresh is False else habits

    def _probe_in_worker(self) -> Habits | None:
        """None if the worker's environment is not this process's."""
        dispatcher = self.dispatcher
        try:
            habits = dispatcher.run(probe, "a trial episode with random actions", _PROBE_TIMEOUTS)
        except WorkerFailure:
            raise
        except (InputError, RunError) as error:
            probe(dispatcher.runner)  # this raises too if the fault is the environment's own
            dispatcher.leave_workers(f"it fails there ({str(error).splitlines()[-1]})")
            return None
        found = habits.fingerprint
        if found is None or found.matches(self.fingerprint(found.steps)):
            return habits
        dispatcher.leave_workers("its episodes there differ from those in this process")
        return None

    def fingerprint(self, steps: int) -> Fingerprint:
        try:
            return take_fingerprint(self.dispatcher.runner, steps)
        finally:
            self.dispatcher.runner.close()

    def play(
        self,
        policy: BatchPolicy,
        seeds: np.ndarray,
        options: RolloutOptions,
        traces: list[Trace] | None = None,
    ) -> Episodes:
        grid = seed_grid(seeds, policy.n_agents)
        episodes = Episodes.empty(*grid.shape)
        habits = self.habits
        if options.behaviour not in (None, last_observation):
            self.dispatcher.require_portable(options.behaviour, "the behaviour function")
        traces_by_job: dict[int, list[Trace]] = {}

        def task(chosen: range) -> Task[Played]:
            agents, columns = np.divmod(np.arange(chosen.start, chosen.stop), grid.shape[1])
            jobs = Jobs(
                policy=policy.part(agents[0], agents[-1]),
                agents=(agents - agents[0]).tolist(),
                seeds=grid[agents, columns].tolist(),
                max_steps=options.max_steps,
                max_seconds=options.max_seconds,
                traced=traces is not None,
                behaviour=options.behaviour,
                visits=options.visits,
            )
            return functools.partial(EnvRunner.play, jobs=jobs, habits=habits)

        def store(chosen: range, played: Played) -> None:
            nonlocal episodes
            cells = np.divmod(np.arange(chosen.start, chosen.stop), grid.shape[1])
            part = Episodes(played.returns, played.lengths, played.behaviours, played.visits)
            episodes = episodes.filled(cells, part)
            traces_by_job[chosen.start] = played.traces

        def describe(job: int) -> str:
            return f"the episode with seed {grid.flat[job]}"

        self.dispatcher.spread(JobList(episodes.returns.size, task, store, describe, options))
        if traces is not None:
            traces.extend(trace for job in sorted(traces_by_job) for trace in traces_by_job[job])
        return episodes

    def close(self) -> None:
        self.dispatcher.close()
