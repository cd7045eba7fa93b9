"""Formats numbers, durations and arguments for people."""

import math
from collections.abc import Mapping

COMPILING = "Compiling for this machine. This happens once, and is cached for later runs."
_PREFIXES = {"G": 1e9, "M": 1e6, "k": 1e3}
_ROUNDS_TO_ONE = 0.9995  # at three digits, so that 999,600 reads 1M and not 1e+03k
_MINUTE = 60
_HOUR = 3600


def compact(number: float) -> str:
    """Three digits and a prefix: 1234567 as 1.23M."""
    for prefix, size in _PREFIXES.items():
        if number >= size * _ROUNDS_TO_ONE:
            return f"{number / size:.3g}{prefix}"
    return f"{number:.3g}"


def counted(count: int, noun: str) -> str:
    """Such as "1 node" or "2,000 nodes"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def duration(seconds: float) -> str:
    """Two or three digits, in seconds, minutes or hours."""
    if not math.isfinite(seconds):
        return "no limit"
    if seconds < 10:
        return f"{seconds:.2g} s"
    if seconds < 10 * _MINUTE:
        return f"{seconds:.0f} s"
    if seconds < 100 * _MINUTE:
        return f"{seconds / _MINUTE:.0f} min"
    return f"{seconds / _HOUR:.1f} h"


def with_arguments(name: str, kwargs: Mapping[str, object]) -> str:
    """Such as "Pendulum-v1 g=2"."""
    return name + "".join(f" {key}={value!r}" for key, value in kwargs.items())


def score(value: float) -> str:
    """A return, with more decimals if it is small."""
    decimals = 1 if abs(value) >= 10 else 3
    return f"{value:,.{decimals}f}"
