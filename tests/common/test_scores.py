import json

import numpy as np
import pytest
from scipy import stats

from neatgym.common.scores import Scores


def scores_of(returns):
    return Scores(np.array(returns, float), np.ones(len(returns), int), seed=7)


@pytest.mark.parametrize("count", [2, 3, 5, 6, 30, 1000])
def test_the_spread_and_interval_match_scipy(count):
    returns = np.random.default_rng(count).normal(3, 2, count)
    scores = scores_of(returns)
    low, high = stats.ttest_1samp(returns, 0).confidence_interval()
    assert scores.ci == pytest.approx((low, high), abs=1e-3 * (high - low))
    assert scores.std == pytest.approx(stats.tstd(returns))


def test_one_episode_has_no_spread():
    scores = scores_of([1234.5])
    assert scores.std == 0
    assert scores.ci == (1234.5, 1234.5)
    assert str(scores) == "1,234.50 in one episode"


def test_text_gives_the_interval():
    assert str(scores_of([1, 2, 3])) == "2.00 (95% interval -0.48 to 4.48, 3 episodes)"


def test_numbers_that_json_lacks_become_null():
    text = json.dumps(scores_of([1, np.inf]).to_dict(), allow_nan=False)
    assert json.loads(text) == {
        "seed": 7,
        "mean": None,
        "ci": [None, None],
        "returns": [1, None],
        "lengths": [1, 1],
    }
