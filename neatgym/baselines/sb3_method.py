"""A Stable-Baselines3 algorithm as one method of a comparison."""

import json
from collections.abc import Mapping
from pathlib import Path

from neatgym.baselines.baseline import MODEL, Baseline
from neatgym.baselines.generators import keeping_globals
from neatgym.baselines.method import Trained, origin_text
from neatgym.baselines.monitor import Monitor
from neatgym.baselines.sb3_build import open_model
from neatgym.baselines.sb3_settings import overridden, settings_for, zoo_settings
from neatgym.baselines.sb3_training import Sb3Training
from neatgym.environment.environment import Environment
from neatgym.errors import InputError
from neatgym.storage.formats import Document

_SMALL_POLICY = 20_000  # parameters; below this, torch is slower on several threads than on one


class Sb3Method:
    """A `Method` for one of `sb3_settings.ALGORITHMS`."""

    def __init__(
        self, environment: Environment, name: str, overrides: Mapping[str, object]
    ) -> None:
        self.name = name
        self._environment = environment
        self._overrides = overrides
        self._settings = settings_for(name, environment.task, overrides)
        source = "RL Zoo" if zoo_settings(name, environment.task) else "SB3 defaults"
        self.origin = origin_text(source, overrides)
        environment.refuse_running_statistics()
        with open_model(name, environment, self._settings) as model:
            self._parameters = Baseline(model).parameter_count()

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
