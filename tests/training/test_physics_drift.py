"""When a run leaves the compiled physics for the real simulator."""

import numpy as np
import pytest

from neatgym.training.champion import Champion
from neatgym.training.drift import DriftState, check_drift


def leaves_at(real_score):
    """The generation, for a champion that scores 300 in the model, where a fall scores -100."""
    champion = Champion(None, 1, np.full(16, 300.0))
    state = DriftState()
    for generation in range(1, 2000):
        state = check_drift(
            state,
            champion,
            lambda _, count: np.full(count, real_score(generation)),  # noqa: B023
            generation=generation,
            failed_returns=np.empty(0),
            failed_target=None,
            failure_return=-100.0,
            max_episodes=100,
            is_physics=True,
        )
        if state.has_left_model:
            return generation
    return None


@pytest.mark.parametrize(
    ("real_score", "generation"),
    [
        (lambda _: 250.0, None),
        (lambda _: 900.0, None),
        (lambda generation: -100.0 if generation < 200 else 300.0, None),
        (lambda _: 150.0, 256),
        (lambda _: np.nan, 256),
    ],
)
def test_only_champions_that_are_clearly_and_lastingly_overrated_end_it(real_score, generation):
    assert leaves_at(real_score) == generation
