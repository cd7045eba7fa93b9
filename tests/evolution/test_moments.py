"""Whitening and elimination, against plain least squares on the nodes' values."""

import numpy as np
import pytest
from reference import build, enabled, hidden

from neatgym.evolution.strategies.elimination import Elimination
from neatgym.evolution.strategies.moments import SourceMoments, kept_inputs
from neatgym.evolution.strategies.structure import Layout

RNG = np.random.default_rng(0)
X = (RNG.normal(size=(200, 1)) + RNG.normal(size=(200, 3)) * [0.3, 1, 3]).astype(np.float32)


def test_whitened_steps_move_a_nodes_sum_alike_in_every_direction_and_as_far_as_before():
    genome = build(3, 1, {(0, 3): 1.0, (1, 3): 1.0, (2, 3): 1.0})
    layout = Layout(genome.genes)
    matrix = SourceMoments(layout, genome.genes, X, (1, 4)).whitening(1e-9)[0]
    sources = np.column_stack((X, np.ones(len(X))))[:, layout.sources]
    changes = sources @ matrix
    expected = (sources**2).mean() * np.eye(4)
    np.testing.assert_allclose(changes.T @ changes / len(X), expected, atol=1e-4)


def test_whitening_never_couples_two_nodes():
    genome = build(3, 1, {(0, 3): 1.0, (0, 4): 1.0, (1, 4): 1.0, (4, 3): 1.0}, [4])
    layout = Layout(genome.genes)
    matrix = SourceMoments(layout, genome.genes, X, (1, 6)).whitening(0.1)[0]
    same_node = layout.targets[:, None] == layout.targets
    assert not matrix[~same_node].any()
    assert np.count_nonzero(matrix) > 6


def test_the_sample_of_inputs_is_bounded_and_forgets():
    kept = np.empty((0, 2), np.float32)
    for value in range(20):
        kept = kept_inputs(kept, np.full((1000, 2), value))
    assert len(kept) == 256
    assert np.mean(kept == 19) == 0.5
    assert np.median(kept) >= 18


def test_a_connection_goes_once_another_can_do_its_work_however_strong_it_is():
    x = np.column_stack((X[:, 0], 2 * X[:, 0], X[:, 1]))
    genome = build(3, 1, {(0, 3): 4.0, (1, 3): 3.0, (2, 3): 1.5})
    smaller = Elimination(genome, x).without(1)
    assert enabled(smaller).keys() == {(1, 3), (2, 3)}
    np.testing.assert_allclose(smaller.activate(x), genome.activate(x), atol=0.2)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_remaining_weights_are_those_of_least_squares(count):
    genome = build(3, 1, {(0, 3): 0.5, (1, 3): -2.0, (2, 3): 1.0})
    smaller = Elimination(genome, X).without(count)
    kept = [source for source, _ in enabled(smaller)]
    sources = np.column_stack((X[:, kept], np.ones(len(X))))
    fitted = sources @ np.linalg.lstsq(sources, genome.activate(X))[0]
    assert len(kept) == 3 - count
    np.testing.assert_allclose(smaller.activate(X), fitted, atol=0.1)


def test_a_hidden_node_that_is_all_but_constant_goes_whole():
    genome = build(3, 1, {(2, 3): 1.0, (2, 4): 0.001, (4, 3): 1.0}, [4], activation="gaussian")
    smaller = Elimination(genome, X).without(1)
    assert not hidden(smaller)
    np.testing.assert_allclose(smaller.activate(X), genome.activate(X), atol=0.02)


def test_connections_go_across_blocks_in_order_of_their_worth():
    weights = np.random.default_rng(0).permutation(np.geomspace(0.01, 10, 300))
    genome = build(300, 1, {(source, 300): weight for source, weight in enumerate(weights)})
    smaller = Elimination(genome, np.empty((0, 300))).without(250)
    assert sorted(enabled(smaller).values()) == pytest.approx(np.sort(weights)[250:])
