"""Makes copies of an environment, and brings each episode of one under its seed."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass

import gymnasium as gym

from neatgym.environment import randomness
from neatgym.environment.environment import Environment
from neatgym.environment.randomness import Generator
from neatgym.environment.reachable import Walk
from neatgym.environment.snapshot import snapshot
from neatgym.environment.wrappers import AnyEnv

_SHARED_GROUP = 0
_OWN_GROUP = 1


@dataclass
class EnvCopy:
    env: gym.Env
    generators: list[Generator]  # that this copy alone holds


class Seeder:
    """Built-in environments draw only from their seed, so for them it does nothing but make."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self.active = not environment.is_builtin

    @functools.cached_property
    def shared(self) -> list[Generator]:
        """Generators that outlive a copy: in modules, classes and arguments, or in a ready one."""
        return randomness.generators_among(self._environment.walk_code())

    @contextlib.contextmanager
    def session(self) -> Iterator[None]:
        """All other methods need this block. It leaves the caller's generators as they were."""
        if not self.active:
            yield
            return
        shared = self.shared  # first, or one that is made now would keep neatgym's seed
        with randomness.controlled(), randomness.restoring(shared):
            yield

    def seed_shared(self, seed: int) -> None:
        if self.active:
            randomness.seed_globals(seed)
            randomness.seed_generators(self.shared, seed, _SHARED_GROUP)

    def seed_own(self, copy: EnvCopy, seed: int) -> None:
        randomness.seed_generators(copy.generators, seed, _OWN_GROUP)

    def position(self) -> bytes:
        """Changes whenever a number is drawn from a generator that copies share."""
        return randomness.position(self.shared) if self.active else b""

    def make(self, seed: int) -> EnvCopy:
        self.seed_shared(seed)
        env: AnyEnv = self._environment.factory.make()
        assert isinstance(env, gym.Env)
        return EnvCopy(env, self.own_generators(env))

    def own_generators(self, env: gym.Env) -> list[Generator]:
        if not self.active:
            return []
        shared = {id(generator) for generator in self.shared}
        found = randomness.generators_among(Walk().objects([env]))
        return [generator for generator in found if id(generator) not in shared]

    def copies_differ(self) -> bool:
        """Whether what it draws while it is made still matters after a reset."""
        if not self._environment.draws_when_built:
            return False
        snapshots = []
        for build_seed in range(4):
            copy = self.make(build_seed)
            try:
                self.seed_shared(0)
                self.seed_own(copy, 0)
                with contextlib.suppress(Exception):  # the first episode names the cause
                    copy.env.reset(seed=0)
                snapshots.append(snapshot(copy.env, seed=0))
            finally:
                self._environment.factory.close(copy.env)
            if snapshots[-1] is None or snapshots[-1] != snapshots[0]:
                return True
        return False
