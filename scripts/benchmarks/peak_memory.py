"""The most memory that a process has held, from Linux's counts in kilobytes."""

import resource

_KILOBYTES_IN_MEGABYTE = 1000


def own_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _KILOBYTES_IN_MEGABYTE


def child_megabytes() -> float:
    """Of the largest child process that has ended."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / _KILOBYTES_IN_MEGABYTE
