"""What a few trial episodes have shown about an environment."""

from dataclasses import dataclass

import numpy as np

BATCH = 8  # copies of an environment that share one call of the networks
_TOLERANCE = 1e-5  # another processor may round differently


@dataclass(frozen=True)
class Fingerprint:
    """Sums over seeded episodes of random actions, each of at most `steps` steps."""

    steps: int
    values: list[float]

    def matches(self, other: "Fingerprint") -> bool:
        if len(self.values) != len(other.values):
            return False
        return np.allclose(self.values, other.values, _TOLERANCE, _TOLERANCE**2)


@dataclass(frozen=True)
class Habits:
    """How to play an environment so that an episode depends only on its network and its seed.

    Attributes:
        batch: Copies that may be played side by side.
        fresh: Each episode gets a new environment.
        skipped_resets: A new environment is first reset up to this many times, by the seed, so
            that one which works through a list of levels does not always play the first.
        carries_state: An episode depends on those before it, so only a plain loop can score it.
        deterministic: The same actions gave the same episode under every seed that was tried.
        fingerprint: None if episodes do not repeat, and for built-in environments.
        masks: Where it gives action masks: `masks.METHOD`, `masks.INFO`, or "" if none count.
    """

    batch: int = BATCH
    fresh: bool = False
    skipped_resets: int = 0
    carries_state: bool = False
    repeats: bool = True
    deterministic: bool = False
    fingerprint: Fingerprint | None = None
    masks: str = ""
