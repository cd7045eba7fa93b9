"""NEAT as one method of a comparison."""

import shutil
from pathlib import Path
from typing import Any

from neatgym.baselines.terms import Observer, Run
from neatgym.config import Config
from neatgym.interface import Interface
from neatgym.rollout.source import EnvFacts
from neatgym.storage.metrics import Stats
from neatgym.trainer import Trainer
from neatgym.training.session import settings_for


class NeatMethod:
    def __init__(self, facts: EnvFacts, engine: str, overrides: dict[str, Any]) -> None:
        self.name, self._engine = f"neat-{engine}", engine
        Interface(facts.observation_space, facts.action_space)  # refuses spaces that cannot work
        facts.refuse_running_statistics()
        own = Config.parse(overrides, "the settings for neat")
        tuned = settings_for(facts, engine, Config(), recipe=True).model_fields_set
        self.origin = ("recipe" if tuned else "neatgym defaults") + ", overridden" * bool(overrides)
        self._config = settings_for(facts, engine, own, recipe=True)
        self.settings = self._config.model_dump(mode="json", exclude={"budget"})

    def run(self, seed: int, observer: Observer, folder: Path) -> Run:
        terms = observer.terms
        shutil.rmtree(folder, ignore_errors=True)  # what an interrupted run left
        trainer = Trainer(
            observer.facts.source, self._config, seed, self._engine, terms.workers, folder
        )

        def watch(stats: Stats | None = None) -> None:
            observer.watch(trainer.champion, *trainer.spent(), urgent=stats is None)

        champion = trainer.train(None, terms.seconds, terms.steps, None, watch).champion
        watch()
        steps, seconds = trainer.spent()
        hidden, links = champion.genome.size
        return observer.finish(
            champion,
            method=self.name,
            seed=seed,
            settings=self.settings,
            steps=steps,
            seconds=seconds,
            parameters=links + hidden + champion.genome.n_outputs,
        )
