"""When a run leaves a compiled model for the real environment."""

import numpy as np
import pytest

from neatgym import Trainer
from neatgym.training.drift import DriftState, check_drift


def leaves_at(real_score):
    """The generation, for a champion that scores 300 in the model, where a fall scores -100."""
    state = DriftState()
    for generation in range(1, 2000):
        state = check_drift(
            state,
            lambda _, count: np.full(count, 300.0),
            lambda _, count: np.full(count, real_score(generation)),  # noqa: B023
            generation=generation,
            failed_returns=np.empty(0),
            failed_target=np.inf,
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


@pytest.mark.parametrize("seed", [1, 3])
def test_champions_that_were_lucky_in_validation_do_not_discredit_a_true_model(seed):
    result = Trainer(
        "MountainCar-v0", {"validation": {"test_episodes": 1}}, seed, workers=1
    ).train()
    assert (result.stopped_by, result.engine) == ("target", "compiled")
