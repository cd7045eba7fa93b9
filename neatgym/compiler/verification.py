"""Compares the compiled code of a `Sim` with its functions in plain Python, step by step."""

import copy
from typing import NamedTuple

import numpy as np

from neatgym.compiler.lanes import CompiledCodeError, SimLanes
from neatgym.compiler.python_env import PythonEnv
from neatgym.compiler.random_stream import episode_keys
from neatgym.compiler.sim import Sim
from neatgym.native.lanes import LANES

_EPISODES = 8
_STEPS = 200
_SHARE_OF_SPREAD = 1e-3  # by which a number may differ, of how much it varies
_ROUNDING = 1e-6  # relative; for a number that never varies


class _Steps(NamedTuple):
    """Steps in plain Python, one to a row."""

    counters: np.ndarray  # of the random stream, before the step
    states: np.ndarray  # before the step
    actions: np.ndarray
    results: np.ndarray  # the state, the observation, the reward and terminated


def find_disagreement(sim: Sim, params: dict[str, float], max_steps: int) -> str | None:
    """The first difference on seeded episodes of random actions, in words; None if there is none.

    Each compiled step starts from Python's state, so that rounding cannot add up.

    Raises:
        InputError: The functions do not compile.
        Exception: Whatever the functions raise in plain Python.
    """
    lanes = SimLanes(sim, params)
    starts, steps = _play_in_python(sim, params, min(max_steps, _STEPS))
    try:
        lanes.reset(episode_keys(np.arange(_EPISODES)))
        compiled_starts = lanes.state[:, :_EPISODES].T.copy()
        compiled_results = _step_compiled(lanes, steps)
    except CompiledCodeError:
        return "it raises an exception where Python does not"
    names = [f"state[{index}]" for index in range(sim.state_size)]
    names += [f"observation[{index}]" for index in range(len(lanes.observation))]
    names += ["the reward", "terminated"]
    tolerance = _tolerance(np.vstack((steps.states, steps.results[:, : sim.state_size])))
    tolerance = np.append(tolerance, _tolerance(steps.results[:, sim.state_size :]))
    for method, expected, found in (
        ("reset", starts, compiled_starts),
        ("step", steps.results, compiled_results),
    ):
        allowed = tolerance[: expected.shape[1]]
        if difference := first_difference(found, expected, allowed, names):
            return f"after {method}(), {difference}"
    return None


def first_difference(
    found: np.ndarray, expected: np.ndarray, allowed: np.ndarray, names: list[str]
) -> str:
    """In words, or "". `allowed` and `names` are for the last axis."""
    agrees = np.isclose(found, expected, rtol=0, atol=allowed, equal_nan=True)
    if agrees.all():
        return ""
    place = tuple(np.argwhere(~agrees)[0])
    return f"{names[place[-1]]} is {found[place]:.9g} compiled and {expected[place]:.9g} in Python"


def _tolerance(values: np.ndarray) -> np.ndarray:
    """For each column. A large number that changes by little must keep those changes."""
    finite = np.where(np.isfinite(values), values, 0)
    spread = np.ptp(finite, axis=0)
    size = np.abs(finite).max(axis=0)
    varies = spread > _ROUNDING**2 * size
    return np.where(varies, _SHARE_OF_SPREAD * spread, _ROUNDING * size) + _ROUNDING**2


def _play_in_python(
    sim: Sim, params: dict[str, float], max_steps: int
) -> tuple[np.ndarray, _Steps]:
    """The first state of each episode, and all their steps."""
    env = PythonEnv(sim, params, render_mode=None)
    action_space = copy.deepcopy(sim.action_space)
    action_space.seed(0)
    first_action = sim.layout.first_action
    starts = []
    rows = []
    for seed in range(_EPISODES):
        env.reset(seed=seed)
        starts.append(env.state)
        for _ in range(max_steps):
            counter = env.rng.counter
            state = env.state
            action = action_space.sample()
            observation, reward, terminated, _, _ = env.step(action)
            result = (*env.state, *observation.ravel(), reward, terminated)
            rows.append((counter, state, np.ravel(action) - first_action, result))
            if terminated:
                break
    return np.array(starts, float), _Steps(*(np.array(column, float) for column in zip(*rows)))


def _step_compiled(lanes: SimLanes, steps: _Steps) -> np.ndarray:
    """What `steps.results` holds, from the compiled code."""
    results = np.empty_like(steps.results)
    for first in range(0, len(results), LANES):
        chosen = slice(first, first + LANES)
        count = len(results[chosen])
        lanes.stream[:count] = steps.counters[chosen]
        with np.errstate(over="ignore"):
            lanes.state[:, :count] = steps.states[chosen].T
        lanes.action[:, :count] = steps.actions[chosen].T
        lanes.terminated[:count] = 0
        lanes.terminated[count:] = 1
        lanes.step(count)
        outputs = np.vstack((lanes.state, lanes.observation, lanes.reward, lanes.terminated))
        results[chosen] = outputs[:, :count].T
    return results
