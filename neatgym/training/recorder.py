"""Writes a run down as it goes: metrics, the champion, and checkpoints."""

import contextlib
import time
from collections.abc import Iterator

import numpy as np

from neatgym.common.files import write_text
from neatgym.evolution.genome import region_names
from neatgym.evolution.regions import modularity
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.storage.metrics import History, MetricsLog, Stats
from neatgym.storage.run_folder import RunFolder
from neatgym.training.race import Race
from neatgym.training.standing import Standing
from neatgym.training.state import RunState
from neatgym.training.validation import Holder

_CHECKPOINT_SECONDS = 1.0
_CHECKPOINT_SHARE = 0.03  # of the run's time, at most


def describe(state: RunState, race: Race, holder: Holder, standing: Standing) -> Stats:
    """The statistics of a generation that has raced, but has not yet been replaced."""
    population, names = state.population, region_names(state.config)
    hidden, connections = population.ask().sizes()
    species, sizes = np.unique(population.species, return_counts=True)
    region_sizes, crossing = modularity(population.genes, len(names))
    finite = race.first_means[np.isfinite(race.first_means)]
    champion_hidden, champion_connections = holder.genome.size
    return Stats(
        generation=population.generation + 1,
        env_steps=standing.env_steps,
        search_seconds=standing.search_seconds,
        best=race.best,
        mean=float(finite.mean()) if len(finite) else np.nan,
        validation=holder.score,
        species=len(species),
        hidden_nodes=float(hidden.mean()),
        connections=float(connections.mean()),
        champion_hidden_nodes=champion_hidden,
        champion_connections=champion_connections,
        episodes=race.episodes,
        non_finite=int((~np.isfinite(race.fitness)).sum()),
        crossing_share=float(crossing),
        engine=state.engine,
        species_sizes=dict(zip(species.tolist(), sizes.tolist())),
        region_sizes=dict(zip(names, region_sizes.tolist())),
    )


class Recorder:
    """Without a folder, it keeps only the metrics."""

    def __init__(self, state: RunState, folder: RunFolder | None) -> None:
        self._state, self._folder = state, folder
        self._log = MetricsLog(folder.metrics if folder else None, region_names(state.config))
        self._due = 0.0

    @property
    def history(self) -> History:
        return History(self._log, self._state.population.generation)

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        with self._folder.held() if self._folder else contextlib.nullcontext():
            try:
                self.checkpoint()  # first, since it alone makes a folder resumable
                if self._folder:
                    write_text(self._folder.config, self._state.config.to_toml())
                self._log.open(self._state.population.generation)
                yield
            finally:
                self._log.close()

    def log(self, stats: Stats) -> None:
        self._log.append(stats)

    def keep_up(self) -> None:
        """After a generation: write a new champion at once, and a checkpoint when one is due."""
        if (
            self._folder
            and self._state.standing.champion_generation == self._state.population.generation
        ):
            self.champion(self._state.champion())
        if time.perf_counter() >= self._due:
            self.checkpoint()

    def champion(self, policy: NeatPolicy) -> None:
        if self._folder:
            policy.save(self._folder.champion)

    def checkpoint(self) -> None:
        started = time.perf_counter()
        if self._folder:
            self._log.sync()
            self._state.save(self._folder.checkpoint)
            self._folder.remember()
        now = time.perf_counter()
        self._due = now + max(_CHECKPOINT_SECONDS, (now - started) / _CHECKPOINT_SHARE)
