"""`open_engines` gives the engine that searches and the one that judges, for every caller."""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neatgym.compiler.compiled_env import CompiledEnv
from neatgym.config import EnvSettings
from neatgym.environment.environment import Environment
from neatgym.environment.step_limit import ENDLESS_SECONDS, ENDLESS_STEPS
from neatgym.errors import InputError, suggestion, whole_number
from neatgym.rollout.compiled.choice import Choice, choose_engine, open_compiled
from neatgym.rollout.compiled.cluster import ClusterRollouts
from neatgym.rollout.compiled.driver import BACKGROUND
from neatgym.rollout.compiled.engine import CompiledEngine
from neatgym.rollout.compiled.models import NoModel, find_model
from neatgym.rollout.compiled.physics_engine import PhysicsEngine
from neatgym.rollout.engine import (
    Agents,
    Behaviour,
    Engine,
    Episodes,
    RolloutOptions,
    last_observation,
    seed_grid,
)
from neatgym.rollout.gymnasium.batch_policies import (
    BatchPolicy,
    ForeignPolicy,
    NetworkPolicy,
    Predictor,
)
from neatgym.rollout.gymnasium.engine import GymnasiumEngine, RealEngine
from neatgym.rollout.gymnasium.plain_loop import PlainLoop
from neatgym.rollout.gymnasium.pools import Cluster, core_count
from neatgym.rollout.gymnasium.vector_engine import VectorEngine

ENGINE_CHOICES = ("auto", "compiled", "gymnasium")
MAX_WORKERS = 4096
_WORTH_WORKERS = 5.0  # seconds of a plain loop, beyond which workers take over if they can
_SHARE_TO_FIND_AN_END = 0.25  # of the time before the deadline, at most
_REPEATS_IF_DECLARED = 8  # episodes that check `env.deterministic` on a built-in task


class Score(NamedTuple):
    episodes: Episodes  # one row; a single column if all episodes were one and the same
    cut_at: int | None  # the step at which neatgym cut some episode that did not end by itself


class Engines:
    """The engines of one environment. Close it when done; it can be used again afterwards.

    Attributes:
        search: The fastest engine that plays it, exactly or as a model.
        judge: The one whose episodes are the environment's own. It may be `search` too.
        real: The Gymnasium engine, which is `judge` unless the environment is compiled code.
        limit: The step limit, which grows if episodes turn out to end by themselves later.
        reason: A line that says which engine searches, and why.
    """

    def __init__(
        self,
        environment: Environment,
        settings: EnvSettings,
        real: RealEngine,
        compiled: CompiledEngine | None,
        is_identical: bool,
        reason: str,
        cluster: ClusterRollouts | None = None,
    ) -> None:
        self.environment = environment
        self.real = real
        self.search: Engine = compiled or real
        self.judge: Engine = compiled if compiled and is_identical else real
        self.limit = environment.limit
        self.reason = reason
        self._settings = settings
        self._cluster = cluster

    @property
    def search_is_model(self) -> bool:
        return self.search is not self.judge

    @property
    def search_is_physics(self) -> bool:
        """Such a model is only close to its simulator, and about a hundred times as fast."""
        return isinstance(self.search, PhysicsEngine)

    @property
    def why_no_workers(self) -> str:
        """Why workers cannot play the environment, if that has turned out."""
        return self.real.dispatcher.why_no_workers if isinstance(self.real, GymnasiumEngine) else ""

    def leave_model(self) -> None:
        """Search on the real environment from now on."""
        self.search.close()
        self.search = self.judge = self.real

    def rollout(
        self, engine: Engine, agents: Agents, seeds: np.ndarray, options: RolloutOptions
    ) -> Episodes:
        """`engine.rollout` within the step limit, which must not cut an episode that would end."""
        player = self._cluster if self._cluster and engine is self._cluster.engine else engine

        def play(rows: np.ndarray | None, seeds: np.ndarray, options: RolloutOptions) -> Episodes:
            return player.rollout(agents if rows is None else agents.take(rows), seeds, options)

        return self._play_whole_episodes(play, seeds, options)

    def _play_whole_episodes(
        self,
        play: Callable[[np.ndarray | None, np.ndarray, RolloutOptions], Episodes],
        seeds: np.ndarray,
        options: RolloutOptions,
    ) -> Episodes:
        while True:
            limit = self.limit
            within = replace(options, max_steps=min(options.max_steps, limit.steps))
            episodes = play(None, seeds, within)
            if not limit.provisional or options.max_steps <= limit.steps:
                return episodes
            cut = np.argwhere(episodes.lengths == limit.steps)
            if not len(cut):
                return episodes
            row, column = cut[0]
            seconds = min(
                ENDLESS_SECONDS,
                self._settings.timeout / 2,
                _SHARE_TO_FIND_AN_END * options.seconds_left(),
            )
            seed = seed_grid(seeds, len(episodes.lengths))[row, [column]]
            played_on = play(np.array([row]), seed, RolloutOptions(ENDLESS_STEPS, seconds))
            length = int(played_on.lengths[0, 0])
            if length == ENDLESS_STEPS or limit.steps >= ENDLESS_STEPS:
                self.limit = replace(limit, provisional=False)
                return episodes
            self.limit = replace(limit, steps=2 * max(length, limit.steps))

    def score(self, agent: Agents | Predictor, seeds: np.ndarray, options: RolloutOptions) -> Score:
        """The episodes that a user's own loop would get on these seeds, for one agent."""
        policy = NetworkPolicy(agent) if isinstance(agent, Agents) else ForeignPolicy(agent)
        if self.environment.is_builtin or self.environment.is_vector:
            if self._settings.deterministic and self.environment.is_builtin:
                seeds = seeds[:_REPEATS_IF_DECLARED]
            episodes = self._judge(agent, policy, seeds, options)
            if episodes.all_alike and episodes.complete and self.real.habits.deterministic:
                episodes = episodes.first_column()
            limit = self.limit
        else:
            loop = PlainLoop(self.environment)
            episodes = self._score_in_a_plain_loop(loop, agent, policy, seeds, options)
            limit = loop.limit
        was_cut = limit.cuts and (episodes.lengths == limit.steps).any()
        return Score(episodes, limit.steps if was_cut else None)

    def _judge(
        self,
        agent: Agents | Predictor,
        policy: BatchPolicy,
        seeds: np.ndarray,
        options: RolloutOptions,
    ) -> Episodes:
        if isinstance(agent, Agents):
            return self.rollout(self.judge, agent, seeds, options)
        play = functools.partial(self.real.play, policy)
        return self._play_whole_episodes(lambda _, *rest: play(*rest), seeds, options)

    def _score_in_a_plain_loop(
        self,
        loop: PlainLoop,
        agent: Agents | Predictor,
        policy: BatchPolicy,
        seeds: np.ndarray,
        options: RolloutOptions,
    ) -> Episodes:
        """Workers take over a long loop, if they get the same returns in its first episodes."""
        assert isinstance(self.real, GymnasiumEngine)
        dispatcher = self.real.dispatcher
        dispatcher.runner.close()  # closing one copy may break the others

        def hand_over(seconds_left: float) -> bool:
            wanted = seconds_left > _WORTH_WORKERS or dispatcher.has_lost_workers
            return wanted and dispatcher.has_workers and loop.limit == self.limit

        episodes = loop.score(policy, seeds, options, hand_over)
        if episodes.complete or options.seconds_left() <= 0:
            return episodes
        if not self.real.habits.carries_state:
            known = int(np.count_nonzero(episodes.lengths))
            again = self._judge(agent, policy, seeds[:known], RolloutOptions(options.max_steps))
            if np.array_equal(again.returns, episodes.returns[:, :known], equal_nan=True):
                counting_on = replace(
                    options,
                    on_progress=lambda done, _: options.on_progress(known + done, len(seeds)),
                )
                rest = self._judge(agent, policy, seeds[known:], counting_on)
                loop.limit = self.limit
                return episodes.filled(np.s_[:, known:], rest)
        dispatcher.runner.close()
        return loop.score(policy, seeds, options)

    def close(self) -> None:
        BACKGROUND.stop()
        self.search.close()
        self.real.close()


def open_engines(
    environment: Environment,
    *,
    engine: str = "auto",
    settings: EnvSettings | None = None,
    workers: int | None = None,
    cluster: Cluster | None = None,
    for_search: bool = True,
    behaviour: Behaviour | None = None,
) -> Engines:
    """Choose and open the engines of an environment.

    Args:
        environment: What to play.
        engine: The one to search with: "compiled", "gymnasium", or "auto" for the faster.
        settings: The section [env] of the settings.
        workers: Threads or processes; every core by default.
        cluster: The address of a Dask scheduler, or a `distributed.Client`.
        for_search: False if only `score` is needed. No model is then compiled, and workers start
            only where they save time.
        behaviour: A user's function, if rollouts will ask for one. It bears on what can compile.

    Raises:
        InputError: The choice is impossible, or the environment breaks Gymnasium's contract.
        RunError: It fails in the trial episodes, which are played if `for_search`.
    """
    settings = settings or EnvSettings()
    count = core_count() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
    if engine not in ENGINE_CHOICES:
        hint = suggestion(str(engine), ENGINE_CHOICES)
        raise InputError(f"There is no engine {engine!r}. {hint}")
    if cluster is not None and environment.factory.is_ready:
        raise InputError("A ready-made or vector environment cannot be sent to a cluster.")
    is_wanted = engine != "gymnasium" and (for_search or environment.classes[-1] is CompiledEnv)
    real: RealEngine
    if environment.is_vector:
        real = VectorEngine(environment)
    else:
        real = GymnasiumEngine(environment, settings, count, cluster, isolate=for_search)
    users_behaviour = None if behaviour is last_observation else behaviour
    choice = Choice(None, False, "Engine: gymnasium, as asked.")
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(real.close)
        if is_wanted and count > 1:
            BACKGROUND.start()
            on_failure.callback(BACKGROUND.stop)
        model = find_model(environment) if is_wanted else NoModel()
        if for_search:
            _play_trial_episodes(real, isinstance(model, NoModel) or cluster is not None)
        if is_wanted:
            choice = choose_engine(
                environment, model, real, count, users_behaviour, engine == "compiled"
            )
        on_failure.pop_all()
    spread = None
    if choice.compiled is not None and cluster is not None and isinstance(real, GymnasiumEngine):
        opener = functools.partial(_open_in_worker, settings, users_behaviour)
        spread = ClusterRollouts(choice.compiled, real.dispatcher, opener)
    return Engines(environment, settings, real, *choice, spread)


def _play_trial_episodes(real: RealEngine, needs_workers: bool) -> None:
    if needs_workers and isinstance(real, GymnasiumEngine):
        real.warm_up()  # here, once, and not in every worker
        real.dispatcher.start_workers()
    _ = real.habits


def _open_in_worker(
    settings: EnvSettings, behaviour: Behaviour | None, environment: Environment
) -> CompiledEngine:
    real = GymnasiumEngine(environment, settings, 1, None, isolate=False)
    model = find_model(environment)
    return open_compiled(environment, model, real, 1, behaviour)
