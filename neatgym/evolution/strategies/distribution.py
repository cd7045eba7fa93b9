"""A normal distribution over a species' weights and biases, which learns its step size and shape.

This is the matrix adaptation evolution strategy (MA-ES; Beyer and Sendhoff, 2017): CMA-ES without
an eigendecomposition, and here without the rank-one update. Samples come in mirrored pairs. Genes
are split into blocks, and only those of one block can correlate, so the cost grows with the number
of genes and not with its square.
"""

import functools
import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

_MAX_BLOCK = 96
_MAX_ENTRIES = 2_000_000  # of all blocks together; past that, blocks get smaller
_SELECTED = 0.45  # the share of the samples that move the mean
_MEAN_RATE = 1.4  # the two halves of a mirrored pair partly cancel, so a longer move pays
_STEP_SPEED = 0.8
_MAX_VALUE = 1000.0  # of a weight or a bias
_MAX_STEP = 2.5  # on a plateau the step would grow without end
_MIN_STEP = 1e-9
# Runs are short, so the shape is learnt faster than by default. With a speed of 3 and a share of
# 1, the factor degenerates even on a sphere.
_RANK_MU_SPEED = 1.5
_MOST_SHAPE_RATE = 0.9
_NEGATIVE_SHARE = 0.5  # the weight of the worst samples, beside 1 for the best
_FLAT_GROWTH = 1.3  # of the step, after a generation in which all samples tied
_CREDIT_RATE = 0.5
_CREDIT_REACH = 5.0  # standard deviations from 0; further out, samples would stop differing


class Draw(NamedTuple):
    """What a generation's mirrored pairs were made from."""

    noise: np.ndarray  # (n_blocks, pairs, block)
    directions: np.ndarray  # factor @ noise
    offsets: np.ndarray  # (pairs, n_genes): from the mean to the first of each pair


@dataclass(frozen=True)
class Distribution:
    """A sample is mean + step * whitening @ factor @ noise, block by block.

    Attributes:
        mean: (n_genes,). Consecutive genes share a block, and the last block is padded.
        factor: (n_blocks, block, block), which is learnt from ranks.
        path: (n_blocks, block): a moving average of the selected noise.
        whitening: (n_blocks, block, block), which is given.
    """

    mean: np.ndarray
    step: float
    factor: np.ndarray
    path: np.ndarray
    whitening: np.ndarray

    @classmethod
    def around(cls, mean: np.ndarray, deviations: np.ndarray) -> Self:
        """With independent genes."""
        nothing = cls(np.empty(0), 1.0, np.empty((0, 1, 1)), np.empty((0, 1)), np.empty(0))
        return nothing.remapped(np.full(len(mean), -1), mean, deviations)

    @property
    def deviations(self) -> np.ndarray:
        """The standard deviation of each gene, before whitening."""
        return self.step * np.linalg.norm(self.factor, axis=2).ravel()[: len(self.mean)]

    def draw(self, count: int, rng: np.random.Generator) -> Draw:
        """For `count` samples."""
        n_blocks, block = self.path.shape
        noise = rng.standard_normal((n_blocks, (count + 1) // 2, block))
        directions = noise @ self.factor.transpose(0, 2, 1)
        whitened = (directions @ self.whitening.transpose(0, 2, 1)).transpose(1, 0, 2)
        offsets = self.step * whitened.reshape(len(whitened), -1)[:, : len(self.mean)]
        return Draw(noise, directions, offsets)

    def samples(self, draw: Draw, count: int) -> np.ndarray:
        """(count, n_genes). Samples 2k and 2k + 1 lie on opposite sides of the mean."""
        samples = np.empty((2 * len(draw.offsets), len(self.mean)))
        samples[0::2] = self.mean + draw.offsets
        samples[1::2] = self.mean - draw.offsets
        return samples[:count]

    def updated(self, draw: Draw, rank: np.ndarray, decay: np.ndarray | float = 0.0) -> Self:
        """After the samples got these ranks. Higher is better, and equal is a tie.

        The mean also loses the share `decay` of each value.
        """
        weights = np.zeros(2 * len(draw.offsets))
        weights[: len(rank)] = _selection_weights(rank)
        signed = weights[0::2] - weights[1::2]
        length = math.sqrt(signed @ signed)
        if length < 1e-9:  # each sample tied with its mirror image
            return replace(self, step=min(self.step * _FLAT_GROWTH, _MAX_STEP))
        rates = _rates(len(self.mean), self.path.shape[1], len(rank))
        blocks, directions, offsets = draw
        mean = (1 - decay) * self.mean + _MEAN_RATE * (signed @ offsets)

        # Dividing by `length` keeps the path standard normal if the ranks are mere chance.
        gain = math.sqrt(rates.path * (2 - rates.path)) / length
        path = (1 - rates.path) * self.path + gain * (signed @ blocks)
        # The worst samples narrow the distribution in their directions, as in active CMA-ES.
        weights[: len(rank)] -= _NEGATIVE_SHARE * _selection_weights(-rank)
        unsigned = (weights[0::2] + weights[1::2])[:, None]
        factor = directions.transpose(0, 2, 1) @ (rates.shape / 2 * unsigned * blocks)
        factor += (1 - (1 - _NEGATIVE_SHARE) * rates.shape / 2) * self.factor

        excess = math.sqrt(np.vdot(path, path) / (path.size - 0.5)) - 1
        step = self.step * math.exp(min(rates.step * excess, 0.5))
        # The factor's own size moves into the step, so that the step's limits mean something.
        size = math.sqrt(np.vdot(factor, factor) / path.size)
        step = min(max(step * size, _MIN_STEP), _MAX_STEP)
        mean = mean.clip(-_MAX_VALUE, _MAX_VALUE)
        return type(self)(mean, step, factor / size, path, self.whitening)

    def credited(self, draw: Draw, credit: np.ndarray) -> Self:
        """With each gene moved towards the samples that `credit` (count, n_genes) praises for it.

        The step and the shape stay. A gene that earned no credit does not move, where `updated`
        would move it at random with all the others.
        """
        offsets = self.samples(draw, len(credit)) - self.mean
        move = (credit * offsets).sum(axis=0) / np.linalg.norm(credit, axis=0).clip(1)
        reach = np.maximum(_CREDIT_REACH * self.deviations, np.abs(self.mean))
        return replace(self, mean=(self.mean + _CREDIT_RATE * move).clip(-reach, reach))

    def remapped(self, old_places: np.ndarray, mean: np.ndarray, deviations: np.ndarray) -> Self:
        """For other genes. Those with an old place, and not -1, keep their correlations."""
        n_genes = len(mean)
        n_blocks, block = block_shape(n_genes)
        padding = n_blocks * block - n_genes
        places = np.pad(old_places, (0, padding), constant_values=-1).reshape(n_blocks, block)
        step = math.sqrt(np.mean(deviations**2))
        scales = np.pad(deviations / step, (0, padding), constant_values=1).reshape(n_blocks, block)

        correlation = identities(n_blocks, block)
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
        path = np.zeros((n_blocks, block))
        return type(self)(mean, step, factor, path, identities(n_blocks, block))


def block_shape(n_genes: int) -> tuple[int, int]:
    """The number of blocks, and the genes in each."""
    n_blocks = math.ceil(n_genes / min(_MAX_BLOCK, max(_MAX_ENTRIES // n_genes, 1)))
    return n_blocks, math.ceil(n_genes / n_blocks)


def identities(n_blocks: int, block: int) -> np.ndarray:
    return np.tile(np.eye(block), (n_blocks, 1, 1))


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
    shape: float


@functools.lru_cache(maxsize=256)
def _rates(n_genes: int, block: int, count: int) -> _Rates:
    """After the defaults of CMA-ES (Hansen, 2016), with a matrix of n_genes * block entries."""
    mu = 1 / float((_weights_by_place(count) ** 2).sum())
    path = min((mu + 2) / (n_genes + mu + 5), 0.9)
    damping = 1 + path + 2 * max(0.0, math.sqrt((mu - 1) / (n_genes + 1)) - 1)
    entries = (n_genes + 2) * (block + 2)
    shape = min(_RANK_MU_SPEED * 2 * (mu - 1.75 + 1 / mu) / (entries + mu), _MOST_SHAPE_RATE)
    return _Rates(path, _STEP_SPEED * path / damping, shape)
