"""Four disjoint streams of episode seeds in [2**30, 2**31), clear of those that users type."""

import numpy as np

TRAINING, VALIDATION, CONFIRMATION, TEST = range(4)
_FIRST_SEED = 2**30
_SPAN = 2**28  # of each stream


class EpisodeSeeds:
    def __init__(self, run_seed: int) -> None:
        # Each stream starts in the first half of its span, so the test's seeds are consecutive.
        self._offsets = np.random.default_rng([run_seed, 0, 1]).integers(_SPAN // 2, size=4)

    def take(self, stream: int, first: int, count: int) -> np.ndarray:
        """The seeds at places `first` to `first + count - 1` of a stream."""
        places = (self._offsets[stream] + first + np.arange(count)) % _SPAN
        return _FIRST_SEED + stream * _SPAN + places
