"""Plays episodes on Gymnasium environments in this process, a batch of them in step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neatgym.environment.factory import EnvFactory, added_wrappers, users_traceback
from neatgym.errors import RunError
from neatgym.rollout.gymnasium.batch_policies import Actor

BATCH = 8


@dataclass(frozen=True)
class Habits:
    """How an environment has to be treated."""

    limit: int
    fresh: bool = False  # made anew for each episode
    batch: int = BATCH


class _Slot:
    __slots__ = ("env", "job", "length", "see", "step", "total")
    job: int
    length: int
    total: float
    see: Any
    step: Any

    def __init__(self) -> None:
        self.env: Any = None


class Bench:
    """Keeps its environments from one call to the next."""

    def __init__(self, source: EnvFactory) -> None:
        self.source = source
        self._slots = [_Slot() for _ in range(BATCH)]

    def play(
        self, actor: Actor, members: Sequence[int], seeds: Sequence[int], habits: Habits
    ) -> tuple[np.ndarray, np.ndarray]:
        """The return and length of members[j] on seeds[j], for each j."""
        returns, lengths = np.zeros(len(seeds)), np.zeros(len(seeds), np.int64)
        slots: list[Any] = []
        waiting, limit, slot = iter(range(len(seeds))), habits.limit, self._slots[0]

        def start(index: int) -> None:
            """Give a slot the next job, or retire it."""
            nonlocal slot
            slot, job = slots[index], next(waiting, None)
            if job is None:
                slots[index] = None
                return
            slot.job, slot.total, slot.length = job, 0.0, 0
            if slot.env is None or habits.fresh:
                self._vacate(slot)
                slot.env = self.source.make()
                # This loop keeps the step limit, and that is all the plain wrappers do.
                slot.step = (slot.env if added_wrappers(slot.env) else slot.env.unwrapped).step
            actor.begin(index, members[job], seeds[job])
            slot.see(slot.env.reset(seed=seeds[job])[0])

        for free, see in zip(self._slots, actor.open(min(habits.batch, len(seeds)))):
            free.see = see
            slots.append(free)
        try:
            for index in range(len(slots)):
                start(index)
            while any(slots):
                for slot, action in zip(slots, actor.decide()):
                    if slot is None:
                        continue
                    observation, reward, terminated, truncated, _ = slot.step(action)
                    slot.total += float(reward)
                    slot.length += 1
                    if terminated or truncated or slot.length == limit:
                        returns[slot.job], lengths[slot.job] = slot.total, slot.length
                        start(slots.index(slot))
                    else:
                        slot.see(observation)
        except (Exception, SystemExit) as error:
            if slot is None:
                raise
            raise RunError(
                f"The episode of {self.source.name} with seed {seeds[slot.job]} failed after "
                f"{slot.length} steps:\n{users_traceback(error)}"
            ) from None
        return returns, lengths

    def _vacate(self, slot: _Slot) -> None:
        env, slot.env = slot.env, None
        if env is not None and not self.source.is_live:
            env.close()

    def close(self) -> None:
        for slot in self._slots:
            self._vacate(slot)
