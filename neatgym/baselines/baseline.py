"""A Stable-Baselines3 model that is loaded and saved together with its normalisation."""

import json
import os
import zipfile
from pathlib import Path
from typing import Self

from neatgym.baselines.generators import keeping_globals
from neatgym.baselines.normalizers import NORMALIZED, NORMALIZER, load_normalizer
from neatgym.baselines.sb3_settings import MASKABLE, RECURRENT, algorithm_class
from neatgym.common.files import replacing
from neatgym.errors import InputError
from neatgym.policy.sb3_adapter import Sb3Policy

MODEL = "model.zip"
_VARIANTS_BY_HOME = {
    "sb3_contrib.common.maskable.policies": MASKABLE,
    "sb3_contrib.common.recurrent.policies": RECURRENT,
}
_NOT_ACTING = ("value_net", "log_std", "critic")  # in the names of parameters


def _model_file(path: Path) -> Path:
    """From the file with or without ".zip", a folder of `compare`, or a run's folder of RL Zoo."""
    candidates = [path, path / MODEL, Path(f"{path}.zip")]
    candidates += [file for file in sorted(path.glob("*.zip")) if file.with_suffix("").is_dir()]
    for file in candidates:
        if file.is_file():
            return file
    raise InputError(f"Cannot load {path}: there is no model there.")


def _variant_in(file: Path) -> str:
    """The variant of PPO that a model's file names as its policy's home, or ""."""
    try:
        with zipfile.ZipFile(file) as archive:
            home = json.loads(archive.read("data"))["policy_class"]["__module__"]
    except (OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile):
        return ""  # loading it says what is wrong
    return _VARIANTS_BY_HOME.get(str(home), "")


class Baseline(Sb3Policy):
    """A Stable-Baselines3 model together with the normalisation that it was trained with.

    Its `predict` takes and gives the environment's own values, also where a Discrete or
    MultiDiscrete space has a `start`.

    Args:
        model: A Stable-Baselines3 model.
        normalizer: Its `VecNormalize`. By default the one that the model still has, if any.
    """

    @classmethod
    def load(
        cls, path: str | os.PathLike, algo: str, normalizer: str | os.PathLike | None = None
    ) -> Self:
        """Load a model and its statistics. Both are pickles: load only those that you trust.

        Args:
            path: A model's zip file, or a run's folder from `compare` or RL Zoo.
            algo: "ppo", "a2c", "dqn", "sac" or "td3". MaskablePPO and RecurrentPPO are "ppo".
            normalizer: The saved `VecNormalize`. By default vecnormalize.pkl, beside the model or
                where RL Zoo puts it.

        Returns:
            The model, on the CPU.

        Raises:
            InputError: A file cannot be loaded, or the model needs statistics that are not there.
        """
        algorithm_class(algo)  # a wrong name is the first thing to report
        file = _model_file(Path(path))
        algorithm = algorithm_class(algo, _variant_in(file) if algo == "ppo" else "")
        with keeping_globals():
            try:
                model = algorithm.load(file, device="cpu")
            except Exception as error:  # a pickle can fail in any way
                raise InputError(f"Cannot load {file} as a {algo} model: {error}") from None
        named = None if normalizer is None else Path(normalizer)
        return cls(model, load_normalizer(model, file, named))

    def save(self, folder: str | os.PathLike) -> None:
        """Write model.zip into `folder`, and vecnormalize.pkl if there are statistics.

        Raises:
            InputError: One of those files is read-only.
        """
        setattr(self.model, NORMALIZED, self.normalizer is not None)
        try:
            with replacing(Path(folder, MODEL)) as scratch:
                self.model.save(scratch)
        finally:
            delattr(self.model, NORMALIZED)
        if self.normalizer is not None:
            with replacing(Path(folder, NORMALIZER)) as scratch:
                self.normalizer.save(scratch)

    def parameter_count(self) -> int:
        """Of the network that picks actions: no critic, target network or exploration noise."""
        policy = self.model.policy
        acting = getattr(policy, "actor", None) or getattr(policy, "q_net", policy)
        return sum(
            parameter.numel()
            for name, parameter in acting.named_parameters()
            if not any(part in name for part in _NOT_ACTING)
        )
