"""A normal distribution over a species' weights and biases, which learns its step size and shape.

This is the matrix adaptation evolution strategy (MA-ES; Beyer and Sendhoff, 2017): CMA-ES without
an eigendecomposition. Samples come in mirrored pairs. Genes are split into blocks, and only those
of one block can correlate, so the cost grows with the number of genes and not with its square.
"""

import functools
import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

_MAX_BLOCK = 96
_MAX_ENTRIES = 2_000_000  # of all blocks together; past that, blocks get smaller
_SELECTED = 0.5  # the share of the samples that move the mean
_MAX_VALUE = 1000.0  # of a weight or a bias
_MAX_STEP = 2.0  # on a plateau the step would grow without end
_MIN_STEP = 1e-9
# Runs are short, so the shape is learnt faster than by default. With a speed of 3 and a share of
# 1, the factor degenerates even on a sphere.
_RANK_MU_SPEED = 2.0
_NEGATIVE_SHARE = 0.5  # the weight of the worst samples, beside 1 for the best
_FLAT_GROWTH = 1.3  # of the step, after a generation in which all samples tied


@dataclass(frozen=True)
class Distribution:
    """A sample is mean + step * factor @ noise, block by block.

    Attributes:
        mean: (n_genes,). Consecutive genes share a block, and the last block is padded.
        factor: (n_blocks, block, block).
        path: (n_blocks, block): a moving average of the selected noise.
    """

    mean: np.ndarray
    step: float
    factor: np.ndarray
    path: np.ndarray

    @classmethod
    def around(cls, mean: np.ndarray, deviations: np.ndarray) -> Self:
        """With independent genes."""
        nothing = cls(np.empty(0), 1.0, np.empty((0, 1, 1)), np.empty((0, 1)))
        return nothing.remapped(np.full(len(mean), -1), mean, deviations)

    @property
    def deviations(self) -> np.ndarray:
        """The standard deviation of each gene."""
        return self.step * np.linalg.norm(self.factor, axis=2).ravel()[: len(self.mean)]

    def draw_noise(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(pairs, n_blocks * block), for `count` samples."""
        return rng.standard_normal(((count + 1) // 2, self.path.size))

    def _directions(self, noise: np.ndarray) -> np.ndarray:
        """(n_blocks, pairs, block)."""
        return self._by_block(noise) @ self.factor.transpose(0, 2, 1)

    def _by_block(self, noise: np.ndarray) -> np.ndarray:
        return noise.reshape(len(noise), *self.path.shape).transpose(1, 0, 2)

    def samples(self, noise: np.ndarray, count: int) -> np.ndarray:
        """(count, n_genes). Samples 2k and 2k + 1 lie on opposite sides of the mean."""
        directions = self._directions(noise).transpose(1, 0, 2).reshape(len(noise), -1)
        offsets = self.step * directions[:, : len(self.mean)]
        samples = np.empty((2 * len(noise), len(self.mean)))
        samples[0::2] = self.mean + offsets
        samples[1::2] = self.mean - offsets
        return samples[:count]

    def updated(self, noise: np.ndarray, rank: np.ndarray, shrink: float = 0.0) -> Self:
        """After the samples of `noise` got these ranks. Higher is better, and equal is a tie.

        The mean moves towards 0 by `shrink` times what random ranks would move it.
        """
        weights = np.zeros(2 * len(noise))
        weights[: len(rank)] = _selection_weights(rank)
        signed = weights[0::2] - weights[1::2]
        length = math.sqrt(signed @ signed)
        if length < 1e-9:  # each sample tied with its mirror image
            return replace(self, step=min(self.step * _FLAT_GROWTH, _MAX_STEP))
        rates = _rates(len(self.mean), self.path.shape[1], len(rank))
        blocks = self._by_block(noise)
        directions = self._directions(noise)
        mean = self.mean + self.step * (signed @ directions).ravel()[: len(self.mean)]

        if shrink:
            pull = shrink * length * self.deviations
            mean -= np.clip(mean, -pull, pull)

        # Dividing by `length` keeps the path standard normal if the ranks are mere chance.
        gain = math.sqrt(rates.path * (2 - rates.path)) / length
        path = (1 - rates.path) * self.path + gain * (signed @ blocks)
        # The worst samples narrow the distribution in their directions, as in active CMA-ES.
        weights[: len(rank)] -= _NEGATIVE_SHARE * _selection_weights(-rank)
        unsigned = (weights[0::2] + weights[1::2])[:, None]
        factor = (1 - (rates.rank_one + (1 - _NEGATIVE_SHARE) * rates.rank_mu) / 2) * self.factor
        factor += rates.rank_one / 2 * (self.factor @ path[:, :, None]) * path[:, None, :]
        factor += rates.rank_mu / 2 * (directions.transpose(0, 2, 1) @ (unsigned * blocks))

        excess = math.sqrt(np.vdot(path, path) / (path.size - 0.5)) - 1
        step = self.step * math.exp(min(rates.step * excess, 0.5))
        # The factor's own size moves into the step, so that the step's limits mean something.
        size = math.sqrt(np.vdot(factor, factor) / path.size)
        step = min(max(step * size, _MIN_STEP), _MAX_STEP)
        return type(self)(np.clip(mean, -_MAX_VALUE, _MAX_VALUE), step, factor / size, path)

    def remapped(self, old_places: np.ndarray, mean: np.ndarray, deviations: np.ndarray) -> Self:
        """For other genes. Those with an old place, and not -1, keep their correlations."""
        n_genes = len(mean)
        n_blocks = math.ceil(n_genes / min(_MAX_BLOCK, max(_MAX_ENTRIES // n_genes, 1)))
        block = math.ceil(n_genes / n_blocks)
        padding = n_blocks * block - n_genes
        places = np.pad(old_places, (0, padding), constant_values=-1).reshape(n_blocks, block)
        step = math.sqrt(np.mean(deviations**2))
        scales = np.pad(deviations / step, (0, padding), constant_values=1).reshape(n_blocks, block)

        correlation = np.tile(np.eye(block), (n_blocks, 1, 1))
        if len(self.mean):
            rows = self.factor / np.linalg.norm(self.factor, axis=2, keepdims=True)
            old_correlation = rows @ rows.transpose(0, 2, 1)
            old_block, within = np.divmod(np.maximum(places, 0), self.path.shape[1])
            is_old = places >= 0
            together = old_block[:, :, None] == old_block[:, None, :]
            together &= is_old[:, :, None] & is_old[:, None, :]
            kept = old_correlation[old_block[:, :, None], within[:, :, None], within[:, None, :]]
            correlation = np.where(together, kept, correlation) + 1e-9 * np.eye(block)
        factor = scales[:, :, None] * np.linalg.cholesky(correlation)
        return type(self)(mean, step, factor, np.zeros((n_blocks, block)))


@functools.lru_cache(maxsize=64)
def _weights_by_place(count: int) -> np.ndarray:
    """From the best sample to the worst. The best get CMA-ES's logarithmic weights."""
    weights = np.maximum(math.log(_SELECTED * count + 0.5) - np.log(np.arange(1, count + 1)), 0)
    weights[0] += not weights.any()
    return weights / weights.sum()


def _selection_weights(rank: np.ndarray) -> np.ndarray:
    """Tied samples share the weights of their places."""
    order = np.argsort(-rank)
    ordered = rank[order]
    group = np.cumsum(np.append(0, ordered[1:] != ordered[:-1]))
    shared = np.bincount(group, _weights_by_place(len(rank))) / np.bincount(group)
    weights = np.empty(len(rank))
    weights[order] = shared[group]
    return weights


class _Rates(NamedTuple):
    path: float
    step: float
    rank_one: float
    rank_mu: float


@functools.lru_cache(maxsize=256)
def _rates(n_genes: int, block: int, count: int) -> _Rates:
    """The defaults of CMA-ES (Hansen, 2016), with a matrix of n_genes * block entries."""
    mu = 1 / float((_weights_by_place(count) ** 2).sum())
    path = min((mu + 2) / (n_genes + mu + 5), 0.9)
    damping = 1 + path + 2 * max(0.0, math.sqrt((mu - 1) / (n_genes + 1)) - 1)
    entries = (n_genes + 2) * (block + 2)
    rank_one = min(2 / (entries + mu), 0.3)
    rank_mu = min(1 - rank_one, _RANK_MU_SPEED * 2 * (mu - 1.75 + 1 / mu) / (entries + mu))
    return _Rates(path, path / damping, rank_one, rank_mu)
