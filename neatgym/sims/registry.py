"""One record for each built-in compiled task, and the registration of neatgym's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

_CLASSIC = "gymnasium.envs.classic_control."
_LANDER = "gymnasium.envs.box2d.lunar_lander:LunarLander"
_WALKER = "gymnasium.envs.box2d.bipedal_walker:BipedalWalker"


@dataclass(frozen=True)
class BuiltinTask:
    """A task with a compiled version. Nothing of it is imported until it is used.

    Attributes:
        sim_path: `module:name` of the `Sim`, within this package. With `is_physics` it names a
            function that builds one from the original environment and its arguments.
        models: The entry point of the Gymnasium class that it models. Empty for neatgym's own
            tasks, whose environment is the compiled code itself.
        when: The arguments that choose this one among the models of one class.
        max_episode_steps, threshold: For registering neatgym's own tasks.
    """

    id: str
    sim_path: str
    models: str = ""
    when: Mapping[str, bool] = field(default_factory=dict)
    max_episode_steps: int | None = None
    threshold: float | None = None
    is_physics: bool = False

    @property
    def entry_point(self) -> str:
        return self.models or f"{__package__}.{self.sim_path}"

    def load(self) -> Any:
        module, name = self.sim_path.split(":")
        return getattr(import_module(f"{__package__}.{module}"), name)

    def applies(self, kwargs: Mapping[str, object]) -> bool:
        return all(bool(kwargs.get(name)) == value for name, value in self.when.items())


def _mujoco(name: str, module: str) -> BuiltinTask:
    entry_point = f"gymnasium.envs.mujoco.{module}_v5:{name}Env"
    return BuiltinTask(f"{name}-v5", "mujoco_sims:build", entry_point, is_physics=True)


def _walker(env_id: str, hardcore: bool) -> BuiltinTask:
    when = {"hardcore": hardcore}
    return BuiltinTask(env_id, "walker:build", _WALKER, when, is_physics=True)


TASKS = (
    BuiltinTask("CartPole-v1", "cartpole:SIM", _CLASSIC + "cartpole:CartPoleEnv"),
    BuiltinTask("Pendulum-v1", "pendulum:SIM", _CLASSIC + "pendulum:PendulumEnv"),
    BuiltinTask("Acrobot-v1", "acrobot:SIM", _CLASSIC + "acrobot:AcrobotEnv"),
    BuiltinTask("MountainCar-v0", "mountain_car:SIM", _CLASSIC + "mountain_car:MountainCarEnv"),
    BuiltinTask(
        "MountainCarContinuous-v0",
        "mountain_car:CONTINUOUS",
        _CLASSIC + "continuous_mountain_car:Continuous_MountainCarEnv",
    ),
    BuiltinTask("LunarLander-v3", "lander:SIM", _LANDER, when={"continuous": False}),
    BuiltinTask("LunarLanderContinuous-v3", "lander:CONTINUOUS", _LANDER, {"continuous": True}),
    _walker("BipedalWalker-v3", hardcore=False),
    _walker("BipedalWalkerHardcore-v3", hardcore=True),
    _mujoco("HalfCheetah", "half_cheetah"),
    _mujoco("Hopper", "hopper"),
    _mujoco("InvertedDoublePendulum", "inverted_double_pendulum"),
    _mujoco("InvertedPendulum", "inverted_pendulum"),
    _mujoco("Reacher", "reacher"),
    _mujoco("Swimmer", "swimmer"),
    _mujoco("Walker2d", "walker2d"),
    BuiltinTask(
        "neatgym/DoublePole-v0", "double_pole:SIM", max_episode_steps=100_000, threshold=100_000.0
    ),
    BuiltinTask(
        "neatgym/DoublePoleNoVelocity-v0",
        "double_pole:NO_VELOCITY",
        max_episode_steps=100_000,
        threshold=100_000.0,
    ),
    BuiltinTask(
        "neatgym/MultiPendulum-v0", "multi_pendulum:SIM", max_episode_steps=200, threshold=-800.0
    ),
)

for _task in TASKS:
    if not _task.models:
        gym.register(
            _task.id, _task.entry_point, _task.threshold, max_episode_steps=_task.max_episode_steps
        )
# The registry as neatgym first found it. An id that is added or replaced later is the user's.
_STANDARD_SPECS = dict(gym.registry)


def is_builtin_code(spec: EnvSpec) -> bool:
    """Whether its entry point is Gymnasium's or neatgym's, which every installation has."""
    entry = spec.entry_point
    return isinstance(entry, str) and entry.startswith(("gymnasium.envs.", f"{__package__}."))


def is_standard(spec: EnvSpec) -> bool:
    """Whether another process would find the same environment under this id."""
    return is_builtin_code(spec) and spec == _STANDARD_SPECS.get(spec.id)


def find_task(spec: EnvSpec, kwargs: Mapping[str, object]) -> BuiltinTask | None:
    """The task that models the environment which `spec` makes with these further arguments."""
    arguments = {**spec.kwargs, **kwargs}
    for task in TASKS:
        if task.entry_point == spec.entry_point and task.applies(arguments):
            return task
    return None


def task_id(env_id: str, kwargs: Mapping[str, object]) -> str:
    """The id that recipes and names are filed under. An argument can change it."""
    spec = _STANDARD_SPECS.get(env_id)
    task = None if spec is None else find_task(spec, kwargs)
    return task.id if task is not None and task.when else env_id
