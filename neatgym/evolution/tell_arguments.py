"""Checks the arrays that `Population.tell` is given, for a generation of `size` genomes."""

import numpy as np
from numpy.typing import ArrayLike

from neatgym.errors import InputError

_MAX_CREDIT = 1e100


def one_per_genome(name: str, values: ArrayLike, dtype: type, size: int) -> np.ndarray:
    array: np.ndarray = np.asarray(values, dtype)
    if array.shape != (size,):
        raise InputError(
            f"tell() got {name} of shape {array.shape} for {size} genomes; "
            "pass one number each, in ask() order."
        )
    return array


def checked_inputs(inputs: ArrayLike, n_inputs: int, is_recurrent: bool) -> np.ndarray:
    samples = np.asarray(inputs, np.float64)
    if not 2 <= samples.ndim <= 2 + is_recurrent or samples.shape[-1] != n_inputs:
        raise InputError(
            f"tell() got inputs of shape {samples.shape}; it takes (rows, {n_inputs})"
            + (f" or (sequences, steps, {n_inputs})." if is_recurrent else ".")
        )
    return np.array(samples, ndmin=3) if is_recurrent else samples


def checked_behaviours(behaviour: ArrayLike, size: int) -> np.ndarray:
    behaviours = np.asarray(behaviour, np.float64)
    if behaviours.ndim != 2 or len(behaviours) != size or not behaviours.size:
        raise InputError(
            f"tell() got behaviour of shape {behaviours.shape}; it takes ({size}, k), "
            "with a row for each genome in ask() order. A race's stages go in as stage=."
        )
    return behaviours


def checked_credit(credit: ArrayLike, size: int, n_inputs: int) -> np.ndarray:
    credits = np.asarray(credit, np.float64)
    if credits.shape != (size, n_inputs) or not (np.abs(credits) < _MAX_CREDIT).all():
        raise InputError(f"tell() takes credit as finite numbers of shape {(size, n_inputs)}.")
    return credits
