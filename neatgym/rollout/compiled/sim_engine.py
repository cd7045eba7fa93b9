"""The compiled engine for a `Sim`, whose lanes step together in SIMD."""

import math
from collections.abc import Mapping

import numpy as np
from gymnasium.spaces import Discrete, Space

from neatgym.compiler.fusion import OBSERVATION
from neatgym.compiler.lanes import SimLanes
from neatgym.compiler.random_stream import episode_keys
from neatgym.compiler.sim import Sim
from neatgym.environment.preprocessor import Preprocessor
from neatgym.native.lanes import LANES, VECTOR
from neatgym.network.control import control_table
from neatgym.network.networks import Networks
from neatgym.rollout.compiled.driver import Work, World
from neatgym.rollout.compiled.engine import CompiledEngine
from neatgym.rollout.compiled.one_hot import NOT_ONE_HOT, OneHot
from neatgym.rollout.engine import Agents, Behaviour, RolloutOptions, last_observation


class SimEngine(CompiledEngine):
    lanes = VECTOR
    words_a_step = 100
    fewest_jobs = LANES

    def __init__(self, sim: Sim, params: dict[str, float], workers: int) -> None:
        super().__init__(sim.id, workers)
        self._sim = sim
        self._lanes = SimLanes(sim, params)
        self._info_states: Mapping[str, int] = {}  # each key's place in the state

    def _observe_random_play(self, seeds: np.ndarray, options: RolloutOptions) -> np.ndarray:
        lanes = self._lanes
        count = len(seeds)
        lanes.reset(episode_keys(seeds))
        alive = np.ones(count, bool)
        observations = []
        lengths = np.zeros(count, int)
        for actions in self._random_actions(seeds, options.max_steps):
            observations.append(lanes.observation[:, :count].T.copy())
            lengths += alive
            lanes.action[:, :count] = actions
            lanes.step(count)
            alive &= lanes.terminated[:count] == 0
            if not alive.any():
                break
        return np.stack(observations, axis=1)[np.arange(len(observations)) < lengths[:, None]]

    def _random_actions(self, seeds: np.ndarray, steps: int) -> np.ndarray:
        """(steps, numbers of an action, episodes)."""
        rng = np.random.default_rng(seeds)
        space = self._sim.action_space
        shape = steps, len(self._lanes.action), len(seeds)
        if isinstance(space, Discrete):
            return rng.integers(int(space.n), size=shape)
        low = np.nan_to_num(space.low, posinf=1, neginf=-1).reshape(-1, 1)
        high = np.nan_to_num(space.high, posinf=1, neginf=-1).reshape(-1, 1)
        return rng.uniform(low, np.maximum(low, high), shape)

    def _world(self, seeds: np.ndarray, preprocessor: Preprocessor | None, max_steps: int) -> World:
        lanes = self._lanes
        keys = episode_keys(seeds)
        starts = np.empty((len(seeds), len(lanes.carried)), np.uint32)
        for first in range(0, len(seeds), LANES):
            chosen = keys[first : first + LANES]
            lanes.reset(chosen)
            starts[first : first + LANES] = lanes.carried[:, : len(chosen)].T
        return World(starts, lanes.address, len(lanes.rows))

    def _driven(self, agents: Agents, n_visiting_jobs: int) -> tuple[Networks, np.ndarray, OneHot]:
        """Its observations are float32 from the start, so the kernel subtracts any offset too."""
        preprocessor = agents.preprocessor
        table = preprocessor.table
        if preprocessor.encoder.offset is not None:
            table = control_table(
                preprocessor.shift, preprocessor.scale, preprocessor.decoder.heads
            )
        return agents.networks, table, NOT_ONE_HOT

    def _ending_rows(self) -> range:
        return range(OBSERVATION, OBSERVATION + len(self._lanes.observation) + self._sim.state_size)

    def _read_ending(self, column: np.ndarray, space: Space) -> tuple[np.ndarray, dict]:
        size = len(self._lanes.observation)
        info = {key: np.float64(column[size + at]) for key, at in self._info_states.items()}
        return column[:size].astype(space.dtype).reshape(space.shape or ()), info

    def _behaviours(
        self, work: Work, behaviour: Behaviour, preprocessor: Preprocessor
    ) -> np.ndarray | None:
        if behaviour is last_observation and preprocessor.encoder.offset is not None:
            work.last[work.lengths > 0] -= preprocessor.encoder.offset
        return super()._behaviours(work, behaviour, preprocessor)

    def _params(self, thread: int) -> np.ndarray:
        return self._lanes.params

    def _threads_worth(self, n_jobs: int) -> int:
        return math.ceil(n_jobs / LANES)
