"""Observations in flight, with the same start, actions and noise.

Measures the largest difference between the two landers, with and without wind.

    python scripts/fidelity.py flight
"""

import gymnasium as gym
import numpy as np

from lander_fidelity.landers import BOX2D_LANDER, WIND
from neatgym.compiler.random_stream import PythonStream, episode_keys
from neatgym.environment.factory import Arguments
from neatgym.sims import lander

CONDITIONS = ({}, WIND, {"gravity": -4.0, **WIND, "wind_power": 20.0})
FLIGHTS = 500
STEPS = 50


class SameNoise:
    """Replaces the Box2D lander's `np_random`, and draws what the compiled one does for a seed."""

    def __init__(self, seed: int) -> None:
        self._stream = PythonStream(int(episode_keys(np.array([seed]))[0]))

    def uniform(
        self, low: float, high: float, size: tuple[int] | None = None
    ) -> float | np.ndarray:
        if size is None:
            return self._stream.uniform(low, high)
        return np.array([self._stream.uniform(low, high) for _ in range(size[0])])

    def integers(self, low: int, high: int) -> int:
        return self._stream.integers(low, high)


def flight_error(seed: int, continuous: bool, kwargs: Arguments) -> float:
    """The largest difference in any observation, under random actions, until the first contact."""
    real = gym.make(BOX2D_LANDER, continuous=continuous, **kwargs).unwrapped
    real.np_random = SameNoise(seed)
    real.action_space.seed(seed)
    sim = lander.CONTINUOUS if continuous else lander.SIM
    model = sim(**kwargs)
    observed, _ = real.reset()
    modelled, _ = model.reset(seed=seed)
    largest = np.abs(observed - modelled).max()
    for _ in range(STEPS):
        action = real.action_space.sample()
        observed, _, terminated, _, _ = real.step(action)
        if terminated or observed[lander.CONTACT_FLAGS].any():
            break
        modelled, *_ = model.step(action)
        largest = max(largest, np.abs(observed - modelled).max())
    return float(largest)


def run() -> None:
    for kwargs in CONDITIONS:
        # Odd seeds fly the lander with continuous actions.
        largest = max(flight_error(seed, seed % 2 == 1, kwargs) for seed in range(FLIGHTS))
        print(f"flight {kwargs}: largest error {largest:.4f} in {FLIGHTS} flights of {STEPS} steps")
