"""Compares the model of an environment with the original, one step at a time."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from neatgym.compiler.lanes import SimLanes
from neatgym.physics.model import NotModelled
from neatgym.physics.vector_sim import VectorSim

_EPISODE_STEPS = 100
_HELD_STEPS = 3  # a random action that is held drives joints to their limits
_LEAST_CHANGE = 1e-3
# The most that half of the steps, and nine in ten, may be off.
_ALLOWED = {0.5: 0.03, 0.9: 0.3}


class StepErrors(NamedTuple):
    """For each step."""

    observation: np.ndarray  # as a share of how much the step changed it
    reward: np.ndarray
    terminated: np.ndarray


def step_errors(
    env: gym.Env,
    sim: VectorSim,
    state_of: Callable[[Any], np.ndarray],
    steps: int,
    predict: Callable[[np.ndarray], tuple] | None = None,
    episode_steps: int = _EPISODE_STEPS,
    first_seed: int = 0,
) -> StepErrors:
    """Each step of the model starts from the original's state. Without `predict`, acts at random.

    `state_of` gives that state, as the first numbers of the model's.
    """
    lanes = SimLanes(sim, {})
    env.action_space.seed(0)
    seeds = itertools.count(first_seed)
    rows: list[tuple[float, float, bool]] = []
    while len(rows) < steps:
        observation, _ = env.reset(seed=next(seeds))
        lanes.reset(np.zeros(1, np.uint32))
        for step in range(min(episode_steps, steps - len(rows))):
            if predict is not None:
                action, _ = predict(observation)
            elif step % _HELD_STEPS == 0:
                action = env.action_space.sample()
            state = state_of(env)
            lanes.state[: len(state), 0] = state
            lanes.action[:, 0] = action
            lanes.terminated[0] = 0
            lanes.step(1)
            before = observation
            observation, reward, terminated, _, _ = env.step(action)
            error = np.linalg.norm(lanes.observation[:, 0] - observation)
            share = error / (np.linalg.norm(observation - before) + _LEAST_CHANGE)
            reward_error = abs(float(lanes.reward[0]) - float(reward))
            rows.append((float(share), reward_error, bool(lanes.terminated[0]) != terminated))
            if terminated:
                break
    return StepErrors(*map(np.array, zip(*rows)))


def require_agreement(errors: StepErrors) -> None:
    """Raises NotModelled if the model is clearly not the original."""
    for quantile, allowed in _ALLOWED.items():
        found = np.quantile(errors.observation, quantile)
        if not found <= allowed:
            raise NotModelled(
                f"in {1 - quantile:.0%} of some trial steps, the compiled physics is off by more "
                f"than {allowed:.0%} of the change in the observation"
            )
