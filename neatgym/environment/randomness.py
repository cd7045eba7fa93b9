"""Brings the random numbers that an environment draws outside its seed under that seed.

They come from the global generators of `random` and NumPy, from generators that the environment
holds, and from the operating system, when it makes a generator without a seed.
"""

import contextlib
import hashlib
import pickle
import random
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np
from numpy.random import bit_generator

from neatgym.common.introspection import package_of

Generator = np.random.BitGenerator | np.random.RandomState | random.Random
State: TypeAlias = Any  # whatever the generator's own getter returns
_GLOBAL_GENERATORS: tuple[Generator, ...] = (
    np.random.mtrand._rand,
    random.random.__self__,  # type: ignore[attr-defined]
)


def _hash(*numbers: int) -> int:
    """128 well-mixed bits."""
    return int.from_bytes(hashlib.blake2b(repr(numbers).encode(), digest_size=16).digest())


def generators_among(objects: Iterable[object]) -> list[Generator]:
    """Each generator once, but for the global ones."""
    found: dict[int, Generator] = {}
    for value in objects:
        if isinstance(value, gym.Env | gym.Space) and not isinstance(value, gym.Wrapper):
            value = value.np_random  # which is only made when it is first used
        if isinstance(value, np.random.Generator):
            value = value.bit_generator
        if isinstance(value, Generator) and not isinstance(value, random.SystemRandom):
            found[id(value)] = value
    for generator in _GLOBAL_GENERATORS:
        found.pop(id(generator), None)
    return list(found.values())


def get_state(generator: Generator) -> State:
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    if isinstance(generator, random.Random):
        return generator.getstate()
    return generator.state


def _set_state(generator: Generator, state: State) -> None:
    if isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    elif isinstance(generator, random.Random):
        generator.setstate(state)
    else:
        generator.state = state


def seed_generators(generators: Sequence[Generator], seed: int, group: int = 0) -> None:
    """Give each generator its own stream, in place. Two lists need two `group` numbers."""
    for index, generator in enumerate(generators):
        bits = _hash(seed, group, index)
        if type(generator) is np.random.PCG64:  # three times as fast as the general way
            generator.state = {
                "bit_generator": "PCG64",
                "state": {"state": bits, "inc": (bits >> 1) | 1},
                "has_uint32": 0,
                "uinteger": 0,
            }
        elif isinstance(generator, np.random.BitGenerator):
            generator.state = type(generator)(bits).state
        else:
            generator.seed(bits % 2**32)


class _Entropy:
    """Takes the place of the operating system's entropy for the thread that plays episodes."""

    def __init__(self) -> None:
        self.lock = threading.RLock()  # the global generators serve one thread at a time
        self.owner: int | None = None
        self.seed = 0
        self.draws = 0

    def _draw(self) -> int:
        self.draws += 1
        return _hash(self.seed, self.draws)

    def _applies(self) -> bool:
        """Not to the standard library's names for temporary files, nor to copying a generator."""
        frame = sys._getframe(2)
        while frame.f_back is not None and frame.f_globals.get("__name__") == "random":
            frame = frame.f_back
        caller = frame.f_globals.get("__name__")
        exempt = package_of(caller) in sys.stdlib_module_names or caller == "numpy.random._pickle"
        return threading.get_ident() == self.owner and not exempt

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        system_bits = bit_generator.randbits  # type: ignore[attr-defined]
        seed_method = random.Random.seed
        seed_function = random.seed

        def bits(count: int) -> int:
            return self._draw() % 2**count if self._applies() else system_bits(count)

        def seed(generator: random.Random, a: State = None, version: int = 2) -> None:
            seed_method(generator, self._draw() if a is None and self._applies() else a, version)

        self.owner = threading.get_ident()
        bit_generator.randbits = bits  # type: ignore[attr-defined]
        random.Random.seed = seed  # type: ignore[method-assign, assignment]
        random.seed = seed.__get__(_GLOBAL_GENERATORS[1])
        try:
            yield
        finally:
            self.owner = None
            bit_generator.randbits = system_bits  # type: ignore[attr-defined]
            random.Random.seed = seed_method  # type: ignore[method-assign]
            random.seed = seed_function


_ENTROPY = _Entropy()


@contextlib.contextmanager
def restoring(generators: Sequence[Generator]) -> Iterator[None]:
    """Leave these generators as they were before the block."""
    states = [get_state(generator) for generator in generators]
    try:
        yield
    finally:
        for generator, state in zip(generators, states):
            _set_state(generator, state)


@contextlib.contextmanager
def controlled() -> Iterator[None]:
    """Inside the block, `seed_globals` decides all that is global. Afterwards it is as before."""
    with _ENTROPY.lock, restoring(_GLOBAL_GENERATORS):
        if _ENTROPY.owner is None:
            with _ENTROPY.installed():
                yield
            return
        outer = _ENTROPY.seed, _ENTROPY.draws
        try:
            yield
        finally:
            _ENTROPY.seed, _ENTROPY.draws = outer


def seed_globals(seed: int) -> None:
    """Seed `random`, `numpy.random`, and generators that are made from now on without a seed."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    _ENTROPY.seed = seed
    _ENTROPY.draws = 0


def position(generators: Sequence[Generator] = ()) -> bytes:
    """Changes whenever a number is drawn from anything global, or from one of `generators`."""
    states = [get_state(generator) for generator in (*_GLOBAL_GENERATORS, *generators)]
    return pickle.dumps((_ENTROPY.draws, states))


def states_unless_unused(generators: Sequence[Generator], seed: int) -> bytes:
    """The state of each generator, global ones too, that is not just as `seed` would make it.

    If this is the same after episodes with different seeds, they drew nothing by chance.
    """
    unused = [np.random.PCG64(seed), np.random.RandomState(seed % 2**32), random.Random(seed)]
    unused_states = {repr(_plain(get_state(generator))) for generator in unused}  # type: ignore[arg-type]
    states = [
        repr(_plain(get_state(generator))) for generator in (*_GLOBAL_GENERATORS, *generators)
    ]
    return repr(["" if state in unused_states else state for state in states]).encode()


def _plain(state: State) -> State:
    if isinstance(state, dict):
        return {key: _plain(value) for key, value in state.items()}
    return state.tolist() if isinstance(state, np.ndarray) else state
