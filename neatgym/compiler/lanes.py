"""The rows of a compiled environment, and the call that advances their lanes."""

import ctypes
from typing import TYPE_CHECKING, Self

import numpy as np

from neatgym.compiler.fusion import OBSERVATION, REWARD, STREAM, TERMINATED
from neatgym.errors import RunError
from neatgym.native.lanes import rows

if TYPE_CHECKING:
    from neatgym.compiler.sim import Sim

_ADVANCE = ctypes.CFUNCTYPE(
    ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64
)


class CompiledCodeError(RunError):
    """Compiled code cannot go on, and the real environment has to take over."""

    @classmethod
    def leaving(cls, name: str, cause: str) -> Self:
        return cls(f"{name} leaves the compiled engine for Gymnasium's, because {cause}.")

    @classmethod
    def of_exception(cls, name: str) -> Self:
        """Such as for an index out of range."""
        return cls.leaving(name, "its compiled code raised an exception")


class SimLanes:
    """Each lane is a column of `rows`. The other attributes are views of parts of it."""

    def __init__(self, sim: "Sim", params: dict[str, float]) -> None:
        layout = sim.layout
        self.name = sim.id
        self.address = int(sim.compile().address or 0)
        self.params = np.array([*params.values(), 0], np.float32)  # never empty
        self.rows = rows(layout.action_row + layout.n_actions)
        self.reward = self.rows[REWARD]
        self.terminated = self.rows[TERMINATED]
        self.stream = self.rows[STREAM].view(np.uint32)
        self.observation = self.rows[OBSERVATION : layout.state_row]
        self.state = self.rows[layout.state_row : layout.action_row]
        self.action = self.rows[layout.action_row :]
        # All that an episode keeps from step to step, as bits
        self.carried = self.rows[STREAM : layout.action_row].view(np.uint32)
        self._advance = _ADVANCE(self.address)
        self._pointers = self.rows.ctypes.data, self.params.ctypes.data

    def reset(self, keys: np.ndarray) -> None:
        """Start an episode in each of the first lanes, from `episode_keys`."""
        self.stream[: len(keys)] = keys
        self._call(len(keys), resetting=True)
        self.terminated[: len(keys)] = 0
        self.terminated[len(keys) :] = 1

    def step(self, count: int) -> None:
        self._call(count, resetting=False)

    def _call(self, count: int, resetting: bool) -> None:
        if not self._advance(*self._pointers, count, resetting):
            raise CompiledCodeError.of_exception(self.name)
