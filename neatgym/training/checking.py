"""Runs the checks that come before training, and nothing else."""

import contextlib
from dataclasses import dataclass

from neatgym.config import NameSettings
from neatgym.environment.environment import Environment
from neatgym.environment.factory import Arguments, EnvLike
from neatgym.environment.masks import can_mask
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError, RunError
from neatgym.rollout.engine import RolloutOptions
from neatgym.rollout.engines import Engines, open_engines
from neatgym.training.seeds import TRAINING, EpisodeSeeds
from neatgym.training.start import SAMPLE_EPISODES, require_trainable

_MAX_STEPS = 5000
_EPISODE_SECONDS = 0.5


@dataclass(frozen=True)
class CheckResult:
    """Whether an environment can be trained on.

    Attributes:
        engine: "compiled" or "gymnasium": the one that training would use.
        reason: What is wrong if it is not `ok`, and otherwise why it gets that engine.
        notes: What else a user should know, such as that it has no threshold.
    """

    ok: bool
    engine: str
    reason: str
    notes: tuple[str, ...] = ()


def notes_on(engines: Engines) -> list[str]:
    """What has been found out about an environment that its user may not expect."""
    environment = engines.environment
    habits = engines.real.habits
    name = environment.name
    notes = []
    if engines.limit.cuts:
        notes.append(
            f"{name} has no step limit, so episodes end after {engines.limit.steps:,} steps at "
            "the latest (env.max_steps)."
        )
    if habits.masks:
        notes.append(f"{name} gives action masks in {habits.masks}, so agents need them to play.")
    elif environment.has_mask_method and not can_mask(environment.action_space):
        notes.append(
            f"The action masks of {name} are not used: only Discrete and MultiDiscrete actions "
            "can be masked."
        )
    if habits.deterministic:
        notes.append(f"{name} looks deterministic, so each network plays one episode.")
    if habits.carries_state and habits.repeats:
        notes.append(
            f"{name} carries state from one episode to the next. Each training episode gets a new "
            "copy, and scores come from one copy that plays all episodes in order."
        )
    if engines.why_no_workers:
        notes.append(f"{name} runs in this process and not in workers: {engines.why_no_workers}.")
    return notes


def repeat_warning(engines: Engines) -> str | None:
    if engines.real.habits.repeats:
        return None
    return (
        f"{engines.environment.name} does not repeat under a seed, so neither will this run. It "
        "depends on the clock, on a generator that neatgym cannot reach, or on state that outlives "
        "it. Draw from self.np_random, after super().reset(seed=seed)."
    )


def check(env: EnvLike, env_kwargs: Arguments | None = None) -> CheckResult:
    """Make an environment, and play and check a few episodes of random actions.

    Args:
        env: An id, `module:name`, `file.py`, a function that makes one, or a ready one.
        env_kwargs: Passed to the environment.

    Returns:
        The verdict. An environment that cannot be made or played gives one too, and no exception.
    """
    try:
        environment = Environment.open(env, env_kwargs)
        require_trainable(environment)
        EnvRecord.of(environment).named(environment, NameSettings())
        with contextlib.closing(open_engines(environment, workers=1)) as engines:
            seeds = EpisodeSeeds(0).take(TRAINING, 0, SAMPLE_EPISODES)
            options = RolloutOptions(min(engines.limit.steps, _MAX_STEPS), _EPISODE_SECONDS)
            engines.real.sample_observations(seeds, options)
            notes = [environment.threshold_note, *notes_on(engines), repeat_warning(engines)]
    except (InputError, RunError) as error:
        return CheckResult(ok=False, engine="gymnasium", reason=str(error))
    return CheckResult(True, engines.search.name, engines.reason, tuple(filter(None, notes)))
