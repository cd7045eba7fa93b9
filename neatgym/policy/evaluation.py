"""The one evaluator: the same seeds and deterministic actions for every kind of agent."""

import contextlib
import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from neatgym.common.scores import Scores
from neatgym.compiler.compiled_env import SimEnv
from neatgym.config import EnvSettings
from neatgym.environment.factory import EnvFactory, EnvFacts, EnvLike
from neatgym.errors import InputError, whole_number
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.rollout.compiled.engine import CompiledEngine
from neatgym.rollout.engine import core_count
from neatgym.rollout.engines import real_engine
from neatgym.rollout.twins import Twin, find_twin

MAX_EPISODES = 100_000_000


def env_for(policy: Any, env: EnvLike | None, env_kwargs: Mapping[str, Any] | None) -> EnvFacts:
    """The environment to run a policy on, checked against a NeatPolicy's spaces."""
    usual_limit = EnvSettings().max_steps
    if not isinstance(policy, NeatPolicy):
        if env is None:
            raise InputError("Name the environment: only a NeatPolicy knows its own.")
        return EnvFactory.resolve(env, env_kwargs).inspect(usual_limit)
    facts = policy.env.source(env, env_kwargs).inspect(policy.env.max_steps or usual_limit)
    policy.preprocessor.require_fit(facts.observation_space, facts.action_space, facts.source.name)
    return facts


def evaluate(
    policy: Any,
    env: EnvLike | None = None,
    episodes: int = 100,
    seed: int = 0,
    env_kwargs: Mapping[str, Any] | None = None,
    workers: int | None = None,
) -> Scores:
    """Score a policy on the real environment. Episode i starts with reset(seed=seed + i).

    Args:
        policy: A NeatPolicy, a champion file, or any object with Stable-Baselines3's `predict`.
        env: An id, a function that makes an environment, or a ready one. A champion's own if None.
        episodes: How many to play. The list is fixed beforehand.
        seed: Of the first episode.
        env_kwargs: Passed to the environment.
        workers: Processes that a long evaluation may use. By default every core for a NeatPolicy
            on a stock environment, and otherwise this process alone.
    """
    if isinstance(policy, str | os.PathLike):
        policy = NeatPolicy.load(policy)
    if not callable(getattr(policy, "predict", None)):
        raise InputError(f"evaluate() needs an object with a predict method, not {policy!r}.")
    seed = whole_number("seed", seed, 0, 2**62)
    seeds = seed + np.arange(whole_number("episodes", episodes, 1, MAX_EPISODES))
    facts = env_for(policy, env, env_kwargs)
    native = isinstance(policy, NeatPolicy) and type(policy).predict is NeatPolicy.predict
    if workers is None:
        workers = core_count() if native and facts.stock else 1
    workers = whole_number("workers", workers, 1, 4096)
    twin = find_twin(facts) if native and type(facts.core) is SimEnv else None
    engine: Any
    if isinstance(twin, Twin):  # the environment is this compiled code, so the results are equal
        engine = CompiledEngine(twin.sim, twin.params, facts.limit, workers)
    else:
        # Unknown code may carry state from one episode to the next, or share it between copies.
        settings = EnvSettings() if facts.stock else EnvSettings(fresh=True)
        engine = real_engine(facts, settings, workers, None, lambda: None, isolate=False)
    with contextlib.closing(engine):
        if native:
            played = engine.play(policy.preprocessor, policy.genome.network, seeds)
        else:
            played = engine.play_policy(policy, seeds)
    trained_so = isinstance(policy, NeatPolicy) and policy.env.max_steps is not None
    if facts.limit_is_ours and not trained_so and played.lengths.max() == facts.limit:
        warnings.warn(
            f"{facts.source.name} has no step limit, so episodes were ended after {facts.limit:,} "
            "steps. Give it max_episode_steps to choose another.",
            stacklevel=2,
        )
    return Scores(played.returns[0], played.lengths[0], seed)
