"""Four disjoint streams of episode seeds in [2**30, 2**31), clear of those that users type."""

import numpy as np

TRAINING, VALIDATION, CONFIRMATION, TEST = range(4)
_SPAN = 2**28


class EpisodeSeeds:
    def __init__(self, run_seed: int) -> None:
        # Each stream starts in the first half of its span, so the test's seeds are consecutive.
        self._offsets = np.random.default_rng([run_seed, 0, 1]).integers(_SPAN // 2, size=4)

    def take(self, stream: int, first: int, count: int) -> np.ndarray:
        places = (self._offsets[stream] + first + np.arange(count)) % _SPAN
        return 2**30 + stream * _SPAN + places
