"""Python's own hashes, on which the order of a set depends.

An object that is hashed by its address has the hash 0 here, since it moves about on the heap.
"""

import sys

import numpy as np

from neatgym.compiler.translator import objects
from neatgym.compiler.translator.kinds import Object
from neatgym.compiler.translator.primitives import bits_of, cast, is_constant, linked
from neatgym.compiler.translator.registry import folded, outlined, shim

_MODULUS = sys.hash_info.modulus
_BITS = _MODULUS.bit_length()
# Tuples use the rounds of xxHash.
_PRIME_1 = np.uint64(11400714785074694791)
_PRIME_2 = np.uint64(14029467366897019727)
_PRIME_5 = np.uint64(2870177450012600261)


def _without_addresses(key: Object) -> Object:
    if type(key).__hash__ is tuple.__hash__:
        return tuple(map(_without_addresses, key))
    return 0 if type(key).__hash__ is object.__hash__ and objects.heap_class(key) else key


def python_hash(key: Object) -> int:
    """What `hash` gives in translated code, computed in Python."""
    return hash(key if type(key) in (int, str) else _without_addresses(key))


@folded
def _unsigned_hash(key: Object) -> np.uint64:
    return np.uint64(python_hash(key) % 2**64)


def _signed(size: int, is_negative: bool | np.bool_) -> int:
    return size if not is_negative else -2 if size == 1 else -size


@outlined
def _float_hash(number: float) -> int:
    if not np.isfinite(number):
        return _signed(sys.hash_info.inf, number < 0)
    bits = bits_of(abs(number))
    exponent = bits >> 52
    mantissa = np.uint64(bits & (2**52 - 1) | (exponent > 0) << 52)
    shift = (max(exponent, 1) - 1075) % _BITS
    return _signed(int((mantissa << shift) & _MODULUS | mantissa >> (_BITS - shift)), number < 0)


@shim(hash)
def _hash(key: Object) -> int:
    if isinstance(key, (int, np.integer, np.bool_)):
        size = abs(int(key))
        return _signed(size if size < _MODULUS else size % _MODULUS, key < 0)
    if isinstance(key, (float, np.floating)):
        return _float_hash(float(key))
    if isinstance(key, tuple):
        mixed = _PRIME_5
        for item in key:
            mixed += cast(hash(item), np.uint64) * _PRIME_2
            mixed = (mixed << 31 | mixed >> 33) * _PRIME_1
        return cast(mixed + (np.uint64(len(key)) ^ (_PRIME_5 ^ 3527539)), int)
    if is_constant(key) or isinstance(key, str):
        return cast(linked(_unsigned_hash(key)), int)  # a string's differs in each process
    if type(key).__hash__ is None:
        raise TypeError
    return 0 if type(key).__hash__ is object.__hash__ else key.__hash__()
