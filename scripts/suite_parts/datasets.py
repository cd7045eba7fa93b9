"""The tasks that are scored on data. Outputs are arrays (networks, samples, outputs)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from studies.tasks import retina, xor

TRAINING_SAMPLES = 64
TEST_SAMPLES = 512
SAMPLES_SEED = 0
Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of outputs and targets; more is better


class Samples(NamedTuple):
    inputs: np.ndarray
    targets: np.ndarray


class Dataset(NamedTuple):
    """A method sees the `fitness` on `training`, and is judged by the `score` on `test`."""

    training: Samples
    fitness: Measure
    test: Samples
    score: Measure


def _xor_fitness(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """That of the NEAT paper."""
    errors = np.abs(outputs - targets).sum(axis=(1, 2))
    return (len(targets) - errors).clip(0) ** 2


def _share_of_right_bits(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return ((outputs > xor.THRESHOLD) == targets).mean(axis=(1, 2))


def _share_of_right_signs(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return (outputs * targets > 0).mean(axis=(1, 2))


def _explained_variance(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return 1 - ((outputs - targets) ** 2).mean(axis=(1, 2)) / targets.var()


def _regression(function: Callable[..., np.ndarray], n_inputs: int) -> Dataset:
    """Inputs are uniform within ±1, and the test has samples of its own."""
    rng = np.random.default_rng(SAMPLES_SEED)

    def draw(count: int) -> Samples:
        inputs = rng.uniform(-1, 1, (count, n_inputs))
        return Samples(inputs.astype(np.float32), function(*inputs.T)[:, None])

    training = draw(TRAINING_SAMPLES)
    return Dataset(training, _explained_variance, draw(TEST_SAMPLES), _explained_variance)


_XOR_SAMPLES = Samples(xor.INPUTS, xor.TARGETS[:, None])
_RETINA_SAMPLES = Samples(retina.INPUTS, retina.TARGETS.astype(float))

XOR = Dataset(_XOR_SAMPLES, _xor_fitness, _XOR_SAMPLES, _share_of_right_bits)
RETINA = Dataset(_RETINA_SAMPLES, _explained_variance, _RETINA_SAMPLES, _share_of_right_signs)
SINE = _regression(lambda x: np.sin(np.pi * x), n_inputs=1)
SADDLE = _regression(lambda x, y, z: x * y + z / 2, n_inputs=3)
