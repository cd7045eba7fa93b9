"""Plays on a user's own `VectorEnv`, in this process and in any autoreset mode."""

import copy
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode

from neatgym.environment.factory import EnvFacts, users_traceback
from neatgym.environment.preprocessor import Preprocessor
from neatgym.errors import RunError
from neatgym.network.networks import Networks
from neatgym.rollout.engine import UNCUT, Episodes, Poll
from neatgym.rollout.gymnasium.batch_policies import NetworkActor
from neatgym.rollout.survey import SURVEY_STEPS

# From the batched observation and which sub-environments still count, to batched actions.
Decide = Callable[[Any, np.ndarray], Any]


class VectorEngine:
    name = "gymnasium"

    def __init__(self, facts: EnvFacts, poll: Poll = lambda: None) -> None:
        self._facts, self._env, self._poll = facts, facts.source.target, poll
        mode = self._env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._manual = AutoresetMode(mode) == AutoresetMode.DISABLED
        self._takes_lists = True

    def _reset(self, seeds: list[int]) -> Any:
        if self._takes_lists:
            try:
                return self._env.reset(seed=seeds)[0]
            except (gym.error.Error, TypeError, AssertionError):  # one generator for all copies
                self._takes_lists = False
        return self._env.reset(seed=int(np.random.default_rng(seeds).integers(2**30, 2**31)))[0]

    def _round(self, seeds: list[int], decide: Decide, limit: int) -> tuple[np.ndarray, np.ndarray]:
        """One episode on each seed. Nothing counts after a sub-environment's first ending."""
        env, count = self._env, len(seeds)
        alive = np.arange(env.num_envs) < count
        totals, lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, np.int64)
        padded = seeds + seeds[-1:] * (env.num_envs - count)
        observation = self._guarded(seeds, self._reset, padded)
        if isinstance(env.unwrapped, AsyncVectorEnv) and not env.unwrapped.shared_memory:
            # There, an autoreset that was pending outlives reset(). One step spends it.
            self._guarded(seeds, env.step, decide(observation, np.zeros_like(alive)))
            observation = self._guarded(seeds, self._reset, padded)
        for _ in range(limit):
            self._poll()
            step = self._guarded(seeds, env.step, decide(observation, alive))
            observation, ended = step[0], np.logical_or(step[2], step[3])
            totals += np.where(alive, step[1], 0.0)
            lengths += alive
            alive = alive & ~ended
            if not alive.any():
                break
            if self._manual and ended.any():
                observation, _ = env.reset(options={"reset_mask": ended})
        return totals[:count], lengths[:count]

    def _guarded(self, seeds: list[int], function: Callable, argument: Any) -> Any:
        try:
            return function(argument)
        except Exception as error:
            raise RunError(
                f"The episodes of {self._facts.source.name} with seeds {sorted(set(seeds))} "
                f"failed:\n{users_traceback(error)}"
            ) from None

    def _play(
        self, members: int, seeds: np.ndarray, decider: Callable[[np.ndarray], Decide], limit: int
    ) -> Episodes:
        episodes, width = Episodes.empty(members, len(seeds)), self._env.num_envs
        for first in range(0, episodes.returns.size, width):
            jobs = np.arange(first, min(first + width, episodes.returns.size))
            member, episode = np.divmod(jobs, len(seeds))
            result = self._round(seeds[episode].tolist(), decider(member), limit)
            episodes.returns.ravel()[jobs], episodes.lengths.ravel()[jobs] = result
        return episodes

    def survey(self, seeds: np.ndarray) -> np.ndarray:
        encoder = Preprocessor(self._facts.observation_space, self._facts.action_space).encoder
        space, seen = copy.deepcopy(self._env.action_space), []
        space.seed(int(seeds[0]))

        def decide(observation: Any, alive: np.ndarray) -> Any:
            seen.append(encoder.flatten(observation)[0][alive])
            return space.sample()

        self._play(1, seeds, lambda _: decide, min(self._facts.limit, SURVEY_STEPS))
        return np.concatenate(seen)

    def play(
        self, preprocessor: Preprocessor, networks: Networks, seeds: np.ndarray, cut: int = UNCUT
    ) -> Episodes:
        actor = NetworkActor(preprocessor, networks)
        actor.open(self._env.num_envs)

        def decide(observation: Any, alive: np.ndarray) -> Any:
            actor.inputs[:] = preprocessor.encoder.flatten(observation)[0]
            return actor.decide_batch()

        def decider(members: np.ndarray) -> Decide:
            for slot, member in enumerate(members):
                actor.begin(slot, member, 0)
            return decide

        return self._play(len(networks), seeds, decider, min(self._facts.limit, cut))

    def play_policy(self, policy: Any, seeds: np.ndarray) -> Episodes:
        def decide(observation: Any, alive: np.ndarray) -> Any:
            return policy.predict(observation, deterministic=True)[0]

        return self._play(1, seeds, lambda _: decide, self._facts.limit)

    def close(self) -> None:
        """The environment is the user's to close."""
