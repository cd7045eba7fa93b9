"""NEAT as one method of a comparison."""

import shutil
from pathlib import Path
from typing import Any

from neatgym.baselines.terms import Observer, Run
from neatgym.config import Config
from neatgym.environment.factory import EnvFacts
from neatgym.environment.preprocessor import Preprocessor
from neatgym.storage.metrics import Stats
from neatgym.training.recipes import recipe_ids
from neatgym.training.session import settings_for
from neatgym.training.trainer import Trainer


class NeatMethod:
    def __init__(self, facts: EnvFacts, engine: str, overrides: dict[str, Any]) -> None:
        self.name, self._engine = f"neat-{engine}", engine
        Preprocessor(facts.observation_space, facts.action_space)  # refuses spaces that cannot work
        facts.refuse_running_statistics()
        self._own = Config.parse(overrides, "the settings for neat")
        tuned = facts.task in recipe_ids()
        self.origin = ("recipe" if tuned else "neatgym defaults") + ", overridden" * bool(overrides)
        self._config = settings_for(facts, engine, self._own, recipe=True)

    @property
    def settings(self) -> dict[str, Any]:
        return self._config.model_dump(mode="json", exclude={"budget"})

    def take_up(self, run: Run, origin: str) -> Run:
        """Go on with the settings of another release's run, whose recipes may have differed."""
        stored = Config.parse(run.settings, origin)
        self._config = stored.updated(self._own)
        return run.model_copy(
            update={"settings": stored.model_dump(mode="json", exclude={"budget"})}
        )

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
        hidden, connections = champion.genome.size
        return observer.finish(
            champion,
            method=self.name,
            seed=seed,
            settings=self.settings,
            steps=steps,
            seconds=seconds,
            parameters=connections + hidden + champion.genome.n_outputs,
        )
