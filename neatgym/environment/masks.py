"""Action masks: where an environment gives them, and the one form in which agents get them."""

import reprlib
from collections.abc import Mapping
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete, Space

from neatgym.environment.actions import Action
from neatgym.environment.contract import ContractError
from neatgym.environment.spaces import choices, outline
from neatgym.environment.wrappers import AnyEnv, layers

Mask: TypeAlias = (
    Any  # as a user gives it: an array, a list, or a tuple with a part for each choice
)
KEY = "action_mask"
# The two sources. The method counts if there is one.
METHOD = "action_masks()"
INFO = f'info["{KEY}"]'


def can_mask(space: Space) -> bool:
    return isinstance(space, Discrete | MultiDiscrete)


def method_owner(env: AnyEnv) -> Any:
    """The outermost of the wrappers and the environment that has `action_masks()`, or None."""
    for layer in (*layers(env), env.unwrapped):
        if callable(getattr(layer, "action_masks", None)):
            return layer
    return None


def _flat_parts(mask: Mask) -> list[np.ndarray]:
    """The innermost sequences of a mask."""
    items = mask if isinstance(mask, list | tuple) else np.asarray(mask).tolist()
    if not isinstance(items, list | tuple):
        raise TypeError
    if items and isinstance(items[0], list | tuple | np.ndarray):
        return [flat for part in items for flat in _flat_parts(part)]
    return [np.array(items)]


def _as_flags(values: np.ndarray) -> np.ndarray:
    if values.dtype == bool:
        return values
    if values.dtype.kind not in "iuf":
        raise ValueError("it holds something other than numbers")
    flags = values.astype(bool)
    # Comparing bytes is several times as quick, and settles it for all but a negative zero.
    if flags.astype(values.dtype).tobytes() != values.tobytes() and (flags != values).any():
        raise ValueError(f"it holds {values[flags != values][0]:g}")
    return flags


class MaskFormat:
    """Turns masks for a Discrete or MultiDiscrete space into flags, one for each output."""

    def __init__(self, space: Space) -> None:
        assert isinstance(space, Discrete | MultiDiscrete)
        self._space = space
        self._sizes = choices(space)[0].tolist()
        self._ends = np.cumsum(self._sizes)
        self.shape = (sum(self._sizes),)
        self.all_allowed = np.ones(self.shape, bool)

    @property
    def expected(self) -> str:
        """What a mask should be, for errors."""
        return (
            f"For {outline(self._space, bounds=False)}, a mask has {self.shape[0]} flags: "
            "True or 1 for an allowed action, and False or 0 for a masked one."
        )

    def flags(self, mask: Mask) -> np.ndarray:
        """bool (n_outputs,). A ValueError says what is wrong."""
        if type(mask) is np.ndarray and mask.shape == self.shape and mask.dtype != object:
            return _as_flags(mask)
        try:
            parts = _flat_parts(mask)
        except (TypeError, ValueError):
            raise ValueError(f"it is {reprlib.repr(mask)}") from None
        sizes = [part.size for part in parts]
        if sum(sizes) != self.shape[0]:
            raise ValueError(f"it has {sum(sizes)} flags")
        if len(sizes) > 1 and len(self._sizes) > 1 and sizes != self._sizes:
            raise ValueError(f"its parts have the sizes {reprlib.repr(sizes)}")
        return _as_flags(np.concatenate(parts, axis=None))

    def batch(self, masks: Mask, count: int) -> np.ndarray:
        """bool (count, n_outputs), from a sequence of that many masks."""
        shape = count, *self.shape
        if type(masks) is np.ndarray and masks.shape == shape and masks.dtype != object:
            return _as_flags(masks)
        if count == 1:
            return self.flags(masks)[None]
        if not np.iterable(masks) or len([*masks]) != count:
            raise ValueError(f"it does not hold a mask for each of the {count} observations")
        return np.array([self.flags(mask) for mask in masks]).reshape(shape)

    def draw(self, flags: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A random allowed index for each choice of an action; 0 where none is allowed."""
        scores = np.where(flags, rng.random(self.shape), -1.0)
        return np.array([part.argmax() for part in np.split(scores, self._ends[:-1])])

    def sample(self, flags: np.ndarray, rng: np.random.Generator) -> Action:
        """A random allowed action."""
        space = self._space
        return (self.draw(flags, rng).reshape(space.shape) + space.start).astype(space.dtype)[()]


class MaskReader:
    """Reads and checks the masks of one environment. Where it gives none, all is allowed.

    Attributes:
        required: Whether every step has to give a mask. That is so once one was found.
        has_found_one: Whether it has read a mask.
    """

    def __init__(self, env: AnyEnv, form: MaskFormat, name: str, required: bool = True) -> None:
        self.required = required
        self.has_found_one = False
        self._owner = method_owner(env)
        self._form = form
        self._name = name

    def first(self, info: object) -> np.ndarray:
        """The flags after `reset`."""
        return self.checked(self._given(info), is_first=True)

    def next(self, info: object) -> np.ndarray:
        """The flags after a step that did not end the episode."""
        return self.checked(self._given(info), is_first=False)

    def _given(self, info: object) -> Mask:
        if self._owner is not None:
            return self._owner.action_masks()
        return info.get(KEY) if type(info) is dict or isinstance(info, Mapping) else None

    def checked(self, mask: Mask, is_first: bool) -> np.ndarray:
        """The flags of a mask, or of None."""
        name = self._name
        if mask is None:
            if self.required and not is_first:
                raise ContractError(
                    f"A step of {name} gave no action mask, and its agent needs one at every step. "
                    f"Give it in {INFO}, or return it from a method {METHOD}."
                )
            return self._form.all_allowed
        self.required = self.has_found_one = True
        try:
            flags = self._form.flags(mask)
        except ValueError as error:
            raise ContractError(
                f"{name} gave an action mask that cannot be used: {error}. {self._form.expected} "
                f"It is read from {METHOD}, or else from {INFO}. A wrapper that changes the "
                "actions has to change the mask too."
            ) from None
        if is_first and not flags.any():
            raise ContractError(
                f"After reset(), the action mask of {name} allows no action. {self._form.expected}"
            )
        return flags


def any_first_action(env: gym.Env, info: dict) -> Action:
    """An action that is allowed after the reset which gave `info`."""
    space = env.action_space
    if not can_mask(space):
        return space.sample()
    form = MaskFormat(space)
    try:
        flags = MaskReader(env, form, "").first(info)
    except ContractError:  # it may be meant for the actions of a wrapper
        flags = form.all_allowed
    return form.sample(flags, space.np_random)
