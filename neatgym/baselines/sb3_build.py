"""Builds a real Stable-Baselines3 model on copies of an environment."""

import contextlib
import copy
import warnings
from collections.abc import Callable, Iterator

import numpy as np
from gymnasium import spaces

from neatgym.baselines.generators import keeping_globals
from neatgym.baselines.sb3_env import TrainingEnv
from neatgym.baselines.sb3_settings import MASKABLE, RECURRENT, ZOO_KEYS, algorithm_class
from neatgym.environment.environment import Environment
from neatgym.environment.step_limit import UNLIMITED
from neatgym.errors import InputError, whole_number
from neatgym.policy.sb3_adapter import ENV_SPACES, Model
from neatgym.rollout.gymnasium.seeding import Seeder
from neatgym.storage.formats import Document

_LINEAR = "lin_"  # RL Zoo's prefix for a value that falls to 0
_DEFAULT_GAMMA = 0.99  # of all five algorithms


@contextlib.contextmanager
def open_model(
    name: str,
    environment: Environment,
    settings: Document,
    *,
    seed: int = 0,
    used: Callable[[], float] = lambda: 0.0,
    max_steps: Callable[[], int] = lambda: UNLIMITED,
) -> Iterator[Model]:
    """Yield a new model. Afterwards its environments are closed, and generators are as before.

    Args:
        name: The algorithm.
        environment: What it trains on.
        settings: As `settings_for` gives them.
        seed: Of the model and its environments.
        used: Gives the share of the budget that is gone. Schedules follow it.
        max_steps: Gives the step at which a training episode is cut.

    Raises:
        InputError: The algorithm refuses the spaces or the settings.
    """
    variant = settings.get("variant", "")
    algorithm = algorithm_class(name, variant)
    environment = environment.with_masks(variant == MASKABLE)

    class FollowingBudget(algorithm):  # type: ignore[misc, valid-type]
        def _update_current_progress_remaining(self, *_: int) -> None:
            self._current_progress_remaining = max(1.0 - used(), 0.0)

    count = whole_number(f"{name}.n_envs", settings.get("n_envs", 1), 1)
    seeder = Seeder(environment)
    with keeping_globals(), seeder.session(), contextlib.ExitStack() as closing:
        envs = []
        for index in range(count):
            env = TrainingEnv(environment, seeder.make(seed * count + index).env, max_steps)
            envs.append(closing.enter_context(env))
        try:
            model = _build(FollowingBudget, envs, settings, seed)
        except Exception as error:  # the library refuses spaces and settings with all kinds
            raise InputError(
                f"{name} cannot train on {environment.name}, whose actions are "
                f"{environment.action_space}: {error}"
            ) from None
        setattr(model, ENV_SPACES, (environment.observation_space, environment.action_space))
        yield model


def _build(algorithm: type[Model], envs: list[TrainingEnv], settings: Document, seed: int) -> Model:
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.utils import LinearSchedule
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    arguments = copy.deepcopy({key: settings[key] for key in settings if key not in ZOO_KEYS})
    for key, value in arguments.items():
        if isinstance(value, str) and value.startswith(_LINEAR):
            start = float(value.removeprefix(_LINEAR))
            arguments[key] = LinearSchedule(start, end=0.0, end_fraction=1.0)
    action_space = envs[0].action_space
    if settings.get("noise_std") and isinstance(action_space, spaces.Box):
        arguments["action_noise"] = _action_noise(settings, action_space)
    vector = DummyVecEnv([lambda env=env: env for env in envs])
    if settings.get("normalize"):
        vector = VecNormalize(vector, gamma=settings.get("gamma", _DEFAULT_GAMMA))
    has_keys = isinstance(envs[0].observation_space, spaces.Dict)
    memory = "Lstm" if settings.get("variant") == RECURRENT else ""
    policy = f"MultiInput{memory}Policy" if has_keys else f"Mlp{memory}Policy"
    with warnings.catch_warnings():
        # Some of RL Zoo's own settings draw this one.
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")
        model = algorithm(policy, vector, seed=seed, device="cpu", **arguments)
    if "tensorboard_log" not in settings:  # the default logger leaves a temporary folder behind
        model.set_logger(Logger(folder=None, output_formats=[]))
    return model


def _action_noise(settings: Document, space: spaces.Box) -> object:
    from stable_baselines3.common.noise import NormalActionNoise, OrnsteinUhlenbeckActionNoise

    kinds = {"normal": NormalActionNoise, "ornstein-uhlenbeck": OrnsteinUhlenbeckActionNoise}
    kind = settings.get("noise_type", "normal")
    if kind not in kinds:
        raise ValueError(f"noise_type is {' or '.join(kinds)}, not {kind!r}.")
    return kinds[kind](np.zeros(space.shape), np.full(space.shape, settings["noise_std"]))
