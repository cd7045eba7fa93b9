"""Learns an environment's habits from a few short episodes of random actions."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from neatgym.environment.habits import BATCH, Fingerprint, Habits
from neatgym.errors import RunError
from neatgym.rollout.gymnasium.batch_policies import RandomPolicy
from neatgym.rollout.gymnasium.runner import EnvRunner, Jobs
from neatgym.rollout.gymnasium.trace import Trace, same_episodes

# They have different remainders by 2, 3 and 5, for environments that pick a level by the seed.
SEEDS = [2**29 + offset for offset in (61, 126, 188, 17, 339, 402, 551, 616)]
_MAX_STEPS = 300
COMPARED_SEEDS = SEEDS[:3]
MIN_STEPS = 2
_EPISODE_SECONDS = 0.1  # a slow environment gets shorter trial episodes
_TIMED_STEPS = 100
_SLOW_STEP = 8e-5  # seconds; batching slower steps gains little, and crowds the caches
_MANY_RESETS = 63  # to pass through a list of levels
_FEW_RESETS = 3
_RESETS_SECONDS = 0.15
_SUMS_AN_EPISODE = 16  # in a fingerprint; inputs beyond this many share a sum

# From the seeds, the steps of each episode and the seed of the actions, to the traces.
Tracer = Callable[[Sequence[int], int, int], list[Trace]]


def steps_for(step_seconds: float) -> int:
    """How many steps a trial episode may take."""
    return int(np.clip(_EPISODE_SECONDS / step_seconds, MIN_STEPS, _MAX_STEPS))


def looks_deterministic(trace: Tracer, steps: int) -> bool:
    """Whether the same actions give the same episode under different seeds."""
    is_slow = steps < _TIMED_STEPS
    for seeds, length in ((SEEDS[:2], 1), (COMPARED_SEEDS if is_slow else SEEDS, steps)):
        if len({episode.digest for episode in trace(seeds, length, 0)}) > 1:
            return False
    return True


def probe(runner: EnvRunner) -> Habits:
    """Check the contract, and find how to play so that each episode depends only on its seed."""
    habits = _find_habits(runner)
    return replace(habits, masks=runner.environment.mask_source(runner.has_seen_masks))


def _find_habits(runner: EnvRunner) -> Habits:
    environment = runner.environment
    with runner.seeder.session():
        fresh = environment.keeps_box2d_world or runner.seeder.copies_differ()
    habits = Habits(batch=1, fresh=fresh)
    step_seconds = _time_a_step(runner, habits)
    steps = steps_for(step_seconds)
    if not environment.is_builtin:
        habits = _test_independence(runner, habits, steps)
    if habits.carries_state:
        return habits
    deterministic = looks_deterministic(
        lambda seeds, length, actions: _trace(runner, seeds, length, habits, actions), steps
    )
    may_batch = step_seconds < _SLOW_STEP and not (habits.fresh or environment.factory.is_ready)
    if may_batch and (environment.is_builtin or _copies_are_separate(runner, habits, steps)):
        habits = replace(habits, batch=BATCH)
    return replace(habits, deterministic=deterministic)


def take_fingerprint(runner: EnvRunner, steps: int) -> Fingerprint:
    return summarise(_trace_new_copies(runner, steps), steps)


def _trace(
    runner: EnvRunner,
    seeds: Sequence[int],
    steps: int,
    habits: Habits,
    action_seed: int | None = None,
) -> list[Trace]:
    environment = runner.environment
    policy = RandomPolicy(environment.action_space, action_seed)
    jobs = Jobs(policy, [0] * len(seeds), seeds, min(steps, environment.limit.steps), traced=True)
    return runner.play(jobs, habits).traces


def _trace_new_copies(runner: EnvRunner, steps: int, skipped_resets: int = 0) -> list[Trace]:
    runner.close()  # closing one copy may break the others, as pygame.quit() does
    habits = Habits(batch=1, fresh=True, skipped_resets=skipped_resets)
    return _trace(runner, COMPARED_SEEDS, steps, habits)


def summarise(traces: list[Trace], steps: int) -> Fingerprint:
    values = []
    for trace in traces:
        observations = np.array(trace.observations)
        # Movement from the start, or a large offset would hide it.
        sums = np.append(observations[0], (observations - observations[0]).sum(axis=0))
        shared = np.bincount(np.arange(len(sums)) % _SUMS_AN_EPISODE, sums)
        values += [trace.length, trace.total, *shared]
    return Fingerprint(steps, np.nan_to_num(values).tolist())


def _time_a_step(runner: EnvRunner, habits: Habits) -> float:
    environment = runner.environment
    _trace(runner, SEEDS[:1], 1, habits)  # this makes a copy, and checks it
    policy = RandomPolicy(environment.action_space)
    limit = min(_TIMED_STEPS, environment.limit.steps)
    started = time.perf_counter()
    jobs = Jobs(policy, [0], SEEDS[:1], limit, max_seconds=_EPISODE_SECONDS)
    runner.play(jobs, replace(habits, fresh=False))
    return (time.perf_counter() - started) / policy.decisions


def _test_independence(runner: EnvRunner, habits: Habits, steps: int) -> Habits:
    """Whether episodes repeat at all, and whether a used copy plays them as a new one does."""
    expected = _trace_new_copies(runner, steps)
    if not same_episodes(expected, _trace_new_copies(runner, steps)):
        return replace(habits, repeats=False, carries_state=True)
    habits = replace(habits, fingerprint=summarise(expected, steps))
    if habits.fresh:
        return habits
    resets = _reset_often(runner, habits)
    if same_episodes(expected, _trace(runner, COMPARED_SEEDS, steps, habits)):
        return habits
    if runner.environment.factory.is_ready:
        return replace(habits, repeats=False, carries_state=True, fingerprint=None)
    skipped = _MANY_RESETS if resets == _MANY_RESETS else _FEW_RESETS
    if same_episodes(expected, _trace_new_copies(runner, steps, skipped)):
        skipped = 0
    return replace(habits, fresh=True, skipped_resets=skipped, carries_state=True)


def _reset_often(runner: EnvRunner, habits: Habits) -> int:
    """Play one-step episodes on the copy in hand for a short while, and return their number."""
    policy = RandomPolicy(runner.environment.action_space)
    started = time.perf_counter()
    count = 0
    while count < _MANY_RESETS and time.perf_counter() - started < _RESETS_SECONDS:
        runner.play(Jobs(policy, [0], [count], max_steps=1), habits)
        count += 1
    return count


def _copies_are_separate(runner: EnvRunner, habits: Habits, steps: int) -> bool:
    """Copies that share a class attribute, a window or a port must take turns."""
    expected = _trace(runner, COMPARED_SEEDS, steps, habits)
    try:
        together = _trace(runner, COMPARED_SEEDS, steps, replace(habits, batch=BATCH))
    except (RunError, ValueError):
        return False
    finally:
        runner.close()
    return same_episodes(expected, together)
