"""Plays episodes on copies of a Gymnasium environment in this process, a batch of them in step."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from neatgym.environment import contract
from neatgym.environment.actions import Action
from neatgym.environment.environment import Environment
from neatgym.environment.habits import BATCH, Habits
from neatgym.environment.masks import MaskFormat, MaskReader, any_first_action
from neatgym.environment.observations import Observation, ObservationEncoder, Writer
from neatgym.errors import InputError, RunError, users_traceback
from neatgym.rollout.engine import Behaviour
from neatgym.rollout.gymnasium.batch_policies import BatchPolicy, NonFiniteInputs
from neatgym.rollout.gymnasium.behaviours import Behaviours
from neatgym.rollout.gymnasium.seeding import EnvCopy, Seeder
from neatgym.rollout.gymnasium.trace import Trace, TracedEpisode, Watcher

_MIXER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio


class Jobs(NamedTuple):
    """Job j is an episode of agents[j] on seeds[j]."""

    policy: BatchPolicy
    agents: Sequence[int]
    seeds: Sequence[int]
    max_steps: int
    max_seconds: float = math.inf  # as in `RolloutOptions`
    traced: bool = False  # check and record every step, which is several times slower
    watch: Watcher | None = None  # for traced episodes
    behaviour: Behaviour | None = None
    visits: bool = False


class Played(NamedTuple):
    """For each job."""

    returns: np.ndarray
    lengths: np.ndarray
    traces: list[Trace]
    behaviours: np.ndarray | None = None
    visits: np.ndarray | None = None


@dataclass(slots=True, eq=False)
class Slot:
    """A copy of the environment, and the episode that it is in."""

    index: int
    copy: EnvCopy | None = None
    job: int = 0
    length: int = 0
    total: float = 0.0
    step: Callable[[Action], tuple] = field(init=False)
    observe: Writer = field(init=False)
    masks: MaskReader = field(init=False)


class EnvRunner:
    """Keeps its copies from one call to the next. Each episode depends only on its own seed."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.seeder = Seeder(environment)
        self.verified = False  # against a fingerprint, by a worker
        self.has_seen_masks = False
        self._mask_format = (
            None if environment.ignores_masks else MaskFormat(environment.action_space)
        )
        self._encoder = ObservationEncoder(environment.observation_space)
        self._slots = [Slot(index) for index in range(BATCH)]
        self._copies_share_generators = False
        self._first_observation = np.zeros(self._encoder.size)
        (self._write_first_observation,) = self._encoder.writers(self._first_observation[None])

    def play(self, jobs: Jobs, habits: Habits) -> Played:
        """Raises an InputError for a broken contract, and a RunError if the environment raises."""
        batch = min(habits.batch, len(jobs.seeds), jobs.policy.max_slots or BATCH)
        if self._copies_share_generators or math.isfinite(jobs.max_seconds):
            batch = 1
        with self.seeder.session():
            if batch == 1 or not self.seeder.active:
                return self._play(jobs, habits, batch)
            # A shared generator cannot be seeded for several episodes at once. Most environments
            # never use one, so play side by side, and again in turn if one was used after all.
            for slot in self._slots[:batch]:
                self._ensure_copy(slot, jobs.seeds[0], replace(habits, fresh=False))
            self.seeder.seed_shared(jobs.seeds[0])
            before = self.seeder.position()
            played = self._play(jobs, habits, batch)
            if self.seeder.position() == before:
                return played
            self._copies_share_generators = True
            self.close()
            return self._play(jobs, habits, 1)

    def _play(self, jobs: Jobs, habits: Habits, batch: int) -> Played:
        count = len(jobs.seeds)
        traces = [Trace() for _ in range(count)] if jobs.traced else []
        visits = np.zeros((count, self._encoder.size), bool) if jobs.visits else None
        slot_visits = np.zeros((batch if jobs.visits else 0, self._encoder.size), bool)
        played = Played(np.zeros(count), np.zeros(count, np.int64), traces, visits=visits)
        policy = jobs.policy
        limit = jobs.max_steps
        timed = math.isfinite(jobs.max_seconds)
        mask_format = self._mask_format if policy.takes_masks else None
        behaviours = None
        if jobs.behaviour is not None:
            behaviours = Behaviours(jobs.behaviour, policy.encoder or self._encoder, count)
        waiting = iter(range(count))
        slots: list[Slot | None] = list(self._slots[:batch])
        slot: Slot | None = None
        result: tuple | None = None
        time_up = math.inf

        def start(index: int) -> None:
            """Give a slot the next job, or retire it."""
            nonlocal slot, result, time_up
            job = next(waiting, None)
            if job is None:
                slots[index] = None
                return
            slot = self._slots[index]
            slot.job = job
            result = None
            policy.begin(index, jobs.agents[job], jobs.seeds[job])
            env, observation, info = self._reset(slot, jobs.seeds[job], habits, alone=batch == 1)
            if mask_format is not None:
                required = policy.needs_masks or self.has_seen_masks
                slot.masks = MaskReader(env, mask_format, self.environment.name, required)
                policy.set_mask(index, slot.masks.first(info))
            if traces:
                episode = TracedEpisode(
                    env, self._encoder, self.environment.name, traces[job], jobs.watch
                )
                episode.begin(observation)
                slot.step = episode.step
            time_up = time.perf_counter() + jobs.max_seconds

        def finish(ended: Slot, observation: Observation, info: dict) -> None:
            nonlocal slot
            played.returns[ended.job] = ended.total
            played.lengths[ended.job] = ended.length
            if mask_format is not None and ended.masks.has_found_one:
                self.has_seen_masks = True
            if visits is not None:
                visits[ended.job] = slot_visits[ended.index]
                slot_visits[ended.index] = False
            if behaviours is not None:
                slot = None  # so that an error of the function is not blamed on the episode
                behaviours.record(ended.job, observation, info)
            start(ended.index)

        for free, writer in zip(self._slots, policy.open(batch, self.environment.is_builtin)):
            free.observe = writer
        try:
            for index in range(batch):
                start(index)
            while any(slots):
                slot = None  # so that an error of the policy is not blamed on an episode
                try:
                    actions = policy.decide()
                except NonFiniteInputs as found:
                    self._refuse_non_finite(slots, found.inputs)
                    actions = found.actions
                if visits is not None:
                    np.logical_or(slot_visits, policy.inputs(), out=slot_visits)
                for slot, action in zip(slots, actions):
                    if slot is None:
                        continue
                    result = slot.step(action)
                    observation, reward, terminated, truncated, info = result
                    slot.total += float(reward)
                    slot.length += 1
                    if timed and time.perf_counter() > time_up and not (terminated or truncated):
                        slot.length = limit
                    if terminated or truncated or slot.length == limit:
                        finish(slot, observation, info)
                        continue
                    slot.observe(observation)
                    if mask_format is not None:
                        policy.set_mask(slot.index, slot.masks.next(info))
        except (Exception, SystemExit) as error:
            if slot is None or isinstance(error, InputError):
                raise
            raise self._failure(error, slot, jobs.seeds[slot.job], result) from None
        return played if behaviours is None else played._replace(behaviours=behaviours.rows)

    def _reset(
        self, slot: Slot, seed: int, habits: Habits, alone: bool
    ) -> tuple[gym.Env, Observation, dict]:
        slot.total = 0.0
        slot.length = 0
        copy = self._ensure_copy(slot, seed, habits)
        env = copy.env
        self._seed_episode(copy, seed, alone)
        result = env.reset(seed=seed)
        contract.check_reset(result, self.environment.name)
        observation, info = result
        try:
            slot.observe(observation)
        except Exception:
            contract.check_observation(observation, self._encoder, "reset", self.environment.name)
            raise
        # The loop keeps the step limit, and that is all that the standard wrappers do.
        slot.step = env.step if self.environment.wrappers else env.unwrapped.step
        return env, observation, info

    def reset_alone(self, seed: int, habits: Habits) -> tuple[gym.Env, np.ndarray, dict]:
        """What an episode would step, its first observation in float64, and its first info.

        It needs a session.
        """
        slot = self._slots[0]
        slot.observe = self._write_first_observation
        try:
            env, _, info = self._reset(slot, seed, habits, alone=True)
        except (Exception, SystemExit) as error:
            raise self._failure(error, slot, seed, None) from None
        contract.check_finite(self._first_observation, "reset", self.environment.name)
        stepped = env if self.environment.wrappers else env.unwrapped
        return stepped, self._first_observation.copy(), info

    def _seed_episode(self, copy: EnvCopy, seed: int, alone: bool) -> None:
        if alone:
            self.seeder.seed_shared(seed)
        self.seeder.seed_own(copy, seed)

    def _ensure_copy(self, slot: Slot, seed: int, habits: Habits) -> EnvCopy:
        if slot.copy is not None and not habits.fresh:
            return slot.copy
        self._close_copy(slot)
        slot.copy = copy = self.seeder.make(seed)
        if self.seeder.active:
            contract.check_reset_signature(copy.env)
            self._warm_up(copy, seed, habits)
        return copy

    def _warm_up(self, copy: EnvCopy, seed: int, habits: Habits) -> None:
        """What it sets up in its first reset must come from its generators as it made them."""
        mixed = seed * _MIXER >> 32  # or consecutive seeds would play neighbouring levels
        for number in range(1 + mixed % (habits.skipped_resets + 1)):
            contract.check_reset(copy.env.reset(seed=seed + 1 + number), self.environment.name)
        copy.generators = self.seeder.own_generators(copy.env)

    def _refuse_non_finite(self, slots: list[Slot | None], inputs: np.ndarray) -> None:
        """An episode whose rewards are no longer finite either is left to rank last."""
        for slot, row in zip(slots, inputs):
            if slot is not None and math.isfinite(slot.total):
                contract.check_finite(
                    row, "step" if slot.length else "reset", self.environment.name
                )

    def _failure(
        self, error: BaseException, slot: Slot, seed: int, result: tuple | None
    ) -> Exception:
        """The broken contract behind an error if there is one, and else the user's traceback."""
        name = self.environment.name
        try:
            if result is not None:
                contract.check_step(result, name)
                contract.check_observation(result[0], self._encoder, "step", name)
            elif slot.copy is not None and slot.copy.env is not slot.copy.env.unwrapped:
                contract.check_each_layer(slot.copy.env, seed, any_first_action)
        except contract.ContractError as cause:
            return cause
        report = f"after {slot.length} steps:\n{users_traceback(error)}"
        return RunError(
            self.environment.factory.redact(
                f"The episode of {name} with seed {seed} failed {report}"
            )
        )

    def _close_copy(self, slot: Slot) -> None:
        copy = slot.copy
        slot.copy = None
        if copy is not None:
            self.environment.factory.close(copy.env)

    def close(self) -> None:
        for slot in self._slots:
            self._close_copy(slot)
