"""The types of the values that a Sim's `reset`, `observe` and `step` take and return."""

from typing import Protocol, TypeAlias

Floats: TypeAlias = tuple[float, ...]  # a state, an observation, or the action of a Box
Transition: TypeAlias = tuple[Floats, float, bool]  # the next state, the reward, and terminated


class Rng(Protocol):
    """An episode's random stream. The methods are those of NumPy's Generator, for one number."""

    def random(self) -> float: ...

    def uniform(self, low: float = 0, high: float = 1) -> float: ...

    def normal(self, loc: float = 0, scale: float = 1) -> float: ...

    def integers(self, low: int, high: int) -> int: ...


class Params(Protocol):
    """The numbers in the Sim's `params`, as attributes."""

    def __getattr__(self, name: str) -> float: ...
