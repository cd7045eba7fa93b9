"""The compiled engine for a translated environment. Python plays whatever that hands back."""

import math
from dataclasses import replace

import numpy as np

from neatgym.compiler.lanes import CompiledCodeError
from neatgym.compiler.translator.stops import NotCompilable, Stop
from neatgym.environment.environment import Environment
from neatgym.environment.preprocessor import Preprocessor
from neatgym.errors import InputError, RunError
from neatgym.native.lanes import VECTOR
from neatgym.network.control import FIRST_NETWORK, act, act_arguments, workspace
from neatgym.rollout.compiled import episodes
from neatgym.rollout.compiled.driver import Work, World
from neatgym.rollout.compiled.engine import WORK_A_SECOND, CompiledEngine
from neatgym.rollout.compiled.translation import EndlessLoop, Start, Translation
from neatgym.rollout.engine import Agents, Episodes, RolloutOptions, no_progress, seed_grid
from neatgym.rollout.gymnasium.engine import RealEngine

_WORTH_A_THREAD = 3e-4  # seconds of episodes
_FIRST_STEP_SECONDS = 2e-5  # until some have been timed
_MAX_UNUSUAL = 4
_NOTABLE_SHARE = 0.01  # of the steps; at 100 times the cost, Python then takes half the time


class TranslatedEngine(CompiledEngine):
    """Raises NotCompilable if the environment cannot be translated, or differs from Python."""

    lanes = 1
    fewest_jobs = 1

    def __init__(self, environment: Environment, real: RealEngine, workers: int) -> None:
        super().__init__(environment.name, workers)
        self.words_a_step = _FIRST_STEP_SECONDS * WORK_A_SECOND
        self._environment = environment
        self._real = real
        self._job_seconds = math.inf
        self._threads_used = 1
        self._python_steps = 0
        self._last_stop: Stop | None = None
        self._memories: list[episodes.Thread] = []
        self._unusual: list[int] = []
        self._open: Translation | None = self._translate()

    def _translate(self) -> Translation:
        habits = self._real.habits
        translation = None
        try:
            translation = Translation(self._environment, habits, self._unusual)
            translation.try_out()
            return translation
        except BaseException as error:
            if translation is not None:
                translation.close()
            if isinstance(error, NotCompilable | EndlessLoop) or not isinstance(error, Exception):
                raise
            cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:100]}"
            raise NotCompilable(f"translating it failed ({cause})") from error

    @property
    def _translation(self) -> Translation:
        """Its constants are objects of one copy of the environment, which `close` closes."""
        if self._open is None:
            try:
                self._open = self._translate()
            except NotCompilable as error:
                raise CompiledCodeError.leaving(self._env_name, str(error)) from None
        return self._open

    @property
    def note(self) -> str:
        """What slows it down, if much was handed back."""
        if self._python_steps <= _NOTABLE_SHARE * self.live_steps:
            return ""
        share = self._python_steps / (self._python_steps + self.live_steps)
        return f"Python played {share:.0%} of the steps, because {self._last_stop}."

    def _observe_random_play(self, seeds: np.ndarray, options: RolloutOptions) -> np.ndarray:
        return self._real.sample_observations(seeds, options)

    def _starts_of(self, seeds: list[int]) -> list[Start]:
        """A start of new kinds has the environment translated again, a few times at most."""
        while True:
            try:
                starts = self._translation.starts(seeds)
            except (InputError, RunError):  # the real engine reports it, if it fails there too
                raise CompiledCodeError.leaving(self._env_name, "reset failed") from None
            misfits = (seed for seed, start in zip(seeds, starts) if start.image is None)
            seed = next((seed for seed in misfits if seed not in self._unusual), None)
            if seed is None or len(self._unusual) == _MAX_UNUSUAL:
                return starts
            self._unusual.append(seed)
            self.close()

    def _world(self, seeds: np.ndarray, preprocessor: Preprocessor | None) -> World:
        self._starts = self._starts_of(seeds.tolist())
        translation = self._translation
        offsets = preprocessor.encoder.offset if preprocessor else None
        self._offsets = np.zeros(translation.n_inputs) if offsets is None else offsets
        self._images = episodes.image_table([start.image for start in self._starts])
        rows = np.empty((len(seeds), 1 + translation.n_inputs), np.float32)
        rows.view(np.int32)[:, 0] = ~np.arange(len(seeds))
        if len(seeds):
            rows[:, 1:] = np.array([start.observation for start in self._starts]) - self._offsets
        address = episodes.advance_address()
        n_rows = episodes.world_rows(translation.n_heads, translation.n_inputs)
        return World(rows.view(np.uint32), address, n_rows, VECTOR, has_float64_rewards=True)

    def _params(self, thread: int) -> np.ndarray:
        translation = self._translation
        while len(self._memories) <= thread:
            sizes = translation.n_heads, translation.n_inputs
            self._memories.append(episodes.Thread(translation.program, *sizes))
        self._memories[thread].prepare(self._images, self._offsets)
        return self._memories[thread].params

    def _threads_worth(self, n_jobs: int) -> int:
        worth = min(n_jobs, n_jobs * self._job_seconds / _WORTH_A_THREAD) if n_jobs else 0
        self._threads_used = max(1, min(self._workers, int(worth)))
        return self._threads_used

    def _finish(self, work: Work, jobs: slice, seconds: float) -> None:
        lengths = work.lengths[jobs]
        seconds *= self._threads_used
        self._job_seconds = seconds / len(lengths)
        self.words_a_step = seconds / int(lengths.clip(1).sum()) * WORK_A_SECOND

    def _interrupt(self) -> None:
        for memory in self._memories:
            memory.interrupt()

    def _failure(self) -> RunError:
        stop = max(memory.endless_at for memory in self._memories)
        return EndlessLoop(self._env_name, self._translation.program.stop(stop))

    def _play(
        self, agents: Agents, seeds: np.ndarray, options: RolloutOptions, seen: np.ndarray
    ) -> Episodes:
        played = super()._play(agents, seeds, options, seen)
        if played.lengths.min() >= 0:
            return played
        rows, columns = cells = np.nonzero(played.lengths < 0)
        own_seeds = seed_grid(seeds, len(agents.networks))[cells]
        code = int(played.lengths[rows[0], columns[0]])
        self._last_stop = self._translation.why_handed_back(code, int(own_seeds[0]))
        options = replace(options, on_progress=no_progress)
        if len(seen):
            for row, seed in zip(rows, own_seeds[:, None]):
                found = self._real.sample_observations(seed, options, agents.take(np.array([row])))
                seen[row, : len(found)] = found
                played.lengths[row] = len(found)
            return played
        again = self._real.rollout(agents.take(rows), own_seeds[:, None], options)
        self._python_steps += again.steps
        return played.filled(cells, again)

    def compare(self, agent: Agents, seed: int, max_steps: int) -> int:
        preprocessor, network = agent
        memory = workspace(preprocessor.table, network)
        arguments = act_arguments(network, 1, masked=False)
        heads = np.zeros(len(preprocessor.decoder.heads), np.float32)
        offset = 0 if preprocessor.encoder.offset is None else preprocessor.encoder.offset

        def choose(observation: np.ndarray) -> np.ndarray:
            arguments.observations[0] = observation - offset
            act(memory, FIRST_NETWORK, arguments.x, heads)
            return heads

        comparison = self._translation.compare(seed, choose, max_steps)
        if comparison.difference:
            cause = f"it differs from Python for a champion: {comparison.difference}"
            raise CompiledCodeError.leaving(self._env_name, cause)
        return comparison.steps

    def close(self) -> None:
        super().close()
        translation, self._open = self._open, None
        self._memories = []
        if translation is not None:
            translation.close()
