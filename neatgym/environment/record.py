"""What a champion or a run knows of its environment, and the only way from there back to one."""

import json
from dataclasses import dataclass, field, replace
from typing import Self

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from neatgym.common.credentials import is_credential
from neatgym.common.formatting import with_arguments
from neatgym.config import NameSettings
from neatgym.environment.arguments import is_storable, same_value
from neatgym.environment.environment import Environment
from neatgym.environment.factory import Arguments, EnvFactory, EnvLike
from neatgym.environment.names import require_names_fit
from neatgym.environment.step_limit import DEFAULT_MAX_STEPS
from neatgym.errors import InputError
from neatgym.sims.registry import is_builtin_code, is_standard


def _registration(spec: EnvSpec | None) -> str:
    if spec is None or not is_builtin_code(spec):
        return ""
    return json.dumps([spec.kwargs, spec.max_episode_steps], sort_keys=True, default=str)


@dataclass(frozen=True)
class EnvRecord:
    """An environment without its code.

    Attributes:
        id: Its id, or else the name of its class.
        maker: The name of the id or function that `kwargs` were passed to.
        withheld: Arguments whose values were not saved, and have to be given again.
        rebuildable: The id and the arguments alone make the very same environment.
        registered: The id's own arguments and step limit, to notice if they change.
        max_steps: Where neatgym cut episodes that did not end by themselves.
        input_names: Those that the user gave, if any. See `named`.
        action_names: Likewise.
    """

    id: str
    maker: str = ""
    kwargs: dict[str, object] = field(default_factory=dict)
    withheld: list[str] = field(default_factory=list)
    rebuildable: bool = False
    registered: str = ""
    wrappers: list[str] = field(default_factory=list)
    max_steps: int | None = None
    input_names: list[str] = field(default_factory=list)
    action_names: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, environment: Environment) -> Self:
        spec = environment.factory.spec
        standard = spec is not None and is_standard(spec)
        return cls(
            id=environment.name,
            maker=environment.factory.name,
            kwargs=dict(environment.factory.kwargs),
            rebuildable=standard and not (environment.wrappers or environment.is_patched),
            registered=_registration(spec) if standard else "",
            wrappers=environment.wrappers,
            max_steps=environment.limit.steps if environment.limit.cuts else None,
        )

    def named(
        self, environment: Environment, given: NameSettings, earlier: "EnvRecord | None" = None
    ) -> Self:
        """With the names of the settings, or else the environment's own, or else the earlier ones.

        Raises:
            InputError: They are too many or too few, empty, or not all different.
        """
        chosen = []
        for role, key in (("observation", "inputs"), ("action", "actions")):
            space = getattr(environment, f"{role}_space")
            if names := getattr(given, key):
                require_names_fit(names, space, f"names.{key}")
            elif names := getattr(environment.own_names, role):
                advice = f" Change it, or give the setting names.{key}, which then counts."
                require_names_fit(names, space, f"{role}_names of {environment.name}", advice)
            chosen.append(list(names))
        earlier = earlier or self
        return replace(
            self,
            input_names=chosen[0] or earlier.input_names,
            action_names=chosen[1] or earlier.action_names,
        )

    def public(self) -> Self:
        """The record without credentials, and without values that no file can hold."""
        kept = {
            name: value
            for name, value in self.kwargs.items()
            if is_storable(value) and not is_credential(name, value)
        }
        withheld = sorted({*self.withheld, *self.kwargs} - set(kept))
        return replace(self, kwargs=kept, withheld=withheld)

    def describe(self) -> str:
        """The id and its arguments, safe to show."""
        public = self.public()
        hidden = "".join(f" {name}=..." for name in public.withheld)
        return with_arguments(self.id, public.kwargs) + hidden

    def open(
        self,
        env: EnvLike | EnvFactory | None,
        kwargs: Arguments | None,
        max_steps: int | None = None,
    ) -> Environment:
        """The environment that the user names, or else the recorded one.

        The recorded arguments apply whenever it is the recorded id or function. A file's id is
        only looked up among environments that ship with Gymnasium and neatgym, and never imported.
        """
        if env is None:
            self._require_rebuildable()
        factory = EnvFactory.of(self.id if env is None else env, kwargs)
        is_recorded = factory.name == self.maker
        if is_recorded and not factory.is_ready:
            self._require_given(factory.kwargs)
            factory = factory.with_kwargs(self.kwargs | factory.kwargs)
        recorded_limit = self.max_steps if is_recorded else None
        return Environment.open(factory, None, max_steps or recorded_limit or DEFAULT_MAX_STEPS)

    def _require_rebuildable(self) -> None:
        spec = gym.registry.get(self.id)
        is_builtin = spec is not None and is_builtin_code(spec) and ":" not in self.id
        if self.rebuildable and is_builtin and self.registered in ("", _registration(spec)):
            return
        wrapped = f", wrapped in {', '.join(self.wrappers)}" if self.wrappers else ""
        raise InputError(
            f"The file cannot rebuild its environment ({self.id!r}{wrapped}), and neatgym "
            "never imports what a file names. Pass --env file.py, module:Id or module:function "
            "(env= in Python)."
        )

    def _require_given(self, kwargs: Arguments) -> None:
        missing = [name for name in self.withheld if name not in kwargs]
        if missing:
            options = " ".join(f"--env-kwarg {name}=..." for name in missing)
            raise InputError(
                f"{self.id} was made with {', '.join(missing)}. neatgym saves no credentials, "
                f"objects or large data, so give that again: {options} (env_kwargs= in Python)."
            )

    def require_same(self, environment: Environment) -> None:
        """Refuse to go on with a run on an environment that is visibly another."""
        old = self.public()
        new = EnvRecord.of(environment).public()
        same_kwargs = old.withheld == new.withheld and same_value(
            dict(sorted(old.kwargs.items())), dict(sorted(new.kwargs.items()))
        )
        # A function or class may have been renamed.
        same_id = environment.factory.spec is None or old.id == new.id
        for what, same, was, now in (
            ("id", same_id, old.id, new.id),
            ("arguments", same_kwargs, old.describe(), new.describe()),
            ("wrappers", old.wrappers == new.wrappers, old.wrappers, new.wrappers),
        ):
            if not same:
                raise InputError(
                    f"The environment's {what} cannot change on resume: "
                    f"the run has {was!r}, not {now!r}."
                )

    def __reduce__(self) -> tuple:
        return EnvRecord, tuple(vars(self.public()).values())
