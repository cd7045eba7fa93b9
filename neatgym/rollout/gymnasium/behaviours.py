"""Collects what each episode of a list did."""

import numpy as np

from neatgym.environment.observations import Observation, ObservationEncoder
from neatgym.rollout.engine import Behaviour, describe, last_observation, require_same_width


class Behaviours:
    """`rows` is float32 (count, k). With a user's function it is None until an episode ends."""

    def __init__(self, behaviour: Behaviour, encoder: ObservationEncoder, count: int) -> None:
        self.rows: np.ndarray | None = None
        self._behaviour = behaviour
        self._count = count
        self._flat = np.zeros(encoder.size, np.float32)
        (self._write_flat,) = encoder.writers(self._flat[None])

    def record(self, job: int, observation: Observation, info: dict) -> None:
        """Take the last observation and the last info of an episode."""
        if self._behaviour is last_observation:
            numbers = self._flattened(observation)
        else:
            numbers = describe(self._behaviour, observation, info)
        if self.rows is None:
            self.rows = np.zeros((self._count, len(numbers)), np.float32)
        require_same_width(self.rows.shape[1], len(numbers))
        self.rows[job] = numbers

    def _flattened(self, observation: Observation) -> np.ndarray:
        try:
            self._write_flat(observation)
        except (ValueError, TypeError, LookupError, OverflowError):
            # No agent acts on a last observation, so many environments let it leave their space.
            self._flat.fill(np.nan)
        return self._flat
