"""Tells whether an environment is the one that a comparison's finished runs played."""

import contextlib
import copy
import json
from pathlib import Path

import numpy as np

from neatgym.baselines.baseline import MODEL
from neatgym.baselines.evaluator import Evaluator
from neatgym.baselines.neat_method import REPLAYED_EPISODES
from neatgym.baselines.sb3_method import load_weights
from neatgym.baselines.spec import TEST_SEED, ComparisonSpec, Run, arguments_text
from neatgym.common.statistics import deviation
from neatgym.environment.habits import Fingerprint
from neatgym.environment.observations import ObservationEncoder
from neatgym.environment.record import EnvRecord
from neatgym.environment.spaces import outline
from neatgym.errors import InputError
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.rollout.engines import Engines
from neatgym.rollout.gymnasium.seeding import Seeder
from neatgym.storage.comparison_file import EnvIdentity, StoredRun
from neatgym.storage.env_format import record_to_data
from neatgym.storage.run_folder import CHAMPION

_TRIAL_STEPS = 50  # of random actions, where the engine's probe has chosen no number
_SAMPLES = 8  # fingerprints of an environment whose episodes never repeat
_CLEAR = 6.0  # standard errors; so many, because a fingerprint makes dozens of comparisons
_REPLAYED_CHAMPIONS = 3


def identify(engines: Engines) -> EnvIdentity:
    """What a run's record keeps of its environment."""
    environment = engines.environment
    record = record_to_data(EnvRecord.of(environment))
    known = engines.real.habits.fingerprint
    fingerprints = [known.values] if known else []
    if not engines.real.habits.repeats:
        fingerprints = _sample_fingerprints(engines, _TRIAL_STEPS)
    return EnvIdentity(
        kwargs=json.loads(json.dumps(record["kwargs"])),
        withheld=record["withheld"],
        spaces=[
            outline(environment.observation_space, bounds=False),
            outline(environment.action_space, bounds=True),
        ],
        max_steps=environment.limit.steps,
        is_builtin=environment.is_builtin,
        fingerprint_steps=known.steps if known else _TRIAL_STEPS,
        fingerprints=fingerprints,
        masks=bool(engines.real.habits.masks),
    )


def _sample_fingerprints(engines: Engines, steps: int) -> list[list[float]]:
    return [engines.real.fingerprint(steps).values for _ in range(_SAMPLES)]


def _within_chance(old: np.ndarray, new: np.ndarray) -> bool:
    """Whether two samples of one number may have one mean."""
    spread = max(deviation(old), deviation(new))
    error = spread * np.sqrt(1 / len(old) + 1 / len(new))
    gap = abs(old.mean() - new.mean())
    return bool(gap <= _CLEAR * error or np.isclose(old.mean(), new.mean()))


class ChangeDetector:
    """Compares the caller's environment with what finished runs have recorded of theirs."""

    def __init__(self, engines: Engines, evaluator: Evaluator, identity: EnvIdentity) -> None:
        self._engines = engines
        self._environment = engines.environment
        self._evaluator = evaluator
        self._identity = identity

    def require_same(self, finished: dict[Path, StoredRun]) -> None:
        """Raises an InputError with the first sign of another environment."""
        checked: list[EnvIdentity] = []
        for path, stored in finished.items():
            self._require_same_name(path, stored)
            if self._identity.masks and not (stored.environment and stored.environment.masks):
                raise InputError(
                    f"{path} was run without the action masks of {self._environment.name}, which "
                    "new runs use. Choose another folder with --out."
                )
            if stored.environment is not None and stored.environment not in checked:
                self._require_same_identity(path, stored.environment)
                checked.append(stored.environment)
        if self._environment.is_builtin and len(checked) > 0:
            return
        # Random actions reach little of an environment, so trained policies count too.
        champions = [path for path in finished if (path.with_suffix("") / CHAMPION).is_file()]
        for path in champions[:_REPLAYED_CHAMPIONS]:
            self._replay_champion(path, finished[path])
        if not (champions or checked):
            for path, stored in finished.items():
                self._replay_model(path, stored)

    def _changed(self, path: Path, evidence: str) -> InputError:
        return InputError(
            f"{path} was run on another environment, or {self._environment.name} has changed "
            f"since: {evidence}. Choose another folder with --out."
        )

    def _require_same_name(self, path: Path, stored: StoredRun) -> None:
        spec = ComparisonSpec.parse(stored.spec, str(path))
        record = EnvRecord.of(self._environment).public()
        names = [record.id] if stored.environment else [record.id, record.maker]
        if spec.env not in names:
            raise self._changed(path, f"its env is {spec.env}")
        if stored.environment is not None:
            return
        try:
            old = dict(json.loads(spec.env_kwargs))
        except (ValueError, TypeError):
            raise InputError(f"{path} is damaged: its env_kwargs cannot be read.") from None
        new = json.loads(arguments_text(record))
        if old.keys() != new.keys() or any(old[name] != new[name] for name in record.kwargs):
            raise self._changed(path, "it had other env_kwargs")

    def _require_same_identity(self, path: Path, old: EnvIdentity) -> None:
        new = self._identity
        for what, same in (
            ("other env_kwargs", (old.kwargs, old.withheld) == (new.kwargs, new.withheld)),
            ("other spaces", old.spaces == new.spaces),
            ("another step limit", old.max_steps == new.max_steps),
            ("action masks", old.masks == new.masks),
            ("other code", old.is_builtin == new.is_builtin),
        ):
            if not same:
                raise self._changed(path, f"it had {what}")
        if old.fingerprints and not self._has_fingerprints(old):
            raise self._changed(path, "the same seeds and actions give other episodes")

    def _has_fingerprints(self, old: EnvIdentity) -> bool:
        steps = old.fingerprint_steps
        if len(old.fingerprints) == 1:
            stored = Fingerprint(steps, old.fingerprints[0])
            return stored.matches(self._engines.real.fingerprint(steps))
        new = _sample_fingerprints(self._engines, steps)
        if len({len(values) for values in (*old.fingerprints, *new)}) > 1:
            return False
        return all(map(_within_chance, np.transpose(old.fingerprints), np.transpose(new)))

    def _replay_champion(self, path: Path, stored: StoredRun) -> None:
        champion = NeatPolicy.load(path.with_suffix(""))
        environment = self._environment
        try:
            champion.preprocessor.require_fit(
                environment.observation_space, environment.action_space, environment.name
            )
        except InputError:
            raise self._changed(path, "it had other spaces") from None
        test = champion.test
        if test is None or not np.isfinite(test.returns).all():
            return
        repeats = self._repeats(stored)
        expected = test.returns[:REPLAYED_EPISODES] if repeats else test.returns
        found = self._evaluator.returns(champion, len(expected), test.seed)
        if not (np.allclose(found, expected) if repeats else _within_chance(expected, found)):
            raise self._other_score(path, found.mean(), expected.mean())

    def _replay_model(self, path: Path, stored: StoredRun) -> None:
        """A record of version 1 has no fingerprint, so its test is played again."""
        run = Run.parse(stored.run, str(path))
        folder = path.with_suffix("")
        if self._environment.is_builtin or not (folder / MODEL).is_file():
            return
        if run.settings.get("normalize"):
            raise InputError(
                f"{path} is of an earlier release, and checking that its environment is this one "
                "would mean loading a pickle. Choose another folder with --out."
            )
        policy = load_weights(run.method, self._environment, run.settings, folder)
        found = self._evaluator.returns(policy, run.test_episodes, TEST_SEED)
        if self._repeats(stored):
            same = bool(np.isclose(found.mean(), run.score))
        else:
            same = _within_chance(np.full(len(found), run.score), found)
        if not same:
            raise self._other_score(path, found.mean(), run.score)

    def _other_score(self, path: Path, found: float, expected: float) -> InputError:
        return self._changed(
            path, f"its policy now scores {found:.6g} where it scored {expected:.6g}"
        )

    def _repeats(self, stored: StoredRun) -> bool:
        """Whether the run's episodes can be played again exactly."""
        habits = self._evaluator.habits
        if stored.environment is not None or self._environment.is_builtin:
            return habits.repeats
        # The releases that wrote version 1 seeded nothing but reset().
        return not habits.carries_state and self._trial_episode(0) == self._trial_episode(1)

    def _trial_episode(self, other_seed: int) -> list[object]:
        """Random actions after reset(seed=0), with all other chance under `other_seed`."""
        environment = self._environment
        encoder = ObservationEncoder(environment.observation_space)
        actions = copy.deepcopy(environment.action_space)
        actions.seed(0)
        seeder = Seeder(environment)
        seen: list[object] = []
        with seeder.session(), contextlib.ExitStack() as closing:
            made = seeder.make(other_seed)
            closing.callback(environment.factory.close, made.env)
            seeder.seed_own(made, other_seed)
            observation, _ = made.env.reset(seed=0)
            for _ in range(_TRIAL_STEPS):
                seen.append(encoder.flatten(observation)[0].tobytes())
                observation, reward, terminated, truncated, _ = made.env.step(actions.sample())
                seen.append(float(reward))
                if terminated or truncated:
                    break
        return seen
