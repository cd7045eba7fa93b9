"""The one evaluator: the same seeds and deterministic actions for every kind of agent."""

import contextlib
import os
import warnings

import numpy as np

from neatgym.common.scores import Scores
from neatgym.environment.environment import Environment
from neatgym.environment.factory import Arguments, EnvFactory, EnvLike
from neatgym.environment.step_limit import UNLIMITED
from neatgym.errors import InputError, whole_number
from neatgym.policy.neat_policy import NeatPolicy, PolicyLike
from neatgym.policy.sb3_adapter import adapted
from neatgym.rollout.engine import RolloutOptions
from neatgym.rollout.engines import open_engines
from neatgym.rollout.gymnasium.batch_policies import Predictor

MAX_EPISODES = 100_000_000
MAX_SEED = 2**62


def environment_for(
    policy: Predictor, env: EnvLike | EnvFactory | None, env_kwargs: Arguments | None
) -> Environment:
    """The environment to run a policy on, checked against a NeatPolicy's spaces."""
    if not isinstance(policy, NeatPolicy):
        if env is None:
            raise InputError("Name the environment: only a NeatPolicy knows its own.")
        return Environment.open(env, env_kwargs)
    environment = policy.env.open(env, env_kwargs)
    policy.preprocessor.require_fit(
        environment.observation_space, environment.action_space, environment.name
    )
    return environment.with_masks(policy.masked)


def episode_seeds(seed: int, episodes: int) -> np.ndarray:
    first = whole_number("seed", seed, 0, MAX_SEED)
    return first + np.arange(whole_number("episodes", episodes, 1, MAX_EPISODES))


def evaluate(
    policy: PolicyLike | Predictor,
    env: EnvLike | None = None,
    episodes: int = 100,
    seed: int = 0,
    env_kwargs: Arguments | None = None,
    workers: int | None = None,
) -> Scores:
    """Score a policy as a plain loop would. Episode i starts with reset(seed=seed + i).

    Args:
        policy: A NeatPolicy, a champion file, or any object with Stable-Baselines3's `predict`.
        env: An id, a function that makes an environment, or a ready one. A champion's own if None.
        episodes: How many to play. The list is fixed beforehand.
        seed: Of the first episode.
        env_kwargs: Passed to the environment, on top of those that a champion recorded.
        workers: Processes that a long evaluation may use. By default every core for a NeatPolicy
            on a built-in environment, and otherwise this process alone.

    Returns:
        Each episode's return and length. There is only one if the environment is deterministic.

    Raises:
        InputError: The policy and the environment do not fit, or an argument is impossible.
        RunError: The environment raised.
    """
    if isinstance(policy, str | os.PathLike):
        policy = NeatPolicy.load(policy)
    if not callable(getattr(policy, "predict", None)):
        raise InputError(f"evaluate() needs an object with a predict method, not {policy!r}.")
    seeds = episode_seeds(seed, episodes)
    return score_policy(policy, environment_for(policy, env, env_kwargs), seeds, workers)


def score_policy(
    policy: Predictor, environment: Environment, seeds: np.ndarray, workers: int | None = None
) -> Scores:
    """`evaluate`, for an environment that is already open and for consecutive seeds."""
    policy = adapted(policy, environment)
    environment = environment.with_masks(not isinstance(policy, NeatPolicy) or policy.masked)
    agents = None
    if isinstance(policy, NeatPolicy) and type(policy).predict is NeatPolicy.predict:
        agents = policy.to_agents()
    if workers is None and not (agents and environment.is_builtin):
        workers = 1
    with contextlib.closing(
        open_engines(environment, workers=workers, for_search=False)
    ) as engines:
        episodes, cut_at = engines.score(agents or policy, seeds, RolloutOptions(UNLIMITED))
    expected_cut = policy.env.max_steps if isinstance(policy, NeatPolicy) else None
    if cut_at not in (None, expected_cut):
        warnings.warn(
            f"{environment.name} has no step limit, and some episode did not end by itself, so "
            f"episodes were ended after {cut_at:,} steps. Give it max_episode_steps to choose "
            "another limit.",
            stacklevel=3,
        )
    return Scores(episodes.returns[0], episodes.lengths[0], int(seeds[0]))
