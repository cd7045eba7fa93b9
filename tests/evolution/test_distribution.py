"""The distribution of the adaptive strategy, on functions whose optimum is known."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import rankdata

from neatgym.evolution.strategies.distribution import Distribution

SAMPLES = 20


def start(n_genes, deviation=0.3):
    return Distribution.around(np.zeros(n_genes), np.full(n_genes, deviation))


def updated(distribution, loss, rng, count=SAMPLES):
    draw = distribution.draw(count, rng)
    return distribution.updated(draw, rankdata(-loss(distribution.samples(draw, count))))


def minimised(distribution, loss, goal, generations, seed, count=SAMPLES):
    rng = np.random.default_rng(seed)
    for _ in range(generations):
        distribution = updated(distribution, loss, rng, count)
        if loss(distribution.mean[None])[0] < goal:
            return distribution
    pytest.fail(f"the loss is still {loss(distribution.mean[None])[0]}")


def many_samples(distribution):
    draw = distribution.draw(60_000, np.random.default_rng(0))
    return distribution.samples(draw, 60_000)


def correlated(n_genes):
    distribution = start(n_genes)
    factor = np.random.default_rng(0).normal(size=distribution.factor.shape)
    return replace(distribution, factor=factor + factor[:, :1])


def test_samples_are_mirrored_and_have_the_given_mean_and_deviations():
    mean = np.array([1.0, -2.0, 0.0])
    deviations = np.array([0.1, 0.5, 0.02])
    distribution = Distribution.around(mean, deviations)
    samples = many_samples(distribution)
    np.testing.assert_allclose(samples[0::2] - mean, mean - samples[1::2], atol=1e-12)
    np.testing.assert_allclose(samples.std(axis=0), deviations, rtol=0.03)
    np.testing.assert_allclose(np.corrcoef(samples.T), np.eye(3), atol=0.03)
    np.testing.assert_allclose(distribution.deviations, deviations)


@pytest.mark.parametrize(("n_genes", "count"), [(1, 8), (10, 7), (10, 20), (101, 20)])
@pytest.mark.parametrize("seed", range(2))
def test_it_finds_the_centre_of_a_sphere(n_genes, count, seed):
    centre = np.linspace(-2, 2, n_genes)

    def sphere(x):
        return ((x - centre) ** 2).sum(axis=1)

    found = minimised(start(n_genes), sphere, 1e-10, 400 + 30 * n_genes, seed, count)
    np.testing.assert_allclose(found.mean, centre, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_it_learns_the_shape_of_a_rotated_ellipsoid(seed):
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(8, 8)))[0]
    axes = rotation * np.logspace(0, 3, 8)

    def ellipsoid(x):
        return (((x - 0.5) @ axes) ** 2).sum(axis=1)

    found = minimised(start(8), ellipsoid, 1e-10, 1000, seed)
    # The Hessian's condition number is a million. The best covariance is its inverse.
    assert np.linalg.cond(np.cov((many_samples(found) @ axes).T)) < 100


def test_whitening_shapes_the_samples():
    matrix = np.array([[1.0, 0.0], [-2.0, 0.5]])
    samples = many_samples(replace(start(2, 1.0), whitening=matrix[None]))
    np.testing.assert_allclose(np.cov(samples.T), matrix @ matrix.T, atol=0.1)


def test_a_step_that_is_far_too_small_grows_on_a_slope():
    minimised(start(10, 1e-6), lambda x: x[:, 0], -1, 300, seed=0)


@pytest.mark.parametrize("n_genes", [10, 100])
def test_random_ranks_do_not_make_the_step_drift(n_genes):
    rng = np.random.default_rng(0)
    changes = []
    for _ in range(40):
        distribution = start(n_genes, 1e-3)
        for _ in range(50):
            distribution = updated(distribution, lambda x: rng.random(len(x)), rng)
        changes.append(np.log(distribution.step / 1e-3))
    assert abs(np.mean(changes)) < 0.5  # 1% a generation


def test_ties_keep_the_mean_and_widen_the_search_within_a_limit():
    rng = np.random.default_rng(0)
    distribution = start(5, 1e-3)
    for _ in range(1000):
        distribution = updated(distribution, lambda x: np.zeros(len(x)), rng)
    assert not distribution.mean.any()
    assert 1e-2 < distribution.step < 1000


def test_remapping_keeps_correlations_and_takes_the_given_deviations():
    old = correlated(6)
    places = np.array([4, -1, 0, 2, -1, 5])
    is_old = places >= 0
    deviations = np.where(is_old, old.deviations[places], 0.05)
    samples = many_samples(old.remapped(places, np.arange(6.0), deviations))
    old_samples = many_samples(old)[:, places[is_old]]
    expected = np.eye(6)
    expected[np.ix_(is_old, is_old)] = np.corrcoef(old_samples.T)
    assert np.abs(expected - np.eye(6)).max() > 0.5
    np.testing.assert_allclose(np.corrcoef(samples.T), expected, atol=0.04)
    np.testing.assert_allclose(samples.mean(axis=0), np.arange(6), atol=1e-9)
    np.testing.assert_allclose(samples[:, is_old].std(axis=0), old_samples.std(axis=0), rtol=0.03)
    np.testing.assert_allclose(samples[:, ~is_old].std(axis=0), 0.05, rtol=0.03)


def exact_correlations(distribution):
    n_genes = len(distribution.mean)
    factor = block_diag(*distribution.factor)[:n_genes]
    rows = factor / np.linalg.norm(factor, axis=1, keepdims=True)
    return rows @ rows.T


def test_remapping_across_blocks_keeps_a_correlation_or_drops_it_but_invents_none():
    old = correlated(401)
    places = np.append(np.full(30, -1), np.arange(401))
    deviations = np.linspace(0.1, 1, 431)
    new = old.remapped(places, np.zeros(431), deviations)
    before = exact_correlations(old)
    after = exact_correlations(new)
    is_kept = np.abs(after[30:, 30:]) > 1e-6
    np.testing.assert_allclose(after[30:, 30:][is_kept], before[is_kept], atol=1e-6)
    np.testing.assert_allclose(after[:30], np.eye(431)[:30], atol=1e-6)
    np.testing.assert_allclose(new.deviations, deviations)
    assert is_kept.sum() > 0.3 * (np.abs(before) > 1e-6).sum()


def test_memory_grows_with_the_number_of_genes_and_not_with_its_square():
    def peak_bytes(n_genes):
        tracemalloc.start()
        try:
            distribution = updated(start(n_genes), lambda x: x[:, 0], np.random.default_rng(0))
            distribution.remapped(np.arange(n_genes), distribution.mean, distribution.deviations)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_bytes(8000) < 5 * peak_bytes(2000)
