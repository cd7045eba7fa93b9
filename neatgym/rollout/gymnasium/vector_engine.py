"""Plays on a user's own `VectorEnv`, in this process and in any autoreset mode."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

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
from neatgym.rollout.gymnasium.behaviours import Behaviours
from neatgym.rollout.gymnasium.engine import RealEngine
from neatgym.rollout.gymnasium.seeding import Seeder
from neatgym.rollout.gymnasium.trace import Trace, same_episodes
from neatgym.rollout.gymnasium.vector_infos import Infos, VectorMasks, last_steps

_MAX_SPENDING_STEPS = 1000


class VectorEngine(RealEngine):
    """Plays rounds of one episode in each copy. Nothing counts after a copy's first ending."""

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        assert isinstance(environment.factory.target, VectorEnv)
        self._env = environment.factory.target
        self._seeder = Seeder(environment)
        self._encoder = ObservationEncoder(environment.observation_space)
        mode = self._env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._mode = AutoresetMode(mode)
        self._masks = None if environment.ignores_masks else VectorMasks(environment, self._env)
        self._takes_seed_lists = True

    def _probe(self) -> Habits:
        started = time.perf_counter()
        timed = self._trace(probe.SEEDS[:1], probe.MIN_STEPS)
        steps = probe.steps_for((time.perf_counter() - started) / timed[0].length)
        expected = self._trace(probe.COMPARED_SEEDS, steps)
        habits = Habits(repeats=False)
        if same_episodes(expected, self._trace(probe.COMPARED_SEEDS, steps)):
            habits = Habits(
                deterministic=probe.looks_deterministic(self._trace, steps),
                fingerprint=probe.summarise(expected, steps),
            )
        has_seen_masks = self._masks is not None and self._masks.reader.has_found_one
        return replace(habits, masks=self._environment.mask_source(has_seen_masks))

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
                played = self._round(policy, round_seeds, count, options, round_traces)
            episodes = episodes.filled((agents[:count], columns[:count]), played)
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
    ) -> Episodes:
        """The episodes of the first `count` copies, with one axis in place of two."""
        env = self._env
        alive = np.arange(env.num_envs) < count
        returns = np.zeros(env.num_envs)
        lengths = np.zeros(env.num_envs, np.int64)
        masks = self._masks if policy.takes_masks else None
        if masks is not None:
            masks.reader.required = policy.needs_masks or masks.reader.has_found_one
        asks_copies = masks is not None and masks.asks_copies
        resets_by_hand = self._mode == AutoresetMode.DISABLED or (
            asks_copies and self._mode == AutoresetMode.NEXT_STEP
        )
        behaviours = None
        if options.behaviour is not None:
            behaviours = Behaviours(options.behaviour, policy.encoder or self._encoder, count)
        visits = np.zeros((count, self._encoder.size), bool) if options.visits else None
        with self._naming(seeds):
            observations, infos = self._reset(seeds)
        if masks is not None:
            masks.take(infos)
        time_up = time.perf_counter() + options.max_seconds
        for step in range(options.max_steps):
            method = "step" if step else "reset"
            counts = alive & np.isfinite(returns)
            if masks is not None:
                with self._naming(seeds):
                    for slot, flags in enumerate(masks.flags(alive, is_first=not step)):
                        policy.set_mask(slot, flags)
            actions = self._decide(policy, observations, counts, method)
            if visits is not None:
                visits |= (policy.inputs() != 0)[:count] & alive[:count, None]
            if traces:
                flat = self._encoder.flatten_exactly(observations)[0].copy()
                self._refuse_non_finite(flat[counts], method)
            with self._naming(seeds):
                observations, rewards, terminated, truncated, infos = env.step(actions)
            for slot in np.flatnonzero(alive).tolist() if traces else ():
                traces[slot].observe(flat[slot])
                traces[slot].step(float(rewards[slot]))
            returns += np.where(alive, rewards, 0.0)
            lengths += alive
            ended = np.logical_or(terminated, truncated)
            is_cut = step + 1 == options.max_steps or time.perf_counter() > time_up
            if behaviours is not None and (last := alive & (ended | is_cut)).any():
                for slot, observation, info in last_steps(env, observations, infos, last):
                    behaviours.record(slot, observation, info)
            alive &= ~ended
            if is_cut or not alive.any():
                break
            if masks is not None:
                masks.take(infos)
            if resets_by_hand and ended.any():
                observations, infos = env.reset(options={"reset_mask": ended})
                if masks is not None:
                    masks.take(infos, ended)
        lengths[alive] = options.max_steps
        rows = behaviours.rows if behaviours else None
        return Episodes(returns[:count], lengths[:count], rows, visits)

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

    def _reset(self, seeds: list[int]) -> tuple[Observation, Infos]:
        result = self._reset_once(seeds)
        core = self._env.unwrapped
        is_unshared = isinstance(core, AsyncVectorEnv) and not core.shared_memory
        if not is_unshared or self._mode != AutoresetMode.NEXT_STEP:
            return result
        # There, an autoreset that was pending outlives reset(). A step spends it, but may end
        # another copy's episode.
        for attempt in range(_MAX_SPENDING_STEPS):
            _, _, terminated, truncated, _ = self._env.step(self._any_actions(result[1]))
            if not np.logical_or(terminated, truncated).any():
                return self._reset_once(seeds)
            result = self._reset_once([seed + attempt + 1 for seed in seeds])
        raise InputError(
            "An AsyncVectorEnv without shared memory cannot be reset while its episodes keep "
            "ending. Make it with shared_memory=True, or with another autoreset_mode."
        )

    def _any_actions(self, infos: Infos) -> Action:
        """Actions that are allowed after the reset which gave `infos`."""
        width = self._env.num_envs
        policy = RandomPolicy(self._environment.action_space)
        policy.open(width)
        if self._masks is not None:
            self._masks.take(infos)
            for slot, flags in enumerate(self._masks.flags(np.ones(width, bool), is_first=True)):
                policy.set_mask(slot, flags)
        return policy.decide_batch(None)

    def _reset_once(self, seeds: list[int]) -> tuple[Observation, Infos]:
        if self._takes_seed_lists:
            try:
                return self._env.reset(seed=seeds)  # type: ignore[arg-type]
            except (gym.error.Error, TypeError, AssertionError):  # one generator for all copies
                self._takes_seed_lists = False
        return self._env.reset(seed=int(np.random.default_rng(seeds).integers(2**30, 2**31)))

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
