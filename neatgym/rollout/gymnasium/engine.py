"""The Gymnasium engine: any environment, with whole episodes sent to workers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from neatgym.config import EnvSettings
from neatgym.environment.factory import EnvFacts
from neatgym.environment.preprocessor import Preprocessor
from neatgym.network.networks import Networks
from neatgym.rollout.engine import UNCUT, Episodes, Poll
from neatgym.rollout.gymnasium.batch_policies import Actor, NetworkActor, PredictActor
from neatgym.rollout.gymnasium.dispatcher import Dispatcher
from neatgym.rollout.gymnasium.runner import BATCH, Bench, Habits
from neatgym.rollout.survey import survey
from neatgym.rollout.twins import carries_state


class GymnasiumEngine:
    name = "gymnasium"

    def __init__(
        self,
        facts: EnvFacts,
        settings: EnvSettings,
        workers: int,
        cluster: Any = None,
        poll: Poll = lambda: None,
        isolate: bool = True,
    ) -> None:
        self._facts, self._settings, live = facts, settings, facts.source.is_live
        fresh = carries_state(facts) if settings.fresh == "auto" else settings.fresh
        self.habits = Habits(facts.limit, fresh and not live, BATCH if facts.stock else 1)
        self.repeats = True  # until a survey finds otherwise
        trusted = facts.stock or live or not isolate
        self.dispatcher = Dispatcher(
            facts.source, 1 if live else workers, cluster, trusted, settings.timeout, poll
        )

    def survey(self, seeds: np.ndarray) -> np.ndarray:
        self.dispatcher.start_workers()
        facts = self._facts
        preprocessor = Preprocessor(facts.observation_space, facts.action_space)
        task = survey, preprocessor, seeds.tolist(), self.habits, not facts.stock
        what = f"a trial episode with random actions (seeds {seeds[0]} to {seeds[-1]})"
        found = self.dispatcher.run(task, what, episodes=3)
        self.repeats = found.repeats
        decided = self._settings.fresh != "auto" or facts.source.is_live
        self.habits = replace(found.habits, fresh=self.habits.fresh) if decided else found.habits
        return found.observations

    def play(
        self, preprocessor: Preprocessor, networks: Networks, seeds: np.ndarray, cut: int = UNCUT
    ) -> Episodes:
        def actor(first: int, last: int) -> Actor:
            return NetworkActor(preprocessor, networks.take(np.arange(first, last + 1)))

        habits = replace(self.habits, limit=min(self.habits.limit, cut))
        return self._play(actor, len(networks), seeds, habits)

    def play_policy(self, policy: Any, seeds: np.ndarray) -> Episodes:
        """Any object with `predict`, in place of networks."""
        return self._play(lambda *_: PredictActor(policy), 1, seeds, replace(self.habits, batch=1))

    def _play(
        self, actor: Callable[[int, int], Actor], members: int, seeds: np.ndarray, habits: Habits
    ) -> Episodes:
        episodes = Episodes.empty(members, len(seeds))

        def task(jobs: range) -> tuple:
            member, episode = np.divmod(np.arange(jobs.start, jobs.stop), len(seeds))
            lists = (member - member[0]).tolist(), seeds[episode].tolist()
            return Bench.play, actor(member[0], member[-1]), *lists, habits

        def store(jobs: range, result: tuple) -> None:
            for table, values in zip(episodes, result):
                table.ravel()[jobs.start : jobs.stop] = values

        def name(job: int) -> str:
            return f"the episode with seed {seeds[job % len(seeds)]}"

        self.dispatcher.spread(episodes.returns.size, task, store, name)
        return episodes

    def close(self) -> None:
        self.dispatcher.close()
