"""The steps a second of whole generations: episodes, validation and reproduction together."""

from collections.abc import Callable

from neatgym import Trainer
from neatgym.storage.metrics import Stats

_MAX_SECONDS = 3600  # replaces the default budget, which could end the run too early


class _Measured(Exception):
    """Ends a run without its last round of validation and its test, which are not timed."""

    def __init__(self, stats: Stats) -> None:
        self.stats = stats


def steps_a_second(trainer: Trainer, is_last: Callable[[Stats], bool]) -> float:
    """Train up to and including the first generation that `is_last` accepts."""

    def end_if_last(stats: Stats) -> None:
        if is_last(stats):
            raise _Measured(stats)

    try:
        trainer.train(seconds=_MAX_SECONDS, target=None, callback=end_if_last)
    except _Measured as end:
        return end.stats.env_steps / end.stats.search_seconds
    raise RuntimeError(f"The measurement did not end within {_MAX_SECONDS} seconds.")


def lane_use(trainer: Trainer) -> float:
    """The share of the compiled engine's SIMD lanes that held a running episode."""
    engine = trainer._engines.search
    return engine.live_steps / engine.lane_steps
