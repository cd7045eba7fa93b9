"""Plays on a user's own `VectorEnv`, in this process and in any autoreset mode."""

import contextlib
import time
from collections.abc import Iterator, Sequence

import gymnasium as gym
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, VectorEnv

from neatgym.environment import contract
from neatgym.environment.actions import Action
from neatgym.environment.environment import Environment
from neatgym.environment.habits import Fingerprint, Habits
from neatgym.environment.observations import Observation, ObservationEncoder
from neatgym.errors import InputError, RunError, users_traceback
from neatgym.rollout.engine import Episodes, RolloutOptions, seed_grid
from neatgym.rollout.gymnasium import probe
from neatgym.rollout.gymnasium.batch_policies import BatchPolicy, NonFiniteInputs, RandomPolicy
from neatgym.rollout.gymnasium.engine import RealEngine
from neatgym.rollout.gymnasium.seeding import Seeder
from neatgym.rollout.gymnasium.trace import Trace, same_episodes


class VectorEngine(RealEngine):
    """Plays rounds of one episode in each copy. Nothing counts after a copy's first ending."""

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        assert isinstance(environment.factory.target, VectorEnv)
        self._env = environment.factory.target
        self._seeder = Seeder(environment)
        self._encoder = ObservationEncoder(environment.observation_space)
        mode = self._env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._needs_manual_reset = AutoresetMode(mode) == AutoresetMode.DISABLED
        self._takes_seed_lists = True

    def _probe(self) -> Habits:
        started = time.perf_counter()
        timed = self._trace(probe.SEEDS[:1], probe.MIN_STEPS)
        steps = probe.steps_for((time.perf_counter() - started) / timed[0].length)
        expected = self._trace(probe.COMPARED_SEEDS, steps)
        if not same_episodes(expected, self._trace(probe.COMPARED_SEEDS, steps)):
            return Habits(repeats=False)
        return Habits(
            deterministic=probe.looks_deterministic(self._trace, steps),
            fingerprint=probe.summarise(expected, steps),
        )

    def fingerprint(self, steps: int) -> Fingerprint:
        return probe.summarise(self._trace(probe.COMPARED_SEEDS, steps), steps)

    def _trace(
        self, seeds: Sequence[int], steps: int, action_seed: int | None = None
    ) -> list[Trace]:
        traces: list[Trace] = []
        policy = RandomPolicy(self._environment.action_space, action_seed)
        options = RolloutOptions(min(steps, self._environment.limit.steps))
        self.play(policy, np.array(seeds), options, traces)
        return traces

    def play(
        self,
        policy: BatchPolicy,
        seeds: np.ndarray,
        options: RolloutOptions,
        traces: list[Trace] | None = None,
    ) -> Episodes:
        grid = seed_grid(seeds, policy.n_agents)
        episodes = Episodes.empty(*grid.shape)
        n_jobs = episodes.returns.size
        width = self._env.num_envs
        policy.open(width)
        for first in range(0, n_jobs, width):
            if options.seconds_left() <= 0:
                break
            count = min(width, n_jobs - first)
            # Copies that are not needed repeat the last job.
            jobs = np.minimum(np.arange(first, first + width), n_jobs - 1)
            agents, columns = np.divmod(jobs, grid.shape[1])
            round_seeds = grid[agents, columns].tolist()
            for slot, (agent, seed) in enumerate(zip(agents, round_seeds)):
                policy.begin(slot, agent, seed)
            round_traces = [] if traces is None else [Trace() for _ in range(count)]
            with self._seeder.session():
                self._seeder.seed_shared(round_seeds[0])
                returns, lengths = self._round(policy, round_seeds, count, options, round_traces)
            episodes.returns.ravel()[first : first + count] = returns[:count]
            episodes.lengths.ravel()[first : first + count] = lengths[:count]
            if traces is not None:
                traces.extend(round_traces)
            options.on_progress(first + count, n_jobs)
        return episodes

    def _round(
        self,
        policy: BatchPolicy,
        seeds: list[int],
        count: int,
        options: RolloutOptions,
        traces: list[Trace],
    ) -> tuple[np.ndarray, np.ndarray]:
        """The return and length of each copy's episode. Only the first `count` copies matter."""
        env = self._env
        alive = np.arange(env.num_envs) < count
        returns = np.zeros(env.num_envs)
        lengths = np.zeros(env.num_envs, np.int64)
        with self._naming(seeds):
            observations = self._reset(seeds)
        time_up = time.perf_counter() + options.max_seconds
        for step in range(options.max_steps):
            method = "step" if step else "reset"
            counts = alive & np.isfinite(returns)
            actions = self._decide(policy, observations, counts, method)
            if traces:
                flat = self._encoder.flatten_exactly(observations)[0].copy()
                self._refuse_non_finite(flat[counts], method)
            with self._naming(seeds):
                observations, rewards, terminated, truncated, _ = env.step(actions)
            for slot in np.flatnonzero(alive) if traces else ():
                traces[slot].observe(flat[slot])
                traces[slot].step(float(rewards[slot]))
            returns += np.where(alive, rewards, 0.0)
            lengths += alive
            ended = np.logical_or(terminated, truncated)
            alive &= ~ended
            if not alive.any() or time.perf_counter() > time_up:
                break
            if self._needs_manual_reset and ended.any():
                observations, _ = env.reset(options={"reset_mask": ended})
        return returns, np.where(alive, options.max_steps, lengths)

    def _decide(
        self, policy: BatchPolicy, observations: Observation, counts: np.ndarray, method: str
    ) -> Action:
        try:
            return policy.decide_batch(observations)
        except NonFiniteInputs as found:
            self._refuse_non_finite(found.inputs[counts], method)
            return found.actions

    def _refuse_non_finite(self, rows: np.ndarray, method: str) -> None:
        for row in rows:
            contract.check_finite(row, method, self._environment.name)

    def _reset(self, seeds: list[int]) -> Observation:
        observations = self._reset_once(seeds)
        core = self._env.unwrapped
        if isinstance(core, AsyncVectorEnv) and not core.shared_memory:
            # There, an autoreset that was pending outlives reset(). One step spends it.
            self._env.step(self._env.action_space.sample())
            observations = self._reset_once(seeds)
        return observations

    def _reset_once(self, seeds: list[int]) -> Observation:
        if self._takes_seed_lists:
            try:
                return self._env.reset(seed=seeds)[0]  # type: ignore[arg-type]
            except (gym.error.Error, TypeError, AssertionError):  # one generator for all copies
                self._takes_seed_lists = False
        return self._env.reset(seed=int(np.random.default_rng(seeds).integers(2**30, 2**31)))[0]

    @contextlib.contextmanager
    def _naming(self, seeds: list[int]) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise RunError(
                f"The episodes of {self._environment.name} with seeds {sorted(set(seeds))} "
                f"failed:\n{users_traceback(error)}"
            ) from None

    def close(self) -> None:
        """The environment is the user's to close."""
