"""Lets a Stable-Baselines3 model act in an environment's own terms. It imports no torch.

Such a model expects observations that its `VecNormalize` has normalised, and it counts choices
from 0, whatever `start` a Discrete or MultiDiscrete space has.
"""

import copy
import inspect
import operator
from collections.abc import Callable
from typing import Any, Self, TypeAlias

import numpy as np
from gymnasium.spaces import Dict, Discrete, MultiDiscrete, Space

from neatgym.environment.actions import Action
from neatgym.environment.environment import Environment
from neatgym.environment.observations import Observation
from neatgym.environment.spaces import outline
from neatgym.errors import InputError
from neatgym.rollout.gymnasium.batch_policies import Predictor

# Stable-Baselines3 is optional, so its classes cannot be named here.
Model: TypeAlias = Any  # a BaseAlgorithm
Normalizer: TypeAlias = Any  # a VecNormalize
# On a model that `compare` trained: the observation and action spaces with their own starts.
ENV_SPACES = "neatgym_env_spaces"


def has_start(space: Space | None) -> bool:
    """Whether some choice in the space is not counted from 0."""
    if isinstance(space, Dict):
        return any(has_start(part) for part in space.values())
    return isinstance(space, Discrete | MultiDiscrete) and bool(np.any(space.start))


def zero_based(space: Space) -> Space:
    """The space with every choice counted from 0."""
    if not has_start(space):
        return space
    if isinstance(space, Dict):
        return Dict([(key, zero_based(part)) for key, part in space.items()])
    if isinstance(space, Discrete):
        return Discrete(int(space.n))
    assert isinstance(space, MultiDiscrete)
    return MultiDiscrete(space.nvec)


def _shifted(value: Observation, space: Space | None, shift: Callable) -> Observation:
    if not has_start(space):
        return value
    if isinstance(space, Dict):
        return {key: _shifted(value[key], part, shift) for key, part in space.items()}
    assert isinstance(space, Discrete | MultiDiscrete)
    return shift(np.asarray(value, np.int64), space.start)


def without_start(observation: Observation, space: Space | None) -> Observation:
    """One observation of `space`, or a batch, in `zero_based(space)`."""
    return _shifted(observation, space, operator.sub)


def with_start(action: Action, space: Space | None) -> Action:
    """One action of `zero_based(space)`, or a batch, in `space`."""
    if space is None or not has_start(space):
        return action
    return _shifted(action, space, operator.add).astype(space.dtype)


class Sb3Policy:
    """A model with its normalisation, which takes and gives values of the environment's spaces.

    Args:
        model: A Stable-Baselines3 model.
        normalizer: Its `VecNormalize`. By default the one that the model still has, if any.
    """

    def __init__(self, model: Model, normalizer: Normalizer = None) -> None:
        if normalizer is None and hasattr(model, "get_vec_normalize_env"):
            normalizer = model.get_vec_normalize_env()
        self.model = model
        self.normalizer = normalizer
        self.takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        own = [getattr(model, name, None) for name in ("observation_space", "action_space")]
        self.observation_space, self.action_space = getattr(model, ENV_SPACES, own)

    def predict(
        self,
        observation: Observation,
        state: object = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
        **more: object,
    ) -> tuple[Action, object]:
        """Choose an action.

        Args:
            observation: One that the environment gave, or a batch of them.
            state: What the last call returned, for a recurrent model.
            episode_start: bool (n,), true where the observation is the first of its episode.
            deterministic: Take the likeliest action, and do not sample.
            action_masks: The allowed actions. The model has to take them, as MaskablePPO does.
            more: Passed to the model.

        Returns:
            An action of the environment, or a batch of them, and the model's next state.
        """
        observation = without_start(observation, self.observation_space)
        if self.normalizer is not None:
            observation = self.normalizer.normalize_obs(observation)
        if action_masks is not None:
            more["action_masks"] = action_masks
        action, state = self.model.predict(
            observation,
            state=state,
            episode_start=episode_start,
            deterministic=deterministic,
            **more,
        )
        return with_start(action, self.action_space), state

    def on(self, environment: Environment) -> Self:
        """A copy that counts choices from this environment's starts.

        Raises:
            InputError: A space has a start, and the model has other choices than the environment.
        """
        fitted = copy.copy(self)
        for name in ("observation_space", "action_space"):
            own = getattr(self, name)
            theirs = getattr(environment, name)
            if own is None or not (has_start(own) or has_start(theirs)):
                continue
            if outline(zero_based(own), bounds=False) != outline(zero_based(theirs), bounds=False):
                raise InputError(
                    f"The model's {name} is {outline(own, bounds=False)}, but {environment.name} "
                    f"has {outline(theirs, bounds=False)}."
                )
            setattr(fitted, name, theirs)
        return fitted


def is_sb3_model(policy: object) -> bool:
    return any(base.__module__.startswith("stable_baselines3.") for base in type(policy).__mro__)


def adapted(policy: Predictor, environment: Environment) -> Predictor:
    """A Stable-Baselines3 model, ready to play `environment`. Any other policy as it is."""
    if is_sb3_model(policy):
        policy = Sb3Policy(policy)
    return policy.on(environment) if isinstance(policy, Sb3Policy) else policy
