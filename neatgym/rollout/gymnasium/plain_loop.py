"""Scores a policy as a user's own loop would: one environment, and one episode after another.

Only the global generators are seeded for each episode. An environment's own go on where they
were, and so does whatever else it carries from one episode to the next.
"""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from neatgym.environment import randomness
from neatgym.environment.environment import Environment
from neatgym.environment.habits import Habits
from neatgym.environment.snapshot import snapshot
from neatgym.environment.step_limit import ENDLESS_SECONDS, ENDLESS_STEPS
from neatgym.rollout.engine import Episodes, RolloutOptions
from neatgym.rollout.gymnasium.batch_policies import BatchPolicy, NetworkPolicy
from neatgym.rollout.gymnasium.runner import EnvRunner, Jobs, Played
from neatgym.rollout.gymnasium.seeding import EnvCopy
from neatgym.rollout.gymnasium.trace import Watcher

# Episodes that show every sign of being one and the same are still played this often, and for this
# long, since an environment can also make chance out of its seed in ways that leave no sign.
_MIN_REPEATS = 3
_MIN_SECONDS = 0.2
_NO_COINCIDENCE = 20  # identical episodes that drew random numbers, to no effect


class PlainLoop(EnvRunner):
    """`limit` is no longer provisional once an episode has proved endless."""

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        self.limit = environment.limit
        self._habits = Habits(batch=1)

    def _seed_episode(self, copy: EnvCopy, seed: int, alone: bool) -> None:
        if self.seeder.active:
            randomness.seed_globals(seed)
        if self._habits.fresh:  # or a generator with a fixed seed would repeat one episode
            self.seeder.seed_own(copy, seed)

    def _warm_up(self, copy: EnvCopy, seed: int, habits: Habits) -> None:
        pass

    def score(
        self,
        policy: BatchPolicy,
        seeds: np.ndarray,
        options: RolloutOptions,
        hand_over: Callable[[float], bool] = lambda seconds_left: False,
    ) -> Episodes:
        """Play the seeds in order, until the deadline, or until `hand_over` returns True.

        `hand_over` gets the seconds that the rest would take. It is asked only once episodes have
        proved to differ. If all are one and the same, the result has a single column.
        """
        with self.opened():
            return self._play_in_order(policy, seeds.tolist(), options, hand_over)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """The episodes that are played inside the block are one loop."""
        environment = self.environment
        try:
            with self.seeder.session():
                fresh = environment.keeps_box2d_world or self.seeder.copies_differ()
                self._habits = Habits(batch=1, fresh=fresh and not environment.factory.is_ready)
                yield
        finally:
            self.close()

    def _play_in_order(
        self,
        policy: BatchPolicy,
        seeds: list[int],
        options: RolloutOptions,
        hand_over: Callable[[float], bool],
    ) -> Episodes:
        episodes = Episodes.empty(1, len(seeds))
        started = time.perf_counter()
        digests: set[bytes] = set()
        generator_states: set[bytes] = set()
        snapshots: set[bytes] = set()
        for done, seed in enumerate(seeds, start=1):
            if options.seconds_left() <= 0:
                break
            played = self.play_episode(policy, seed, traced=len(digests) <= 1)
            episodes.returns[0, done - 1] = played.returns[0]
            episodes.lengths[0, done - 1] = played.lengths[0]
            options.on_progress(done, len(seeds))
            seconds = time.perf_counter() - started
            digests.update(trace.digest for trace in played.traces)
            if len(digests) > 1:
                if hand_over(seconds / done * (len(seeds) - done)):
                    break
                continue
            enough = done >= _MIN_REPEATS and seconds >= _MIN_SECONDS
            if done <= _MIN_REPEATS or (enough and len(generator_states) == len(snapshots) == 1):
                generator_states.add(self._generator_states(seed))
                snapshots.add(self._snapshot(seed))
            drew_nothing = len(generator_states) == 1
            # Another library's policy may have chance or state of its own.
            proven = drew_nothing and len(snapshots) == 1 and isinstance(policy, NetworkPolicy)
            is_last = done == len(seeds)
            if (proven and enough) or (is_last and (drew_nothing or done >= _NO_COINCIDENCE)):
                return episodes.first_column()
        return episodes

    def play_episode(
        self, policy: BatchPolicy, seed: int, traced: bool = False, watch: Watcher | None = None
    ) -> Played:
        jobs = Jobs(
            policy, [0], [seed], self.limit.steps, traced=traced or watch is not None, watch=watch
        )
        if self.limit.provisional:
            whole = jobs._replace(max_steps=ENDLESS_STEPS, max_seconds=ENDLESS_SECONDS)
            played = self._play(whole, self._habits, batch=1)
            if played.lengths[0] < ENDLESS_STEPS:
                return played
            self.limit = replace(self.limit, provisional=False)
        return self._play(jobs, self._habits, batch=1)

    def _generator_states(self, seed: int) -> bytes:
        """Equal after two episodes only if they drew nothing by chance."""
        copy = self._slots[0].copy
        assert copy is not None
        generators = [*self.seeder.shared, *self.seeder.own_generators(copy.env)]
        return randomness.states_unless_unused(generators, seed)

    def _snapshot(self, seed: int) -> bytes:
        """Equal after two episodes only if they are known to have left the same behind."""
        copy = self._slots[0].copy
        assert copy is not None
        return snapshot(copy.env, seed) or str(seed).encode()
