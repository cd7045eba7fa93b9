import io
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from neatgym import InputError
from neatgym.common.scores import Scores
from neatgym.common.statistics import Cost
from neatgym.viz import curves, plots
from neatgym.viz.behaviours import plot_behaviours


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


def test_one_species_is_a_line_and_several_are_bands(cartpole_run):
    first = plots.load_history(cartpole_run)[0]
    one, several = Figure().subplots(2)
    plots.plot_species([replace(first, species_sizes={3: size}) for size in (8, 12)], one)
    assert not one.images
    assert list(one.lines[0].get_ydata()) == [8, 12]
    plots.plot_species([replace(first, species_sizes={0: 5, 20: 15})], several)
    _, rows = np.unique(several.images[0].get_array()[:, 0], axis=0, return_counts=True)
    assert sorted(rows / rows.sum()) == [0.25, 0.75]


def test_a_band_keeps_the_last_score_of_a_run_that_has_ended(ax):
    runs = [([1, 2], [0, 10]), ([1, 4], [1, 2]), ([1, 3, 8], [3, 5, 20])]
    group = [curves.Curve(np.array(x), np.array(y), x[-1]) for x, y in runs]
    curves.plot_bands({"_a": group}, ax, "steps", curves.median_and_interval, None)
    assert ax.lines[0].get_xydata().tolist() == [[1, 1], [2, 3], [3, 5], [4, 5], [8, 10]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_a"]


def test_the_share_solved_counts_unsolved_seeds(ax):
    costs = [Cost(30, True), Cost(50, False), Cost(10, True), Cost(0, False)]
    curves.plot_solved({"a": costs}, ax, "steps")
    assert ax.lines[0].get_xydata()[2:].tolist() == [[10, 0.25], [30, 0.5], [50, 0.5]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("behaviours", "labels", "points"),
    [
        ([[4, 0]], ("$\\a$", "fitness"), [[4, 1]]),
        ([[4, 3], [4, 5]], ("b", "fitness"), [[5, 0], [3, 1]]),
        ([[1, 7, 3], [2, 7, 5]], ("$\\a$", "c"), [[2, 5], [1, 3]]),
    ],
)
def test_one_or_two_numbers_that_vary_are_plotted_as_they_are(behaviours, labels, points, ax):
    fitness = np.array([1.0, 0.0])[: len(behaviours)]
    plot_behaviours(np.float32(behaviours), fitness, ax, ["$\\a$", "b", "c"])
    ax.figure.savefig(io.BytesIO())
    assert (ax.get_xlabel(), ax.get_ylabel()) == labels
    assert ax.collections[0].get_offsets().tolist() == points


def test_many_numbers_are_plotted_by_their_principal_components(ax):
    rng = np.random.default_rng(0)
    behaviours = rng.normal(size=(50, 2)) @ rng.normal(size=(2, 300))
    plot_behaviours(behaviours, np.arange(50.0), ax)
    variances = np.linalg.eigvalsh(np.corrcoef(behaviours.T))[::-1][:2]
    np.testing.assert_allclose(ax.collections[0].get_offsets().var(axis=0), variances)
    assert f"({variances[0] / 300:.0%} of variance)" in ax.get_xlabel()
