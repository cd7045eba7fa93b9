"""Writes a run down as it goes: metrics, the champion, and checkpoints."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator

import numpy as np

from neatgym.common.files import write_text
from neatgym.evolution.genome import region_names
from neatgym.evolution.regions import modularity
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.storage.champion_file import write_champion
from neatgym.storage.metrics import History, MetricsLog, Stats
from neatgym.storage.run_folder import RunFolder
from neatgym.training.champion import ValidationState
from neatgym.training.checkpoint import save_checkpoint
from neatgym.training.race import RaceResult
from neatgym.training.state import Counters, RunState

_CHECKPOINT_SECONDS = 1.0
_CHECKPOINT_SHARE = 0.03  # of the run's time, at most


def describe_generation(
    state: RunState, race: RaceResult, validation: ValidationState, counters: Counters
) -> Stats:
    """The statistics of a generation that has raced, but has not yet been replaced."""
    population = state.population
    champion = validation.champion
    assert champion is not None
    names = region_names(state.config)
    hidden, connections = population.ask().sizes()
    species_sizes = dict(sorted(Counter(population.species.tolist()).items()))
    region_sizes, crossing = modularity(population.genes, len(names))
    finite = race.first_means[np.isfinite(race.first_means)]
    champion_hidden, champion_connections = champion.genome.size
    return Stats(
        generation=population.generation + 1,
        env_steps=counters.env_steps,
        search_seconds=counters.search_seconds,
        best=float(finite.max(initial=-np.inf) if population.adaptive else race.leaders.means[0]),
        mean=float(finite.mean()) if len(finite) else np.nan,
        validation=champion.score,
        species=len(species_sizes),
        hidden_nodes=float(hidden.mean()),
        connections=float(connections.mean()),
        champion_hidden_nodes=champion_hidden,
        champion_connections=champion_connections,
        episodes=race.leaders.episodes,
        non_finite=int((~np.isfinite(race.fitness)).sum()),
        crossing_share=float(crossing),
        engine=state.engine,
        species_sizes=species_sizes,
        region_sizes=dict(zip(names, region_sizes.tolist())),
    )


class Recorder:
    """Without a folder, it keeps only the metrics."""

    def __init__(self, state: RunState, folder: RunFolder | None) -> None:
        self._state = state
        self._folder = folder
        self._log = MetricsLog(folder.metrics if folder else None, region_names(state.config))
        self._next_checkpoint = 0.0

    @property
    def history(self) -> History:
        return History(self._log, self._state.population.generation)

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        with self._folder.held() if self._folder else contextlib.nullcontext():
            try:
                self.write_checkpoint()  # first, since it alone makes a folder resumable
                if self._folder:
                    write_text(self._folder.config, self._state.config.to_toml())
                self._log.open(self._state.population.generation)
                yield
            finally:
                self._log.close()

    def log(self, stats: Stats) -> None:
        self._log.append(stats)

    def after_generation(self) -> None:
        """Write a new champion at once, and a checkpoint when one is due."""
        champion = self._state.progress.validation.champion
        if self._folder and champion and champion.generation == self._state.population.generation:
            self.write_champion(self._state.policy())
        if time.perf_counter() >= self._next_checkpoint:
            self.write_checkpoint()

    def write_champion(self, policy: NeatPolicy) -> None:
        if self._folder:
            write_champion(self._folder.champion, policy.to_stored())

    def write_checkpoint(self) -> None:
        started = time.perf_counter()
        if self._folder:
            self._log.sync()
            save_checkpoint(self._folder.checkpoint, self._state)
            self._folder.claim_checkpoint()
        now = time.perf_counter()
        self._next_checkpoint = now + max(_CHECKPOINT_SECONDS, (now - started) / _CHECKPOINT_SHARE)
