"""Checks what `reset` and `step` return, and says what to change if it is wrong."""

import inspect
import reprlib
from collections.abc import Callable
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np

from neatgym.environment.actions import Action
from neatgym.environment.observations import Observation, ObservationEncoder
from neatgym.environment.spaces import outline
from neatgym.environment.wrappers import layers
from neatgym.errors import InputError

Returned: TypeAlias = Any  # whatever a user's method gave back
_STEP_FORM = "(observation, reward, terminated, truncated, info)"


class ContractError(InputError):
    """An environment does not follow Gymnasium's interface."""


def _described(value: Returned) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, tuple):
        return f"a tuple of {len(value)} values"
    return reprlib.repr(value)


def check_reset_signature(env: gym.Env) -> None:
    for layer in (*layers(env), env.unwrapped):
        parameters = inspect.signature(layer.reset).parameters
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        # Gymnasium's wrappers always pass both on.
        needed = ("seed",) if layer is env else ("seed", "options")
        for name in needed:
            if name not in parameters and not takes_any:
                raise ContractError(
                    f"reset() of {type(layer).__name__} takes no `{name}`. Define it as "
                    "reset(self, *, seed=None, options=None), and call super().reset(seed=seed)."
                )


def check_reset(result: Returned, name: str) -> None:
    """`name` is that of the environment."""
    is_pair = isinstance(result, tuple | list) and len(result) == 2
    if not is_pair or not (result[1] is None or isinstance(result[1], dict)):
        raise ContractError(
            f"reset() of {name} returned {_described(result)}, not (observation, info). "
            "End it with: return observation, {}"
        )


def check_step(result: Returned, name: str) -> None:
    if not isinstance(result, tuple | list) or len(result) != 5:
        is_old_gym = isinstance(result, tuple | list) and len(result) == 4
        advice = " Return False for truncated, unless time has run out." if is_old_gym else ""
        raise ContractError(
            f"step() of {name} returned {_described(result)}, not the five {_STEP_FORM}.{advice}"
        )
    _, reward, terminated, truncated, _ = result
    try:
        float(None if isinstance(reward, str) else reward)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise ContractError(
            f"step() of {name} returned {_described(reward)} as its reward, which must be one "
            "number. Return float(reward), or for an array reward.item() or its sum."
        ) from None
    for label, flag in (("terminated", terminated), ("truncated", truncated)):
        if isinstance(flag, dict | list | tuple | str) or np.size(flag) != 1:
            raise ContractError(
                f"step() of {name} returned {_described(flag)} as {label}, which must be True or "
                f"False. The order is {_STEP_FORM}."
            )


def check_each_layer(env: gym.Env, seed: int, choose: Callable[..., Action]) -> None:
    """Reset and step from the inside out. A wrapper fails on a wrong result, and so hides it.

    `choose` gives an action for a layer, from the info of its reset.
    """
    for layer in (env.unwrapped, *reversed(list(layers(env)))):
        name = type(layer).__name__
        try:
            result = layer.reset(seed=seed)
            check_reset(result, name)
            check_step(layer.step(choose(layer, result[1])), name)
        except ContractError:
            raise
        except (Exception, SystemExit):  # its own error, which the caller reports
            return


def check_observation(
    observation: Observation, encoder: ObservationEncoder, method: str, name: str
) -> np.ndarray:
    """The observation as float64 (n_inputs,). `method` is "reset" or "step"."""
    try:
        flat, _ = encoder.flatten_exactly(observation)
        if len(flat) != 1:
            raise ValueError(f"it holds {len(flat)} such observations")
    except ValueError as error:
        raise ContractError(
            f"{method}() of {name} returned an observation that does not fit its "
            f"observation_space, {outline(encoder.space, bounds=False)}: {error}. "
            "Change one to match the other."
        ) from None
    check_finite(flat[0], method, name)
    return flat[0]


def check_finite(inputs: np.ndarray, method: str, name: str) -> None:
    usable = np.abs(inputs) <= np.finfo(np.float32).max  # false for NaN too
    if not usable.all():
        index = int(np.argmin(usable))
        raise ContractError(
            f"{method}() of {name} returned {inputs[index]} as input {index} of its observation, "
            "and a network cannot use NaN or infinite values. Give a finite number, for instance "
            "with numpy.nan_to_num or numpy.clip, or end the episode there."
        )
