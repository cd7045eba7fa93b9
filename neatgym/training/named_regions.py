"""Turns the names by which regions list their inputs and outputs into indices."""

import difflib

from neatgym.config import Config, Region
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError, suggestion
from neatgym.policy.names import input_and_output_names

_MAX_LISTED = 40  # names, in an error


def with_indexed_regions(config: Config, env: EnvRecord, preprocessor: Preprocessor) -> Config:
    """The same settings, with indices in place of names.

    Raises:
        InputError: A name is unknown, or two regions turn out to own one input or output.
    """
    owned = (part for region in config.regions for part in (*region.inputs, *region.outputs))
    if not any(isinstance(part, str) for part in owned):
        return config
    inputs, outputs = map(_indices_by_name, input_and_output_names(env, preprocessor))
    regions = [
        region.model_dump(exclude_unset=True)
        | {
            "inputs": _indices(region, "input", region.inputs, inputs),
            "outputs": _indices(region, "output", region.outputs, outputs),
        }
        for region in config.regions
    ]
    return config.updated({"regions": regions})


def _indices_by_name(names: list[str]) -> dict[str, list[int]]:
    """The name of a choice, such as "gear", stands for all of "gear:0", "gear:1" and so on."""
    choices: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        choice, _, value = name.rpartition(":")
        if choice and value.removeprefix("-").isdecimal():
            choices.setdefault(choice, []).append(index)
    return choices | {name: [index] for index, name in enumerate(names)}


def _indices(
    region: Region, kind: str, owned: list[int | str], known: dict[str, list[int]]
) -> list[int]:
    indices = []
    for part in owned:
        if isinstance(part, str) and part not in known:
            near = difflib.get_close_matches(part, known, _MAX_LISTED, cutoff=0)
            hint = suggestion(part, known if len(known) <= _MAX_LISTED else near)
            raise InputError(f"Region {region.name!r} owns an unknown {kind}, {part!r}. {hint}")
        indices += known[part] if isinstance(part, str) else [part]
    return indices
