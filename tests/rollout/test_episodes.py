import numpy as np
import pytest

from neatgym import InputError, RunError
from neatgym.rollout.engine import Episodes, describe


def numbered(n_networks, n_seeds, first=1, k=2):
    lengths = first + np.arange(n_networks * n_seeds).reshape(n_networks, n_seeds)
    behaviours = np.repeat(lengths[..., None], k, 2).astype(np.float32)
    return Episodes(lengths / 2, lengths, behaviours, lengths[..., None] % 2 == 1)


def test_behaviours_and_visits_stay_with_their_episodes():
    joined = Episodes.empty(3, 0).followed_by(numbered(3, 2)).followed_by(numbered(3, 1, 7))
    assert joined.lengths.tolist() == [[1, 2, 7], [3, 4, 8], [5, 6, 9]]
    scattered = Episodes.empty(2, 2).filled(([1, 0], [0, 1]), numbered(2, 1))
    assert scattered.lengths.tolist() == [[0, 2], [1, 0]]
    for episodes in (joined, joined.take([2, 0]), joined.first_column(), scattered):
        assert np.array_equal(episodes.behaviours, np.stack([episodes.lengths] * 2, axis=2))
        assert episodes.visits.dtype == bool
        assert np.array_equal(episodes.visits[..., 0], episodes.lengths % 2)


def test_a_behaviour_of_varying_length_is_refused():
    with pytest.raises(InputError, match="gave 2 and then 3"):
        numbered(1, 1).followed_by(numbered(1, 1, k=3))


@pytest.mark.parametrize("given", [None, "far", [], [1, np.nan], 1e300, {"x": 1}, [1, [2, 3]]])
def test_a_behaviour_must_be_finite_numbers(given):
    with pytest.raises(InputError, match="finite numbers"):
        describe(lambda observation, info: given, 0, {})


def test_a_failing_behaviour_function_shows_its_error():
    with pytest.raises(RunError, match="KeyError: 'xy'"):
        describe(lambda observation, info: info["xy"], 0, {})
