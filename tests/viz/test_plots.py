import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from neatgym import InputError
from neatgym.common.scores import Scores
from neatgym.viz import plots


@pytest.fixture
def ax():
    return Figure().subplots()


def test_the_learning_curve_holds_the_runs_numbers(cartpole_run, ax):
    history = plots.load_history(cartpole_run)
    plots.plot_learning(history, ax, x="seconds")
    expected = [[stats.search_seconds, stats.validation] for stats in history]
    assert len(expected) == 4
    assert ax.lines[2].get_xydata().tolist() == expected


@pytest.mark.parametrize(
    ("returns", "count"), [([1, 2, 2, 7], 4), ([500, 500], 2), ([3, np.nan], 1), ([np.nan], 0)]
)
def test_the_histogram_counts_every_finite_return(returns, count, ax):
    plots.plot_returns(Scores(np.array(returns, float), np.ones(len(returns), int), 0), ax)
    assert sum(bar.get_height() for bar in ax.containers[0]) == count


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["learning", "size", "regions", "crossing", "species"])
def test_a_plot_of_no_generations_says_so(name, ax):
    getattr(plots, f"plot_{name}")([], ax)
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.texts] == ["No generation has finished."]


def test_wrong_arguments_are_named(cartpole_run, ax):
    history = plots.load_history(cartpole_run)
    with pytest.raises(InputError, match="Did you mean 'steps'"):
        plots.plot_learning(history, ax, x="step")
    with pytest.raises(InputError, match="no regions"):
        plots.plot_regions(history, ax)
    with pytest.raises(InputError, match="not a run's folder"):
        plots.load_history(".")
