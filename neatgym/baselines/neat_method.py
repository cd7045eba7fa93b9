"""NEAT as one method of a comparison."""

from collections.abc import Mapping
from pathlib import Path

from neatgym.baselines.method import Trained, origin_text
from neatgym.baselines.monitor import Monitor
from neatgym.config import Config
from neatgym.environment.environment import Environment
from neatgym.evolution.genome import Genome
from neatgym.storage.formats import Document
from neatgym.storage.metrics import Stats
from neatgym.training.recipes import recipe_ids
from neatgym.training.start import require_trainable, settings_for
from neatgym.training.trainer import Trainer

REPLAYED_EPISODES = 4  # of a champion's own test, to notice that the environment has changed


def own_config(overrides: Mapping[str, object]) -> Config:
    return Config.parse(dict(overrides), "the settings for neat")


def _without_budget(config: Config) -> Document:
    return config.model_dump(mode="json", exclude={"budget"})


class NeatMethod:
    """A `Method` that searches on one engine, "compiled" or "gymnasium"."""

    def __init__(
        self, environment: Environment, engine: str, overrides: Mapping[str, object]
    ) -> None:
        require_trainable(environment)
        self.name = f"neat-{engine}"
        source = "recipe" if environment.task in recipe_ids() else "neatgym defaults"
        self.origin = origin_text(source, overrides)
        self._environment = environment
        self._engine = engine
        self._own = own_config(overrides)
        self._config = settings_for(environment, self._own, recipe=True)

    @property
    def settings(self) -> Document:
        return _without_budget(self._config)

    def adopt(self, stored: Document, origin: str) -> Document:
        config = Config.parse(stored, origin)
        self._config = config.updated(self._own)
        return _without_budget(config)

    def train(self, seed: int, monitor: Monitor, folder: Path) -> Trained:
        spec = monitor.spec
        # The comparison has a test of its own, so the trainer's need not be a longer one.
        needed = max(spec.episodes, REPLAYED_EPISODES)
        test_episodes = min(self._config.validation.test_episodes, needed)
        trainer = Trainer(
            self._environment,
            config=self._config.updated({"validation": {"test_episodes": test_episodes}}),
            seed=seed,
            engine=self._engine,
            workers=spec.workers,
            out=folder,
            recipe=False,
        )
        measured: Genome | None = None

        def measure_champion() -> None:
            nonlocal measured
            champion = trainer.champion
            if champion.genome is not measured:
                measured = champion.genome
                monitor.add_point(champion, *trainer.spent())

        def after_generation(stats: Stats) -> None:
            steps, seconds = trainer.spent()
            monitor.show_progress(steps, seconds)
            if monitor.point_is_due(steps):
                measure_champion()

        result = trainer.train(
            seconds=spec.seconds, steps=spec.steps, target=None, callback=after_generation
        )
        measure_champion()
        steps, seconds = trainer.spent()
        genome = result.champion.genome
        hidden, connections = genome.size
        parameters = connections + hidden + genome.n_outputs
        return Trained(result.champion, steps=steps, seconds=seconds, parameters=parameters)
