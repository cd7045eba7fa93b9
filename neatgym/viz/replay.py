"""Plays a champion on the real environment, for people to watch."""

import contextlib
import inspect
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from neatgym.common.scores import Scores
from neatgym.environment.factory import EnvFactory, EnvLike
from neatgym.errors import InputError, whole_number
from neatgym.policy.evaluation import env_for, evaluate
from neatgym.policy.names import printable
from neatgym.policy.neat_policy import NeatPolicy, PolicyLike, as_policy
from neatgym.viz.video import Screen, quiet_pygame, video_file, window


class _Filmed(gym.Wrapper):
    """Shows each frame, and cuts the episode short once nobody is watching."""

    def __init__(self, env: gym.Env, show: Callable[[Any, Any], bool]) -> None:
        super().__init__(env)
        self._show, self.watched = show, True
        self.trouble: Exception | None = None  # the screen's, not the environment's

    def _film(self, observation: Any) -> None:
        frame = self.env.render()
        try:
            self.watched = self._show(np.asarray(frame, np.uint8)[..., :3], observation)
        except (InputError, OSError) as error:
            self.watched, self.trouble = False, error

    def reset(self, **arguments: Any) -> tuple:
        observation, info = self.env.reset(**arguments)
        self._film(observation)
        return observation, info

    def step(self, action: Any) -> tuple:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if self.watched:
            self._film(observation)
        return observation, reward, terminated, truncated or not self.watched, info


def _rendering(source: EnvFactory) -> gym.Env:
    asks = source.spec is not None or source.is_live
    if not asks:
        parameters = inspect.signature(source.target).parameters.values()
        asks = any(p.name == "render_mode" or p.kind is p.VAR_KEYWORD for p in parameters)
    env = source.make(render_mode="rgb_array") if asks else source.make()
    if (
        not isinstance(env, gym.Env)
        or env.render_mode != "rgb_array"
        or "rgb_array" not in env.metadata.get("render_modes", ())
    ):
        raise InputError(
            f"{source.name} cannot be replayed: it must be a single environment with the render "
            'mode "rgb_array". A function that makes one should take render_mode and pass it on.'
        )
    return env


def film(
    policy: NeatPolicy, source: EnvFactory, screen: Screen, seeds: range, network: bool
) -> Iterator[Scores]:
    """Play and show one episode for each seed, and yield those that were watched to the end."""
    overlay: Any = None

    def show(frame: np.ndarray, observation: Any) -> bool:
        nonlocal overlay
        if network and overlay is None:
            from neatgym.viz.overlay import NetworkOverlay

            overlay = NetworkOverlay(policy, len(frame))
        return screen(overlay.beside(frame, observation) if network else frame, fps)

    for seed in seeds:
        with quiet_pygame():
            env = _Filmed(_rendering(source), show)  # a new one each time, as in `evaluate`
            fps = env.metadata.get("render_fps") or 30
            with contextlib.nullcontext() if source.is_live else contextlib.closing(env):
                scores = evaluate(policy, env, 1, seed)
        if env.trouble is not None:
            raise env.trouble
        if not env.watched:
            return
        yield scores


def replay(
    policy: PolicyLike,
    video: str | os.PathLike | None = None,
    episodes: int = 1,
    seed: int = 0,
    env: EnvLike | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    network: bool = False,
    on_episode: Callable[[Scores], None] | None = None,
) -> list[float]:
    """Show episodes in a window, or write them to a .gif or .mp4, and return their returns.

    With `network`, the network is drawn beside the scene: blue where a node is positive, and
    orange where it is negative. Closing the window ends the replay.
    """
    champion, first = as_policy(policy), whole_number("seed", seed, 0, 2**62)
    seeds = range(first, first + whole_number("episodes", episodes, 1))
    source, returns = env_for(champion, env, env_kwargs).source, []
    with window(printable(source.name)) if video is None else video_file(video) as screen:
        for scores in film(champion, source, screen, seeds, network):
            returns.append(scores.mean)
            if on_episode is not None:
                on_episode(scores)
    return returns
