"""Lets networks that differ only in their weights share one forward pass.

The adaptive strategy's samples all have one structure, and often play too few episodes to fill a
vector each. So the driver keeps their weights in rows, with a number for each lane.
"""

from typing import NamedTuple

import numpy as np

from neatgym.native.lanes import VECTOR
from neatgym.network.networks import Networks
from neatgym.network.program import value_words

_MOST_WORDS = 20_000  # of a program; the rows of a longer one would not stay in the cache


class Alike(NamedTuple):
    """The programs from word `start` of the code on are the same, but for their `value_words`."""

    start: int
    value_words: np.ndarray  # int64


NONE_ALIKE = Alike(np.iinfo(np.int64).max, np.empty(0, np.int64))


def last_alike(networks: Networks, episodes: int) -> Alike:
    """The last networks that have one structure, if a shared pass is faster for them."""
    if episodes >= VECTOR or len(networks) < 2:
        return NONE_ALIKE
    lengths = np.diff(networks.start)
    if lengths[-1] != lengths[-2] or lengths[-1] > _MOST_WORDS:
        return NONE_ALIKE
    first = _after_last(lengths != lengths[-1])
    programs = networks.code[networks.start[first] : networks.start[-1]].reshape(-1, lengths[-1])
    words = value_words(programs[-1])
    differs = programs != programs[-1]
    differs[:, words] = False
    return Alike(int(networks.start[first + _after_last(differs.any(axis=1))]), words)


def _after_last(flags: np.ndarray) -> int:
    return int(np.flatnonzero(flags).max(initial=-1)) + 1
