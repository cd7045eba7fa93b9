"""Numbers and names as people like to read them."""

import math
from collections.abc import Mapping


def compact(number: float) -> str:
    """1234567 as 1.23M."""
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{unit}"
    return f"{number:.3g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    if not math.isfinite(seconds):
        return "no limit"
    if seconds < 600:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def with_arguments(name: str, kwargs: Mapping[str, object]) -> str:
    return name + "".join(f" {key}={value!r}" for key, value in kwargs.items())


def score(value: float) -> str:
    return f"{value:,.{1 if abs(value) >= 10 else 3}f}"
