"""A few episodes of random actions: what observations look like, and how an environment acts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neatgym.environment.preprocessor import Preprocessor
from neatgym.errors import RunError
from neatgym.rollout.gymnasium.batch_policies import RandomActor
from neatgym.rollout.gymnasium.runner import BATCH, Bench, Habits

SURVEY_STEPS = 200
_CHECKED_EPISODES = 3
_SLOW_STEP = 5e-5  # seconds; batching slower steps gains little, and crowds the caches


class Survey(NamedTuple):
    observations: np.ndarray
    habits: Habits
    repeats: bool


def survey(
    bench: Bench, preprocessor: Preprocessor, seeds: list[int], habits: Habits, probe: bool
) -> Survey:
    """With `probe`, also replay some episodes to learn which habits keep them the same."""

    def episodes(chosen: list[int], **changes: int | bool) -> list[tuple[np.ndarray, bytes]]:
        actor = RandomActor(preprocessor)
        brief = replace(habits, limit=min(habits.limit, SURVEY_STEPS), **changes)  # type: ignore[arg-type]
        returns, _ = bench.play(actor, [0] * len(chosen), chosen, brief)
        waits.extend(actor.waits)
        seen = [np.array(actor.seen[seed]) for seed in chosen]
        return [(steps, steps.tobytes() + total.tobytes()) for steps, total in zip(seen, returns)]

    def agree(expected: list, **changes: int | bool) -> bool:
        again = episodes(seeds[: len(expected)], **changes)
        return all(a[1] == b[1] for a, b in zip(expected, again))

    waits: list[float] = []
    reused = episodes(seeds, batch=1)
    observations = np.concatenate([steps for steps, _ in reused])
    quick = np.median(waits) < _SLOW_STEP
    if not probe:
        return Survey(observations, habits if quick else replace(habits, batch=1), True)
    alone = episodes(seeds[:_CHECKED_EPISODES], batch=1, fresh=True)
    repeats = agree(alone, batch=1, fresh=True)
    untouched = all(a[1] == b[1] for a, b in zip(alone, reused)) and agree(alone, batch=1)
    fresh = habits.fresh or (repeats and not untouched)
    try:  # copies that share state, such as a global generator or a port, must take turns
        together = quick and not bench.source.is_live and agree(alone, batch=BATCH, fresh=True)
    except RunError:
        together = False
    bench.close()
    return Survey(observations, Habits(habits.limit, fresh, BATCH if together else 1), repeats)
