"""All that stands between an environment and a network: the spaces and the input scaling."""

from typing import Self

import numpy as np
from gymnasium.spaces import Space

from neatgym.config import NetworkSettings
from neatgym.environment.actions import FAR_FROM_ZERO, ActionDecoder
from neatgym.environment.masks import can_mask
from neatgym.environment.observations import ObservationEncoder
from neatgym.environment.spaces import outline
from neatgym.errors import InputError
from neatgym.network.control import control_table

_OFF_CENTRE = 3.0  # an input is shifted only if it stays this many deviations away from zero
_STILL = 1e-9  # a deviation below this is rounding, not movement
_MIN_SPREAD = 1e-3
# Random actions reach little of a range, so a spread counts as at least this share of half of it.
_MIN_SHARE_OF_RANGE = 0.02
_LOOSE = 100.0  # bounds this many spreads wide only stand for "any value"
_SMALL_BOUND = 10.0  # up to this, a bound is meant, however little of it random actions reach
_MAX_SCALE = 1e30


class Preprocessor:
    """A network's input i is (flattened observation[i] - shift[i]) * scale[i].

    Attributes:
        shift: float64 (n_inputs,). Where it is too large for float32, the encoder subtracts it
            first, as its `offset`. The kernels subtract the rest, which is `kernel_shift`.
        scale: float32 (n_inputs,).
        table: The kernels' shift and scale, and the action heads.
        masked: Whether its agents have to be given action masks.
    """

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        shift: np.ndarray | None = None,
        scale: np.ndarray | None = None,
        masked: bool = False,
    ) -> None:
        if masked and not can_mask(action_space):
            raise InputError(
                "Action masks are for Discrete and MultiDiscrete actions, "
                f"not for {outline(action_space, bounds=False)}."
            )
        self.masked = masked
        self.observation_space = observation_space
        self.action_space = action_space
        self.encoder = ObservationEncoder(observation_space)
        self.decoder = ActionDecoder(action_space)
        self.n_inputs = self.encoder.size
        self.n_outputs = self.decoder.size
        self.scale = np.full(self.n_inputs, 1 if scale is None else scale, np.float32)
        exact_shift = np.full(self.n_inputs, 0 if shift is None else shift, np.float64)
        far = np.abs(exact_shift * self.scale) > FAR_FROM_ZERO
        self.kernel_shift = np.where(far, 0, exact_shift).astype(np.float32)
        self.shift = np.where(far, exact_shift, self.kernel_shift)
        if far.any():
            self.encoder = ObservationEncoder(observation_space, np.where(far, exact_shift, 0))
        self.table = control_table(self.kernel_shift, self.scale, self.decoder.heads)

    def scaled_to(self, observations: np.ndarray, settings: NetworkSettings) -> Self:
        """The same spaces, with a scaling estimated from flat observations (n, n_inputs).

        Zero usually means something (upright, at rest, on target), so inputs stay centred on it
        unless they never come near it.
        """
        low, high, in_box = self.encoder.bounds()
        seen = observations.astype(float)
        mean = seen.mean(axis=0)
        deviation = (seen - seen[0]).std(axis=0)
        shift = np.where(np.abs(mean) > _OFF_CENTRE * deviation, mean, 0.0)
        spread = np.sqrt(((seen - shift) ** 2).mean(axis=0))
        half_range = high / 2 - low / 2
        tight = half_range <= np.maximum(_LOOSE * spread, _SMALL_BOUND)
        floor = np.where(tight, _MIN_SHARE_OF_RANGE * half_range, _MIN_SPREAD)
        # An input that did not move here may yet move under a better policy.
        guess = np.maximum(np.abs(mean), 1.0)
        guess = np.where(half_range > 0, np.minimum(half_range, guess), guess)
        spread = np.where(deviation > _STILL, np.maximum(spread, floor), guess)
        is_flag = np.isin(seen, (0, 1)).all(axis=0) & (low >= 0) & (high <= 1)
        scaled = in_box & ~is_flag & settings.scale_observations
        scale = np.minimum(settings.input_gain / spread, _MAX_SCALE)
        return type(self)(
            self.observation_space,
            self.action_space,
            shift=np.where(scaled, shift, 0),
            scale=np.where(scaled, scale, 1),
            masked=self.masked,
        )

    def with_masks(self, masked: bool) -> Self:
        """The same spaces and scaling, for agents that need action masks or do not."""
        return type(self)(self.observation_space, self.action_space, self.shift, self.scale, masked)

    def require_fit(self, observation_space: Space, action_space: Space, env_name: str) -> None:
        """Refuse spaces that a network of these spaces cannot serve."""
        for role, own, other in (
            ("observations", self.observation_space, observation_space),
            ("actions", self.action_space, action_space),
        ):
            expected = outline(own, bounds=role == "actions")
            found = outline(other, bounds=role == "actions")
            if expected != found:
                raise InputError(f"The policy's {role} are {expected}, but {env_name} has {found}.")

    def __reduce__(self) -> tuple:
        spaces = self.observation_space, self.action_space
        return Preprocessor, (*spaces, self.shift, self.scale, self.masked)
