"""What a file says about its environment, and the only way from there back to one."""

import json
from collections.abc import Mapping
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from pydantic import Field

from neatgym.common.schema import Schema
from neatgym.environment.factory import EnvFactory, EnvFacts, EnvLike, is_stock
from neatgym.errors import InputError
from neatgym.sims.registry import STANDARD_SPECS


def _survives_json(value: Any) -> bool:
    try:
        return bool(json.loads(json.dumps(value, allow_nan=False)) == value)
    except (TypeError, ValueError):
        return False


def _registration(spec: EnvSpec | None) -> str:
    if spec is None or not is_stock(spec):
        return ""
    return json.dumps([spec.kwargs, spec.max_episode_steps], sort_keys=True, default=str)


class EnvRecord(Schema):
    id: str
    kwargs: dict[str, Any] = Field(default={})
    rebuildable: bool = False  # id and kwargs alone make the very same environment
    registered: str = ""  # the id's own arguments and step limit, to notice if they change
    wrappers: list[str] = Field(default=[])
    max_steps: int | None = Field(default=None, ge=1, le=10**9)  # neatgym's limit, if it has none

    @classmethod
    def of(cls, facts: EnvFacts) -> Self:
        source = facts.source
        given = {k: v.item() if isinstance(v, np.generic) else v for k, v in source.kwargs.items()}
        kwargs = {key: value for key, value in given.items() if _survives_json(value)}
        standard = source.spec is not None and source.spec is STANDARD_SPECS.get(source.name)
        return cls(
            id=source.name,
            kwargs=kwargs,
            rebuildable=facts.stock and standard and len(kwargs) == len(given),
            registered=_registration(source.spec),
            wrappers=facts.wrappers,
            max_steps=facts.limit if facts.limit_is_ours else None,
        )

    def source(self, env: EnvLike | None, kwargs: Mapping[str, Any] | None = None) -> EnvFactory:
        """The environment that the user names, or else the recorded one.

        A file's id is only looked up among environments that ship with Gymnasium and neatgym.
        It is never imported.
        """
        if env is not None:
            source = EnvFactory.resolve(env, kwargs)
            # Naming the code of a custom environment does not undo the arguments it was given.
            if source.name == self.id and not self.rebuildable and not source.is_live:
                return EnvFactory(source.target, self.kwargs | source.kwargs, source.name)
            return source
        spec = gym.registry.get(self.id)
        same = is_stock(spec) and self.registered in ("", _registration(spec))
        if not (self.rebuildable and same) or ":" in self.id:
            wrapped = f", wrapped in {', '.join(self.wrappers)}" if self.wrappers else ""
            raise InputError(
                f"The file cannot rebuild its environment ({self.id!r}{wrapped}), and neatgym "
                "never imports what a file names. Pass --env module:Id or module:function "
                "(env= in Python)."
            )
        return EnvFactory.resolve(self.id, {**self.kwargs, **(kwargs or {})})
