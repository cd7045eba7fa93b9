"""Plays a champion on the real environment, for people to watch."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import gymnasium as gym
import numpy as np

from neatgym.common.scores import Scores
from neatgym.environment.environment import Environment
from neatgym.environment.factory import Arguments, EnvLike
from neatgym.environment.observations import Observation
from neatgym.environment.step_limit import ENDLESS_STEPS, StepLimit
from neatgym.errors import InputError
from neatgym.policy.evaluation import environment_for, episode_seeds, score_policy
from neatgym.policy.names import printable
from neatgym.policy.neat_policy import NeatPolicy, PolicyLike, as_policy
from neatgym.rollout.gymnasium.batch_policies import NetworkPolicy
from neatgym.rollout.gymnasium.plain_loop import PlainLoop
from neatgym.viz.video import Screen, quiet_pygame, video_file, window

if TYPE_CHECKING:
    from neatgym.viz.overlay import NetworkOverlay

_DEFAULT_FPS = 30


class _Camera:
    """Shows a frame after each reset and step. Once nobody is watching, it ends the episode."""

    def __init__(self, policy: NeatPolicy, screen: Screen, network: bool, name: str) -> None:
        self.watched = True
        self._policy = policy
        self._screen = screen
        self._network = network
        self._name = name
        self._overlay: NetworkOverlay | None = None
        self._node_values: np.ndarray | None = None

    def start_episode(self) -> None:
        self._node_values = None

    def __call__(self, env: gym.Env, observation: Observation) -> bool:
        frame = env.render() if env.render_mode == "rgb_array" else None
        if frame is None or np.ndim(frame) != 3:  # type: ignore[arg-type]
            raise _cannot_render(self._name)
        picture = np.asarray(frame, np.uint8)[..., :3]
        if self._network:
            if self._overlay is None:
                from neatgym.viz.overlay import NetworkOverlay

                self._overlay = NetworkOverlay(self._policy, len(picture))
            previous = self._node_values
            self._node_values = self._policy.node_values(observation, previous)
            picture = self._overlay.beside(picture, self._node_values, previous)
        try:
            self.watched = self._screen(picture, env.metadata.get("render_fps") or _DEFAULT_FPS)
        except OSError as error:  # the screen's fault, which must not read as the environment's
            raise InputError(f"The replay cannot be written: {error}") from None
        return self.watched


def _cannot_render(name: str) -> InputError:
    return InputError(
        f"{name} cannot be replayed: it must be a single environment with the render mode "
        '"rgb_array". A function that makes one should take render_mode and pass it on.'
    )


def _rendering(environment: Environment) -> Environment:
    if environment.is_vector:
        raise _cannot_render(environment.name)
    factory = environment.factory
    if factory.takes_render_mode():
        factory = factory.with_kwargs(factory.kwargs | {"render_mode": "rgb_array"})
    return replace(environment, factory=factory)


def film(
    policy: NeatPolicy,
    environment: Environment,
    screen: Screen,
    seeds: np.ndarray,
    network: bool = False,
    on_episode: Callable[[Scores], None] = lambda scores: None,
) -> list[Scores]:
    """Show the episodes that `evaluate` would play, and return those watched to the end.

    Raises:
        InputError: The environment cannot render.
        RunError: It raised.
    """
    loop = PlainLoop(_rendering(environment))
    if loop.limit.provisional:  # it would take too long to find an endless episode frame by frame
        loop.limit = _settled_limit(policy, environment, seeds)
    camera = _Camera(policy, screen, network, environment.name)
    watched = []
    with quiet_pygame(), loop.opened():
        for seed in seeds.tolist():
            camera.start_episode()
            played = loop.play_episode(NetworkPolicy(policy.to_agents()), seed, watch=camera)
            if not camera.watched:
                break
            watched.append(Scores(played.returns, played.lengths, seed))
            on_episode(watched[-1])
    return watched


def _settled_limit(policy: NeatPolicy, environment: Environment, seeds: np.ndarray) -> StepLimit:
    if environment.factory.is_ready:  # playing it now could change what the replay shows
        return StepLimit(ENDLESS_STEPS)
    return StepLimit(int(score_policy(policy, environment, seeds, workers=1).lengths.max()))


def replay(
    policy: PolicyLike,
    video: str | os.PathLike | None = None,
    episodes: int = 1,
    seed: int = 0,
    env: EnvLike | None = None,
    env_kwargs: Arguments | None = None,
    network: bool = False,
    on_episode: Callable[[Scores], None] = lambda scores: None,
) -> list[float]:
    """Show episodes in a window, or write them to a file. Closing the window ends the replay.

    Args:
        policy: A NeatPolicy, a champion file or a run's folder.
        video: A .gif or .mp4 to write, in place of a window.
        episodes: How many to play.
        seed: Of the first episode.
        env: As for `evaluate`. It needs the render mode "rgb_array".
        env_kwargs: Passed to the environment.
        network: Draw the network beside the scene: blue where a node is positive, and orange
            where it is negative.
        on_episode: Gets the score of each episode as it ends.

    Returns:
        The return of each episode that was watched to its end.

    Raises:
        InputError: The environment cannot render, there is no screen, or `video` is refused.
        RunError: The environment raised.
    """
    champion = as_policy(policy)
    seeds = episode_seeds(seed, episodes)
    environment = environment_for(champion, env, env_kwargs)
    with window(printable(environment.name)) if video is None else video_file(video) as screen:
        watched = film(champion, environment, screen, seeds, network, on_episode)
    return [scores.mean for scores in watched]
