"""Takes apart what a vector environment returns: each copy's info, mask and last observation."""

import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import iterate

from neatgym.environment.contract import ContractError
from neatgym.environment.environment import Environment
from neatgym.environment.masks import KEY, Mask, MaskFormat, MaskReader, method_owner
from neatgym.environment.observations import Observation

Infos = dict | list[dict]  # a list behind DictInfoToList


def _has(infos: dict, key: object, index: int) -> bool:
    """Gymnasium adds the key "_x", which says what copies gave an "x"."""
    is_flag = isinstance(key, str) and key.startswith("_") and key[1:] in infos
    return key in infos and not is_flag and (f"_{key}" not in infos or infos[f"_{key}"][index])


def _share(value: object, index: int) -> object:
    if isinstance(value, dict):
        return info_of(value, index)
    return value[index] if np.iterable(value) and not isinstance(value, str) else value  # type: ignore[index]


def info_of(infos: Infos, index: int) -> dict:
    """The info of one copy."""
    if isinstance(infos, list):
        return infos[index]
    return {key: _share(value, index) for key, value in infos.items() if _has(infos, key, index)}


def last_steps(
    env: VectorEnv, observations: Observation, infos: Infos, ended: np.ndarray
) -> list[tuple[int, Observation, dict]]:
    """The index, last observation and last info of each copy that has just ended."""
    each = list(iterate(env.observation_space, observations))
    found = []
    for index in np.flatnonzero(ended).tolist():
        info = info_of(infos, index)
        if "final_obs" in info:  # the copy was reset in the same step
            found.append((index, info["final_obs"], info.get("final_info", {})))
        else:
            found.append((index, each[index], info))
    return found


class VectorMasks:
    """The masks of all copies. One that has ended plays on, and so needs legal actions too.

    Attributes:
        asks_copies: The masks come from each copy's `action_masks()`, which may fail between the
            end of an episode and the next reset.
    """

    def __init__(self, environment: Environment, env: VectorEnv) -> None:
        self.form = MaskFormat(environment.action_space)
        self.reader = MaskReader(env, self.form, environment.name, required=False)
        self._env = env
        self._owner = method_owner(env)
        self.asks_copies = self._owner is None and environment.has_mask_method
        self._from_infos: list[Mask] = [None] * env.num_envs

    def take(self, infos: Infos, copies: np.ndarray | None = None) -> None:
        """Note what a step or a reset has returned, for all copies or for the flagged ones."""
        if isinstance(infos, dict):
            infos = {key: infos[key] for key in (KEY, f"_{KEY}") if key in infos}
        for index in range(len(self._from_infos)):
            if copies is None or copies[index]:
                self._from_infos[index] = info_of(infos, index).get(KEY)

    def flags(self, alive: np.ndarray, is_first: bool) -> list[np.ndarray]:
        """For each copy. Only the masks of those that are alive have to be right."""
        masks = self._from_infos
        if self.asks_copies:
            masks = self._env.unwrapped.call("action_masks")  # type: ignore[attr-defined]
        elif self._owner is not None:
            masks = self._owner.action_masks()
        if not np.iterable(masks) or len(masks) != len(alive):
            raise ContractError(
                "action_masks() of a vector environment must give one for each copy."
            )
        found = []
        for mask, counts in zip(masks, alive):
            try:
                found.append(self.reader.checked(mask, is_first))
            except ContractError:
                if counts:
                    raise
                found.append(self.form.all_allowed)
        return found
