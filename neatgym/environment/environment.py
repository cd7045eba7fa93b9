"""The one object through which neatgym knows an environment."""

import sys
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Self

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Space
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv

from neatgym.common.introspection import package_of
from neatgym.environment import randomness
from neatgym.environment.factory import Arguments, EnvFactory, EnvLike
from neatgym.environment.masks import INFO, METHOD, can_mask, method_owner
from neatgym.environment.names import OwnNames, own_names
from neatgym.environment.patches import is_patched
from neatgym.environment.reachable import Walk
from neatgym.environment.step_limit import DEFAULT_MAX_STEPS, StepLimit
from neatgym.environment.threshold import has_same_attributes, registered_task
from neatgym.environment.wrappers import AnyEnv, added_wrappers, keeps_returns, layers, time_limit
from neatgym.errors import InputError
from neatgym.sims.registry import is_builtin_code, task_id

_RUNNING_STATISTICS = ("NormalizeObservation", "NormalizeReward")


def _changing_wrapper(env: AnyEnv) -> str:
    """The name of a wrapper that may change returns, or ""."""
    changing = (layer for layer in added_wrappers(env) if not keeps_returns(layer))
    return next((type(layer).__name__ for layer in changing), "")


def _shared_generators(factory: EnvFactory) -> list[randomness.Generator]:
    """Those that making an environment can reach."""
    try:
        roots = [] if factory.is_ready else [factory.code, factory.kwargs]
    except Exception:  # its module does not load, and `make` says why
        roots = []
    return randomness.generators_among(Walk(()).objects(roots))


def _make_once(factory: EnvFactory) -> tuple[AnyEnv, bool]:
    """An environment, and whether making it drew random numbers."""
    shared = _shared_generators(factory)
    with randomness.controlled(), randomness.restoring(shared):
        randomness.seed_globals(0)
        before = randomness.position(shared)
        env = factory.make()
        return env, randomness.position(shared) != before


@dataclass(frozen=True)
class Environment:
    """An environment, and what making it once has shown. It can be sent to a worker.

    Attributes:
        factory: Makes it.
        name: Its id, or else the name of its class.
        limit: Its own step limit, or the one that neatgym imposes.
        threshold: The mean return that solves it, if one is registered for exactly this task.
        threshold_note: Why the threshold of its id does not apply, if it does not.
        wrappers: The names of those that `gymnasium.make` does not always add.
        classes: Those of its wrappers from the outside in, and last its own.
        is_builtin: It is Gymnasium's or neatgym's own code, unwrapped and unchanged, made by id.
        is_patched: It is their code, but a constant or a function in it has been changed.
        draws_when_built: Making it uses random numbers, so two copies may differ.
        keeps_box2d_world: Its Box2D world outlives a reset, and changes later episodes too
            rarely for a trial to show.
        has_mask_method: It has `action_masks()`. Masks in `info` show only in `Habits.masks`.
        ignores_masks: Whatever masks it gives are not read: its actions cannot be masked, or it
            serves agents that were trained without masks.
        own_names: What it calls its inputs and actions, if anything.
    """

    factory: EnvFactory
    name: str
    observation_space: Space
    action_space: Space
    limit: StepLimit
    threshold: float | None
    threshold_note: str
    wrappers: list[str]
    classes: list[type]
    is_builtin: bool
    is_patched: bool
    draws_when_built: bool
    keeps_box2d_world: bool
    has_mask_method: bool
    ignores_masks: bool
    own_names: OwnNames

    @classmethod
    def open(
        cls,
        env: EnvLike | EnvFactory,
        kwargs: Arguments | None = None,
        max_steps: int = DEFAULT_MAX_STEPS,
    ) -> Self:
        """Make the environment once, look at it, and close it.

        Args:
            env: An id, `module:name`, `file.py`, a function that makes one, or a ready one.
            kwargs: Passed to the id or function.
            max_steps: The step limit if it has none.

        Raises:
            InputError: It cannot be found, made or closed.
        """
        factory = EnvFactory.of(env, kwargs)
        made, drew = _make_once(factory)
        if isinstance(made, VectorEnv):
            return cls._of_vector(factory, made, max_steps)
        try:
            environment = cls._of_single(factory, made, max_steps, drew)
        finally:
            factory.close(made)
        return environment._with_threshold(made)

    @classmethod
    def _of_single(cls, factory: EnvFactory, env: AnyEnv, max_steps: int, drew: bool) -> Self:
        core = env.unwrapped
        for attribute in ("observation_space", "action_space"):
            if not isinstance(getattr(env, attribute, None), Space):
                raise InputError(
                    f"{type(core).__name__} has no {attribute}. Set self.{attribute} in __init__ "
                    "to one of gymnasium.spaces."
                )
        wrappers = [type(wrapper).__name__ for wrapper in added_wrappers(env)]
        modules = {kind.__module__ for kind in type(core).__mro__}
        patched = any(is_patched(name) for name in modules if name.startswith("gymnasium.envs."))
        has_builtin_code = factory.spec is not None and is_builtin_code(factory.spec)
        steps = time_limit(env)
        limit = StepLimit.imposing(max_steps) if steps is None else StepLimit(steps)
        is_builtin = has_builtin_code and not (wrappers or patched or drew)
        has_box2d_world = type(vars(core).get("world")).__name__ == "b2World"
        return cls(
            factory=factory,
            name=core.spec.id if isinstance(core.spec, EnvSpec) else type(core).__name__,
            observation_space=env.observation_space,
            action_space=env.action_space,
            limit=replace(limit, provisional=False) if is_builtin else limit,
            threshold=None,
            threshold_note="",
            wrappers=wrappers,
            classes=[type(layer) for layer in (*layers(env), core)],
            is_builtin=is_builtin,
            is_patched=patched,
            draws_when_built=drew,
            keeps_box2d_world=has_box2d_world and type(core).__name__ != "LunarLander",
            has_mask_method=method_owner(env) is not None,
            ignores_masks=not can_mask(env.action_space),
            own_names=own_names(env),
        )

    @classmethod
    def _of_vector(cls, factory: EnvFactory, env: VectorEnv, max_steps: int) -> Self:
        """A vector environment is always a ready one. What it is made of decides the rest."""
        core = env.unwrapped
        if isinstance(core, SyncVectorEnv):
            copies = [cls.open(copy, None, max_steps) for copy in core.envs]
        elif isinstance(core, AsyncVectorEnv):
            # Its copies live in other processes, so each kind is made once more here.
            copies = [cls.open(make, None, max_steps) for make in dict.fromkeys(core.env_fns)]
        else:
            copies = [cls._of_native_vector(core, max_steps)]
        first = copies[0]
        outer = added_wrappers(env)
        inner_names = dict.fromkeys(name for copy in copies for name in copy.wrappers)
        longest = max(copies, key=lambda copy: (copy.limit.imposed, copy.limit.steps))
        environment = replace(
            first,
            factory=EnvFactory(env, {}),
            observation_space=env.single_observation_space,
            action_space=env.single_action_space,
            limit=longest.limit,
            wrappers=[*(type(wrapper).__name__ for wrapper in outer), *inner_names],
            is_builtin=False,
            draws_when_built=False,
            has_mask_method=first.has_mask_method or method_owner(env) is not None,
            ignores_masks=not can_mask(env.single_action_space),
            own_names=own_names(env, first.own_names),
        )
        if any(copy.threshold != first.threshold for copy in copies):
            return environment._without_threshold("its copies differ")
        if changing := _changing_wrapper(env):
            return environment._without_threshold(f"it is wrapped in {changing}")
        return environment

    @classmethod
    def _of_native_vector(cls, core: VectorEnv, max_steps: int) -> Self:
        """One that steps all its copies itself, as CartPole's does."""
        environment = cls._of_single(EnvFactory(core, {}), core, max_steps, drew=False)
        if core.spec is None:
            return environment
        steps = core.spec.kwargs.get("max_episode_steps") or core.spec.max_episode_steps
        if steps:
            environment = replace(environment, limit=StepLimit(steps))
        return environment._with_threshold(core)

    def _with_threshold(self, env: AnyEnv) -> Self:
        made_as = env.unwrapped.spec
        if not isinstance(made_as, EnvSpec):
            return self
        by_id = self.factory.spec
        registered = by_id or gym.registry.get(made_as.id)
        known = replace(self, threshold=(registered or made_as).reward_threshold)
        if registered is None:  # the class sets a spec of its own
            return known
        if by_id:
            # Whatever wrappers and limits its entry point adds are part of the registered task.
            kwargs = by_id.kwargs | self.factory.kwargs
            limit = self.factory.kwargs.get("max_episode_steps") or by_id.max_episode_steps
        elif changing := _changing_wrapper(env):
            return known._without_threshold(f"it is wrapped in {changing}")
        else:
            kwargs = made_as.kwargs
            limit = None if self.limit.imposed else self.limit.steps
        task = registered_task(registered, kwargs, limit)  # type: ignore[arg-type]
        if task is None:
            return known._without_threshold("its arguments or its step limit are changed")
        known = replace(self, threshold=task.reward_threshold)
        if self.is_patched:
            return known._without_threshold("its code is changed")
        if by_id or known.threshold is None:
            return known
        # A user's ready environment may have been played, and then differs from a new one anyway.
        comparable = is_builtin_code(registered) or not self.factory.is_ready
        if comparable and isinstance(env, gym.Env):
            factory = EnvFactory(registered, dict(made_as.kwargs))
            reference, _ = _make_once(factory)
            factory.close(reference)
            if not has_same_attributes(env.unwrapped, reference.unwrapped):
                return known._without_threshold("its attributes are changed")
        return known

    def _without_threshold(self, reason: str) -> Self:
        if self.threshold is None:
            return self
        note = (
            f"The threshold of {self.name}, {self.threshold:g}, does not apply, because {reason}. "
            "Give --target to stop at a score."
        )
        return replace(self, threshold=None, threshold_note=note)

    def with_masks(self, wanted: bool) -> Self:
        """For agents that use whatever masks it gives, or for those that were trained without."""
        return replace(self, ignores_masks=not (wanted and can_mask(self.action_space)))

    def mask_source(self, has_seen_masks: bool) -> str:
        """For `Habits.masks`, after trial episodes."""
        if not has_seen_masks:
            return ""
        return METHOD if self.has_mask_method else INFO

    @property
    def is_vector(self) -> bool:
        return isinstance(self.factory.target, VectorEnv)

    @property
    def task(self) -> str:
        """The id that recipes are filed under. Empty unless the environment is built in."""
        return task_id(self.name, self.factory.kwargs) if self.is_builtin else ""

    def walk_code(self) -> list[object]:
        """The objects that outlive a copy: its arguments, classes and the globals that they use."""
        roots = [self.factory.code, self.factory.kwargs, *self.classes]
        return list(self._walk().objects(roots))

    def module_names(self) -> list[str]:
        """The importable modules in which a program may have changed this environment's code."""
        walk = self._walk()
        names = [base.__module__ for base in self.classes[-1].__mro__]
        for value in self.walk_code():
            if isinstance(value, ModuleType):
                names.append(value.__name__)
            elif callable(value):
                names.append(getattr(value, "__module__", None) or "")
        return [
            name
            for name in dict.fromkeys(names)
            if name != "__main__"
            and getattr(sys.modules.get(name), "__spec__", None) is not None
            and (walk.is_users(name) or (self.is_patched and name.startswith("gymnasium.envs.")))
        ]

    def _walk(self) -> Walk:
        owners = (self.factory.code, *self.classes)
        return Walk(package_of(getattr(owner, "__module__", "")) for owner in owners)

    def refuse_running_statistics(self) -> None:
        for name in self.wrappers:
            if name in _RUNNING_STATISTICS:
                raise InputError(
                    f"{name} keeps running statistics, so an episode would depend on those before "
                    "it, and a saved champion would lose them. Remove it: neatgym scales "
                    "observations itself and saves the scaling, and ranks need no reward scaling."
                )
