"""The stored form of an environment's record, and of the spaces and scaling that go with it."""

import numpy as np
from pydantic import Field

from neatgym.common.schema import Schema
from neatgym.environment import arguments
from neatgym.environment.masks import can_mask
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.errors import InputError
from neatgym.storage.formats import Document
from neatgym.storage.genome_format import Number
from neatgym.storage.space_format import space_from_data, space_to_data

_DEFAULT_MAX_STEPS_V1 = 5000


class _Env(Schema):
    id: str
    maker: str
    kwargs: Document = Field(default={})
    withheld: list[str] = Field(default=[])
    rebuildable: bool = False
    registered: str = ""
    wrappers: list[str] = Field(default=[])
    max_steps: int | None = Field(default=None, ge=1, le=10**9)
    input_names: list[str] = Field(default=[], fail_fast=True)
    action_names: list[str] = Field(default=[], fail_fast=True)


class _Scaling(Schema):
    shift: list[Number] = Field(fail_fast=True)
    scale: list[Number] = Field(fail_fast=True)


def env_to_v2(env: Document) -> Document:
    """Version 2 keeps the types of arguments, and tells an id from the function that made it.

    Version 1 recorded the default limit whether or not episodes ended by themselves.
    """
    kwargs = {name: arguments.encode(value) for name, value in env.get("kwargs", {}).items()}
    max_steps = env.get("max_steps")
    if max_steps == _DEFAULT_MAX_STEPS_V1:
        max_steps = None
    return env | {"maker": env["id"], "kwargs": kwargs, "max_steps": max_steps}


def record_to_data(record: EnvRecord) -> Document:
    public = record.public()
    kwargs = {name: arguments.encode(value) for name, value in public.kwargs.items()}
    return _Env.model_validate(vars(public) | {"kwargs": kwargs}).model_dump()


def record_from_data(data: Document, origin: str) -> EnvRecord:
    stored = _Env.parse(data, f"{origin}, env")
    try:
        kwargs = {name: arguments.decode(value) for name, value in stored.kwargs.items()}
    except (TypeError, ValueError, LookupError, OverflowError, RecursionError) as error:
        raise InputError(f"{origin} is damaged: its arguments cannot be read ({error}).") from None
    return EnvRecord(**stored.model_dump(exclude={"kwargs"}), kwargs=kwargs)


def preprocessor_to_data(preprocessor: Preprocessor) -> Document:
    return {
        "observation_space": space_to_data(preprocessor.observation_space),
        "action_space": space_to_data(preprocessor.action_space),
        "scaling": {"shift": preprocessor.shift.tolist(), "scale": preprocessor.scale.tolist()},
        "masked": preprocessor.masked,
    }


def preprocessor_from_data(
    data: Document, n_inputs: int, n_outputs: int, origin: str
) -> Preprocessor:
    """The checked preprocessor of a network of this size."""
    scaling = _Scaling.parse(data.get("scaling"), f"{origin}, scaling")
    try:
        observation_space = space_from_data(data["observation_space"])
        action_space = space_from_data(data["action_space"])
        unscaled = Preprocessor(observation_space, action_space)
    except Exception as error:  # Gymnasium and NumPy refuse nonsense in many ways
        raise InputError(f"{origin} is damaged: its spaces cannot be read ({error!r}).") from None
    if (unscaled.n_inputs, unscaled.n_outputs) != (n_inputs, n_outputs):
        raise InputError(
            f"{origin} is damaged: its spaces need {unscaled.n_inputs} inputs and "
            f"{unscaled.n_outputs} outputs, but its genome has {n_inputs} and {n_outputs}."
        )
    if not len(scaling.shift) == len(scaling.scale) == n_inputs:
        raise InputError(f"{origin} is damaged: its scaling is not for {n_inputs} inputs.")
    masked = data.get("masked", False)
    if not isinstance(masked, bool) or (masked and not can_mask(action_space)):
        raise InputError(f'{origin} is damaged: its "masked" does not fit its actions.')
    shift = np.array(scaling.shift)
    return Preprocessor(observation_space, action_space, shift, np.array(scaling.scale), masked)
