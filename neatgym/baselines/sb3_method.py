"""A Stable-Baselines3 algorithm as one method of a comparison."""

import json
import warnings
from collections.abc import Mapping
from pathlib import Path

from neatgym.baselines.baseline import MODEL, Baseline
from neatgym.baselines.generators import keeping_globals
from neatgym.baselines.method import Trained, origin_text
from neatgym.baselines.monitor import Monitor
from neatgym.baselines.sb3_build import open_model
from neatgym.baselines.sb3_settings import (
    MASKABLE,
    RECURRENT,
    overridden,
    settings_for,
    variant_for,
    zoo_settings,
)
from neatgym.baselines.sb3_training import Sb3Training
from neatgym.environment.environment import Environment
from neatgym.errors import InputError
from neatgym.storage.formats import Document

_SMALL_POLICY = 20_000  # parameters; below this, torch is slower on several threads than on one


class Sb3Method:
    """A `Method` for one of `sb3_settings.ALGORITHMS`.

    `masks` and `memory` say what help NEAT gets. `origin` says whether this method gets it too.
    """

    def __init__(
        self,
        environment: Environment,
        name: str,
        overrides: Mapping[str, object],
        masks: bool = False,
        memory: bool = False,
    ) -> None:
        self.name = name
        self._environment = environment
        self._overrides = overrides
        variant = variant_for(name, masks, memory)
        self._settings = settings_for(name, environment.task, overrides, variant)
        source = "RL Zoo" if zoo_settings(name, environment.task) else "SB3 defaults"
        self.origin = origin_text(source, overrides) + self._help_note(masks, memory)
        environment.refuse_running_statistics()
        with open_model(name, environment, self._settings) as model:
            self._parameters = Baseline(model).parameter_count()

    def _help_note(self, masks: bool, memory: bool) -> str:
        """What the table adds to the origin of its settings. It warns of help that it lacks."""
        variant = self._settings.get("variant")
        notes = [variant] if variant else []
        for wanted, what, able in ((masks, "masks", MASKABLE), (memory, "memory", RECURRENT)):
            if wanted and variant != able:
                notes.append(f"no {what}")
                warnings.warn(
                    f"The terms are not equal: NEAT has {what} here, and {variant or self.name} "
                    f"cannot. Only ppo can, as {able}.",
                    stacklevel=5,
                )
        return "".join(f", {note}" for note in notes)

    @property
    def settings(self) -> Document:
        return json.loads(json.dumps(self._settings, default=repr))

    def adopt(self, stored: Document, origin: str) -> Document:
        if stored != self.settings:
            self._settings = overridden(stored, self._overrides)
            self.origin = origin_text("an earlier release", self._overrides)
        return stored

    def train(self, seed: int, monitor: Monitor, folder: Path) -> Trained:
        import torch

        evaluator = monitor.evaluator
        training = Sb3Training(seed, monitor, folder)
        with keeping_globals(), evaluator.one_copy():
            torch.set_num_threads(1 if self._parameters < _SMALL_POLICY else monitor.spec.workers)
            with open_model(
                self.name,
                self._environment,
                self._settings,
                seed=seed,
                used=training.used,
                max_steps=evaluator.max_steps,
            ) as model:
                steps, seconds = training.run(model)
                parameters = Baseline(model).parameter_count()
        best = Baseline.load(folder, self.name)
        return Trained(best, steps=steps, seconds=seconds, parameters=parameters)


def load_weights(name: str, environment: Environment, settings: Document, folder: Path) -> Baseline:
    """A run's policy without unpickling anything, and so without a normaliser.

    Raises:
        InputError: The weights do not fit a model of these settings on this environment.
    """
    with open_model(name, environment, settings) as model:
        try:
            model.set_parameters(str(folder / MODEL), device="cpu")
        except Exception as error:  # torch and zipfile refuse in many ways
            raise InputError(f"{folder / MODEL} does not fit {environment.name}: {error}") from None
        return Baseline(model)
