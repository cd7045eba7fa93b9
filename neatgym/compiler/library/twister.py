"""The Mersenne Twister, behind both Python's `random` and NumPy's `np.random`."""

from collections.abc import Sequence

import numpy as np

from neatgym.compiler.translator.registry import outlined

_WORDS = 624
_DISTANCE = 397
_TOP_BIT = 0x80000000
_TWIST = 0x9908B0DF


class Twister:
    """It renews each word just before it is used, where the original renews all at once.

    Attributes:
        words: uint32 (624,).
        place: The next word's index, plus 624 once the words need renewing.
    """

    words: np.ndarray
    place: int

    def load(self, words: Sequence[int] | np.ndarray, place: int) -> None:
        self.words = np.array(words, np.uint32)
        self.place = int(place)

    @outlined
    def next_uint32(self) -> int:
        words = self.words
        place = self.place
        index = place % _WORDS
        if place >= _WORDS:
            following = int(words[(index + 1) % _WORDS])
            joined = (int(words[index]) & _TOP_BIT) | (following & (_TOP_BIT - 1))
            distant = int(words[(index + _DISTANCE) % _WORDS])
            words[index] = distant ^ (joined >> 1) ^ ((joined & 1) * _TWIST)
        self.place = place + 1
        bits = int(words[index])
        bits ^= bits >> 11
        bits ^= (bits << 7) & 0x9D2C5680
        bits ^= (bits << 15) & 0xEFC60000
        return bits ^ (bits >> 18)

    @outlined
    def next_double(self) -> float:
        high = self.next_uint32() >> 5
        return ((high << 26) + (self.next_uint32() >> 6)) * 2.0**-53
