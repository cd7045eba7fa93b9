"""All that stands between an environment and a network: the spaces and the input scaling."""

from typing import Self

import numpy as np
from gymnasium.spaces import Space

from neatgym.config import NetworkSettings
from neatgym.environment.spaces import Decoder, Encoder, outline
from neatgym.errors import InputError
from neatgym.network.control import control_table

_OFF_CENTRE = 3.0  # an input is shifted only if it stays this many deviations away from zero
_FLOOR_OF_RANGE, _FLOOR = 0.02, 1e-3
_HUGE = 1e6  # bounds this wide only stand for "unbounded"


class Preprocessor:
    """A network's input i is (flattened observation[i] - shift[i]) * scale[i]."""

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        shift: np.ndarray | None = None,
        scale: np.ndarray | None = None,
    ) -> None:
        self.observation_space, self.action_space = observation_space, action_space
        self.encoder, self.decoder = Encoder(observation_space), Decoder(action_space)
        self.n_inputs, self.n_outputs = self.encoder.size, self.decoder.size
        self.shift = np.full(self.n_inputs, 0 if shift is None else shift, np.float32)
        self.scale = np.full(self.n_inputs, 1 if scale is None else scale, np.float32)
        self.table = control_table(self.shift, self.scale, self.decoder.heads)

    def scaled_to(self, observations: np.ndarray, settings: NetworkSettings) -> Self:
        """The same spaces, with a scaling estimated from flat observations (n, n_inputs).

        Zero usually means something (upright, at rest, on target), so inputs stay centred on it
        unless they never come near it.
        """
        low, high, quantity = self.encoder.bounds()
        seen = np.where(np.isfinite(observations), observations, 0).astype(float)
        mean, deviation = seen.mean(axis=0), seen.std(axis=0)
        shift = np.where(np.abs(mean) > _OFF_CENTRE * deviation, mean, 0.0)
        spread = np.sqrt(((seen - shift) ** 2).mean(axis=0))
        half_range = np.where(high / 2 - low / 2 < _HUGE, high / 2 - low / 2, 0.0)
        # An input that did not move here may yet move under a better policy.
        idle = np.where(half_range > 0, half_range, np.maximum(np.abs(mean), 1.0))
        floor = np.where(half_range > 0, _FLOOR_OF_RANGE * half_range, _FLOOR)
        spread = np.where(deviation > 1e-9, np.maximum(spread, floor), idle)
        quantity &= ~(np.isin(seen, (0, 1)).all(axis=0) & (low >= 0) & (high <= 1))
        quantity &= settings.scale_observations
        shift = np.where(quantity, shift, 0)
        scale = np.where(quantity, settings.input_gain / spread, 1)
        return type(self)(self.observation_space, self.action_space, shift, np.minimum(scale, 1e30))

    def require_fit(self, observation_space: Space, action_space: Space, env_name: str) -> None:
        for role, own, other in (
            ("observations", self.observation_space, observation_space),
            ("actions", self.action_space, action_space),
        ):
            expected, found = (outline(space, bounds=role == "actions") for space in (own, other))
            if expected != found:
                raise InputError(f"The policy's {role} are {expected}, but {env_name} has {found}.")

    def __reduce__(self) -> tuple:
        return Preprocessor, (self.observation_space, self.action_space, self.shift, self.scale)
