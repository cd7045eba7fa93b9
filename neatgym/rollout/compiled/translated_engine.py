"""The compiled engine for a translated environment. Python plays whatever that hands back."""

import contextlib
import math
from dataclasses import replace

import numpy as np
from gymnasium.spaces import Space

from neatgym.compiler.fusion import OBSERVATION
from neatgym.compiler.lanes import CompiledCodeError
from neatgym.compiler.translator.stops import NotCompilable, Stop
from neatgym.environment.environment import Environment
from neatgym.environment.observations import Observation
from neatgym.environment.preprocessor import Preprocessor
from neatgym.errors import InputError, RunError
from neatgym.network.control import FIRST_NETWORK, act, act_arguments, control_table, workspace
from neatgym.network.networks import Networks
from neatgym.rollout.compiled import episodes, one_hot
from neatgym.rollout.compiled.checker import Checker, EndlessLoop
from neatgym.rollout.compiled.driver import Work, World
from neatgym.rollout.compiled.endings import read_ending
from neatgym.rollout.compiled.engine import WORK_A_SECOND, CompiledEngine
from neatgym.rollout.compiled.one_hot import OneHot, as_one_hot, on_indices
from neatgym.rollout.compiled.translation import Start, Translation
from neatgym.rollout.engine import (
    Agents,
    Behaviour,
    Episodes,
    RolloutOptions,
    last_observation,
    no_progress,
    seed_grid,
)
from neatgym.rollout.gymnasium.engine import RealEngine

_WORTH_A_THREAD = 3e-4  # seconds of episodes
_FIRST_STEP_SECONDS = 2e-5  # until some have been timed
_MAX_UNUSUAL = 4
_NOTABLE_SHARE = 0.01  # of the steps; at 100 times the cost, Python then takes half the time


class TranslatedEngine(CompiledEngine):
    """Raises NotCompilable if the environment cannot be translated, or differs from Python.

    `behaviour` is the user's function, if rollouts will ask for one.
    """

    lanes = 1
    fewest_jobs = 1

    def __init__(
        self,
        environment: Environment,
        real: RealEngine,
        workers: int,
        behaviour: Behaviour | None = None,
    ) -> None:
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
        self._behaviour = behaviour
        try:
            self._open: Checker | None = self._translate(behaviour)
        except NotCompilable as cause:
            if behaviour is None:
                raise
            self._translate(None).close()  # this raises if the function is not the cause
            raise NotCompilable(f"the behaviour function uses the last info, and {cause}") from None

    def _translate(self, behaviour: Behaviour | None) -> Checker:
        habits = self._real.habits
        try:
            with contextlib.ExitStack() as on_failure:
                translation = Translation(self._environment, habits, self._unusual, behaviour)
                on_failure.callback(translation.close)
                checker = Checker(translation)
                on_failure.callback(checker.close)
                checker.try_out()
                on_failure.pop_all()
                return checker
        except (NotCompilable, EndlessLoop):
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:100]}"
            raise NotCompilable(f"translating it failed ({cause})") from error

    @property
    def _checker(self) -> Checker:
        """Its constants are objects of one copy of the environment, which `close` closes."""
        if self._open is None:
            try:
                self._open = self._translate(self._behaviour)
            except NotCompilable as error:
                raise CompiledCodeError.leaving(self._env_name, str(error)) from None
        return self._open

    @property
    def _translation(self) -> Translation:
        return self._checker.translation

    @property
    def note(self) -> str:
        """What slows it down, if much was handed back."""
        if self._python_steps <= _NOTABLE_SHARE * self.live_steps:
            return ""
        share = self._python_steps / (self._python_steps + self.live_steps)
        return f"Python played {share:.0%} of the steps, because {self._last_stop}."

    def _observe_random_play(self, seeds: np.ndarray, options: RolloutOptions) -> np.ndarray:
        return self._real.sample_observations(seeds, options)

    def sample_observations(
        self, seeds: np.ndarray, options: RolloutOptions, agents: Agents | None = None
    ) -> np.ndarray:
        seen = super().sample_observations(seeds, options, agents)
        if agents is None:
            return seen
        offset = agents.preprocessor.encoder.offset
        return self._flat(seen) if offset is None else seen + offset

    def _flat(self, inputs: np.ndarray) -> np.ndarray:
        """Rows of flat observations, from what translated code gives."""
        translation = self._translation
        is_index = translation.layout.is_index
        return as_one_hot(inputs, translation.encoder.size) if is_index else inputs

    def _observation_rows(self, agents: Agents) -> range:
        return range(OBSERVATION, OBSERVATION + self._translation.layout.n_inputs)

    def _driven(self, agents: Agents, n_visiting_jobs: int) -> tuple[Networks, np.ndarray, OneHot]:
        if not self._translation.layout.is_index:
            return super()._driven(agents, n_visiting_jobs)
        preprocessor = agents.preprocessor
        if preprocessor.shift.any() or (preprocessor.scale != 1).any():
            raise CompiledCodeError.leaving(self._env_name, "the agent scales its one-hot inputs")
        networks, lookup = on_indices(agents.networks, n_visiting_jobs)
        unused = np.zeros(networks.n_inputs)
        return networks, control_table(unused, unused, preprocessor.decoder.heads), lookup

    def _behaviours(
        self, work: Work, behaviour: Behaviour, preprocessor: Preprocessor
    ) -> np.ndarray | None:
        if behaviour is last_observation:
            return self._flat(work.last)
        return super()._behaviours(work, behaviour, preprocessor)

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

    def _world(self, seeds: np.ndarray, preprocessor: Preprocessor | None, max_steps: int) -> World:
        self._starts = self._starts_of(seeds.tolist())
        layout = self._translation.layout
        offsets = preprocessor.encoder.offset if preprocessor else None
        self._offsets = np.zeros(layout.n_inputs) if offsets is None else offsets
        self._images = episodes.image_table([start.image for start in self._starts])
        numbers = np.array([start.inputs_and_flags for start in self._starts])
        numbers = numbers.reshape(len(seeds), layout.n_inputs + layout.n_flags)
        numbers[:, : layout.n_inputs] -= self._offsets
        world = episodes.world_of(layout, numbers, max_steps)
        return world if preprocessor and preprocessor.masked else world._replace(mask_row=0)

    def _ending_rows(self) -> range:
        return episodes.ending_rows(self._translation.layout)

    def _read_ending(self, column: np.ndarray, space: Space) -> tuple[Observation, dict]:
        return read_ending(column.view(np.float64))

    def _params(self, thread: int) -> np.ndarray:
        translation = self._translation
        while len(self._memories) <= thread:
            self._memories.append(episodes.Thread(translation.program, translation.layout))
        self._memories[thread].prepare(self._images, self._offsets)
        return self._memories[thread].params

    def _threads_worth(self, n_jobs: int) -> int:
        worth = min(n_jobs, n_jobs * self._job_seconds / _WORTH_A_THREAD)
        self._threads_used = max(1, min(self._workers, int(worth)))
        return self._threads_used

    def _finish(self, work: Work, jobs: slice, seconds: float) -> None:
        lengths = work.lengths[jobs]
        seconds *= self._threads_used
        self._job_seconds = seconds / len(lengths)
        self.words_a_step = seconds / int(lengths.clip(1).sum()) * WORK_A_SECOND

    def warm_up(self) -> None:
        super().warm_up()
        if self._translation.layout.is_index:
            one_hot.warm_up()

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
                found = found.reshape(-1, agents.networks.n_inputs)  # past a deadline, it is empty
                seen[row, : len(found)] = self._translation.inputs_of(found) - self._offsets
                played.lengths[row] = len(found)
            return played
        again = self._real.rollout(agents.take(rows), own_seeds[:, None], options)
        self._python_steps += again.steps
        return played.filled(cells, again)

    def compare(self, agent: Agents, seed: int, max_steps: int) -> int:
        preprocessor, network = agent
        memory = workspace(preprocessor.table, network)
        arguments = act_arguments(network, 1, preprocessor.masked)
        heads = np.zeros(len(preprocessor.decoder.heads), np.float32)
        offset = 0 if preprocessor.encoder.offset is None else preprocessor.encoder.offset

        def choose(inputs: np.ndarray, flags: np.ndarray) -> np.ndarray:
            if preprocessor.masked:
                arguments.masks[0] = flags
            arguments.observations[:] = self._flat(inputs[None]) - offset
            act(memory, FIRST_NETWORK, arguments.x, heads)
            return heads

        comparison = self._checker.compare(seed, choose, max_steps)
        if comparison.difference:
            cause = f"it differs from Python for a champion: {comparison.difference}"
            raise CompiledCodeError.leaving(self._env_name, cause)
        return comparison.steps

    def close(self) -> None:
        super().close()
        checker, self._open = self._open, None
        self._memories = []
        if checker is not None:
            checker.close()
