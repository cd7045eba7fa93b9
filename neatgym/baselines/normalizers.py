"""Finds the `VecNormalize` statistics of a saved model, and tells whether it needs any."""

import pickle
import re
from pathlib import Path

import numpy as np
from gymnasium.spaces import Box, Dict, Space

from neatgym.environment.observations import Observation
from neatgym.environment.spaces import outline
from neatgym.errors import InputError
from neatgym.policy.sb3_adapter import Model, Normalizer

NORMALIZER = "vecnormalize.pkl"
NORMALIZED = "neatgym_normalized"  # on a model that `Baseline.save` wrote: true or false
_CHECKPOINT = re.compile(r"(?P<prefix>.+)_(?P<steps>\d+_steps)")  # as CheckpointCallback names it
_ZOO_NORMALIZES = re.compile(r"^\s*- - normalize\n\s*- (true|True|.*norm_obs\W+[Tt]rue)", re.M)


def was_normalized(model: Model) -> bool | None:
    """Whether the model was trained behind a `VecNormalize`, or None if it does not show."""
    if hasattr(model, NORMALIZED):
        return getattr(model, NORMALIZED)
    seen = getattr(model, "_last_obs", None)
    raw = getattr(model, "_last_original_obs", None)
    if seen is None:
        return None
    if not hasattr(model, "replay_buffer"):  # an on-policy model keeps `raw` only if it was
        return raw is not None
    # An off-policy model always keeps both. Only a normalised one can be out of bounds.
    space = model.observation_space
    if raw is not None and _out_of_bounds(space, seen) and not _out_of_bounds(space, raw):
        return True
    return None


def _out_of_bounds(space: Space, batch: Observation) -> bool:
    if isinstance(space, Dict):
        return any(_out_of_bounds(part, batch[key]) for key, part in space.items())
    return isinstance(space, Box) and bool(np.any((batch < space.low) | (batch > space.high)))


def _zoo_folders(file: Path) -> list[Path]:
    """RL Zoo writes RUN/ENV.zip, RUN/best_model.zip and checkpoints, and the rest in RUN/ENV/."""
    if file.stem != "best_model" and not _CHECKPOINT.fullmatch(file.stem):
        return [file.with_suffix("")]
    folders = [path for path in sorted(file.parent.iterdir()) if path.is_dir()]
    # A folder with a model of its own holds that model's statistics.
    return [folder for folder in folders if not any(folder.glob("*.zip"))]


def _find(file: Path) -> Path | None:
    checkpoint = _CHECKPOINT.fullmatch(file.stem)
    if checkpoint:
        own = file.with_name(f"{checkpoint['prefix']}_vecnormalize_{checkpoint['steps']}.pkl")
        if own.is_file():
            return own
    in_folders = [folder / NORMALIZER for folder in _zoo_folders(file)]
    found = [path for path in in_folders if path.is_file()]
    beside = file.with_name(NORMALIZER)
    if beside.is_file() and file.with_suffix("") / NORMALIZER not in found:
        return beside
    if len(found) > 1:
        raise InputError(
            f"{file} may belong with any of {', '.join(map(str, found))}. Name its statistics "
            "with --normalizer (normalizer= in Python)."
        )
    return found[0] if found else None


def _zoo_says_normalized(file: Path) -> bool:
    configs = [folder / "config.yml" for folder in _zoo_folders(file)]
    texts = [path.read_text("utf-8", errors="replace") for path in configs if path.is_file()]
    return any(_ZOO_NORMALIZES.search(text) for text in texts)


def missing_statistics(what: object) -> InputError:
    return InputError(
        f"{what} was trained behind a VecNormalize, and its statistics ({NORMALIZER}) were not "
        "found. Name them with --normalizer, or use Baseline.load(path, algo, normalizer). "
        "If only its rewards were normalised, use Baseline(model) in Python."
    )


def load_normalizer(model: Model, file: Path, named: Path | None) -> Normalizer | None:
    """The statistics that `named` holds, or else those of the model that was loaded from `file`.

    Raises:
        InputError: They are needed and missing, unreadable, or those of other observations.
    """
    normalized = was_normalized(model)
    if named is None and normalized is False:  # statistics nearby are another model's
        return None
    path = named or _find(file)
    if path is None:
        if normalized or _zoo_says_normalized(file):
            raise missing_statistics(file)
        return None
    try:
        normalizer = pickle.loads(path.read_bytes())
        found = outline(normalizer.observation_space, bounds=False)
    except Exception as error:  # a pickle can fail in any way
        raise InputError(f"Cannot load {path} as a saved VecNormalize: {error}") from None
    expected = outline(model.observation_space, bounds=False)
    if found != expected:
        raise InputError(f"{path} normalises a {found}, but {file} observes a {expected}.")
    return normalizer
